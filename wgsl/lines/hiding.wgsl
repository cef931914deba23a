// Compares lines, which are not jittered and have the output's size, with the scene's depth.
#import common/camera

@bind var depth: texture_2d<f32>;

// In units of `depth_slack` for each pixel: a surface within a degree of edge-on.
const STEEPEST = 32.0;

fn place_in_depth(uv: vec2f) -> vec2f {
    return uv * camera.view.size + jitter_in_pixels();
}

// The sky is behind every line, even one that lies beyond an orthographic camera's depth range.
fn scene_depth(texel: vec2i) -> f32 {
    let stored = textureLoad(depth, clamp(texel, vec2i(), vec2i(camera.view.size) - 1), 0).x;
    return select(-1e12, stored, stored > 0.0);
}

// What two pixels' width is worth in depth. It also covers the error of levels of detail.
fn depth_slack(at: f32) -> f32 {
    return 2.0 * pixel_size_at(1.0) * select(abs(at), 1.0 / (camera.far - camera.near), is_orthographic());
}

// One that has neighbours on all sides.
fn inner_texel(place: vec2f) -> vec2i {
    return max(min(vec2i(place), vec2i(camera.view.size) - 2), vec2i(1));
}

// The change in depth up to a texel and on from it. On a plane the two are the same.
fn rises(texel: vec2i, step: vec2i) -> vec2f {
    let middle = scene_depth(texel);
    return vec2f(middle - scene_depth(texel - step), scene_depth(texel + step) - middle);
}

// The gentler side is the one that does not cross an outline.
fn slope_along(texel: vec2i, step: vec2i) -> f32 {
    let sides = rises(texel, step);
    return select(sides.x, sides.y, abs(sides.y) < abs(sides.x));
}

// The surface at the pixel is extended to the line's axis and compared there. So a wide line that
// lies on a surface is whole at any slant, and jitter does not change the outcome.
fn is_hidden(pixel_uv: vec2f, axis_uv: vec2f, line_depth: f32) -> bool {
    let place = place_in_depth(pixel_uv);
    let lifted = line_depth + depth_slack(line_depth);
    var hidden = scene_depth(vec2i(place)) > lifted;
    if hidden {
        let texel = inner_texel(place);
        let slope = vec2f(slope_along(texel, vec2i(1, 0)), slope_along(texel, vec2i(0, 1)));
        // What is one pixel thin has an outline on both sides, and no slope to go by.
        let known = select(vec2f(), slope, abs(slope) < vec2f(STEEPEST * depth_slack(scene_depth(texel))));
        hidden = scene_depth(texel) + dot(known, place_in_depth(axis_uv) - vec2f(texel) - 0.5) > lifted;
    }
    return hidden;
}

// Jitter moves a sample by up to a pixel along both axes at once, so the diagonals are looked at.
fn is_on_outline(uv: vec2f) -> bool {
    let texel = inner_texel(place_in_depth(uv));
    let both = vec4f(rises(texel, vec2i(1, 1)), rises(texel, vec2i(1, -1)));
    return any(abs(both.xz - both.yw) > vec2f(depth_slack(scene_depth(texel))));
}
