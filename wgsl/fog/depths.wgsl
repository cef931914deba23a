// A workgroup for each column finds the pixel that sees farthest.
#import fog/depth
#import fog/layout

// The bits of its distance, and its coordinates.
@bind var farthest: texture_storage_2d<rg32uint, write>;

const PLACE_MASK = WIDEST_FOG_COLUMN * WIDEST_FOG_COLUMN - 1u;

var<workgroup> least: atomic<u32>;

fn pixel_in(column: vec2u, place: u32) -> vec2u {
    let width = fog_layout.column_width;
    return min(column * width + vec2u(place % width, place / width), textureDimensions(depth) - 1u);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(workgroup_id) column: vec3u, @builtin(local_invocation_index) thread: u32) {
    var mine = 0xffffffffu;
    if thread == 0u {
        atomicStore(&least, mine);
    }
    workgroupBarrier();
    for (var place = thread; place < fog_layout.column_width * fog_layout.column_width; place += 64u) {
        let bits = bitcast<u32>(textureLoad(depth, pixel_in(column.xy, place), 0).x);
        mine = min(mine, (bits & ~PLACE_MASK) | place);
    }
    atomicMin(&least, mine);
    workgroupBarrier();
    if thread == 0u {
        let pixel = pixel_in(column.xy, atomicLoad(&least) & PLACE_MASK);
        textureStore(farthest, column.xy, vec4u(bitcast<u32>(opaque_distance(pixel)), pack_pixel(pixel), 0u, 0u));
    }
}
