// Finding a pixel's surface in the last frame.
#import gbuffer/read

// XY: what to add to a pixel's UV to get the last frame's, without jitter. Z: the logarithm to base
// 2 of its last distance over its present one.
@bind var motion: texture_2d<f32>;
@bind var last_distances: texture_2d<f32>;
@bind var last_facings: texture_2d<u32>;

// Four pixels of the last frame, in reading order, and their bilinear weights. Those that showed
// another surface have a weight of 0, so the weights add up to less than 1.
struct Taps {
    first: vec2i,
    weights: vec4f,
}

fn tap_pixel(taps: Taps, index: u32) -> vec2i {
    return taps.first + vec2i(quad_corner(index));
}

// `distance` is the one expected in the last frame, and `slack` by how much it may differ.
fn taps_at(uv: vec2f, distance: f32, slack: f32, face_normal: vec3f) -> Taps {
    let size = vec2i(textureDimensions(last_distances));
    let at = clamp(uv, vec2f(-1.0), vec2f(2.0)) * vec2f(size) - 0.5;
    let t = fract(at);
    var taps = Taps(vec2i(floor(at)), vec2f(1.0 - t.x, t.x).xyxy * vec2f(1.0 - t.y, t.y).xxyy);
    for (var i = 0u; i < 4u; i++) {
        let pixel = tap_pixel(taps, i);
        let inside = clamp(pixel, vec2i(), size - 1);
        let as_far = abs(textureLoad(last_distances, inside, 0).x - distance) <= slack;
        let as_turned = dot(unpack_facing(textureLoad(last_facings, inside, 0).xy).face_normal, face_normal) > 0.6;
        taps.weights[i] *= f32(camera.has_history != 0u && all(pixel == inside) && as_far && as_turned);
    }
    return taps;
}

// By how much, in metres, the distance changes within two pixels on a surface at this slant.
fn distance_slack(pixel: vec2u, distance: f32, face_normal: vec3f) -> f32 {
    let slant = max(abs(dot(face_normal, direction_to_eye(pixel_ndc(pixel)))), 0.02);
    return pixel_size_at(distance) * (2.0 + 2.5 / slant);
}

fn reproject(pixel: vec2u, face_normal: vec3f) -> Taps {
    let moved = textureLoad(motion, pixel, 0).xyz;
    let distance = distance_at(pixel);
    let uv = (vec2f(pixel) + 0.5) / camera.view.size + moved.xy;
    return taps_at(uv, distance * exp2(moved.z), distance_slack(pixel, distance, face_normal), face_normal);
}
