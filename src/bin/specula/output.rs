//! Writing pictures and reports.

use std::{io::Cursor, path::Path};

use anyhow::{Context, Result, bail};
use image::{ExtendedColorType, ImageFormat};
use serde_json::{Value, json};
use specula::{PassId, PassTime, glam::UVec2, headless::Headless, wgpu::TextureFormat};

#[derive(Clone, Copy, PartialEq)]
pub enum PictureFormat {
    Png,
    Exr,
}

impl PictureFormat {
    pub fn of(path: &Path) -> Result<Self> {
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::OpenExr) => Ok(Self::Exr),
            _ => bail!("{}: the name must end in .png or .exr", path.display()),
        }
    }

    pub fn target(self) -> TextureFormat {
        match self {
            Self::Png => TextureFormat::Rgba8Unorm,
            Self::Exr => TextureFormat::Rgba32Float,
        }
    }

    pub fn save(self, headless: &mut Headless, path: &Path) -> Result<()> {
        write(path, &self.encode(headless.size(), &headless.read()?)?)
    }

    /// `texels` are of its [`Self::target`].
    pub fn encode(self, size: UVec2, texels: &[u32]) -> Result<Vec<u8>> {
        let (color, format) = match self {
            Self::Png => (ExtendedColorType::Rgba8, ImageFormat::Png),
            Self::Exr => (ExtendedColorType::Rgba32F, ImageFormat::OpenExr),
        };
        let mut encoded = Cursor::new(Vec::new());
        image::write_buffer_with_format(
            &mut encoded,
            bytemuck::cast_slice(texels),
            size.x,
            size.y,
            color,
            format,
        )?;
        Ok(encoded.into_inner())
    }
}

/// Replaces the file in one step, so that an interruption cannot leave half of it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    specula::testing::replace_file(path, bytes).with_context(|| unwritable(path))
}

pub fn unwritable(path: &Path) -> String {
    format!("{} could not be written", path.display())
}

/// The time is null on a device that cannot measure it.
pub fn passes_json(passes: &[PassId], times: &[PassTime]) -> Value {
    let time = |pass: PassId| {
        times.iter().find(|time| time.pass == pass).map(|time| rounded(time.gpu_ms.into()))
    };
    passes.iter().map(|&pass| json!({ "name": pass.name(), "gpu_ms": time(pass) })).collect()
}

pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
