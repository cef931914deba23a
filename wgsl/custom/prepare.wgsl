// Copies the picture for a caller's pass, and writes the normals if it wants them.
@bind var color: texture_2d<f32>;
@bind var output: texture_storage_2d<rgba16float, write>;

#if NORMALS
#import outputs/opaque

@bind var normals: texture_storage_2d<rgba16float, write>;
#endif

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(output)) {
        textureStore(output, thread.xy, textureLoad(color, thread.xy, 0));
    }
#if NORMALS
    if all(thread.xy < textureDimensions(normals)) {
        textureStore(normals, thread.xy, normal_at(thread.xy));
    }
#endif
}
