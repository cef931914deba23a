// Walks each column away from the camera, and keeps the light gathered and the share let through.
#import common/exposure
#import fog/layout
#import fog/scatter

@bind var froxels: texture_3d<f32>;
@bind var sums: texture_storage_3d<rgba16float, write>;

// Past the slices there is only height fog, and nothing to shade it.
fn far_light(forward: vec3f) -> vec3f {
    var suns = vec3f();
    for (var index = 0u; index < lighting.sun_count; index++) {
        suns += lights[index].color * phase(fog_layout.medium.anisotropy, dot(lights[index].back, forward));
    }
    return min(glow_of(fog_layout.medium, suns, forward) * exposure.factor, vec3f(MAX_RADIANCE));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let column = thread.xy;
    if any(column >= fog_layout.columns) {
        return;
    }
    var sum = vec4f(0.0, 0.0, 0.0, 1.0);
    textureStore(sums, vec3u(column, 0u), sum);
    for (var slice = 0u; slice < FOG_SLICES; slice++) {
        let froxel = textureLoad(froxels, vec3u(column, slice), 0);
        let stopped = select(1.0 - exp(-froxel.a), froxel.a, froxel.a < 1e-3);
        sum += vec4f(froxel.rgb, -1.0) * (sum.a * stopped);
        textureStore(sums, vec3u(column, slice + 1u), sum);
    }
    textureStore(sums, vec3u(column, FAR_LIGHT_LAYER), vec4f(far_light(normalize(column_sight(column).step)), 0.0));
}
