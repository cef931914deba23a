//! Turns a planned graph into one submission.

use wgpu::BufferUsages;

use super::{
    Capabilities, PassTime, StructureStats,
    bind_groups::{BindGroups, Sources},
    feedback::Feedback,
    pipelines::Pipelines,
    pool::Pool,
    rays::RayTracer,
    recording::{self, CustomRecords, Host, Step},
    resources::Resources,
    uploads,
};
use crate::{
    CustomPassId, Error, Result,
    graph::{Graph, PARAMS_ALIGNMENT},
    targets::TargetList,
};

/// The GPU's copy of a scene, which all its views share.
#[derive(Default)]
pub(crate) struct SceneMemory {
    pool: Pool,
    rays: RayTracer,
    tlas_serial: Option<u64>,
    /// How often something that a bind group may hold has been freed.
    replacements: u64,
}

impl SceneMemory {
    pub fn bytes(&self) -> u64 {
        self.pool.bytes() + self.structure_stats().map_or(0, |stats| stats.bytes)
    }

    pub fn structure_stats(&self) -> Option<StructureStats> {
        self.rays.stats()
    }
}

/// Draws the frames of one view.
pub(crate) struct Executor {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub capabilities: Capabilities,
    pub custom_passes: CustomRecords,
    pool: Pool,
    bind_groups: BindGroups,
    feedback: Feedback,
    /// The scene's, when the cached bind groups were made.
    replacements: u64,
    params: wgpu::Buffer,
}

