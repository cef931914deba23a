// Taps for a chain in which each texel lies on exactly 2×2 finer ones.
#import common/samplers

// `at` is in texels.
fn tap(image: texture_2d<f32>, at: vec2f) -> vec4f {
    return textureSampleLevel(image, linear_sampler, at / vec2f(textureDimensions(image)), 0.0);
}

fn diagonal_taps(image: texture_2d<f32>, at: vec2f, reach: f32) -> vec4f {
    let other = vec2f(reach, -reach);
    return 0.25 * (tap(image, at - reach) + tap(image, at + reach) + tap(image, at - other) + tap(image, at + other));
}

// Where the centre of a texel is in the next coarser level.
fn in_coarser(texel: vec2u) -> vec2f {
    return 0.5 * (vec2f(texel) + 0.5);
}
