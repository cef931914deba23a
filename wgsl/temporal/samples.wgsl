// What this frame's 3×3 samples around an output pixel say about it.
#import common/camera
#import temporal/color

@bind var color: texture_2d<f32>;
@bind var depth: texture_2d<f32>;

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
    center: vec3f,
    deviation: vec3f,
    // The rendered pixel that the output pixel is in.
    pixel: vec2i,
    // The one nearest to the camera. Its motion moves an object's anti-aliased edge along with it.
    front: vec2i,
    front_depth: f32,
    back_depth: f32,
}

fn catmull_rom(offsets: vec3f) -> vec3f {
    let x = abs(offsets);
    return select(((2.5 - 0.5 * x) * x - 4.0) * x + 2.0, (1.5 * x - 2.5) * x * x + 1.0, x < vec3f(1.0));
}

fn gather_samples(uv: vec2f, output_size: vec2f) -> Samples {
    let last = vec2i(camera.view.size) - 1;
    let at = (uv + camera.jitter * vec2f(0.5, -0.5)) * camera.view.size;
    var samples: Samples;
    samples.pixel = clamp(vec2i(floor(at)), vec2i(), last);
    samples.low = vec4f(1e9);
    samples.high = vec4f(-1e9);
    samples.front_depth = -1.0;
    samples.back_depth = 1.0;

    let offset = vec2f(samples.pixel) + 0.5 - at;
    let across = offset.x + vec3f(-1.0, 0.0, 1.0);
    let down = offset.y + vec3f(-1.0, 0.0, 1.0);
    let zoom = output_size / camera.view.size;
    let narrow = mat2x3f(exp(-FALLOFF * square(zoom.x) * across * across), exp(-FALLOFF * square(zoom.y) * down * down));
    let wide = mat2x3f(exp(-0.7 * across * across), exp(-0.7 * down * down));
    let cubic = mat2x3f(catmull_rom(across), catmull_rom(down));

    var totals = vec3f();
    var squares = vec3f();
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let pixel = clamp(samples.pixel + vec2i(x, y) - 1, vec2i(), last);
            let sample = finite(textureLoad(color, pixel, 0));
            let tone = tone_of(sample.rgb);
            var weights = vec3f(narrow[0][x] * narrow[1][y], wide[0][x] * wide[1][y], cubic[0][x] * cubic[1][y]);
            samples.weight += weights.x;
#if !AT_REST
            weights.x *= damping(sample.rgb);
#endif
            totals += weights;
            samples.mean += sample * weights.x;
            samples.center += tone * weights.y;
            squares += tone * tone * weights.y;
            samples.interpolated += vec4f(tone, sample.a) * weights.z;
            samples.low = min(samples.low, vec4f(tone, sample.a));
            samples.high = max(samples.high, vec4f(tone, sample.a));

            let sample_depth = textureLoad(depth, pixel, 0).x;
            // Among equals, as in the sky, the middle one wins.
            if sample_depth > samples.front_depth || (sample_depth == samples.front_depth && x == 1 && y == 1) {
                samples.front = pixel;
                samples.front_depth = sample_depth;
            }
            samples.back_depth = min(samples.back_depth, sample_depth);
        }
    }
    samples.mean /= max(totals.x, 1e-30);
    samples.center /= totals.y;
    samples.deviation = sqrt(max(squares / totals.y - samples.center * samples.center, vec3f()));
    let unringed = clamp(samples.interpolated / totals.z, samples.low, samples.high);
    samples.interpolated = vec4f(color_of(unringed.xyz), unringed.a);
    return samples;
}
