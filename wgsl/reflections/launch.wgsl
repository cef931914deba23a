// Sends one of the listed rays. The shader that imports this supplies `follow`.
#import common/exposure
#import common/noise
#import environment/sample
#import reflections/sample

@bind var specular_weights: texture_2d<f32>;
@bind var<storage> ray_count: u32;
@bind var<storage> ray_pixels: array<u32>;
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

// Spread evenly among the pixels that send rays, be they all or one in each quad.
fn ray_point(pixel: vec2u, stream: u32) -> vec2f {
    let turn = pixel ^ leader_of(pixel / 2u);
    return fract(sample_point(pixel / 2u, stream) + 0.5 * vec2f(turn));
}

fn send(index: u32) {
    if index >= ray_count {
        return;
    }
    let pixel = unpack_pixel(ray_pixels[index]);
    let facing = facing_at(pixel);
    let to_eye = direction_to_eye(pixel_ndc(pixel));
    let direction = scatter(facing.normal, facing.face_normal, to_eye, facing.roughness, ray_point(pixel, 4u));
    let weight = max3(textureLoad(specular_weights, pixel, 0).rgb);
    var sample = follow(Launch(pixel, position_of_pixel(pixel), distance_at(pixel), facing, direction, weight));
    sample.direction = direction;
    sample.reach = clamp(sample.reach, 1e-4, ENDLESS);
    let sky = luminance(environment_at(direction, facing.roughness * 0.7)) * exposure.factor;
    sample.sky_luminance = clamp(sky, 1e-3, 1e3);
    textureStore(sample_lights, pixel, vec4f(without_fireflies(sample.light, facing.roughness), sample.openness));
    textureStore(sample_details, pixel, pack_details(sample));
}

// A ray that reached the environment.
fn missed() -> Sample {
    return Sample(vec3f(), ENDLESS, vec3f(), 1.0, 0.0, vec3f(), vec3f(), vec3f(0.0, 0.0, 1.0));
}
