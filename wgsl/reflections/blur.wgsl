// How blurred a reflection is, which is how much the denoiser may blur it unseen.
#import reflections/sample

// 1 where a hit touches the surface and near 0 for a miss, so that near hits rule an average.
fn closeness_of(reach: f32) -> f32 {
    return 1.0 / (1.0 + reach);
}

fn reach_of(closeness: f32) -> f32 {
    return 1.0 / max(closeness, 1e-3) - 1.0;
}

// The radius of the lobe where it meets its hits, as the camera sees it.
fn blur_in_pixels(pixel: vec2u, facing: Facing, closeness: f32) -> f32 {
    let distance = distance_at(pixel);
    return square(facing.roughness) * (1.0 - closeness) * distance / pixel_size_at(distance);
}

// 1 if a point this far from the pixel's lies in its plane, falling to 0 off it.
fn on_same_surface(facing: Facing, pixel_size: f32, apart: vec3f) -> f32 {
    return saturate(2.0 - abs(dot(apart, facing.face_normal)) / (pixel_size + 0.05 * length(apart)));
}
