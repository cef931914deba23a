// Fetches what earlier frames gathered for a pixel, and decides how much of it still holds.
#import common/exposure
#import common/samplers
#import temporal/samples

@bind var last_colors: texture_2d<f32>;
@bind var last_statistics: texture_2d<f32>;

// The `flicker` of a pixel that has just changed by far more than it ever did.
const CHANGED = -8.0;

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
    // The mean tone of its surroundings, and the standard deviation.
    broad: vec3f,
    deviation: f32,
}

fn history_of(color: vec4f, statistics: vec4f) -> History {
    return History(color * vec4f(vec3f(history_gain()), 1.0), statistics.x, statistics.y, statistics.z, statistics.w, vec3f(), 0.0);
}

fn last_color_at(uv: vec2f) -> vec4f {
    return textureSampleLevel(last_colors, linear_sampler, uv, 0.0);
}

fn history_at(uv: vec2f) -> History {
    let size = vec2f(textureDimensions(last_colors));
    let corner = floor(uv * size - 0.5) + 0.5;
    let t = uv * size - corner;
    // Catmull-Rom from nine bilinear taps.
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
    let corners = mat4x4f(last_color_at(first), last_color_at(vec2f(last.x, first.y)), last_color_at(vec2f(first.x, last.y)), last_color_at(last));
    let color = center * inner.x * inner.y + arms * weights + corners * (vec2f(before.x, after.x).xyxy * vec2f(before.y, after.y).xxyy);
    // The negative lobes would dig a black ring around a highlight.
    var history = history_of(max(color, 0.5 * center), textureSampleLevel(last_statistics, linear_sampler, uv, 0.0));
    var sums = 0.4 * with_square(tone_of(center.rgb * history_gain()));
    for (var i = 0; i < 4; i++) {
        sums += 0.15 * with_square(tone_of(arms[i].rgb * history_gain()));
    }
    history.broad = sums.xyz;
    history.deviation = deviation_of(sums);
    history.flicker = textureSampleLevel(last_statistics, nearest_sampler, uv, 0.0).z;
    return history;
}

// Whether a pixel within about two of `uv` changed for good in the last frame.
fn beside_change(uv: vec2f) -> bool {
    let step = 1.0 / vec2f(textureDimensions(last_statistics));
    var least = vec4f();
    for (var i = 0u; i < 4u; i++) {
        let corner = vec2f(quad_corner(i)) * 3.0 - 1.5;
        least = min(least, textureGather(2, last_statistics, nearest_sampler, uv + corner * step));
    }
    return any(least <= vec4f(CHANGED));
}

// Moves the history into the range of colours that this frame has around the pixel.
//
// Something thinner than a pixel is missing from some frames, and that would wipe it out each time.
// But a pixel that such a thing covers by less than half is always within one standard deviation of
// the background, so once it has come back, the history may stay that far outside the range.
fn rectified_history(uv: vec2f, samples: Samples, haste: f32) -> History {
    let last = history_at(uv);
    var history = last;
    let tone = tone_of(last.color.rgb);
    let excess = distance(tone, clamp(tone, samples.low.xyz, samples.high.xyz));
    let missing = excess > 0.02 * tone.x + 1e-4;
    let explained = !missing || excess <= 1.25 * last.unrest;
    var count = 0.0;
    if explained && last.flicker > CHANGED {
        count = min(abs(last.flicker) * select(0.98, 0.95, missing) + f32(missing && last.flicker >= 0.0), 3.0);
    }
    // The rim of something larger looks the same when that goes away.
    if missing && count > 1.0 && beside_change(uv) {
        count = 0.0;
    }
    let changed = excess > 3.0 * last.unrest + 0.1 * tone.x + 1e-4;
    history.flicker = select(select(count, -max(count, 1e-3), missing), CHANGED, changed);

    let doubt = 1.0 - saturate(4.0 * (count - 1.0));
    let kept = vec4f(tone, last.color.a);
    // A pattern's peaks fall between the samples.
    let margin = 0.15 * (samples.high - samples.low);
    let allowed = mix(kept, clamp(kept, samples.low - margin, samples.high + margin), doubt);
    history.color = vec4f(color_of(allowed.xyz), saturate(allowed.a));
    history.unrest *= f32(explained);

    // On a pattern the range is wide, and would hide a shadow or a highlight that moves. That shows
    // in the mean of the surroundings, which jitter alone changes but little.
    let usual = max(samples.deviation, last.deviation) + last.unrest * (1.0 - haste) + 0.03 * allowed.x + 1e-4;
    let shift = distance(last.broad, samples.broad) / usual;
    history.weight /= 1.0 + 3.0 * doubt * square(max(shift - 0.7 * (1.0 - haste), 0.0));
    return history;
}
