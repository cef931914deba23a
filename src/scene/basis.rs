//! Basis Universal textures, which are kept as they came until a device's formats are known.

use std::{ops::Range, sync::Arc};

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use glam::UVec2;

use super::texture::{ColorSpace, Encoding, Texels, Texture};
use crate::{Result, error::require};

const MAX_SIDE: u32 = 16384;

impl Texture {
    /// Takes a KTX2 file of one ETC1S or UASTC picture, up to 16,384 texels on a side.
    ///
    /// It stays compressed on a device with BC, ASTC or ETC2 textures, provided that it has all its
    /// mipmaps and its sides are multiples of 4.
    pub fn from_ktx2(file: impl Into<Arc<[u8]>>, color_space: ColorSpace) -> Result<Self> {
        let file = file.into();
        let size = ktx2_size(&file)?;
        let count = size.max_element().ilog2() + 1;
        let complete = field(&file, 40) == Some(count) && size % 4 == UVec2::ZERO;
        // Damage is found here, and not by a frame.
        let levels = transcode(&file, 0..if complete { count } else { 1 }, Encoding::Rgba8);
        require(levels.is_some(), "KTX2 file", "it is damaged, or is neither ETC1S nor UASTC")?;
        if complete {
            return Ok(Self { color_space, size, texels: Texels::Basis(file) });
        }
        Self::from_rgba8(size.x, size.y, color_space, levels.unwrap_or_default().swap_remove(0))
    }
}

pub(crate) fn is_ktx2(file: &[u8]) -> bool {
    file.starts_with(b"\xabKTX 20\xbb\r\n\x1a\n")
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

pub(super) fn transcode(
    file: &[u8],
    levels: Range<u32>,
    encoding: Encoding,
) -> Option<Vec<Vec<u8>>> {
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
