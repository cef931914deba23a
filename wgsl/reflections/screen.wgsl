// Follows reflection rays through the depth buffer, skipping empty space by a pyramid of its
// nearest depths.
#import hiz/levels
#import reflections/launch

@bind var depth: texture_2d<f32>;
@bind var<storage> pyramid: array<f32>;
@bind var color: texture_2d<f32>;

const MAX_STEPS = 96;

// In pixels and depth, along which a straight ray is still straight.
fn screen_point(position: vec3f) -> vec3f {
    let clip = clip_position(camera.view, position);
    return vec3f(uv_from_ndc(clip.xy / clip.w) * camera.view.size, clip.z / clip.w);
}

// Step 0 is the depth buffer, and each step up doubles the cells.
fn nearest_depth(cell: vec2u, step: u32) -> f32 {
    if step == 0u {
        return textureLoad(depth, cell, 0).x;
    }
    return pyramid[pyramid_index(pyramid_level(vec2u(camera.view.size), step - 1u), cell)];
}

// Without its own reflection, a metal would look black in another.
fn light_at(pixel: vec2u) -> vec3f {
    let facing = facing_at(pixel);
    let weights = textureLoad(specular_weights, pixel, 0);
    let sky = environment_specular(facing.normal, direction_to_eye(pixel_ndc(pixel)), facing.roughness);
    return textureLoad(color, pixel, 0).rgb + weights.rgb * weights.a * sky * exposure.factor;
}

// How sure it is that a ray, which has got `reached` metres from the camera, hit what the pixel
// shows at `distance`.
fn confidence(launch: Launch, pixel: vec2u, distance: f32, reached: f32) -> f32 {
    let hit = position_at(pixel_ndc(pixel), distance) - launch.position;
    let pixel_size = pixel_size_at(distance);
    // Nothing says how thick things are.
    let thickness = 4.0 * pixel_size + 0.1 * length(hit);
    let behind = reached - distance;
    // The surface that the ray left looks like stairs in the depth buffer, and must not catch it.
    if behind >= 4.0 * thickness || dot(hit, launch.facing.face_normal) < 0.25 * pixel_size + 0.01 * length(hit) {
        return 0.0;
    }
    // One that faces away may well have a side that does not.
    let faces_ray = dot(facing_at(pixel).face_normal, launch.direction) < 0.0;
    return (1.0 - smoothstep(thickness, 4.0 * thickness, behind)) * select(0.8, 1.0, faces_ray && behind < thickness);
}

fn follow(launch: Launch) -> Sample {
    let origin = launch.position + launch.facing.face_normal * 0.1 * pixel_size_at(launch.distance);
    let approach = dot(launch.direction, camera.view.back);
    let farthest = select(100.0 * launch.distance, camera.far - camera.near, is_orthographic());
    let ray_length = min(farthest, 0.95 * (launch.distance - camera.near) / max(approach, 1e-6));
    let start = screen_point(origin);
    let line = screen_point(origin + launch.direction * ray_length) - start;
    let inverse = 1.0 / select(line, vec3f(1e-12), abs(line) < vec3f(1e-12));
    let ahead = select(vec2f(), vec2f(1.0), inverse.xy > vec2f());
    // A hair past a cell's border, so that the next cell is the one beyond it.
    let nudge = 0.01 * min(abs(inverse.x), abs(inverse.y));

    var best = 0.0;
    var found = vec2u();
    var step = 0u;
    // Where the ray was last seen. It has hit any surface that it has got behind since, unseen.
    var open_depth = start.z;
    let first_exit = (floor(start.xy) + ahead - start.xy) * inverse.xy;
    var t = min(first_exit.x, first_exit.y) + nudge;
    for (var i = 0; i < MAX_STEPS && t < 1.0 && best < 1.0; i++) {
        let point = start + line * t;
        if any(point.xy < vec2f()) || any(point.xy >= camera.view.size) {
            break;
        }
        let cell = vec2u(point.xy) >> vec2u(step);
        let nearest = nearest_depth(cell, step);
        let exits = ((vec2f(cell) + ahead) * f32(1u << step) - start.xy) * inverse.xy;
        let exit = min(exits.x, exits.y);
        let exit_depth = start.z + line.z * min(exit, 1.0);
        if min(point.z, exit_depth) > nearest || nearest == 0.0 {
            t = max(exit, t) + nudge;
            open_depth = exit_depth;
            step = min(step + 1u, params.top_step);
        } else if step > 0u {
            if point.z > nearest {
                t = max(t, (nearest - start.z) * inverse.z);
                open_depth = nearest;
            }
            step--;
        } else {
            let sure = confidence(launch, cell, distance_from_depth(nearest), distance_from_depth(max(open_depth, max(point.z, exit_depth))));
            found = select(found, cell, sure > best);
            best = max(best, sure);
            // Well behind something, the pyramid cannot help, so the ray takes longer strides.
            t = max(exit, t) + nudge + select(0.0, 0.06 * t, sure == 0.0 && i > 8);
        }
    }

    var sample = missed();
    if best > 0.0 {
        // Reflections fade out where they are about to leave the screen.
        let margins = min(vec2f(found) + 0.5, camera.view.size - vec2f(found) - 0.5);
        let travelled = distance(vec2f(found), start.xy);
        let sure = best * saturate(min(margins.x, margins.y) / min(0.06 * camera.view.size.y, travelled + 1.0));
        sample.reach = distance(position_of_pixel(found), launch.position) / launch.distance;
        sample.light = light_at(found) * sure;
        sample.openness = 1.0 - sure;
    }
    return sample;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    send(list_index(thread));
}
