// The camera of this frame. "Distance" is measured along its axis, in metres; "depth" is what the
// depth buffer holds: 1 at the near plane, and 0 where nothing was drawn.
#import common/view

@bind var<uniform> camera: CameraRecord;

fn is_orthographic() -> bool {
    return camera.view.orthographic != 0u;
}

fn pixel_ndc(pixel: vec2u) -> vec2f {
    return ndc_from_uv((vec2f(pixel) + 0.5) / camera.view.size);
}

// Where a point shows in this frame's picture.
fn uv_of(position: vec3f) -> vec2f {
    let clip = clip_position(camera.view, position);
    return uv_from_ndc(clip.xy / max(clip.w, 1e-20));
}

fn jitter_in_pixels() -> vec2f {
    return camera.jitter * vec2f(0.5, -0.5) * camera.view.size;
}

fn distance_from_depth(depth: f32) -> f32 {
    return select(camera.near / max(depth, 1e-20), mix(camera.far, camera.near, depth), is_orthographic());
}

fn distance_of(position: vec3f) -> f32 {
    return -dot(position, camera.view.back);
}

// By how much things at this distance look smaller.
fn spread_at(distance: f32) -> f32 {
    return select(distance, 1.0, is_orthographic());
}

// The width of a pixel there, in metres.
fn pixel_size_at(distance: f32) -> f32 {
    return spread_at(distance) * 2.0 * camera.half_extent.y / camera.view.size.y;
}

// X to the right, Y up and Z towards the viewer.
fn world_from_view() -> mat3x3f {
    return mat3x3f(camera.right, camera.up, camera.view.back);
}

fn view_position_at(ndc: vec2f, distance: f32) -> vec3f {
    return vec3f((ndc - camera.jitter) * camera.half_extent * spread_at(distance), -distance);
}

fn position_at(ndc: vec2f, distance: f32) -> vec3f {
    return world_from_view() * view_position_at(ndc, distance);
}

fn direction_to_eye(ndc: vec2f) -> vec3f {
    return select(-normalize(position_at(ndc, 1.0)), camera.view.back, is_orthographic());
}

// Whether jittered frames of a still view are being averaged.
fn is_settling() -> bool {
    return camera.still_frames > 0u && any(camera.jitter != vec2f());
}

// From 0 to 1: how far that average can be relied on. The first frames are too few to hide noise.
fn settledness() -> f32 {
    return f32(is_settling()) * saturate(f32(camera.still_frames) / 8.0);
}
