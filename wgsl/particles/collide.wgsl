// Collisions with the depth buffer, taken as a small plane at each pixel.
#import particles/particle

@bind var depth: texture_2d<f32>;

fn depth_at(pixel: vec2i) -> f32 {
    let inside = all(pixel >= vec2i()) && all(pixel < vec2i(camera.view.size));
    return select(0.0, textureLoad(depth, select(vec2i(), pixel, inside), 0).x, inside);
}

fn surface_point(pixel: vec2i) -> vec3f {
    return position_at(ndc_from_uv((vec2f(pixel) + 0.5) / camera.view.size), distance_from_depth(depth_at(pixel)));
}

// Towards the neighbour that is more likely on the same surface.
fn surface_tangent(pixel: vec2i, step: vec2i) -> vec3f {
    let here = depth_at(pixel);
    let side = select(-1, 1, abs(depth_at(pixel + step) - here) < abs(depth_at(pixel - step) - here));
    return normalize_or(surface_point(pixel + side * step) - surface_point(pixel), vec3f()) * f32(side);
}

// The normal of the surface that a ball has run into on its way, and how deep it is in it. That is
// not positive if it has hit nothing. One that was behind the surface already is only hidden by it.
fn contact(start: vec3f, end: vec3f, radius: f32) -> vec4f {
    let at = screen_position(end);
    let pixel = vec2i(floor(clamp(at, vec2f(-1.0), camera.view.size)));
    if distance_of(end) <= camera.near || depth_at(pixel) == 0.0 {
        return vec4f();
    }
    let point = surface_point(pixel);
    let normal = normalize_or(cross(surface_tangent(pixel, vec2i(0, 1)), surface_tangent(pixel, vec2i(1, 0))), camera.view.back);
    let slack = pixel_size_at(distance_of(end));
    let was_outside = dot(start - point, normal) > -slack;
    // The plane says nothing about places far from its pixel.
    let is_near = distance(end, point) < 16.0 * (distance(start, end) + radius + slack);
    return vec4f(normal, select(0.0, radius - dot(end - point, normal), was_outside && is_near));
}

fn rebound(emitter: u32, velocity: vec3f, normal: vec3f) -> vec3f {
    let approach = max(-dot(velocity, normal), 0.0);
    let along = velocity - normal * dot(velocity, normal);
    let impulse = approach * (1.0 + emitters[emitter].restitution);
    let braking = min(emitters[emitter].friction * impulse, length(along));
    return velocity + normal * impulse - normalize_or(along, vec3f()) * braking;
}
