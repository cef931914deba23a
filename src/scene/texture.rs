//! Pictures for materials, with their mipmaps.

use std::{
    fmt,
    ops::{Add, Mul, Range},
    sync::{Arc, LazyLock},
};

use glam::{UVec2, Vec4};
use rayon::prelude::*;

use crate::{Result, color, error::require};

/// How a texture's RGB values are encoded. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ColorSpace {
    /// For base colour and emission.
    Srgb,
    /// For normals, roughness and other data.
    Linear,
}

/// An RGBA picture with its mipmaps. Clones share their texels.
#[derive(Clone)]
pub struct Texture {
    pub(crate) color_space: ColorSpace,
    pub(super) size: UVec2,
    pub(super) texels: Texels,
}

/// Every level, from the full size down to 1×1.
#[derive(Clone)]
pub(super) enum Texels {
    Rgba8(Arc<[Level]>),
    #[cfg(feature = "basisu")]
    Basis(super::basis::Basis),
}

pub(super) struct Level {
    size: UVec2,
    texels: SharedBytes,
}

#[derive(Clone)]
pub(crate) struct SharedBytes(Arc<Vec<u8>>);

impl From<Vec<u8>> for SharedBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(bytes))
    }
}

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// How a GPU holds texels. All but the first have 16 bytes for each block of 4×4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Encoding {
    Rgba8,
    Bc7,
    Astc,
    Etc2,
}

impl Encoding {
    pub fn bytes(self, size: UVec2) -> u64 {
        let (side, bytes) = if self == Self::Rgba8 { (1, 4) } else { (4, 16) };
        u64::from(size.x.div_ceil(side)) * u64::from(size.y.div_ceil(side)) * bytes
    }
}

static DECODED: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| color::linear_from_srgb(byte as f32 / 255.0)));
/// Indexed by a linear value times 65535, which tells all the dark sRGB steps apart.
static ENCODED: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encode = |step| (color::srgb_from_linear(f32::from(step) / 65535.0) * 255.0).round() as u8;
    (0..=u16::MAX).map(encode).collect()
});

impl Texture {
    /// Takes four bytes for each texel, row by row from the top, and makes the mipmaps.
    pub fn from_rgba8(
        width: u32,
        height: u32,
        color_space: ColorSpace,
        texels: Vec<u8>,
    ) -> Result<Self> {
        let fits = u64::from(width) * u64::from(height) * 4 == texels.len() as u64;
        require(fits && !texels.is_empty(), "texture", "it needs four bytes for each texel")?;
        let size = UVec2::new(width, height);
        let first = Level { size, texels: texels.into() };
        let next = |level: &Level| (level.size != UVec2::ONE).then(|| level.halved(color_space));
        let texels = Texels::Rgba8(std::iter::successors(Some(first), next).collect());
        Ok(Self { color_space, size, texels })
    }

    /// Width and height in texels.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    pub(crate) fn level_sizes(&self) -> impl Iterator<Item = UVec2> {
        (0..=self.size.max_element().ilog2()).map(|level| (self.size >> level).max(UVec2::ONE))
    }

    pub(crate) fn is_compressed(&self) -> bool {
        !matches!(self.texels, Texels::Rgba8(_))
    }

    /// Only a compressed texture can be had in another encoding than `Rgba8`.
    pub(crate) fn levels(&self, levels: Range<u32>, encoding: Encoding) -> Vec<SharedBytes> {
        debug_assert!(self.is_compressed() || encoding == Encoding::Rgba8);
        match &self.texels {
            Texels::Rgba8(all) => levels.map(|level| all[level as usize].texels.clone()).collect(),
            #[cfg(feature = "basisu")]
            Texels::Basis(basis) => {
                // It has been decoded once. Should another target refuse a block, it shows black.
                let blank = |level: u32| {
                    vec![0; encoding.bytes((self.size >> level).max(UVec2::ONE)) as usize]
                };
                let transcoded = basis.levels(levels.clone(), encoding);
                let transcoded = transcoded.unwrap_or_else(|| levels.map(blank).collect());
                transcoded.into_iter().map(SharedBytes::from).collect()
            }
        }
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({}x{}, {:?})", self.size().x, self.size().y, self.color_space)
    }
}

