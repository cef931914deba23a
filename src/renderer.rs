//! The renderer: plans a frame and submits it to the caller's queue.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::UVec2;

use crate::{
    Camera, CustomPass, CustomPassId, Error, PassFrame, PassId, PassTime, ReflectionMethod, Result,
    Scene, Settings, StructureStats,
    error::require,
    frame::{Planner, Request},
    gpu::Executor,
    passes::{composite::Output, raster::Rasterizer},
};

/// Draws scenes into the caller's textures, on the caller's device.
///
/// It keeps a copy of the last scene that it drew on the GPU, and what its view remembers from
/// frame to frame. So give each view a renderer of its own.
pub struct Renderer {
    /// They can change between any two frames.
    pub settings: Settings,
    executor: Executor,
    planner: Planner,
    /// The id of the scene that the planner mirrors.
    scene: Option<u32>,
    custom_passes: Vec<(CustomPassId, CustomPass)>,
    time_step: f32,
    cut: bool,
}

/// What one call of [`Renderer::render`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameReport {
    /// The passes that had work, in the order in which they start.
    pub passes: Vec<PassId>,
    /// What drew the camera's triangles.
    pub rasterizer: Rasterizer,
    /// Which kind of reflections it has, and why.
    pub reflections: ReflectionMethod,
    /// From the CPU to the GPU.
    pub uploaded_bytes: u64,
    /// Meshes and textures that [`Settings::upload_kib`] still holds back.
    pub waiting_uploads: usize,
    /// Shadow maps that could not be reused.
    pub shadow_maps_drawn: usize,
    /// For waiting until the frame has been drawn. `None` on the web, where nothing can wait.
    pub submission: Option<wgpu::SubmissionIndex>,
}

impl Renderer {
    /// A renderer with default settings. It allocates and compiles nothing until it draws.
    /// [`device_descriptor`](crate::device_descriptor) gives the device that it is fastest on.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            settings: Settings::default(),
            executor: Executor::new(device, queue),
            planner: Planner::default(),
            scene: None,
            custom_passes: Vec::new(),
            time_step: 1.0 / 60.0,
            cut: true,
        }
    }

    /// Submits one frame, without waiting for the GPU. Every frame is complete, the first too,
    /// unless [`Settings::upload_kib`] is set.
    ///
    /// `target` is a 2D texture without multisampling, of one of the formats `Rgba8Unorm`,
    /// `Bgra8Unorm`, their `Srgb` forms, `Rgb10a2Unorm`, `Rg11b10Ufloat`, `Rgba16Float` and
    /// `Rgba32Float`. Integer formats get sRGB-encoded values and float formats linear ones. It
    /// needs the `RENDER_ATTACHMENT` usage; the `Rgba` formats can have `STORAGE_BINDING` instead,
    /// which is faster on some GPUs.
    ///
    /// After an error the renderer starts afresh, and can draw again.
    pub fn render(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: &wgpu::Texture,
    ) -> Result<FrameReport> {
        let _span = tracing::trace_span!("render").entered();
        self.settings.validate()?;
        camera.validate()?;
        let plain = target.dimension() == wgpu::TextureDimension::D2
            && target.depth_or_array_layers() == 1
            && target.sample_count() == 1;
        require(plain, "target", "it must be 2D, with one layer and one sample")?;
        let output = Output::new(
            UVec2::new(target.width(), target.height()),
            target.format(),
            target.usage(),
        )?;
        if self.scene.replace(scene.id) != Some(scene.id) {
            self.planner = Planner::default();
            self.executor.reset();
        }
        self.executor.check_overflow()?;
        self.draw(scene, camera, output, target).inspect_err(|_| self.scene = None)
    }

    /// Sets the time from one frame to the next, which exposure adapts and particles move by. It starts as 1/60.
    pub fn set_time_step(&mut self, seconds: f32) {
        self.time_step = if seconds > 0.0 { seconds.min(f32::MAX) } else { 0.0 };
    }

    /// Says that the next frame has nothing to do with the last, so that nothing carries over.
    pub fn cut(&mut self) {
        self.cut = true;
    }

    /// The GPU's time on each pass of the latest frame that it has finished, in the order run.
    ///
    /// This never waits. It is empty on a device without `TIMESTAMP_QUERY`.
    pub fn pass_times(&mut self) -> &[PassTime] {
        self.executor.times()
    }

    /// Inserts a pass into every frame from now on. `record` is called once in each, while the
    /// frame is recorded. A debug view leaves custom passes out.
    pub fn add_pass(
        &mut self,
        pass: CustomPass,
        record: impl FnMut(PassFrame<'_>) + wgpu::WasmNotSendSync + 'static,
    ) -> CustomPassId {
        static PASSES: AtomicU32 = AtomicU32::new(0);
        let id = CustomPassId(PASSES.fetch_add(1, Ordering::Relaxed));
        self.custom_passes.push((id, pass));
        self.executor.custom_passes.insert(id, Box::new(record));
        id
    }

    /// Takes a custom pass out again.
    pub fn remove_pass(&mut self, id: CustomPassId) -> Result {
        self.custom_passes.retain(|&(other, _)| other != id);
        let removed = self.executor.custom_passes.remove(&id);
        removed.map(drop).ok_or_else(|| Error::invalid("pass", "this renderer does not have it"))
    }

    /// The GPU's milliseconds on a custom pass, with the making of its inputs, in the frame that
    /// [`Self::pass_times`] is about.
    pub fn custom_pass_time(&mut self, id: CustomPassId) -> Option<f32> {
        self.executor.custom_time(id)
    }

    /// What ray tracing has built so far, or `None` if the last frame traced no rays.
    pub fn structure_stats(&self) -> Option<StructureStats> {
        self.executor.structure_stats()
    }

    /// The size of all the buffers, textures and structures that the renderer holds.
    pub fn gpu_memory_bytes(&self) -> u64 {
        self.executor.memory_bytes()
    }

    /// Fails if a frame that has finished was incomplete. The next frame would say so too.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn check_finished_frames(&mut self) -> Result {
        self.executor.check_overflow()
    }

    fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        output: Output,
        target: &wgpu::Texture,
    ) -> Result<FrameReport> {
        self.planner.transparency.make_room(self.executor.take_pooled_fragments());
        let plan = self.planner.plan(&Request {
            scene,
            camera,
            settings: &self.settings,
            capabilities: &self.executor.capabilities,
            output,
            custom_passes: &self.custom_passes,
            seconds: self.time_step,
            cut: std::mem::take(&mut self.cut),
        })?;
        self.executor.set_anisotropy(self.settings.anisotropy);
        Ok(FrameReport {
            passes: plan.graph.passes(),
            rasterizer: plan.rasterizer,
            reflections: plan.reflections,
            uploaded_bytes: plan.graph.uploaded_bytes(),
            waiting_uploads: plan.waiting_uploads,
            shadow_maps_drawn: plan.shadow_maps_drawn,
            submission: self.executor.run(plan.graph, target)?,
        })
    }
}
