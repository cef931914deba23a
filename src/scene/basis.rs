//! Basis Universal textures, which are kept as they came until a device's formats are known.

use std::{ops::Range, sync::Arc};

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use glam::UVec2;

use super::{
    texture::{ColorSpace, Encoding, Texels, Texture},
    uastc,
};
use crate::{Result, error::require};

pub(super) const MAGIC: [u8; 12] = *b"\xabKTX 20\xbb\r\n\x1a\n";
const MAX_SIDE: u32 = 16384;

impl Texture {
    /// Takes a KTX2 file of one ETC1S or UASTC picture, up to 16,384 texels on a side.
    ///
    /// It stays compressed on a device with BC, ASTC or ETC2 textures, provided that its sides are
    /// multiples of 4. Mipmaps that it lacks are made here, and are less exact than an encoder's.
    pub fn from_ktx2(file: impl Into<Arc<[u8]>>, color_space: ColorSpace) -> Result<Self> {
        let file = file.into();
        let size = ktx2_size(&file)?;
        let count = size.max_element().ilog2() + 1;
        let in_blocks = size % 4 == UVec2::ZERO;
        let stored = if in_blocks { field(&file, 40).unwrap_or(0).clamp(1, count) } else { 1 };
        // Damage is found here, and not by a frame.
        let last = transcode(&file, 0..stored, Encoding::Rgba8).and_then(|mut all| all.pop());
        require(last.is_some(), "KTX2 file", "it is damaged, or is neither ETC1S nor UASTC")?;
        let side = |level: u32| (size >> level).max(UVec2::ONE);
        let UVec2 { x, y } = side(stored - 1);
        let decoded = Self::from_rgba8(x, y, color_space, last.unwrap_or_default())?;
        if !in_blocks {
            return Ok(decoded);
        }
        let coarser = decoded.levels(1..count + 1 - stored, Encoding::Rgba8);
        let coarser = uastc::file(side(stored), &coarser).into();
        Ok(Self { color_space, size, texels: Texels::Basis(Basis { file, stored, coarser }) })
    }
}

#[derive(Clone)]
pub(super) struct Basis {
    file: Arc<[u8]>,
    /// How many levels that has.
    stored: u32,
    /// A file of the rest.
    coarser: Arc<[u8]>,
}

impl Basis {
    pub fn levels(&self, levels: Range<u32>, encoding: Encoding) -> Option<Vec<Vec<u8>>> {
        let mut all = transcode(&self.file, levels.start..levels.end.min(self.stored), encoding)?;
        let [start, end] = [levels.start, levels.end].map(|it| it.saturating_sub(self.stored));
        if start < end {
            all.extend(transcode(&self.coarser, start..end, encoding)?);
        }
        Some(all)
    }
}

pub(crate) fn is_ktx2(file: &[u8]) -> bool {
    file.starts_with(&MAGIC)
}

/// Also checks every number in the header that the transcoder allocates by.
pub(crate) fn ktx2_size(file: &[u8]) -> Result<UVec2> {
    let check = |holds, problem| require(holds, "KTX2 file", problem);
    check(is_ktx2(file) && file.len() >= 80, "it has no KTX2 header")?;
    let [width, height, depth, layers, faces, levels] =
        [20, 24, 28, 32, 36, 40].map(|at| field(file, at).unwrap_or(0));
    check(depth == 0 && layers <= 1 && faces == 1, "it must hold one 2D picture")?;
    let size = UVec2::new(width, height);
    let fits = size.min_element() > 0 && size.max_element() <= MAX_SIDE;
    check(fits, "a side must have from 1 to 16384 texels")?;
    let most = width.div_ceil(4) * height.div_ceil(4) * 16;
    let inflates_sanely = |level: usize| {
        let at = 96 + 24 * level;
        field(file, at).is_some_and(|low| low <= most) && field(file, at + 4) == Some(0)
    };
    let sane = (0..levels.max(1) as usize).all(inflates_sanely);
    check(sane, "a level is larger than its picture")?;
    Ok(size)
}

fn field(file: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?))
}

