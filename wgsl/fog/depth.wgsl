// How far the camera sees.
#import common/camera

@bind var depth: texture_2d<f32>;

fn opaque_distance(pixel: vec2u) -> f32 {
    let stored = textureLoad(depth, pixel, 0).x;
    return select(1e18, distance_from_depth(stored), stored > 0.0);
}
