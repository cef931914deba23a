// Brings occlusion or bounce light to full size, and averages it over frames.
#import ambient/history
#import ambient/tile
#import common/exposure
#import common/samplers

@bind var errors: texture_2d<f32>;
@bind var last_ambient: texture_2d_array<f32>;
@bind var ambient: texture_storage_2d_array<rgba16float, write>;

const TILE_SIDE = 10u;
// The most frames that are remembered while anything changes, and while nothing does.
const MOVING_AGE = 20.0;
const STILL_AGE = 128.0;
// History farther than this many standard errors from the present is out of date.
const TOLERANCE = 2.0;
// The share of the excess that goes in one frame. All of it would turn unlucky samples into specks.
const CORRECTION = 0.6;

struct Estimate {
    value: vec4f,
    low: vec4f,
    high: vec4f,
    // Near 0 where none of the surfels around is on the pixel's surface.
    confidence: f32,
}

// `local` is the pixel's place in its workgroup.
fn estimate_at(pixel: vec2u, local: vec2u, here: Surfel) -> Estimate {
    let in_tile = local + 2u - block_phase();
    let first = (in_tile.y / 2u) * TILE_SIDE + in_tile.x / 2u;
    let between = (in_tile & vec2u(1u)) == vec2u(1u);
    var sum = vec4f();
    var total = 0.0;
    var low = vec4f(MAX_RADIANCE);
    var high = -low;
    for (var i = 0u; i < 4u; i++) {
        let corner = vec2u(i & 1u, i >> 1u);
        let cell = first + corner.y * TILE_SIDE + corner.x;
        let there = tile_surfel(cell);
        let nearness = select(1.02 - vec2f(corner), vec2f(0.52), between);
        let kin = kinship(here, there);
        let weight = nearness.x * nearness.y * (kin + select(1e-4, 1e-9, is_sky(there)));
        let value = tile_value(cell);
        sum += weight * value;
        total += weight;
        if kin > 0.1 {
            low = min(low, value);
            high = max(high, value);
        }
    }
    let at = 0.5 * (vec2f(pixel) - vec2f(block_phase()));
    let margin = TOLERANCE * textureSampleLevel(errors, linear_sampler, (at + 0.5) / vec2f(block_count()), 0.0);
    // Without a surfel to go by, the bounds have not met, and swapping them lets all history pass.
    return Estimate(sum / total, min(low, high) - margin, max(low, high) + margin, saturate(8.0 * total));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let pixel = thread.xy;
    load_tile(vec2i((pixel - local.xy) / 2u) - 1, local.y * 16u + local.x);
    if any(pixel >= textureDimensions(ambient)) {
        return;
    }
    let distance = distance_at(pixel);
    if distance >= SKY_DISTANCE {
        textureStore(ambient, pixel, params.layer, vec4f());
        return;
    }
    let face_normal = facing_at(pixel).face_normal;
    let now = estimate_at(pixel, local.xy, Surfel(view_position_at(pixel_ndc(pixel), distance), face_normal * world_from_view(), 0.0));

    let taps = find_in_last_frame(pixel, face_normal);
    var before = vec4f();
    var age = 0.0;
    for (var i = 0u; i < 4u; i++) {
        if taps.weights[i] > 0.0 {
            let occlusion = textureLoad(last_ambient, tap_pixel(taps, i), OCCLUSION_LAYER, 0);
            age += taps.weights[i] * occlusion.w;
#if BOUNCE
            before += taps.weights[i] * textureLoad(last_ambient, tap_pixel(taps, i), BOUNCE_LAYER, 0) * vec4f(vec3f(history_gain()), 1.0);
#else
            before += taps.weights[i] * occlusion;
#endif
        }
    }
    // A change takes a few frames to bounce, and to be corrected.
    if camera.still_frames < 4u {
        before = mix(before, clamp(before, now.low, now.high), CORRECTION);
    }
    age = min(age, min(MOVING_AGE + f32(camera.still_frames), STILL_AGE));
    // Later frames count for more than earlier ones, as they have seen more bounces.
    let worth = max(now.confidence, 0.01);
    var result = mix(before, now.value, 2.0 * worth / (age + 2.0 * worth));
#if !BOUNCE
    result.w = age + worth;
#endif
    textureStore(ambient, pixel, params.layer, clamp(result, vec4f(-MAX_RADIANCE), vec4f(MAX_RADIANCE)));
}
