// Adds each body of water to the lists of the pixels whose rays meet its waves.
#import transparent/append
#import transparent/waves

const MAX_STEPS = 24;

// Where a ray that starts at `origin` in the water's frame is between two corners.
fn span_within(origin: vec3f, ray: vec3f, low: vec3f, high: vec3f) -> vec2f {
    let inverse = 1.0 / select(ray, vec3f(1e-12), abs(ray) < vec3f(1e-12));
    let a = (low - origin) * inverse;
    let b = (high - origin) * inverse;
    return vec2f(max(max3(min(a, b)), 0.0), min3(max(a, b)));
}

fn add_water(pixel: vec2u, water: u32) {
    let ndc = pixel_ndc(pixel);
    let start = position_at(ndc, 0.0) * water_axes(water);
    // A step of 1 along it adds 1 to the distance.
    let ray = position_at(ndc, 1.0) * water_axes(water) - start;
    let origin = waters[water].eye + start;
    let reach = vec3f(waters[water].half_width, waters[water].crest, waters[water].half_length);
    let side = sign_not_zero(height_above(water, start));
    let body = span_within(origin, ray, vec3f(-reach.x, -waters[water].depth - reach.y, -reach.z), reach);
    if side < 0.0 && body.x == 0.0 && body.y > 0.0 {
        append_fragment(pixel, Fragment(2.0, WATER_AROUND | water, bitcast<u32>(body.y), 0u, 0u));
    }
    let span = span_within(origin, ray, -reach, reach);
    if span.x > span.y {
        return;
    }

    // Each step is as long as the gap allows, if the waves rise no faster than they mostly do.
    let closing = max(abs(ray.y) + waters[water].steepness * length(ray.xz), 1e-6);
    var distance = span.x;
    var gap = side * height_above(water, start + ray * distance);
    let enters_by_side = gap < -0.01 * reach.y && abs(origin.y + ray.y * distance) < 0.99 * reach.y;
    for (var i = 0; i < MAX_STEPS && abs(gap) > 0.02 * pixel_size_at(distance) && distance <= span.y; i++) {
        distance = max(distance + gap / closing, span.x);
        gap = side * height_above(water, start + ray * distance);
    }
    // A ray that heads through the waves meets them, even if the steps ran out first.
    let meets = side * ray.y < 0.0 || gap < pixel_size_at(distance);
    let hit = origin + ray * distance;
    if meets && !enters_by_side && all(abs(hit.xz) <= reach.xz) {
        let clip = clip_position(camera.view, position_at(ndc, distance));
        let depth = clamp(clip.z / max(clip.w, 1e-30), 1e-30, 1.0);
        append_fragment(pixel, Fragment(depth, WATER_SURFACE | water, bitcast<u32>(distance), 0u, 0u));
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(opaque_depth)) {
        for (var water = 0u; water < params.count; water++) {
            add_water(thread.xy, water);
        }
    }
}
