// The light that each surfel sent out in the last frame. Alpha is 0 where that is not known.
#import ambient/history
#import ambient/surfel
#import common/exposure

@bind var last_color: texture_2d<f32>;
@bind var radiances: texture_storage_2d<rgba16float, write>;

// Exposed light above this is mostly a highlight, which shines only towards the camera.
const BRIGHTEST = 12.0;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(thread.xy);
    var sum = vec4f();
    if distance_at(pixel) < SKY_DISTANCE {
        let taps = find_in_last_frame(pixel, facing_at(pixel).face_normal);
        for (var i = 0u; i < 4u; i++) {
            sum += taps.weights[i] * textureLoad(last_color, safe_tap_pixel(taps, i), 0);
        }
    }
    let light = sum.rgb * history_gain();
    textureStore(radiances, thread.xy, vec4f(light * (BRIGHTEST / max(max3(light), BRIGHTEST)), sum.a));
}
