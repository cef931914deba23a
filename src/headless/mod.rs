//! Rendering without a window: for tests, tools and servers. Its calls block, so it is not built
//! for the web.
//!
//! ```no_run
//! use specula::{Camera, Scene, headless::{DeviceLimits, Gpu, Headless}};
//!
//! # fn main() -> specula::Result {
//! let gpu = Gpu::open(DeviceLimits::Native)?;
//! let mut headless = Headless::new(&gpu, [640, 360], specula::wgpu::TextureFormat::Rgba8Unorm)?;
//! headless.render(&Scene::new(), &Camera::looking_at([0.0, 1.0, 4.0], [0.0, 1.0, 0.0]))?;
//! let rgba: Vec<u8> = headless.read()?;
//! # Ok(()) }
//! ```

mod gpu;
mod surfaces;
mod textures;

use glam::UVec2;
pub use gpu::{DeviceLimits, Gpu};
pub use surfaces::{Surface, Surfaces};
use wgpu::TextureFormat;

use crate::{Camera, FrameReport, Hit, Renderer, Result, Scene, Targets, error::require};

/// A renderer with a target of its own, which can be read back.
pub struct Headless {
    /// For its settings and timings.
    pub renderer: Renderer,
    gpu: Gpu,
    target: wgpu::Texture,
}

impl Headless {
    /// `format` is any that [`Targets::color`] can have.
    pub fn new(gpu: &Gpu, size: impl Into<UVec2>, format: TextureFormat) -> Result<Self> {
        let target = gpu.create_target(size, format)?;
        Ok(Self { renderer: Renderer::new(&gpu.device, &gpu.queue), gpu: gpu.clone(), target })
    }

    /// The target's width and height.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.target.width(), self.target.height())
    }

    /// The texture that it draws into.
    pub fn target(&self) -> &wgpu::Texture {
        &self.target
    }

    /// Replaces the target with one of another size.
    pub fn resize(&mut self, size: impl Into<UVec2>) -> Result {
        self.target = self.gpu.create_target(size, self.target.format())?;
        Ok(())
    }

    /// Submits one frame.
    pub fn render(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameReport> {
        self.renderer.render(scene, camera, &self.target)
    }

    /// Submits one frame, and waits until it has been drawn.
    pub fn render_and_wait(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameReport> {
        let report = self.render(scene, camera)?;
        self.gpu.wait(report.submission.clone())?;
        Ok(report)
    }

    /// [Begins a still](Self::begin_still), and draws frames until it has settled.
    pub fn render_still(&mut self, scene: &Scene, camera: &Camera, seconds: f32) -> Result {
        self.begin_still(scene, camera, seconds)?;
        let frames = self.renderer.settings.frames_to_settle();
        (0..frames).try_for_each(|_| self.render_and_wait(scene, camera).map(drop))
    }

    /// Makes the next frames independent of all earlier ones. It [restarts](Renderer::restart) the
    /// renderer, runs waves and particles for `seconds`, and then sets the time step to 0. In the
    /// settings, it turns `repeatable` on, and makes exposure adapt and uploads arrive at once.
    pub fn begin_still(&mut self, scene: &Scene, camera: &Camera, seconds: f32) -> Result {
        require(seconds.is_finite() && seconds >= 0.0, "still", "the time must be zero or more")?;
        let settings = &mut self.renderer.settings;
        (settings.repeatable, settings.auto_exposure.seconds, settings.upload_kib) =
            (true, 0.0, None);
        self.renderer.restart();
        if seconds > 0.0 && scene.moves_by_itself() {
            // Emitters start in the first frame, whatever its step.
            for step in [0.0, seconds] {
                self.renderer.set_time_step(step);
                self.render_and_wait(scene, camera)?;
            }
            self.renderer.cut();
        }
        self.renderer.set_time_step(0.0);
        Ok(())
    }

    /// Waits for the GPU, and returns the target's texels row by row from the top. `T` is a channel
    /// or a whole texel: `u8` or `[u8; 4]` for `Rgba8Unorm`, say, and `[f32; 4]` for `Rgba32Float`.
    pub fn read<T: bytemuck::Pod>(&mut self) -> Result<Vec<T>> {
        let texels = self.gpu.read(&self.target)?;
        self.renderer.check_finished_frames()?;
        Ok(texels)
    }

    /// Draws one frame, waits for it, and returns what it knows beside the colour.
    pub fn render_surfaces(&mut self, scene: &Scene, camera: &Camera) -> Result<Surfaces> {
        let size = self.size();
        let create = |format| self.gpu.create_target(size, format);
        let depth = create(Targets::DEPTH_FORMAT)?;
        let (normals, ids) = (create(Targets::NORMALS_FORMAT)?, create(Targets::IDS_FORMAT)?);
        let targets = Targets {
            color: &self.target,
            depth: Some(&depth),
            normals: Some(&normals),
            ids: Some(&ids),
        };
        let view = self.renderer.render(scene, camera, targets)?.view;
        let (depth, normals, ids) =
            (self.gpu.read(&depth)?, self.gpu.read(&normals)?, self.gpu.read(&ids)?);
        self.renderer.check_finished_frames()?;
        Ok(Surfaces::new(scene, view, depth, normals, ids))
    }

    /// Draws one frame, waits for it, and returns what a [pixel shows](Renderer::pick). Answers to
    /// earlier picks that were not taken are dropped.
    pub fn pick(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        pixel: impl Into<UVec2>,
    ) -> Result<Option<Hit>> {
        self.renderer.pick(pixel);
        let mut last = None;
        while self.renderer.pending_picks() > 0 {
            self.render_and_wait(scene, camera)?;
            last = std::iter::from_fn(|| self.renderer.picked(scene)).last();
        }
        Ok(last.and_then(|pick| pick.hit))
    }
}
