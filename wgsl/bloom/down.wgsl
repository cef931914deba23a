// Halves a level with the weights 1 3 3 1. They are those of bilinear interpolation, reversed, so
// `apply` can take from each pixel just what the first level took.
#import bloom/filter
#import common/math

@bind var finer: texture_2d<f32>;
@bind var level: texture_storage_2d<rgba16float, write>;

// A texel of the first level gives at most this much light, plus a multiple of its surroundings'.
const LONE_LIMIT = 2.0;
const SURROUNDINGS_FACTOR = 16.0;

// The share of a texel's light that may glow. A lone hot pixel comes and goes with the sampling,
// and its whole glow would flash with it; so it keeps most of its light. Broad lights give all.
fn glowing_share(light: vec3f, at: vec2f) -> f32 {
    if max3(light) <= LONE_LIMIT {
        return 1.0;
    }
    let across = vec2f(5.0, 0.0);
    let sides = tap(finer, at - across) + tap(finer, at + across) + tap(finer, at - across.yx) + tap(finer, at + across.yx);
    let around = 0.125 * sides + 0.5 * diagonal_taps(finer, at, 4.0);
    return saturate((LONE_LIMIT + SURROUNDINGS_FACTOR * max3(around.rgb)) / max3(light));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= textureDimensions(level)) {
        return;
    }
    let at = vec2f(2u * thread.xy + 1u);
    let light = finite(diagonal_taps(finer, at, 0.75)).rgb;
    var share = 1.0;
#if FIRST
    share = glowing_share(light, at);
#endif
    textureStore(level, thread.xy, vec4f(light * share, share));
}
