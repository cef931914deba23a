// Lists the pixels that send a ray: one in each 2×2 quad, and those that its ray cannot stand for.
// A dense list keeps every thread of the trace busy.
#import reflections/sample

@bind var specular_weights: texture_2d<f32>;
@bind var sample_details: texture_storage_2d<rgba32uint, write>;
@bind var<storage, read_write> ray_count: atomic<u32>;
// As two u16.
@bind var<storage, read_write> ray_pixels: array<u32>;

var<workgroup> group_count: atomic<u32>;
var<workgroup> group_start: u32;

fn is_traced(pixel: vec2u) -> bool {
    return all(pixel < textureDimensions(sample_details)) && max3(textureLoad(specular_weights, pixel, 0).rgb) > 0.0;
}

fn can_follow(pixel: vec2u, leader: vec2u) -> bool {
    let own = facing_at(pixel);
    let other = facing_at(leader);
    let off_plane = abs(dot(position_of_pixel(leader) - position_of_pixel(pixel), own.face_normal));
    // The fainter a reflection is, the less its errors show.
    let tolerance = 0.1 * inverseSqrt(max(own.reflectance, 0.04));
    return !is_smooth(own) && !is_smooth(other)
        && abs(own.roughness - other.roughness) < 2.0 * tolerance
        && distance(own.normal, other.normal) < tolerance + 3.0 * square(own.roughness)
        && off_plane < 4.0 * pixel_size_at(distance_at(pixel));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) quad: vec3u, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        atomicStore(&group_count, 0u);
    }
    let leader = leader_of(quad.xy);
    let leads = is_traced(leader);
    var senders = 0u;
    for (var i = 0u; i < 4u; i++) {
        let pixel = leader ^ quad_corner(i);
        if is_traced(pixel) && (i == 0u || !leads || !can_follow(pixel, leader)) {
            senders |= 1u << i;
        } else if all(pixel < textureDimensions(sample_details)) {
            textureStore(sample_details, pixel, vec4u());
        }
    }
    workgroupBarrier();
    var place = atomicAdd(&group_count, countOneBits(senders));
    workgroupBarrier();
    if thread == 0u {
        group_start = atomicAdd(&ray_count, atomicLoad(&group_count));
    }
    workgroupBarrier();
    for (; senders != 0u; senders &= senders - 1u) {
        let i = firstTrailingBit(senders);
        let pixel = leader ^ quad_corner(i);
        ray_pixels[group_start + place] = pack_pixel(pixel);
        place++;
    }
}
