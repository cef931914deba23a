//! How far apart two pictures look.

use std::fmt;

use glam::{UVec2, Vec3};
use image::{Rgba, RgbaImage};

use super::flip;
use crate::{Error, Result, color::linear_from_srgb};

/// The side of a patch, in pixels.
const PATCH: usize = 8;

/// The FLIP errors that still count as the same picture. They go from 0, for no difference, to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// For the mean over the picture.
    pub mean: f32,
    /// For the mean over any 8×8 pixels. It catches a small thing that is missing from a large
    /// picture, which the first cannot.
    pub patch: f32,
}

impl Tolerance {
    /// For references that were made on the same adapter and driver.
    pub const EXACT: Self = Self { mean: 0.0, patch: 0.0 };
}

impl Default for Tolerance {
    /// A mean of 0.02 and patches of 0.2, which leaves room for another GPU and its texture filter.
    fn default() -> Self {
        Self { mean: 0.02, patch: 0.2 }
    }
}

/// The [FLIP](https://research.nvidia.com/publication/2020-07_FLIP) error in each pixel of two
/// pictures, at 67 pixels a degree.
#[derive(Clone)]
pub struct Difference {
    size: UVec2,
    errors: Vec<f32>,
}

impl Difference {
    /// Both are sRGB with straight alpha. Where there is alpha, they are compared over black and
    /// over white, and the greater error counts. It fails if their sizes differ.
    pub fn between(first: &RgbaImage, second: &RgbaImage) -> Result<Self> {
        let [size, other] = [first, second].map(|picture| UVec2::from(picture.dimensions()));
        if size != other || size.min_element() == 0 {
            let why = format!("one is {}x{} and the other {}x{}", size.x, size.y, other.x, other.y);
            return Err(Error::invalid("pair of pictures", why));
        }
        let errors_over = |background| {
            let [first, second] = [first, second].map(|picture| over(picture, background));
            flip::errors([&first, &second], size.x as usize)
        };
        let mut errors = errors_over(0.0);
        if first.pixels().chain(second.pixels()).any(|pixel| pixel[3] < u8::MAX) {
            errors.iter_mut().zip(errors_over(1.0)).for_each(|(it, other)| *it = it.max(other));
        }
        Ok(Self { size, errors })
    }

    /// Row by row from the top.
    pub fn errors(&self) -> &[f32] {
        &self.errors
    }

    /// Over the whole picture.
    pub fn mean(&self) -> f32 {
        (self.errors.iter().map(|&it| f64::from(it)).sum::<f64>() / self.errors.len() as f64) as f32
    }

    /// The greatest mean over 8×8 pixels, and the top left one of them.
    pub fn worst_patch(&self) -> (f32, UVec2) {
        let (width, height) = (self.size.x as usize, self.size.y as usize);
        let (columns, rows) = (PATCH.min(width), PATCH.min(height));
        let mut worst = (0.0, UVec2::ZERO);
        for top in 0..=height - rows {
            let column = |x| self.errors[top * width + x..].iter().step_by(width).take(rows).sum();
            let sums: Vec<f32> = (0..width).map(column).collect();
            for (left, patch) in (0..).zip(sums.windows(columns)) {
                let mean = patch.iter().sum::<f32>() / (columns * rows) as f32;
                if mean > worst.0 {
                    worst = (mean, UVec2::new(left, top as u32));
                }
            }
        }
        worst
    }

    /// Whether neither limit is exceeded.
    pub fn is_within(&self, tolerance: Tolerance) -> bool {
        self.mean() <= tolerance.mean && self.worst_patch().0 <= tolerance.patch
    }

    /// The errors in FLIP's usual colours: from black, through purple and orange, to pale yellow.
    pub fn picture(&self) -> RgbaImage {
        RgbaImage::from_fn(self.size.x, self.size.y, |x, y| {
            let error = self.errors[y as usize * self.size.x as usize + x as usize];
            let colorous::Color { r, g, b } = colorous::MAGMA.eval_continuous(error.into());
            Rgba([r, g, b, u8::MAX])
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mean, (patch, UVec2 { x, y })) = (self.mean(), self.worst_patch());
        write!(f, "FLIP is {mean:.4} on average, and {patch:.4} in the patch at {x},{y}")
    }
}

impl fmt::Debug for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Linear colours, after blending with a grey.
fn over(picture: &RgbaImage, background: f32) -> Vec<Vec3> {
    let linear: [f32; 256] = std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0));
    let blend = |&Rgba([red, green, blue, alpha]): &Rgba<u8>| {
        let color = Vec3::from([red, green, blue].map(|code| linear[usize::from(code)]));
        Vec3::splat(background).lerp(color, f32::from(alpha) / 255.0)
    };
    picture.pixels().map(blend).collect()
}
