// What one reflection ray found, and which pixels send one.
#import common/shared_exponent
#import gbuffer/read
#import shading/ggx

// A ray's length is kept as a multiple of its pixel's distance. This is that of a miss.
const ENDLESS = 1000.0;

struct Sample {
    direction: vec3f,
    // 0 if the pixel sent no ray.
    reach: f32,
    // Pre-exposed light from what it hit, but for `bounce`.
    light: vec3f,
    // 1 if it reached the environment, whose light is added after filtering, free of noise.
    openness: f32,
    // Of the environment in its direction.
    sky_luminance: f32,
    // The diffuse light that arrives at the hit is noisy, so it is kept apart from the hit's colour
    // and can be filtered without blurring a mirror.
    bounce: vec3f,
    bounce_albedo: vec3f,
    bounce_normal: vec3f,
}

// A rough lobe finds a small bright thing too seldom for any filter.
fn without_fireflies(light: vec3f, roughness: f32) -> vec3f {
    let most = min(6.0 + 0.2 / max(square(roughness), 1e-6), MAX_RADIANCE);
    return light * min(1.0, most / max(max3(light), 1e-9));
}

fn pack_details(sample: Sample) -> vec4u {
    let normal = pack_direction(sample.bounce_normal) + 0x08000800u;
    let coarse_normal = (normal & 0xf0000000u) | ((normal & 0xf000u) << 12u);
    let albedo = pack4x8unorm(vec4f(sqrt(sample.bounce_albedo), 0.0));
    let lengths = pack2x16float(vec2f(sample.reach, sample.sky_luminance));
    return vec4u(pack_direction(sample.direction), lengths, albedo | coarse_normal, pack_light(sample.bounce));
}

fn unpack_sample(light: vec4f, details: vec4u) -> Sample {
    let lengths = unpack2x16float(details.y);
    let root_albedo = unpack4x8unorm(details.z).rgb;
    let normal = unpack_direction((details.z & 0xf0000000u) | ((details.z >> 12u) & 0xf000u));
    return Sample(unpack_direction(details.x), lengths.x, light.rgb, light.a, lengths.y, unpack_light(details.w), root_albedo * root_albedo, normal);
}

// Such a surface sends a ray from every pixel, and any other one from each 2×2 quad. A faint
// reflection must be sharper to deserve that.
fn is_smooth(facing: Facing) -> bool {
    return facing.roughness < mix(0.04, 0.09, facing.reflectance);
}

// The pixel of a quad whose turn it is. Diagonal neighbours follow each other, and the order slips
// after each round so that no pixel always meets the same jitter.
fn leader_of(quad: vec2u) -> vec2u {
    return quad * 2u + ((vec2u(0x6u, 0xau) >> vec2u((camera.frame + camera.frame / 4u) % 4u)) & vec2u(1u));
}

// A mirror direction of a microfacet that the eye can see. One that points into the surface would
// scatter again, and is folded back out.
fn scatter(normal: vec3f, face_normal: vec3f, to_eye: vec3f, roughness: f32, random: vec2f) -> vec3f {
    let around = basis_around(normal);
    let local_eye = to_eye * around;
    let local = reflect(-local_eye, sample_visible_normal(local_eye, max(roughness * roughness, 1e-5), random));
    return above(face_normal, around * vec3f(local.xy, abs(local.z)));
}

fn above(face_normal: vec3f, direction: vec3f) -> vec3f {
    return normalize(direction - 2.0 * min(dot(direction, face_normal), 0.0) * face_normal);
}