impl Level {
    /// Averages light, not encoded values, so that a texture keeps its brightness in the distance.
    fn halved(&self, color_space: ColorSpace) -> Self {
        let texels: &[[u8; 4]] = self.texels.0.as_chunks().0;
        let (decoded, encoded) = (&*DECODED, ENCODED.as_slice());
        let (size, texels) = match color_space {
            ColorSpace::Linear => halve(
                self.size,
                |index| Vec4::from(texels[index].map(f32::from)),
                |mean| (mean + 0.5).to_array().map(|value| value as u8),
            ),
            ColorSpace::Srgb => halve(
                self.size,
                |index| {
                    let [r, g, b, a] = texels[index].map(usize::from);
                    Vec4::new(decoded[r], decoded[g], decoded[b], a as f32)
                },
                |mean| {
                    let channel = |value: f32| encoded[usize::from((value * 65535.0 + 0.5) as u16)];
                    [channel(mean.x), channel(mean.y), channel(mean.z), (mean.w + 0.5) as u8]
                },
            ),
        };
        Self { size, texels: texels.into_flattened().into() }
    }
}

/// Box-filters a picture to half its size, rounded down. Texels count equally, at odd sizes too.
pub(super) fn halve<V, T>(
    size: UVec2,
    load: impl Fn(usize) -> V + Sync,
    store: impl Fn(V) -> T + Sync,
) -> (UVec2, Vec<T>)
where
    V: Add<Output = V> + Mul<f32, Output = V> + Default,
    T: Clone + Default + Send,
{
    let half = (size / 2).max(UVec2::ONE);
    let taps = |index: usize, from: u32, to: u32| {
        let (index, odd) = (index as f32, from as f32);
        match from {
            1 => ([1.0, 0.0, 0.0], 1),
            _ if from.is_multiple_of(2) => ([0.5, 0.5, 0.0], 2),
            _ => ([(to as f32 - index) / odd, to as f32 / odd, (index + 1.0) / odd], 3),
        }
    };
    let mut texels = vec![T::default(); half.element_product() as usize];
    let rows = texels.par_chunks_mut(half.x as usize).with_min_len(64).enumerate();
    rows.for_each(|(y, row)| {
        let (down, rows) = taps(y, size.y, half.y);
        for (x, texel) in row.iter_mut().enumerate() {
            let (across, columns) = taps(x, size.x, half.x);
            let mut sum = V::default();
            for (dy, row_weight) in down[..rows].iter().enumerate() {
                let start = (2 * y + dy) * size.x as usize + 2 * x;
                for (dx, weight) in across[..columns].iter().enumerate() {
                    sum = sum + load(start + dx) * (row_weight * weight);
                }
            }
            *texel = store(sum);
        }
    });
    (half, texels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_mipmap_is_the_mean_light_at_any_size() {
        for (width, height) in [(8, 8), (7, 5), (1, 9), (33, 2)] {
            // White in the last column only, which a careless filter drops at odd widths.
            let texel = |index| if index % width == width - 1 { [255; 4] } else { [0; 4] };
            let texels = (0..width * height).flat_map(texel).collect();
            let texture = Texture::from_rgba8(width, height, ColorSpace::Srgb, texels).unwrap();
            let count = texture.level_sizes().count() as u32;
            let last = &texture.levels(count - 1..count, Encoding::Rgba8)[0].0;
            let share = 1.0 / width as f32;
            assert!((f32::from(last[0]) - color::srgb_from_linear(share) * 255.0).abs() <= 1.5);
            assert!((f32::from(last[3]) - share * 255.0).abs() <= 1.5);
        }
    }
}
