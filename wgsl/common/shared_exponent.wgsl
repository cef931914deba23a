// Light in one word.
#import common/math

// Three channels of nine bits that share an exponent.
fn pack_light(light: vec3f) -> u32 {
    let exponent = clamp(floor(log2(max(max3(light), 1e-9))) + 1.0, -15.0, 16.0);
    let bits = vec3u(min(light * exp2(9.0 - exponent) + 0.5, vec3f(511.0)));
    return bits.r | (bits.g << 9u) | (bits.b << 18u) | (u32(exponent + 15.0) << 27u);
}

fn unpack_light(packed: u32) -> vec3f {
    return vec3f((vec3u(packed) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) * exp2(f32(packed >> 27u) - 24.0);
}
