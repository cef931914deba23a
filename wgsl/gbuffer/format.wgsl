// What a prepass keeps of each pixel's surface.
#import common/math

// The distance of a pixel without a surface.
const SKY_DISTANCE = 1e30;

struct Facing {
    normal: vec3f,
    // Of the triangle, to about half a degree.
    face_normal: vec3f,
    roughness: f32,
    // The share of a uniform light that the specular lobe reflects, in its brightest channel.
    reflectance: f32,
}

fn pack_facing(facing: Facing) -> vec2u {
    let face = pack_direction(facing.face_normal);
    // Adding half a step rounds; the clamp keeps the largest value from wrapping around.
    let coarse = (vec2u(min(vec2i(bitcast<i32>(face << 16u), bitcast<i32>(face)) >> vec2u(16u), vec2i(32700)) + 64) >> vec2u(7u)) & vec2u(0x1ffu);
    let roughness = u32(facing.roughness * 255.0 + 0.5);
    let reflectance = u32(sqrt(saturate(facing.reflectance)) * 63.0 + 0.5);
    return vec2u(pack_direction(facing.normal), coarse.x | (coarse.y << 9u) | (roughness << 18u) | (reflectance << 26u));
}

fn unpack_facing(packed: vec2u) -> Facing {
    let face = ((packed.y & 0x1ffu) << 7u) | (((packed.y >> 9u) & 0x1ffu) << 23u);
    let roughness = f32((packed.y >> 18u) & 0xffu) / 255.0;
    return Facing(unpack_direction(packed.x), unpack_direction(face), roughness, square(f32(packed.y >> 26u) / 63.0));
}
