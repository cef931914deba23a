// The forms in which the temporal filter weighs, compares and stores colours.
#import common/math

// Above about this brightness, more light counts for less and less.
const KNEE = 2.0;

fn brightness(color: vec3f) -> f32 {
    return dot(color, vec3f(0.25, 0.5, 0.25));
}

// Weighting samples by this keeps a very bright one from taking over its pixel, as in Karis 2014,
// but leaves the mean of all that a display can show unbiased.
fn damping(color: vec3f) -> f32 {
    return KNEE / max(KNEE, brightness(color));
}

// Compressed YCoCg, in which a box fits a pixel's surroundings tightly and distances are about as seen.
fn tone_of(color: vec3f) -> vec3f {
    let y = brightness(color);
    return vec3f(y, 0.5 * (color.r - color.b), color.g - y) * (KNEE / (KNEE + y));
}

fn color_of(tone: vec3f) -> vec3f {
    let rgb = vec3f(tone.x + tone.y - tone.z, tone.x + tone.z, tone.x - tone.y - tone.z);
    return max(rgb, vec3f()) * KNEE / max(KNEE - tone.x, 1e-5);
}

// The mean of these over some tones gives their standard deviation.
fn with_square(tone: vec3f) -> vec4f {
    return vec4f(tone, dot(tone, tone));
}

fn deviation_of(mean: vec4f) -> f32 {
    return sqrt(max(mean.w - dot(mean.xyz, mean.xyz), 0.0));
}

// Rounds to a half float, up or down by chance. Many GPUs round towards zero when they store, which
// would darken a long average, and rounding to nearest would lose its small steps. A value that is
// all but exact stays so.
fn rounded_to_half(value: vec4f, random: f32) -> vec4f {
    let nudge = u32(mix(64.0, 8128.0, random));
    return bitcast<vec4f>((bitcast<vec4u>(value) + nudge) & vec4u(0xffffe000u));
}
