// Adds this frame's samples to each output pixel's weighted mean of earlier ones.
#import common/random
#import temporal/front
#import temporal/history

@bind var reactive: texture_2d<f32>;
@bind var colors: texture_storage_2d<rgba16float, write>;
@bind var statistics: texture_storage_2d<rgba16float, write>;
@bind var fronts: texture_storage_2d<rg32uint, write>;

// The most frames that a history stands for: at rest, where it stays in place, and where it is
// resampled, which blurs it a little each time.
const FRAMES_AT_REST = 256.0;
const FRAMES_IN_PLACE = 16.0;
const FRAMES_RESAMPLED = 4.0;

// What moves by this share of the picture in one frame has jumped, as in a camera cut.
const JUMP = 0.2;

// From 0 to 1: how far between its texels the history is read.
fn resampling_of(front: Front, size: vec2f) -> f32 {
    let between = fract(front.motion.xy * size);
    return saturate(12.0 * dot(between, 1.0 - between));
}

fn history_in_motion(here: vec2f, size: vec2f, samples: Samples, front: Front, resampling: f32) -> History {
    let uv = here + front.motion.xy;
    // Past the centres of the outermost texels, the history would only repeat them.
    let inside = saturate((0.5 - abs(uv - 0.5)) * size * 2.0);
    if inside.x * inside.y == 0.0 || length(front.motion.xy) > JUMP {
        return History();
    }
    let in_view = share_in_view(front, uv);
    var history = rectified_history(uv, samples, resampling);
    let frames = mix(FRAMES_IN_PLACE, FRAMES_RESAMPLED, resampling) / (1.0 + 2.0 * front.drag);
    // A frame adds less at a lower scale, so the history is longer there, but not in proportion.
    history.weight = min(history.weight, frames * FRAME_WEIGHT * camera.view.size.y / size.y) * in_view * inside.x * inside.y;
    history.flicker *= in_view;
    history.softness = mix(history.softness, resampling, 0.25);
    return history;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(colors)) {
        return;
    }
    let size = vec2f(textureDimensions(colors));
    let uv = (vec2f(pixel) + 0.5) / size;
    let at = (uv + camera.jitter * vec2f(0.5, -0.5)) * camera.view.size;
    let front = front_at(at);
    let continues = camera.has_history != 0u && params.retention > 0.0;
    let resampling = resampling_of(front, size) * f32(continues);
    let samples = gather_samples(at, size, resampling);

    var history = History();
    if continues {
#if AT_REST
        history = history_of(textureLoad(last_colors, pixel, 0), textureLoad(last_statistics, pixel, 0));
        history.weight = min(history.weight, FRAMES_AT_REST * FRAME_WEIGHT);
#else
        history = history_in_motion(uv, size, samples, front, resampling);
#endif
        history.weight *= params.retention;
        if params.reactivity > 0.0 {
            history.weight *= 1.0 - saturate(params.reactivity * textureLoad(reactive, rendered_pixel(at, vec2i()), 0).x);
        }
    }

    // Of the history, of this frame's samples, and of this frame interpolated.
    var weights = vec3f(history.weight, samples.weight, 0.0);
#if UPSCALE
    // Until samples have fallen near each output pixel, interpolation fills the gaps.
    weights.z = 2.0 * saturate(1.0 - 2.0 * history.weight);
#endif
    let fresh = (weights.y + weights.z) / dot(weights, vec3f(1.0));
#if AT_REST
    let shown = mat3x4f(onto_shoulder(history.color), onto_shoulder(samples.mean), onto_shoulder(samples.interpolated));
    let mean = off_shoulder(shown * weights / dot(weights, vec3f(1.0)));
#else
    weights *= vec3f(damping(history.color.rgb), damping(samples.mean.rgb), damping(samples.interpolated.rgb));
    let mean = mat3x4f(history.color, samples.mean, samples.interpolated) * weights / dot(weights, vec3f(1.0));
#endif
    let bounded = min(finite(mean), vec4f(vec3f(MAX_RADIANCE), 1.0));
    textureStore(colors, pixel, rounded_to_half(bounded, random3(vec3u(pixel, camera.frame)).x));

    let surprise = distance(tone_of(samples.mean.rgb), tone_of(history.color.rgb));
    let unrest = sqrt((1.0 - fresh) * (square(history.unrest) + fresh * square(surprise)));
#if AT_REST
    history.softness *= (1.0 - fresh) * 0.8;
#endif
    textureStore(statistics, pixel, vec4f(history.weight + samples.weight, unrest, history.flicker, history.softness));
    textureStore(fronts, pixel, pack_front(front));
}