fn transcode(file: &[u8], levels: Range<u32>, encoding: Encoding) -> Option<Vec<Vec<u8>>> {
    let target = match encoding {
        Encoding::Rgba8 => TargetFormat::Rgba32,
        Encoding::Bc7 => TargetFormat::Bc7Rgba,
        Encoding::Astc => TargetFormat::Astc4x4Rgba,
        Encoding::Etc2 => TargetFormat::Etc2Rgba,
    };
    let transcoder = Transcoder::new(file).ok().filter(|transcoder| {
        matches!(transcoder.source_format(), SourceFormat::Etc1s | SourceFormat::UastcLdr)
    })?;
    levels.map(|level| transcoder.transcode(level, target, DecodeFlags::NONE).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `gradient` as the Basis Universal encoder writes it, without mipmaps.
    const ETC1S: &[u8] = include_bytes!("gradient_etc1s.ktx2");

    fn gradient(x: u8, y: u8) -> [u8; 4] {
        [40 + 5 * x, 60 + 4 * y, 200 - 2 * x - 2 * y, 255 - 6 * y]
    }

    fn tiles(x: u8, y: u8) -> [u8; 4] {
        if (x / 3 + y / 5).is_multiple_of(2) { [20, 40, 10, 255] } else { [200, 220, 190, 255] }
    }

    /// By another crate than the transcoder's.
    fn decode(blocks: &[u8], size: UVec2, encoding: Encoding) -> Vec<u8> {
        let decode = match encoding {
            Encoding::Rgba8 => return blocks.to_vec(),
            Encoding::Bc7 => texture2ddecoder::decode_bc7,
            Encoding::Astc => texture2ddecoder::decode_astc_4_4,
            Encoding::Etc2 => texture2ddecoder::decode_etc2_rgba8,
        };
        let mut texels = vec![0; size.element_product() as usize];
        decode(blocks, size.x as usize, size.y as usize, &mut texels).unwrap();
        texels.into_iter().map(u32::to_le_bytes).flat_map(|[b, g, r, a]| [r, g, b, a]).collect()
    }

    #[test]
    fn every_level_of_both_formats_shows_its_picture_in_every_encoding() {
        let [gradient, tiles] = [gradient, tiles].map(|texel| {
            let texels = (0..32).flat_map(|y| (0..32).flat_map(move |x| texel(x, y))).collect();
            Texture::from_rgba8(32, 32, ColorSpace::Linear, texels).unwrap()
        });
        let uastc =
            |it: &Texture, levels| uastc::file(it.size, &it.levels(levels, Encoding::Rgba8));
        let cases = [
            (&gradient, ETC1S.to_vec()),
            (&gradient, uastc(&gradient, 0..3)),
            (&tiles, uastc(&tiles, 0..1)),
            (&tiles, uastc(&tiles, 0..6)),
        ];
        for (case, (original, file)) in cases.into_iter().enumerate() {
            let texture = Texture::from_ktx2(file, ColorSpace::Linear).unwrap();
            assert!(texture.is_compressed());
            for encoding in [Encoding::Rgba8, Encoding::Bc7, Encoding::Astc, Encoding::Etc2] {
                let levels = texture.levels(0..6, encoding).into_iter();
                let levels = levels.zip(original.levels(0..6, Encoding::Rgba8));
                for ((blocks, expected), size) in levels.zip(texture.level_sizes()) {
                    assert_eq!(blocks.as_ref().len() as u64, encoding.bytes(size));
                    let actual = decode(blocks.as_ref(), size, encoding);
                    let errors = actual.iter().zip(expected.as_ref()).map(|(a, b)| a.abs_diff(*b));
                    let mean = errors.map(f32::from).sum::<f32>() / actual.len() as f32;
                    // A gradient in two directions is steeper in each level, and is no line.
                    let limit = if case < 2 && (2..16).contains(&size.x) { 18.0 } else { 7.0 };
                    // ETC2's blocks vary in brightness alone.
                    let limit = if encoding == Encoding::Etc2 { 2.0 * limit } else { limit };
                    assert!(mean < limit, "case {case}, {encoding:?}, {size}: off by {mean}");
                }
            }
        }
    }
}
