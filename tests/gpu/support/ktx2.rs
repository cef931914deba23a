//! A writer of KTX2 files whose UASTC blocks have one colour each.

/// `color` is given a level, and the column and row of a block.
pub fn ktx2(size: [u32; 2], levels: u32, color: impl Fn(u32, [u32; 2]) -> [u8; 4]) -> Vec<u8> {
    const SOLID_MODE: u128 = 0b10111;
    let descriptor = [44, 0, 2 | 40 << 16, 166 | 1 << 8 | 2 << 16, 3 | 3 << 8, 16, 0];
    let sample = [127 << 16 | 3 << 24, 0, 0, u32::MAX];
    let start = 80 + 24 * levels;
    let mut words = vec![0, 1, size[0], size[1], 0, 0, 1, levels, 0, start, 44, 0, 0, 0, 0, 0, 0];
    let mut blocks = Vec::new();
    for level in 0..levels {
        let [columns, rows] = size.map(|side| (side >> level).max(1).div_ceil(4));
        let length = columns * rows * 16;
        words.extend([start + 44 + blocks.len() as u32, 0, length, 0, length, 0]);
        for block in 0..columns * rows {
            let rgba = u32::from_le_bytes(color(level, [block % columns, block / columns]));
            blocks.extend((SOLID_MODE | u128::from(rgba) << 5).to_le_bytes());
        }
    }
    words.extend(descriptor.into_iter().chain(sample));
    [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice::<u32, u8>(&words), &blocks].concat()
}
