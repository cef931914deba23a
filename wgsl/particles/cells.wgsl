// The screen's cells, which are tiles doubled `level` times. A key is a cell's index above a
// sprite's distance, so sorting brings each cell's sprites together, the nearest first.
#import common/math

const UNSEEN = 0xffffffffu;

struct Binning {
    // Of the list.
    length: u32,
    level: u32,
    distance_bits: u32,
}

// The first cell that a sprite's pixels touch, and how many across and down.
fn cells_under(pixels: vec2u, level: u32) -> vec4u {
    let first = (unpack_pixel(pixels.x) / SPRITE_TILE) >> vec2u(level);
    let last = (unpack_pixel(pixels.y) / SPRITE_TILE) >> vec2u(level);
    return select(vec4u(first, last - first + 1u), vec4u(), pixels.x == UNSEEN);
}

// Integers in the order of the floats, which an orthographic camera can make negative.
fn ordered_bits(distance: f32) -> u32 {
    let bits = bitcast<u32>(distance);
    return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u);
}
