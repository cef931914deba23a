// The mean of a level and all coarser ones. Alpha stays the level's.
#import bloom/filter

@bind var level: texture_2d<f32>;
@bind var coarser: texture_2d<f32>;
@bind var sum: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(sum)) {
        let own = textureLoad(level, thread.xy, 0);
        let wider = diagonal_taps(coarser, in_coarser(thread.xy), 0.5);
        textureStore(sum, thread.xy, vec4f(mix(wider.rgb, own.rgb, params.share), own.a));
    }
}
