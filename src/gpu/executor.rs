//! Turns a planned graph into one submission.

use wgpu::BufferUsages;

use super::{
    Capabilities, PassTime, StructureStats,
    bind_groups::{BindGroups, Sources},
    feedback::Feedback,
    pipelines::Pipelines,
    rays::RayTracer,
    recording::{self, CustomRecords, Host, Step},
    resources::Resources,
};
use crate::{
    CustomPassId, Error, Result,
    graph::{Graph, PARAMS_ALIGNMENT, Texture, Upload},
    targets::TargetList,
};

pub(crate) struct Executor {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub capabilities: Capabilities,
    pub custom_passes: CustomRecords,
    pipelines: Pipelines,
    resources: Resources,
    bind_groups: BindGroups,
    feedback: Feedback,
    rays: RayTracer,
    /// Of the top-level structure that cached bind groups hold.
    tlas_serial: Option<u64>,
    params: wgpu::Buffer,
}

impl Executor {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            capabilities: Capabilities::of(device),
            custom_passes: CustomRecords::default(),
            pipelines: Pipelines::default(),
            resources: Resources::default(),
            bind_groups: BindGroups::new(device, 1),
            feedback: Feedback::default(),
            rays: RayTracer::default(),
            tlas_serial: None,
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
        self.resources = Resources::default();
        self.rays = RayTracer::default();
        self.feedback.forget_overflows();
        self.bind_groups.forget();
    }

    pub fn memory_bytes(&self) -> u64 {
        self.resources.bytes() + self.structure_stats().map_or(0, |stats| stats.bytes)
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

    pub fn structure_stats(&self) -> Option<StructureStats> {
        self.rays.stats()
    }

    pub fn run(
        &mut self,
        graph: Graph,
        targets: &TargetList,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        let submitted = self.submit(graph, targets);
        if !matches!(submitted, Ok(Some(_))) {
            check_alive(&self.queue)?;
        }
        submitted
    }

    fn submit(
        &mut self,
        mut graph: Graph,
        targets: &TargetList,
    ) -> Result<Option<wgpu::SubmissionIndex>> {
        let _span = tracing::trace_span!("execute").entered();
        let device = self.device.clone();
        let pipelines = self.pipelines.prepare(&device, &graph.nodes)?;
        catching_errors(&device, || {
            let freed = self.resources.realize(&device, &self.capabilities, &graph)?;
            let old_tlas = self.tlas_serial;
            self.upload(&mut graph, targets);
            let mut structures = self.rays.update(
                &device,
                &self.queue,
                graph.structures.as_ref(),
                &self.resources,
            )?;
            let builds = structures.as_mut().and_then(|structures| structures.commands.take());
            self.tlas_serial = structures.as_ref().map(|structures| structures.serial);
            if freed
                || old_tlas != self.tlas_serial
                || graph.structures.as_ref().is_some_and(|it| it.starts)
            {
                self.bind_groups.forget();
            }

            let _span = tracing::trace_span!("encode").entered();
            let sources =
                Sources { resources: &self.resources, params: &self.params, targets, structures };
            let nodes = graph.nodes.iter().zip(pipelines);
            let steps = nodes.filter(|(node, _)| builds.is_some() || !node.writes_records()).map(
                |(node, index)| {
                    let pipeline = &self.pipelines.all[&index];
                    Step {
                        node,
                        pipeline,
                        bind_group: self.bind_groups.get(
                            &device,
                            node,
                            (index, pipeline),
                            &sources,
                        ),
                    }
                },
            );
            let steps: Vec<_> = steps.collect();
            let mut recorder = self.feedback.recorder(&device);
            let host =
                Host { device: &device, queue: &self.queue, passes: &mut self.custom_passes };
            let commands =
                recording::record(host, &graph, &steps, &sources, builds, recorder.as_mut());
            let _span = tracing::trace_span!("submit").entered();
            let submission = self.queue.submit(commands);
            self.feedback.in_flight.extend(recorder);
            Ok(submission)
        })
    }

    fn upload(&mut self, graph: &mut Graph, targets: &TargetList) {
        let _span = tracing::trace_span!("upload").entered();
        if let Some(growth) = self.resources.growth.take() {
            self.queue.submit([growth.finish()]);
        }
        if self.params.size() < graph.params.len() as u64 {
            self.params = params_buffer(&self.device, graph.params.len().next_power_of_two());
            self.bind_groups.forget();
        }
        self.queue.write_buffer(&self.params, 0, &graph.params);
        for upload in graph.uploads.drain(..) {
            match upload {
                Upload::Buffer { buffer, offset, bytes } => {
                    self.queue.write_buffer(
                        self.resources.buffer(buffer.id),
                        offset,
                        (*bytes).as_ref(),
                    );
                }
                Upload::Texture { texture, bytes } => {
                    let whole = self.resources.texture(texture.id, targets);
                    write_texture(&self.queue, whole, texture, (*bytes).as_ref());
                }
            }
        }
    }
}

fn write_texture(queue: &wgpu::Queue, whole: &wgpu::Texture, texture: Texture, bytes: &[u8]) {
    let (block_width, block_height) = texture.format.block_dimensions();
    let (columns, rows) =
        (texture.size.x.div_ceil(block_width), texture.size.y.div_ceil(block_height));
    let row = columns * texture.format.block_copy_size(None).expect("it is a colour format");
    queue.write_texture(
        wgpu::TexelCopyTextureInfo {
            mip_level: texture.part.level.unwrap_or(0).into(),
            origin: wgpu::Origin3d { x: 0, y: 0, z: texture.part.layer.unwrap_or(0).into() },
            ..whole.as_image_copy()
        },
        bytes,
        wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row),
            rows_per_image: Some(rows),
        },
        wgpu::Extent3d {
            width: columns * block_width,
            height: rows * block_height,
            depth_or_array_layers: bytes.len() as u32 / (row * rows),
        },
    );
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
