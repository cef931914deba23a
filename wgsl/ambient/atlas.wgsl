// Reading the surfels.
#import ambient/surfel

@bind var surfels: texture_2d<u32>;

fn surfel_near(block: vec2u, level: u32) -> Surfel {
    let kept = (block >> vec2u(level)) << vec2u(level);
    let packed = textureLoad(surfels, surfel_texel(block, level, textureDimensions(surfels).x), 0).xy;
    return unpack_surfel(packed, pixel_of_block(kept));
}
