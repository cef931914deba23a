// How a point has moved across the picture since the last frame.
#import shading/surface

@bind var<storage> last_poses: array<Pose>;

// Relative to this frame's camera.
fn last_position(slot: u32, triangle: Triangle, weights: vec3f) -> vec3f {
    let instance = triangle.instance;
    var corners = triangle.corners;
    var pose = instance.pose;
    if pose.changed_in - camera.first_new_sync < camera.new_syncs {
        pose = last_poses[slot];
        if has(instance.flags, INSTANCE_REPOSED) {
            let at = triangle.indices;
            corners = mat3x3f(posed_extras(instance, at.x).position, posed_extras(instance, at.y).position, posed_extras(instance, at.z).position);
        }
    }
    return transform_point(relative_from_local(pose, camera.view), corners * weights);
}

// The points are homogeneous, so that the sky can be a direction. Projecting both, rather than
// taking the pixel's centre for one, makes the motion of a still point exactly 0.
fn motion_between(now: vec4f, before: vec4f) -> vec3f {
    let here = camera.steady_clip_from_relative * now;
    let there = camera.last_clip_from_relative * before;
    if there.w <= 0.0 || here.w <= 0.0 {
        return vec3f(4.0, 4.0, 0.0);
    }
    let shift = (there.xy / there.w - here.xy / here.w) * vec2f(0.5, -0.5);
    let ratio = dot(camera.last_distance_from_relative, before) / distance_of(now.xyz);
    return vec3f(clamp(shift, vec2f(-4.0), vec2f(4.0)), log2(clamp(abs(ratio), 1e-4, 1e4)));
}
