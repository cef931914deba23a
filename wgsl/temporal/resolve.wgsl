// Adds this frame's samples to each output pixel's weighted mean of earlier ones.
#import common/random
#import temporal/history

@bind var motion: texture_2d<f32>;
@bind var reactive: texture_2d<f32>;
@bind var colors: texture_storage_2d<rgba16float, write>;
@bind var statistics: texture_storage_2d<rgba16float, write>;
@bind var fronts: texture_storage_2d<rg32uint, write>;

// The most frames that a history stands for: at rest, where it stays in place, and where it is
// resampled, which blurs it a little each time.
const FRAMES_AT_REST = 256.0;
const FRAMES_IN_PLACE = 16.0;
const FRAMES_RESAMPLED = 6.0;

// What moves by this share of the picture in one frame has jumped, as in a camera cut.
const JUMP = 0.2;

fn history_in_motion(pixel: vec2u, size: vec2f, samples: Samples, moved: vec3f) -> History {
    let uv = (vec2f(pixel) + 0.5) / size + moved.xy;
    if any(uv != saturate(uv)) || length(moved.xy) > JUMP {
        return History();
    }
    let distance = distance_from_depth(samples.front_depth);
    // Jitter moves the samples along a slanted surface.
    let slope = 0.5 * (distance_from_depth(samples.back_depth) - distance);
    let slack = slope + 2.0 * pixel_size_at(distance) + abs(distance * moved.z) * 0.01;
    let expected = Front(distance * exp2(moved.z), moved.xy);
    let in_view = share_in_view(uv, expected, min(slack, 0.5 * abs(distance)));

    var history = rectified(history_at(uv), samples);
    let between = fract(moved.xy * size);
    let blur = saturate(6.0 * dot(between, 1.0 - between));
    let frames = mix(FRAMES_IN_PLACE, FRAMES_RESAMPLED, blur);
    history.weight = min(history.weight, frames * FRAME_WEIGHT * camera.view.size.y / size.y) * in_view;
    history.flicker *= in_view;
    history.softness = mix(history.softness, blur, 0.25);
    return history;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(colors)) {
        return;
    }
    let size = vec2f(textureDimensions(colors));
    let samples = gather_samples((vec2f(pixel) + 0.5) / size, size);
    let moved = textureLoad(motion, samples.front, 0).xyz;

    var history = History();
    if camera.has_history != 0u && params.retention > 0.0 {
#if AT_REST
        history = history_of(textureLoad(last_colors, pixel, 0), textureLoad(last_statistics, pixel, 0));
        history.weight = min(history.weight, FRAMES_AT_REST * FRAME_WEIGHT);
#else
        history = history_in_motion(pixel, size, samples, moved);
#endif
        history.weight *= params.retention;
        if params.reactivity > 0.0 {
            history.weight *= 1.0 - saturate(params.reactivity * textureLoad(reactive, samples.pixel, 0).x);
        }
    }

    // Of the history, of this frame's samples, and of this frame interpolated.
    var weights = vec3f(history.weight, samples.weight, 0.0);
#if UPSCALE
    // Until samples have fallen near each output pixel, interpolation fills the gaps.
    weights.z = 2.0 * saturate(1.0 - 2.0 * history.weight);
#endif
    let fresh = (weights.y + weights.z) / dot(weights, vec3f(1.0));
#if !AT_REST
    weights *= vec3f(damping(history.color.rgb), damping(samples.mean.rgb), damping(samples.interpolated.rgb));
#endif
    let mean = mat3x4f(history.color, samples.mean, samples.interpolated) * weights / dot(weights, vec3f(1.0));
    let bounded = min(finite(mean), vec4f(vec3f(MAX_RADIANCE), 1.0));
    textureStore(colors, pixel, rounded_to_half(bounded, random3(vec3u(pixel, camera.frame)).x));

    let surprise = distance(tone_of(samples.mean.rgb), tone_of(history.color.rgb));
    let unrest = sqrt((1.0 - fresh) * (square(history.unrest) + fresh * square(surprise)));
#if AT_REST
    history.softness *= (1.0 - fresh) * 0.8;
#endif
    textureStore(statistics, pixel, vec4f(history.weight + samples.weight, unrest, history.flicker, history.softness));
    textureStore(fronts, pixel, vec4u(bitcast<u32>(distance_from_depth(samples.front_depth)), pack2x16float(moved.xy), 0u, 0u));
}
