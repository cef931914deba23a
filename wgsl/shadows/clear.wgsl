@bind var<uniform> views: array<RasterView, MAX_VIEWS>;
@bind var shadow_maps: texture_storage_2d_array<r32uint, write>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(shadow_maps);
    let corner = thread.xy / 16u * 32u + thread.xy % 16u;
    for (var i = 0u; i < 4u; i++) {
        let texel = corner + vec2u(i & 1u, i >> 1u) * 16u;
        if all(texel < size) {
            textureStore(shadow_maps, texel, views[thread.z].layer, vec4u());
        }
    }
}
