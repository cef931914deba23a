// Compares lines, which are not jittered and have the output's size, with the scene's depth.
#import common/camera

@bind var depth: texture_2d<f32>;

fn place_in_depth(uv: vec2f) -> vec2f {
    return uv * camera.view.size + jitter_in_pixels();
}

fn scene_depth(texel: vec2i) -> f32 {
    return textureLoad(depth, clamp(texel, vec2i(), vec2i(camera.view.size) - 1), 0).x;
}

// What two pixels' width is worth in depth. It also covers the error of levels of detail.
fn depth_slack(at: f32) -> f32 {
    return 2.0 * pixel_size_at(1.0) * select(at, 1.0 / (camera.far - camera.near), is_orthographic());
}

// The depth around a texel. On a plane it changes evenly from one to the next.
struct Relief {
    place: vec2f,
    middle: f32,
    before: vec2f,
    after: vec2f,
}

fn relief_at(place: vec2f) -> Relief {
    let texel = max(min(vec2i(place), vec2i(camera.view.size) - 2), vec2i(1));
    let middle = scene_depth(texel);
    let before = vec2f(scene_depth(texel - vec2i(1, 0)), scene_depth(texel - vec2i(0, 1)));
    let after = vec2f(scene_depth(texel + vec2i(1, 0)), scene_depth(texel + vec2i(0, 1)));
    return Relief(vec2f(texel) + 0.5, middle, middle - before, after - middle);
}

// The surface at the pixel is extended to the line's axis and compared there. So a wide line that
// lies on a surface is whole at any slant, and jitter does not change the outcome.
fn is_hidden(pixel_uv: vec2f, axis_uv: vec2f, line_depth: f32) -> bool {
    let place = place_in_depth(pixel_uv);
    let lifted = line_depth + depth_slack(line_depth);
    var hidden = scene_depth(vec2i(place)) > max(lifted, 0.0);
    if hidden {
        let relief = relief_at(place);
        // The gentler side is the one that does not cross an outline.
        let slope = select(relief.before, relief.after, abs(relief.after) < abs(relief.before));
        hidden = relief.middle + dot(slope, place_in_depth(axis_uv) - relief.place) > lifted;
    }
    return hidden;
}

fn is_on_outline(uv: vec2f) -> bool {
    let relief = relief_at(place_in_depth(uv));
    return any(abs(relief.after - relief.before) > vec2f(depth_slack(relief.middle)));
}
