// Prepares a window of a depth map for the fixed-function rasteriser: it empties it, or puts in what
// the compute one drew.
#import common/view

@vertex
fn cover_window(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    let corner = vertex % 3u + vertex / 3u;
    let pixel = select(params.window.xy, params.window.zw + 1u, vec2(corner % 2u == 1u, corner > 1u));
    return vec4f(ndc_from_uv(vec2f(pixel) / params.size), 0.0, 1.0);
}

#if DRAWN
@bind var drawn: texture_2d<u32>;

@fragment
fn copy_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return bitcast<f32>(textureLoad(drawn, vec2u(position.xy), 0).x);
}
#endif
