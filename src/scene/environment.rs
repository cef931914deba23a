//! The light that arrives from all around, and the picture behind the scene.

use std::{f32::consts::PI, fmt, sync::Arc};

use glam::{UVec2, Vec3};
use half::f16;
use rayon::prelude::*;

use crate::{Result, error::require};

/// What surrounds the scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Where the light comes from.
    pub source: EnvironmentSource,
    /// Multiplies it.
    pub intensity: f32,
    /// Turns a panorama about +Y, in radians.
    pub rotation: f32,
}

/// Where an [`Environment`]'s light comes from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum EnvironmentSource {
    /// A clear sky lit by the scene's strongest directional light, whose direction and brightness
    /// it follows. Without such a light it is a daytime sky of about 1 cd/m².
    #[default]
    Sky,
    /// The same luminance from every direction, in cd/m².
    Uniform(Vec3),
    /// A photograph of everything around.
    Panorama(Panorama),
}

impl Default for Environment {
    fn default() -> Self {
        Self { source: EnvironmentSource::Sky, intensity: 1.0, rotation: 0.0 }
    }
}

impl From<Panorama> for Environment {
    fn from(panorama: Panorama) -> Self {
        Self { source: EnvironmentSource::Panorama(panorama), ..Self::default() }
    }
}

impl Environment {
    /// The same luminance from every direction.
    pub fn uniform(luminance: impl Into<Vec3>) -> Self {
        Self { source: EnvironmentSource::Uniform(luminance.into()), ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result {
        let light = match self.source {
            EnvironmentSource::Uniform(luminance) => luminance * self.intensity,
            _ => Vec3::splat(self.intensity),
        };
        let valid = light.is_finite() && light.min_element() >= 0.0 && self.rotation.is_finite();
        require(valid, "environment", "its values must be finite and its light not negative")
    }
}

/// An equirectangular picture. A direction (x, y, z) is at u = 0.5 + atan2(z, x) / 2π and
/// v = acos(y) / π, with v = 0 at the top. Clones share their texels.
#[derive(Clone)]
pub struct Panorama {
    pub(crate) size: UVec2,
    /// Luminance divided by `scale`, which keeps a sun within the range of `f16`.
    pub(crate) texels: Arc<[[f16; 4]]>,
    pub(crate) scale: f32,
    /// Over all directions, of the brightest channel.
    pub(crate) mean: f32,
}

impl Panorama {
    /// Larger pictures are averaged down to this, which every WebGPU device can hold.
    const MAX_SIDE: u32 = 4096;
    /// The most by which a texel can outshine the mean before it is dimmed.
    const MAX_CONTRAST: f32 = 1e7;

    /// Takes linear RGB triples, row by row. Negative and NaN values become 0, and infinite ones
    /// become the brightest finite value in the picture.
    pub fn new(width: u32, height: u32, mut rgb: Vec<f32>) -> Result<Self> {
        let fits = u64::from(width) * u64::from(height) * 3 == rgb.len() as u64;
        require(fits && !rgb.is_empty(), "panorama", "it needs three values for each texel")?;
        let brightest = rgb.iter().copied().filter(|value| value.is_finite()).fold(0.0, f32::max);
        rgb.iter_mut().for_each(|value| *value = value.max(0.0).min(brightest));
        let mut size = UVec2::new(width, height);
        let mut texels: Vec<Vec3> = bytemuck::pod_collect_to_vec(&rgb);
        drop(rgb);
        while size.max_element() > Self::MAX_SIDE {
            (size, texels) = super::texture::halve(size, |index| texels[index], |mean| mean);
        }
        let rows = texels.chunks(size.x as usize).zip(0..).map(|(row, y)| {
            let area = (PI * (y as f32 + 0.5) / size.y as f32).sin() * PI / 2.0;
            row.iter().map(|texel| f64::from(texel.max_element() * area)).sum::<f64>()
        });
        let mean = (rows.sum::<f64>() / texels.len() as f64) as f32;
        let peak = brightest.min(mean * Self::MAX_CONTRAST).max(1e-30);
        let scale = peak / 32768.0;
        let encode = |texel: &Vec3| (texel.min(Vec3::splat(peak)) / scale).extend(1.0).to_array();
        let texels = texels.par_iter().map(|texel| encode(texel).map(f16::from_f32)).collect();
        Ok(Self { size, texels, scale, mean })
    }
}

impl PartialEq for Panorama {
    /// Only clones are equal: this is asked in every frame.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.texels, &other.texels)
    }
}

impl fmt::Debug for Panorama {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Panorama({}x{})", self.size.x, self.size.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_with_spare_capacity_is_a_panorama_like_any_other() {
        let mut rgb = Vec::with_capacity(8);
        rgb.extend([2.0; 6]);
        let panorama = Panorama::new(2, 1, rgb).unwrap();
        assert_eq!(f32::from(panorama.texels[1][0]) * panorama.scale, 2.0);
    }
}
