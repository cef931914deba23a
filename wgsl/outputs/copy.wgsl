// Fills one of the caller's textures from the visibility buffer.
#import common/full_screen

#if DEPTH
@bind var depth: texture_2d<f32>;

@fragment
fn copy_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return textureLoad(depth, vec2u(position.xy), 0).x;
}
#else
#import outputs/opaque
#endif

#if NORMALS
@fragment
fn copy_normals(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return normal_at(vec2u(position.xy));
}
#endif

#if IDS
@fragment
fn copy_ids(@builtin(position) position: vec4f) -> @location(0) u32 {
    return item_at(vec2u(position.xy));
}
#endif
