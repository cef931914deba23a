// Where a point lies in a triangle, with derivatives that need no neighbouring thread.
#import common/math

// The weights of a triangle's corners at a point, and their change to the next pixel.
struct Weights {
    at: vec3f,
    dx: vec3f,
    dy: vec3f,
}

// Twice the signed area that a point makes with the edge opposite each corner. The corners are
// homogeneous (x, y, w), so they may be behind the eye. Moving the point to the origin first keeps
// tiny triangles precise.
struct Areas {
    at: vec3f,
    dx: vec3f,
    dy: vec3f,
}

fn areas_at(corners: mat3x3f, point: vec2f) -> Areas {
    let rows = transpose(corners);
    let w = rows[2];
    let x = rows[0] - point.x * w;
    let y = rows[1] - point.y * w;
    return Areas(cross(x, y), cross(y, w), cross(w, x));
}

// Perspective-correct weights. `pixel_step` is a pixel's size in the corners' units.
fn weights_at(corners: mat3x3f, point: vec2f, pixel_step: vec2f) -> Weights {
    let areas = areas_at(corners, point);
    let sum = dot(areas.at, vec3f(1.0));
    let scale = sign_not_zero(sum) / max(abs(sum), 1e-30);
    let at = areas.at * scale;
    let dx = (areas.dx - at * dot(areas.dx, vec3f(1.0))) * (scale * pixel_step.x);
    let dy = (areas.dy - at * dot(areas.dy, vec3f(1.0))) * (scale * pixel_step.y);
    // Rasterisers snap vertices, so the point can be just outside a sliver, where weights explode.
    let inside = clamp(at, vec3f(1e-12), vec3f(1.0));
    let most = vec3f(16.0);
    return Weights(inside / dot(inside, vec3f(1.0)), clamp(dx, -most, most), clamp(dy, -most, most));
}
