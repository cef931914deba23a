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
        let corner = quad_corner(i);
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

struct Past {
    value: vec4f,
    age: f32,
}

fn past_of(pixel: vec2u, face_normal: vec3f) -> Past {
    let taps = find_in_last_frame(pixel, face_normal);
    var past = Past();
    for (var i = 0u; i < 4u; i++) {
        let occlusion = textureLoad(last_ambient, safe_tap_pixel(taps, i), OCCLUSION_LAYER, 0);
        past.age += taps.weights[i] * occlusion.w;
#if BOUNCE
        let bounce = textureLoad(last_ambient, safe_tap_pixel(taps, i), BOUNCE_LAYER, 0);
        past.value += taps.weights[i] * vec4f(bounce.rgb * history_gain(), bounce.a);
#else
        past.value += taps.weights[i] * occlusion;
#endif
    }
    return past;
}

fn blend(past: Past, now: Estimate) -> vec4f {
    // A change takes a few frames to bounce, and to be corrected.
    let correction = select(0.0, CORRECTION, camera.still_frames < 4u);
    let before = mix(past.value, clamp(past.value, now.low, now.high), correction);
    let age = min(past.age, min(MOVING_AGE + f32(camera.still_frames), STILL_AGE));
    // Later frames count for more than earlier ones, as they have seen more bounces.
    let worth = max(now.confidence, 0.01);
    var result = mix(before, now.value, 2.0 * worth / (age + 2.0 * worth));
#if !BOUNCE
    result.w = age + worth;
#endif
    return clamp(result, vec4f(-MAX_RADIANCE), vec4f(MAX_RADIANCE));
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_id) local: vec3u) {
    fill_tile(vec2i((thread.xy - local.xy) / 2u) - 1, local.y * 16u + local.x);
    // Reading the past before the barrier hides the wait for the tile.
    let pixel = min(thread.xy, vec2u(camera.view.size) - 1u);
    let face_normal = facing_at(pixel).face_normal;
    let here = flat_surfel(view_position_at(pixel_ndc(pixel), distance_at(pixel)), face_normal * world_from_view());
    var past = Past();
    if !is_sky(here) {
        past = past_of(pixel, face_normal);
    }
    workgroupBarrier();
    if all(pixel == thread.xy) {
        var result = vec4f();
        if !is_sky(here) {
            result = blend(past, estimate_at(pixel, local.xy, here));
        }
        textureStore(ambient, pixel, params.layer, result);
    }
}
