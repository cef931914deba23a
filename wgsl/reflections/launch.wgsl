// Sends the rays of one 2×2 quad. The shader that imports this supplies `follow`.
#import common/exposure
#import common/noise
#import environment/sample
#import reflections/sample

// RGB: what traced light is multiplied by. A: how open the lobe is, by ambient occlusion.
@bind var specular_weights: texture_2d<f32>;
@bind var sample_lights: texture_storage_2d<rgba16float, write>;
@bind var sample_details: texture_storage_2d<rgba32uint, write>;

struct Launch {
    pixel: vec2u,
    position: vec3f,
    distance: f32,
    facing: Facing,
    direction: vec3f,
    // What the light that it finds will be multiplied by.
    weight: f32,
}

fn weight_at(pixel: vec2u) -> f32 {
    return max3(textureLoad(specular_weights, pixel, 0).rgb);
}

// Whether the ray of `leader` can stand for that of `pixel`.
fn can_follow(pixel: vec2u, leader: vec2u) -> bool {
    let own = facing_at(pixel);
    let other = facing_at(leader);
    let off_plane = abs(dot(position_of_pixel(leader) - position_of_pixel(pixel), own.face_normal));
    return min(own.roughness, other.roughness) >= SMOOTH
        && abs(own.roughness - other.roughness) < 0.2
        && distance(own.normal, other.normal) < 0.1 + 3.0 * square(own.roughness)
        && off_plane < 4.0 * pixel_size_at(distance_at(pixel));
}

fn send(pixel: vec2u, random: vec2f) {
    let facing = facing_at(pixel);
    let direction = scatter(facing.normal, facing.face_normal, direction_to_eye(pixel_ndc(pixel)), facing.roughness, random);
    var sample = follow(Launch(pixel, position_of_pixel(pixel), distance_at(pixel), facing, direction, weight_at(pixel)));
    sample.direction = direction;
    sample.reach = clamp(sample.reach, 1e-4, ENDLESS);
    let sky = luminance(environment_at(direction, facing.roughness * 0.7)) * exposure.factor;
    sample.sky_luminance = clamp(sky, 1e-3, 1e3);
    // A rough lobe finds a small bright thing too seldom for any filter.
    let most = min(4.0 / max(square(facing.roughness), 1e-5), MAX_RADIANCE);
    let light = sample.light * min(1.0, most / max(max3(sample.light), 1e-9));
    textureStore(sample_lights, pixel, vec4f(light, sample.openness));
    textureStore(sample_details, pixel, pack_details(sample));
}

fn launch_quad(quad: vec2u) {
    let size = textureDimensions(sample_lights);
    let leader = leader_of(quad);
    let leads = all(leader < size) && weight_at(leader) > 0.0;
    // Deciding first lets threads send their rays side by side, whichever pixels those are from.
    var senders = 0u;
    for (var i = 0u; i < 4u; i++) {
        let pixel = leader ^ vec2u(i & 1u, i >> 1u);
        if all(pixel < size) {
            if weight_at(pixel) > 0.0 && (i == 0u || !leads || !can_follow(pixel, leader)) {
                senders |= 1u << i;
            } else {
                textureStore(sample_details, pixel, vec4u());
            }
        }
    }
    for (; senders != 0u; senders &= senders - 1u) {
        let i = firstTrailingBit(senders);
        let offset = vec2u(i & 1u, i >> 1u);
        send(leader ^ offset, fract(sample_point(quad, 4u) + 0.5 * vec2f(offset)));
    }
}

// A ray that reached the environment.
fn missed() -> Sample {
    return Sample(vec3f(), ENDLESS, vec3f(), 1.0, 0.0, vec3f(), vec3f(), vec3f(0.0, 0.0, 1.0));
}
