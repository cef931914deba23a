// Fetches what earlier frames gathered for a pixel, and decides how much of it still holds.
#import common/exposure
#import common/samplers
#import temporal/samples

@bind var last_colors: texture_2d<f32>;
@bind var last_statistics: texture_2d<f32>;
@bind var last_fronts: texture_2d<u32>;

// How many standard deviations of its surroundings a history may be from their mean.
const BOX_DEVIATIONS = 1.5;

struct History {
    color: vec4f,
    // The sum of the filter weights of the samples in it.
    weight: f32,
    // The standard deviation of its tone from frame to frame.
    unrest: f32,
    // Counts the times that something was here and then missing from a frame. It is negative while
    // that thing is missing.
    flicker: f32,
    // From 0 to 1: how much resampling has blurred it.
    softness: f32,
}

// The nearest surface around a pixel.
struct Front {
    distance: f32,
    motion: vec2f,
}

fn history_of(color: vec4f, statistics: vec4f) -> History {
    return History(color * vec4f(vec3f(history_gain()), 1.0), statistics.x, statistics.y, statistics.z, statistics.w);
}

fn last_color_at(uv: vec2f) -> vec4f {
    return textureSampleLevel(last_colors, linear_sampler, uv, 0.0);
}

fn history_at(uv: vec2f) -> History {
    let size = vec2f(textureDimensions(last_colors));
    let corner = floor(uv * size - 0.5) + 0.5;
    let t = uv * size - corner;
    // Catmull-Rom from five bilinear taps; the corners weigh next to nothing.
    let before = -0.5 * t * (1.0 - t) * (1.0 - t);
    let after = -0.5 * t * t * (1.0 - t);
    let inner = 1.0 - before - after;
    let middle = (corner + t * (0.5 + t * (2.0 - 1.5 * t)) / inner) / size;
    let first = (corner - 1.0) / size;
    let last = (corner + 2.0) / size;
    let weights = vec4f(before, after) * inner.yxyx;
    let center = last_color_at(middle);
    let arms = mat4x4f(
        last_color_at(vec2f(first.x, middle.y)), last_color_at(vec2f(middle.x, first.y)),
        last_color_at(vec2f(last.x, middle.y)), last_color_at(vec2f(middle.x, last.y)));
    let color = (center * inner.x * inner.y + arms * weights) / (inner.x * inner.y + dot(weights, vec4f(1.0)));
    // The negative lobes would dig a black ring around a highlight.
    var history = history_of(max(color, 0.5 * center), textureSampleLevel(last_statistics, linear_sampler, uv, 0.0));
    history.flicker = textureSampleLevel(last_statistics, nearest_sampler, uv, 0.0).z;
    return history;
}

// 0 if something nearer covered this place in the last frame and has moved off it. A wire that
// the samples merely miss in this frame has not moved, and stays.
fn share_in_view(uv: vec2f, expected: Front, slack: f32) -> f32 {
    let size = textureDimensions(last_fronts);
    let packed = textureLoad(last_fronts, min(vec2u(uv * vec2f(size)), size - 1u), 0).xy;
    let parting = length((unpack2x16float(packed.y) - expected.motion) * vec2f(size));
    return select(1.0, 1.0 - smoothstep(0.2, 1.0, parting), bitcast<f32>(packed.x) < expected.distance - slack);
}

// Moves the history into the range of colours that this frame has around the pixel.
//
// Something thinner than a pixel is missing from some frames, and that would wipe it out each time.
// But a pixel that such a thing covers by less than half is always within one standard deviation of
// the background, so once it has come back, the history may stay that far outside the range.
fn rectified(last: History, samples: Samples) -> History {
    var history = last;
    let tone = tone_of(last.color.rgb);
    let excess = distance(tone, clamp(tone, samples.low.xyz, samples.high.xyz));
    let missing = excess > 0.02 * tone.x + 1e-4;
    let explained = excess <= 1.25 * last.unrest;
    let count = min(abs(last.flicker) * select(0.98, 0.95, missing) + f32(missing && last.flicker >= 0.0), 3.0) * f32(explained || !missing);
    history.flicker = select(count, -max(count, 1e-3), missing);

    let reach = BOX_DEVIATIONS * samples.deviation;
    let boxed = clamp(clamp(tone, samples.center - reach, samples.center + reach), samples.low.xyz, samples.high.xyz);
    let doubt = 1.0 - saturate(4.0 * (count - 1.0));
    let change = (boxed - tone) * doubt;
    let alpha = mix(last.color.a, clamp(last.color.a, samples.low.a, samples.high.a), doubt);
    history.color = vec4f(color_of(tone + change), saturate(alpha));
    // What had to be moved far is no longer worth much.
    history.weight /= 1.0 + 4.0 * length(change) / (length(reach) + 0.05 * boxed.x + 1e-4);
    history.unrest *= f32(explained || !missing);
    return history;
}
