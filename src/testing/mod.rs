//! Picture tests for your own `cargo test`. It needs the `testing` feature.
//!
//! ```no_run
//! use specula::{Camera, Scene, testing::Harness};
//!
//! # fn main() -> specula::Result {
//! let scene = Scene::new();
//! let camera = Camera::looking_at([0.0, 1.0, 4.0], [0.0, 1.0, 0.0]);
//! let shot = Harness::default().render(&scene, &camera)?;
//! shot.assert_matches("tests/references/sky.png");
//! assert_eq!(shot.surfaces.at([160, 90]), None);
//! # Ok(()) }
//! ```
//!
//! A picture that differs, or has no reference, fails the test and goes into an HTML [`Report`].
//! `SPECULA_UPDATE=1 cargo test` makes such pictures the references.

mod difference;
mod files;
mod flip;
mod references;
mod report;

use std::{
    path::Path,
    sync::{Mutex, PoisonError},
};

pub use difference::{Difference, Tolerance};
pub use files::{create_file, replace_file, save_png};
use glam::UVec2;
pub use image;
use image::RgbaImage;
pub use references::{Failure, Mismatch, References};
pub use report::Report;
use wgpu::TextureFormat;

use crate::{
    Camera, Error, Result, Scene, Settings,
    error::require,
    headless::{DeviceLimits, Gpu, Headless, Surfaces},
};

/// How to draw a test's picture. The same scene on the same adapter and driver gives the same bytes,
/// whatever was drawn before.
///
/// All tests of a process share one device and its compiled shaders, and take turns on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Harness {
    /// By default 320×180.
    pub size: [u32; 2],
    /// By default the best picture.
    pub settings: Settings,
    /// For how long waves and particles have run. Posing animations is up to the test.
    pub seconds: f32,
    /// By default all that the adapter has.
    pub limits: DeviceLimits,
}

impl Default for Harness {
    fn default() -> Self {
        let (settings, limits) = (Settings::default(), DeviceLimits::Native);
        Self { size: [320, 180], settings, seconds: 0.0, limits }
    }
}

impl Harness {
    /// Draws frames until the picture has settled. Having no adapter is an error too.
    pub fn render(&self, scene: &Scene, camera: &Camera) -> Result<Shot> {
        static SHARED: [Mutex<Option<Headless>>; 2] = [const { Mutex::new(None) }; 2];
        let mut shared =
            SHARED[self.limits as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let open = || Headless::new(&Gpu::open(self.limits)?, [1, 1], TextureFormat::Rgba8Unorm);
        let mut headless = shared.take().map_or_else(open, Ok)?;
        headless.renderer.settings = self.settings.clone();
        let shot = headless
            .resize(self.size)
            .and_then(|()| Shot::take(&mut headless, scene, camera, self.seconds));
        // The next test gets a new device in place of a lost one.
        *shared = (!matches!(shot, Err(Error::DeviceLost))).then_some(headless);
        shot
    }
}

/// A settled picture, and what it shows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// In sRGB.
    pub picture: RgbaImage,
    /// The depth, normal and item of each pixel.
    pub surfaces: Surfaces,
}

/// These need the `testing` feature, and a format of `Rgba8Unorm` or `Rgba8UnormSrgb`.
impl Headless {
    /// Waits for the GPU, and returns the last frame.
    pub fn picture(&mut self) -> Result<RgbaImage> {
        let is_rgba8 = self.target().format().remove_srgb_suffix() == TextureFormat::Rgba8Unorm;
        require(is_rgba8, "target", "a picture needs one of the Rgba8Unorm formats")?;
        let UVec2 { x, y } = self.size();
        Ok(RgbaImage::from_raw(x, y, self.read()?).expect("a texel has four bytes"))
    }

    /// Writes that picture, as [`replace_file`] does.
    pub fn save_png(&mut self, path: impl AsRef<Path>) -> std::io::Result<()> {
        save_png(path, &self.picture().map_err(std::io::Error::other)?)
    }
}

impl Shot {
    /// What [`Harness::render`] does, with a renderer of your own: one with custom passes, say. Its
    /// format must be `Rgba8Unorm` or `Rgba8UnormSrgb`.
    pub fn take(
        headless: &mut Headless,
        scene: &Scene,
        camera: &Camera,
        seconds: f32,
    ) -> Result<Self> {
        headless.render_still(scene, camera, seconds)?;
        let picture = headless.picture()?;
        Ok(Self { picture, surfaces: headless.render_surfaces(scene, camera)? })
    }

    /// [Checks](References::check) the picture with the default [`Tolerance`], and panics if it fails.
    #[track_caller]
    pub fn assert_matches(&self, reference: impl AsRef<Path>) {
        self.assert_within(Tolerance::default(), reference);
    }

    /// The same with another tolerance.
    #[track_caller]
    pub fn assert_within(&self, tolerance: Tolerance, reference: impl AsRef<Path>) {
        let references = References { tolerance, ..References::default() };
        if let Err(failure) = references.check(&self.picture, reference) {
            panic!("{failure}");
        }
    }
}
