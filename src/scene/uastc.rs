//! A quick UASTC encoder, for the mipmaps that a KTX2 file lacks. Each block is one line through
//! colour space, which is about as exact as BC1 with twice its steps.

use glam::{Mat4, UVec2, Vec3, Vec4, Vec4Swizzles, vec3};
use rayon::prelude::*;

use super::texture::SharedBytes;

/// How far the outer texels of each ETC1 table lie from the base colour.
const ETC1_REACHES: [f32; 8] = [8.0, 17.0, 29.0, 42.0, 60.0, 80.0, 106.0, 183.0];
/// The ETC1 hint that leaves base colours as they are.
const NO_BIAS: u32 = 13;
/// ETC2's most even table of alphas, and what it spans.
const ALPHA_TABLE: (u32, f32) = (11, 19.0);

/// A KTX2 file of these RGBA levels, the first of which has the size `top`.
pub(super) fn file(top: UVec2, levels: &[SharedBytes]) -> Vec<u8> {
    let count = levels.len() as u32;
    // The data format descriptor of UASTC with alpha.
    let format = [44, 0, 0x28_0002, 0x2_01a6, 0x303, 16, 0, 0x37f_0000, 0, 0, u32::MAX];
    let format_at = 80 + 24 * count;
    let mut header = vec![0, 1, top.x, top.y, 0, 0, 1, count, 0, format_at, format[0]];
    header.resize(17, 0);
    let mut blocks = Vec::<[u8; 16]>::new();
    for (texels, level) in levels.iter().zip(0u32..) {
        let size = (top >> level).max(UVec2::ONE);
        let (texels, grid) = (texels.as_ref().as_chunks::<4>().0, (size + 3) / 4);
        let bytes = 16 * grid.element_product();
        header.extend([format_at + format[0] + 16 * blocks.len() as u32, 0, bytes, 0, bytes, 0]);
        blocks.par_extend((0..grid.element_product()).into_par_iter().map(|block| {
            let corner = UVec2::new(block % grid.x, block / grid.x) * 4;
            encode(std::array::from_fn(|index| {
                let at = (corner + UVec2::new(index as u32 % 4, index as u32 / 4)).min(size - 1);
                texels[(at.y * size.x + at.x) as usize].map(f32::from).into()
            }))
        }));
    }
    let header = header.into_iter().chain(format).flat_map(u32::to_le_bytes);
    super::basis::MAGIC.into_iter().chain(header).chain(blocks.into_flattened()).collect()
}

/// Mode 5 if the block is opaque, and else mode 14. Both have endpoints of 8 bits.
fn encode(texels: [Vec4; 16]) -> [u8; 16] {
    let alphas = range(texels.map(|texel| texel.w));
    let (mode, channels, weight_bits) = if alphas[0] == 255.0 { (0xb, 3, 3) } else { (0xd, 4, 2) };
    let (mut ends, last) = (fit_line(texels), (1 << weight_bits) - 1);
    let line = ends[1] - ends[0];
    let share = |texel: Vec4| (texel - ends[0]).dot(line) / line.length_squared().max(1.0);
    let mut weights = texels.map(|it| (share(it).clamp(0.0, 1.0) * last as f32).round() as u32);
    // The first weight is stored without its top bit.
    if weights[0] > last / 2 {
        ends.reverse();
        weights = weights.map(|weight| last - weight);
    }

    let (mut bits, mut length) = (0u128, 0);
    let mut put = |value: u32, count: u32| {
        bits |= u128::from(value) << length;
        length += count;
    };
    put(mode, 5);
    // There are no hints for BC1, and ETC1's halves lie side by side.
    put(0, 3);
    let [left, right] = [0, 2].map(|column| etc1_half(&texels, column));
    put((left.0 - right.0).abs().cmplt(Vec3::splat(20.0)).all().into(), 1);
    put(left.1 | right.1 << 3 | NO_BIAS << 6, 11);
    if channels == 4 {
        let multiplier = ((alphas[1] - alphas[0]) / ALPHA_TABLE.1).ceil().max(1.0) as u32;
        put(ALPHA_TABLE.0 | multiplier << 4, 8);
    }
    (0..channels).for_each(|channel| ends.iter().for_each(|end| put(end[channel] as u32, 8)));
    put(weights[0], weight_bits - 1);
    weights[1..].iter().for_each(|&weight| put(weight, weight_bits));
    bits.to_le_bytes()
}

/// The ends of the texels' principal axis.
fn fit_line(texels: [Vec4; 16]) -> [Vec4; 2] {
    let mean = texels.iter().sum::<Vec4>() / 16.0;
    let offsets = texels.map(|texel| texel - mean);
    let outer = |it: Vec4| Mat4::from_cols(it * it.x, it * it.y, it * it.z, it * it.w);
    let covariance: Mat4 = offsets.into_iter().map(outer).sum();
    let farthest = offsets.into_iter().max_by_key(|offset| offset.length_squared() as u32);
    let refine = |axis: Vec4, _| (covariance * axis).normalize_or_zero();
    let axis = (0..3).fold(farthest.unwrap_or_default(), refine);
    let reaches = range(offsets.map(|offset| offset.dot(axis)));
    reaches.map(|reach| (mean + axis * reach).round().clamp(Vec4::ZERO, Vec4::splat(255.0)))
}

/// The mean colour of two columns, and the table that best spans their brightness.
fn etc1_half(texels: &[Vec4; 16], column: usize) -> (Vec3, u32) {
    let half: [_; 8] = std::array::from_fn(|at| texels[at / 2 * 4 + column + at % 2].xyz());
    let [darkest, brightest] = range(half.map(|color| color.dot(vec3(0.2, 0.7, 0.1))));
    let miss = |table: &u32| (2.0 * ETC1_REACHES[*table as usize] - (brightest - darkest)).abs();
    (half.iter().sum::<Vec3>() / 8.0, (0..8).min_by_key(|table| miss(table) as u32).unwrap_or(0))
}

fn range<const N: usize>(values: [f32; N]) -> [f32; 2] {
    [f32::min, f32::max].map(|pick| values.into_iter().fold(values[0], pick))
}
