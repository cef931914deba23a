// Adds a batch's surfaces to a shadow map of either kind.
#import raymarch/march

#if ATOMIC
@bind var shadow_maps: texture_storage_2d_array<r32uint, atomic>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let texel = params.start + thread.xy;
    if all(texel < params.end) {
        let hit = march(beam_through(texel));
        if hit.found {
            textureAtomicMax(shadow_maps, texel, params.view.layer, bitcast<u32>(depth_of(hit.t)));
        }
    }
}
#else
// One triangle around the batch's texels.
@vertex
fn cover_batch(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    let texel = params.start + 2u * (params.end - params.start) * quad_corner(corner);
    return vec4f(ndc_from_uv(vec2f(texel) / params.view.size), 0.0, 1.0);
}

@fragment
fn march_texel(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    let hit = march(beam_through(vec2u(position.xy)));
    return select(0.0, depth_of(hit.t), hit.found);
}
#endif
