// What this frame's 3×3 samples around an output pixel say about it.
#import common/camera
#import temporal/color
#import temporal/shoulder

@bind var color: texture_2d<f32>;

// The pixel filter is exp(-FALLOFF × distance²), in output pixels. It has the variance of a
// Blackman-Harris window 3 pixels across, which Cycles calls a width of 1.5.
const FALLOFF = 2.85;
// The sum of its weights over one sample in every pixel.
const FRAME_WEIGHT = PI / FALLOFF;

struct Samples {
    // Their mean under the pixel filter, and the sum of its weights.
    mean: vec4f,
    weight: f32,
    // The picture from this frame alone.
    interpolated: vec4f,
    // Of tones, with alpha last.
    low: vec4f,
    high: vec4f,
    // The mean tone under a wide filter, and the standard deviation.
    broad: vec3f,
    deviation: f32,
}

// Weights for three samples in a row that are centred at `t` from the middle one, with this
// variance. On a smooth picture they give what the pixel filter would, wherever the samples fell.
fn matched_weights(t: f32, variance: f32) -> vec3f {
    let moment = t * t + variance;
    return vec3f(0.5 * (moment - t), 1.0 - moment, 0.5 * (moment + t));
}

fn color_around(at: vec2f, step: vec2i) -> vec4f {
    return finite(textureLoad(color, rendered_pixel(at, step), 0));
}

fn rendered_pixel(at: vec2f, step: vec2i) -> vec2i {
    return clamp(vec2i(floor(at)) + step, vec2i(), vec2i(camera.view.size) - 1);
}

// `at` is the output pixel's centre, in rendered pixels. `haste`, up to 1, is for a history too
// short to even out where its samples fell: it widens the filter and leans on interpolation.
fn gather_samples(at: vec2f, output_size: vec2f, haste: f32) -> Samples {
    var samples: Samples;
    samples.low = vec4f(1e9);
    samples.high = vec4f(-1e9);

    let offset = 0.5 - fract(at);
    let across = offset.x + vec3f(-1.0, 0.0, 1.0);
    let down = offset.y + vec3f(-1.0, 0.0, 1.0);
    let zoom = mix(output_size / camera.view.size, vec2f(1.0), 0.5 * haste);
    let narrow = mat2x3f(exp(-FALLOFF * square(zoom.x) * across * across), exp(-FALLOFF * square(zoom.y) * down * down));
    let wide = mat2x3f(exp(-0.7 * across * across), exp(-0.7 * down * down));
    let variance = square(camera.view.size.y / output_size.y) * 0.5 / FALLOFF;
    let matched = mat2x3f(matched_weights(-offset.x, variance), matched_weights(-offset.y, variance));

    var totals = vec2f();
    var sums = vec4f();
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let sample = color_around(at, vec2i(x, y) - 1);
            let tone = tone_of(sample.rgb);
            var weights = vec3f(narrow[0][x] * narrow[1][y], wide[0][x] * wide[1][y], matched[0][x] * matched[1][y]);
            samples.weight += weights.x;
#if AT_REST
            samples.mean += onto_shoulder(sample) * weights.x;
#else
            weights.x *= damping(sample.rgb);
            samples.mean += sample * weights.x;
#endif
            totals += weights.xy;
            sums += with_square(tone) * weights.y;
            samples.interpolated += sample * weights.z;
            samples.low = min(samples.low, vec4f(tone, sample.a));
            samples.high = max(samples.high, vec4f(tone, sample.a));
        }
    }
    samples.mean /= max(totals.x, 1e-30);
#if AT_REST
    samples.mean = off_shoulder(samples.mean);
#endif
    samples.broad = sums.xyz / totals.y;
    samples.deviation = deviation_of(sums / totals.y);
    // Negative weights would ring around a highlight, so there the plain mean has to do.
    let glare = saturate(4.0 * samples.high.x / KNEE - 2.0);
    samples.interpolated = mix(max(samples.interpolated, 0.5 * samples.mean), samples.mean, glare);
    samples.mean = mix(samples.mean, samples.interpolated, haste);
    return samples;
}