impl Executor {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            capabilities: Capabilities::of(device),
            custom_passes: CustomRecords::default(),
            pool: Pool::default(),
            bind_groups: BindGroups::new(device, 1),
            feedback: Feedback::default(),
            replacements: 0,
            params: params_buffer(device, 64 * PARAMS_ALIGNMENT),
        }
    }

    pub fn set_anisotropy(&mut self, anisotropy: u16) {
        let anisotropy = anisotropy.min(self.capabilities.max_anisotropy);
        if self.bind_groups.anisotropy != anisotropy {
            self.bind_groups = BindGroups::new(&self.device, anisotropy);
        }
    }

    /// Frees every buffer and texture.
    pub fn reset(&mut self) {
        self.pool = Pool::default();
        self.feedback.forget_overflows();
        self.bind_groups.forget();
    }

    pub fn memory_bytes(&self) -> u64 {
        self.pool.bytes()
    }

    pub fn times(&mut self) -> &[PassTime] {
        self.feedback.collect(&self.queue);
        &self.feedback.times
    }

    pub fn custom_time(&mut self, id: CustomPassId) -> Option<f32> {
        self.feedback.collect(&self.queue);
        self.feedback.custom_times.iter().find(|&&(other, _)| other == id).map(|&(_, time)| time)
    }

    /// Fails if a frame that has since finished could not list all that it had to draw.
    pub fn check_overflow(&mut self) -> Result {
        self.feedback.collect(&self.queue);
        let Some([needed, limit]) = self.feedback.overflow.take() else { return Ok(()) };
        let what = "a list of visible clusters".into();
        Err(Error::DeviceLimit { what, needed: needed.into(), limit: limit.into() })
    }

    /// The most see-through fragments that the frames read since the last call had to pool.
    pub fn take_pooled_fragments(&mut self) -> u32 {
        std::mem::take(&mut self.feedback.pooled_fragments)
    }

    pub fn run(
        &mut self,
        graph: Graph,
        (pipelines, scene): (&mut Pipelines, &mut SceneMemory),
        targets: &TargetList,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        let _span = tracing::trace_span!("execute").entered();
        let device = self.device.clone();
        let submitted = pipelines.prepare(&device, &graph.nodes).and_then(|indices| {
            catching_errors(&device, || self.submit(graph, (pipelines, indices), scene, targets))
        });
        if !matches!(submitted, Ok(Some(_))) {
            check_alive(&self.queue)?;
        }
        submitted
    }

    fn submit(
        &mut self,
        mut graph: Graph,
        (pipelines, indices): (&Pipelines, Vec<Option<usize>>),
        scene: &mut SceneMemory,
        targets: &TargetList,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        self.allocate(&graph, scene)?;
        let Self { device, queue, .. } = self;
        let resources = &Resources::new(&graph, [&self.pool, &scene.pool], targets);
        queue.write_buffer(&self.params, 0, &graph.params);
        uploads::write(queue, std::mem::take(&mut graph.uploads), resources);
        if graph.structures.as_ref().map_or(!graph.keeps_structures, |update| update.starts) {
            scene.rays = RayTracer::default();
            scene.replacements += u64::from(scene.tlas_serial.take().is_some());
        }
        let mut structures =
            scene.rays.update(device, queue, graph.structures.as_ref(), resources)?;
        let builds = structures.as_mut().and_then(|structures| structures.commands.take());
        if let Some(serial) = structures.as_ref().map(|structures| structures.serial) {
            scene.replacements += u64::from(scene.tlas_serial.replace(serial) != Some(serial));
        }
        if std::mem::replace(&mut self.replacements, scene.replacements) != scene.replacements {
            self.bind_groups.forget();
        }

        let _span = tracing::trace_span!("encode").entered();
        let sources = Sources { resources, params: &self.params, structures };
        let nodes = graph.nodes.iter().zip(indices);
        let nodes = nodes.filter(|(node, _)| builds.is_some() || !node.writes_records());
        let step = |(node, index): (_, Option<usize>)| {
            let program = index.map(|index| {
                let pipeline = &pipelines.all[&index];
                (pipeline, self.bind_groups.get(device, node, (index, pipeline), &sources))
            });
            Step { node, program }
        };
        let steps: Vec<_> = nodes.map(step).collect();
        let mut recorder = self.feedback.recorder(device);
        let host = Host { device, queue, passes: &mut self.custom_passes };
        let commands = recording::record(host, &graph, &steps, &sources, builds, recorder.as_mut());
        let _span = tracing::trace_span!("submit").entered();
        let submission = queue.submit(commands);
        self.feedback.in_flight.extend(recorder);
        Ok(submission)
    }

    fn allocate(&mut self, graph: &Graph, scene: &mut SceneMemory) -> Result {
        let Self { device, capabilities, .. } = self;
        scene.replacements += u64::from(scene.pool.realize(device, capabilities, graph, true)?);
        if self.pool.realize(device, capabilities, graph, false)? {
            self.bind_groups.forget();
        }
        for growth in
            [&mut scene.pool.growth, &mut self.pool.growth].into_iter().flat_map(Option::take)
        {
            self.queue.submit([growth.finish()]);
        }
        if self.params.size() < graph.params.len() as u64 {
            self.params = params_buffer(device, graph.params.len().next_power_of_two());
            self.bind_groups.forget();
        }
        Ok(())
    }
}

fn params_buffer(device: &wgpu::Device, size: usize) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("params"),
        size: size as u64,
        usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// wgpu reports a lost device only through the errors that follow from it, or by refusing a
/// submission. On the web no submission gets an answer, and the device's callback tells instead.
pub(crate) fn check_alive(queue: &wgpu::Queue) -> Result {
    let alive = cfg!(target_family = "wasm") || queue.submit([]).is_some();
    alive.then_some(()).ok_or(Error::DeviceLost)
}

/// Returns wgpu's errors instead of leaving them to the device's handler, which panics by default.
/// On the web they arrive later, so there they do go to the handler.
pub(crate) fn catching_errors<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if cfg!(target_family = "wasm") {
        return work();
    }
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let result = work();
    let errors: Vec<_> =
        scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
    match errors.first() {
        None => result,
        Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory),
        Some(error) => Err(Error::Gpu(error.to_string())),
    }
}
