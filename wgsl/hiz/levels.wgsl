// A depth pyramid lives in a buffer, as WebGPU lets one shader write only four texture levels.
// A texel of level `l` covers exactly the pixels whose coordinates, shifted right by `l + 1`, are
// its own, so odd sizes need no special care.

struct PyramidLevel {
    size: vec2u,
    start: u32,
}

fn pyramid_level(pixels: vec2u, level: u32) -> PyramidLevel {
    let base = (pixels + 1u) / 2u;
    // Each level has at most half the texels of the one before, plus one.
    let total = 2u * base.x * base.y;
    return PyramidLevel(((base - 1u) >> vec2u(level)) + 1u, total - (total >> level) + 2u * level);
}

fn pyramid_index(level: PyramidLevel, texel: vec2u) -> u32 {
    return level.start + texel.y * level.size.x + texel.x;
}
