// Merges what the two rasterisers drew, so that no later pass cares which did.

@bind var<storage> visibility: array<vec2u>;
@bind var hardware_depth: texture_depth_2d;
@bind var hardware_ids: texture_2d<u32>;
@bind var depth: texture_storage_2d<r32float, write>;
@bind var ids: texture_storage_2d<r32uint, write>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(depth);
    let pixel = thread.xy;
    if any(pixel >= size) {
        return;
    }
    // The id, and the bits of the depth.
    var nearest = vec2u();
#if COMPUTE
    nearest = visibility[pixel.y * size.x + pixel.x];
#endif
#if HARDWARE
    let drawn = vec2u(textureLoad(hardware_ids, pixel, 0).x, bitcast<u32>(textureLoad(hardware_depth, pixel, 0)));
    nearest = select(nearest, drawn, drawn.y > nearest.y);
#endif
    textureStore(depth, pixel, vec4f(bitcast<f32>(nearest.y)));
    textureStore(ids, pixel, vec4u(select(nearest.x, NO_TRIANGLE, nearest.y == 0u)));
}
