// Reading this frame's surfaces.
#import common/camera
#import gbuffer/format

@bind var distances: texture_2d<f32>;
@bind var facings: texture_2d<u32>;

fn distance_at(pixel: vec2u) -> f32 {
    return textureLoad(distances, pixel, 0).x;
}

fn facing_at(pixel: vec2u) -> Facing {
    return unpack_facing(textureLoad(facings, pixel, 0).xy);
}

fn position_of_pixel(pixel: vec2u) -> vec3f {
    return position_at(pixel_ndc(pixel), distance_at(pixel));
}
