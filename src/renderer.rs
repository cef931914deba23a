//! The renderer: plans a frame and submits it to the caller's queue.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::UVec2;

use crate::{
    Camera, CustomPass, CustomPassId, Error, FrameView, PassFrame, PassId, PassTime, Pick,
    ReflectionMethod, Result, Scene, Settings, StructureStats, Targets,
    frame::{Planner, Request},
    gpu::{Executor, Pipelines, catching_errors},
    passes::{composite::Output, raster::Rasterizer},
    picking::Picker,
    shared::{Claim, Mirror, Shared, Store},
    targets::Wanted,
};

/// Draws scenes into the caller's textures, on the caller's device.
///
/// It keeps a copy of the last scene that it drew on the GPU, and what its view remembers from
/// frame to frame. So give each view a renderer of its own, made by [`Self::another_view`].
pub struct Renderer {
    /// They can change between any two frames.
    pub settings: Settings,
    executor: Executor,
    planner: Planner,
    shared: Shared,
    /// On the copy of the scene that the planner has followed.
    claim: Claim,
    custom_passes: Vec<(CustomPassId, CustomPass)>,
    picker: Picker,
    time_step: f32,
    cut: bool,
}

/// What one call of [`Renderer::render`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameReport {
    /// The passes that had work, in the order in which they start.
    pub passes: Vec<PassId>,
    /// The matrices for drawing on top of it.
    pub view: FrameView,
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
            shared: Shared::default(),
            claim: Claim::default(),
            custom_passes: Vec::new(),
            picker: Picker::default(),
            time_step: 1.0 / 60.0,
            cut: true,
        }
    }

    /// A renderer for one more view, which starts with the same settings. The two share their
    /// compiled shaders, and while they draw the same scene, its meshes, textures, instances and
    /// acceleration structures. Each has its own history, shadow maps, sky and particles.
    ///
    /// Their frames are recorded one at a time, under a lock. So a custom pass of one must not use
    /// the other, and they must not draw from parallel rayon jobs, which can deadlock.
    ///
    /// A frame that fails in one restarts all that show its scene. A view that skips frames gets
    /// motion vectors for each object's latest move only.
    pub fn another_view(&self) -> Self {
        let (settings, shared) = (self.settings.clone(), self.shared.clone());
        Self { settings, shared, ..Self::new(&self.executor.device, &self.executor.queue) }
    }

    /// Keeps compiled shaders in a file in `folder`, so that later runs start sooner. Call it before
    /// the first frame. A file that is damaged, or is of another driver or version, is replaced.
    ///
    /// It does nothing except on Vulkan. The driver trusts the file, so the folder must be one that
    /// other users cannot write to.
    pub fn cache_shaders_in(&mut self, folder: impl AsRef<std::path::Path>) {
        self.shared.lock().pipelines.cache_in(&self.executor.device, folder.as_ref());
    }

    /// Submits one frame, without waiting for the GPU. Every frame is complete, the first too,
    /// unless [`Settings::upload_kib`] is set.
    ///
    /// `targets` is the texture for the picture, or [`Targets`] with depth, normals and ids too.
    ///
    /// After an error the renderer starts afresh, and can draw again.
    pub fn render<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        targets: impl Into<Targets<'a>>,
    ) -> Result<FrameReport> {
        let _span = tracing::trace_span!("render").entered();
        self.settings.validate()?;
        camera.validate()?;
        let targets = targets.into();
        let wanted = targets.validate()?;
        let output = Output::new(targets.size(), targets.color.format(), targets.color.usage())?;
        let shared = self.shared.clone();
        let Store { pipelines, mirrors } = &mut *shared.lock();
        let (mirror, is_familiar) = mirrors.claim(scene, &mut self.claim);
        if !is_familiar {
            self.planner = Planner::default();
            self.executor.reset();
        }
        let drawn = self.executor.check_overflow().and_then(|()| {
            self.draw(scene, camera, (output, wanted), targets, (pipelines, mirror))
        });
        drawn.inspect_err(|_| {
            // What is kept may be incomplete, and a caller who has run out of memory needs it back.
            self.executor.reset();
            mirrors.discard(&self.claim);
            self.cut = true;
        })
    }

    /// Asks the next frame what a pixel of its target shows, counted from the top left. Glass, water
    /// and blended surfaces count; particles and lines do not. [`Self::picked`] gives the answer.
    pub fn pick(&mut self, pixel: impl Into<UVec2>) {
        self.picker.asked.push(pixel.into());
    }

    /// The next answer to [`Self::pick`], in the order of asking, once the GPU has finished its
    /// frame. This never waits. The scene may have been edited in the meantime.
    pub fn picked(&mut self, scene: &Scene) -> Option<Pick> {
        self.picker.take(&self.executor.device, scene)
    }

    /// How many picks [`Self::picked`] has yet to answer. A host that draws only on demand goes on
    /// drawing while there are any.
    pub fn pending_picks(&self) -> usize {
        self.picker.unanswered()
    }

    /// Sets the time from one frame to the next, by which exposure adapts, and waves and particles
    /// move. It starts as 1/60.
    pub fn set_time_step(&mut self, seconds: f32) {
        self.time_step = if seconds > 0.0 { seconds.min(f32::MAX) } else { 0.0 };
    }

    /// Says that the next frame has nothing to do with the last, so that nothing carries over.
    pub fn cut(&mut self) {
        self.cut = true;
    }

    /// Forgets all earlier frames, so that the next is as a new renderer's first: the scene is
    /// uploaded again, and waves and particles start over. Compiled shaders are kept. Other views
    /// of the same scene start over too.
    pub fn restart(&mut self) {
        self.shared.lock().mirrors.discard(&self.claim);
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

    /// What ray tracing has built so far, or `None` while no view of the scene traces rays.
    pub fn structure_stats(&self) -> Option<StructureStats> {
        self.shared.lock().mirrors.get(&self.claim)?.memory.structure_stats()
    }

    /// The size of all the buffers, textures and structures that the renderer holds, those that it
    /// shares with other views included.
    pub fn gpu_memory_bytes(&self) -> u64 {
        let store = self.shared.lock();
        self.executor.memory_bytes()
            + store.mirrors.get(&self.claim).map_or(0, |it| it.memory.bytes())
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
        (output, wanted): (Output, Wanted),
        targets: Targets,
        (pipelines, mirror): (&mut Pipelines, &mut Mirror),
    ) -> Result<FrameReport> {
        self.planner.transparency.make_room(self.executor.take_pooled_fragments());
        let plan = self.planner.plan(
            &Request {
                scene,
                camera,
                settings: &self.settings,
                capabilities: &self.executor.capabilities,
                output,
                wanted,
                picks: self.picker.next_pixels(),
                custom_passes: &self.custom_passes,
                seconds: self.time_step,
                cut: std::mem::take(&mut self.cut),
            },
            &mut mirror.copy,
        )?;
        self.executor.set_anisotropy(self.settings.anisotropy);
        let device = &self.executor.device.clone();
        let picks = match self.picker.next_pixels() {
            [] => None,
            _ => Some(catching_errors(device, || Ok(self.picker.target(device)))?),
        };
        let mut report = FrameReport {
            view: plan.view,
            passes: plan.graph.passes(),
            rasterizer: plan.rasterizer,
            reflections: plan.reflections,
            uploaded_bytes: plan.graph.uploaded_bytes(),
            waiting_uploads: plan.waiting_uploads,
            shadow_maps_drawn: plan.shadow_maps_drawn,
            submission: self.executor.run(
                plan.graph,
                (pipelines, &mut mirror.memory),
                &targets.list(picks.as_ref()),
            )?,
        };
        if let Some(picks) = &picks {
            let fetch = || Ok(self.picker.fetch(device, picks, (scene, camera.position)));
            report.submission = self.executor.queue.submit([catching_errors(device, fetch)?]);
        }
        Ok(report)
    }
}
