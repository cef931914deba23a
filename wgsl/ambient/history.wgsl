// Finding a surface in the last frame, even at an outline that jitter moves across its pixel.
#import gbuffer/reproject

// A tap without weight may lie off the screen, where it must not be read.
fn safe_tap_pixel(taps: Taps, index: u32) -> vec2i {
    return clamp(tap_pixel(taps, index), vec2i(), vec2i(textureDimensions(last_distances)) - 1);
}

// The weights add up to 1, or to 0 if the surface was not seen.
fn find_in_last_frame(pixel: vec2u, face_normal: vec3f) -> Taps {
    var taps = reproject(pixel, face_normal);
    for (var attempt = 0u; attempt < 2u && dot(taps.weights, vec4f(1.0)) < 0.01; attempt++) {
        let moved = textureLoad(motion, pixel, 0).xyz;
        let distance = distance_at(pixel);
        let corner = vec2f(pixel + attempt) / camera.view.size + moved.xy;
        taps = taps_at(corner, distance * exp2(moved.z), distance_slack(pixel, distance, face_normal), face_normal);
    }
    let sum = dot(taps.weights, vec4f(1.0));
    taps.weights *= select(0.0, 1.0 / max(sum, 0.01), sum >= 0.01);
    return taps;
}
