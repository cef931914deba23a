// Halves the picture, for rough glass to look through.
#import bloom/filter
#import common/math

@bind var finer: texture_2d<f32>;
@bind var level: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(level);
    if all(thread.xy < size) {
        let ratio = vec2f(textureDimensions(finer)) / vec2f(size);
        textureStore(level, thread.xy, finite(diagonal_taps(finer, (vec2f(thread.xy) + 0.5) * ratio, 0.75)));
    }
}
