// Empties each view's window, or fills it with the casters that stand still.
#import common/math

@bind var<uniform> views: array<RasterView, MAX_VIEWS>;
@bind var shadow_maps: texture_storage_2d_array<r32uint, write>;
#if BASE
@bind var base: texture_2d_array<u32>;
#endif

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let window = views[thread.z].window;
    let layer = views[thread.z].layer;
    let corner = window.xy + thread.xy / 16u * 32u + thread.xy % 16u;
    for (var i = 0u; i < 4u; i++) {
        let texel = corner + quad_corner(i) * 16u;
        if all(texel <= window.zw) {
#if BASE
            textureStore(shadow_maps, texel, layer, textureLoad(base, texel, layer, 0));
#else
            textureStore(shadow_maps, texel, layer, vec4u());
#endif
        }
    }
}
