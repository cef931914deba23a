// Puts a batch's surfaces into the visibility buffer, where they are nearer than what it holds.
#import gbuffer/motion
#import raymarch/stored
#import raymarch/surface

@bind var depth: texture_storage_2d<r32float, read_write>;
@bind var ids: texture_storage_2d<r32uint, write>;
@bind var marched: texture_storage_2d_array<rgba32uint, write>;
@bind var marched_volumes: texture_storage_2d<r32uint, write>;

// Where the parameters have changed, the surface is taken to have moved along its normal.
fn motion_of(hit: Marched, gradient: vec3f) -> vec3f {
    let sdf = sdfs[hit.volume];
    var before = hit.point;
    if any(sdf.parameters != sdf.last_parameters) && all(hit.cut == vec3f()) {
        before -= gradient * user_sdf(hit.point, sdf.last_parameters);
    }
    let here = transform_point(relative_from_local(sdf.pose, camera.view), hit.point);
    let there = transform_point(relative_from_local(sdf.last_pose, camera.view), before);
    return motion_between(vec4f(here, 1.0), vec4f(there, 1.0));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = params.start + thread.xy;
    if any(pixel >= params.end) {
        return;
    }
    var beam = beam_through(pixel);
    beam.end = min(beam.end, distance_from_depth(textureLoad(depth, pixel).x));
    let hit = march(beam);
    if hit.found {
        let gradient = gradient_at(hit, width_in(hit.volume, beam, hit.t));
        let surface = marched_surface(hit, beam, gradient);
        let motion = motion_of(hit, gradient);
        textureStore(depth, pixel, vec4f(depth_of(hit.t)));
        textureStore(ids, pixel, vec4u(MARCHED));
        textureStore(marched, pixel, 0, pack_shape(surface, motion));
        textureStore(marched, pixel, 1, pack_look(surface, motion));
        textureStore(marched_volumes, pixel, vec4u(hit.volume));
    }
}
