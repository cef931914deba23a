//! Turns a planned graph into one submission.

use wgpu::{BufferUsages, TextureViewDimension};

use super::{
    Capabilities, PassTime,
    bind_groups::{BindGroups, Sources},
    feedback::{Feedback, Recorder},
    pipelines::{Compiled, Pipeline, Pipelines},
    resources::{self, Resources},
};
use crate::{
    Error, Result,
    graph::{Draw, Graph, Node, PARAMS_ALIGNMENT, Shape, Texture, Upload, Work},
};

pub(crate) struct Executor {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub capabilities: Capabilities,
    pipelines: Pipelines,
    resources: Resources,
    bind_groups: BindGroups,
    feedback: Feedback,
    params: wgpu::Buffer,
}

/// A node with all that is needed to record it.
struct Step<'a> {
    node: &'a Node,
    pipeline: &'a Pipeline,
    bind_group: wgpu::BindGroup,
}

impl Executor {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            capabilities: Capabilities::of(device),
            pipelines: Pipelines::default(),
            resources: Resources::default(),
            bind_groups: BindGroups::new(device, 1),
            feedback: Feedback::default(),
            params: params_buffer(device, 64 * PARAMS_ALIGNMENT),
        }
    }

    pub fn set_anisotropy(&mut self, anisotropy: u16) {
        if self.bind_groups.anisotropy != anisotropy {
            self.bind_groups = BindGroups::new(&self.device, anisotropy);
        }
    }

    /// Frees every buffer and texture.
    pub fn reset(&mut self) {
        self.resources = Resources::default();
        self.bind_groups.forget();
    }

    pub fn memory_bytes(&self) -> u64 {
        self.resources.bytes()
    }

    pub fn times(&mut self) -> &[PassTime] {
        self.feedback.collect(&self.queue);
        &self.feedback.times
    }

    /// Fails if a frame that has since finished could not list all that it had to draw.
    pub fn check_overflow(&mut self) -> Result {
        self.feedback.collect(&self.queue);
        let Some([needed, limit]) = self.feedback.overflow.take() else { return Ok(()) };
        let what = "a list of visible clusters".into();
        Err(Error::DeviceLimit { what, needed: needed.into(), limit: limit.into() })
    }

    pub fn run(
        &mut self,
        mut graph: Graph,
        target: &wgpu::Texture,
    ) -> Result<wgpu::SubmissionIndex> {
        let _span = tracing::trace_span!("execute").entered();
        let device = self.device.clone();
        let pipelines = self.pipelines.prepare(&device, &graph.nodes)?;
        catching_errors(&device, || {
            if self.resources.realize(&device, &self.capabilities, &graph)? {
                self.bind_groups.forget();
            }
            self.upload(&mut graph, target);
            let mut recorder = self.feedback.recorder(&device);
            let commands = self.encode(&graph, &pipelines, target, recorder.as_mut());
            let _span = tracing::trace_span!("submit").entered();
            let submission = self.queue.submit([commands]).ok_or(Error::DeviceLost)?;
            self.feedback.in_flight.extend(recorder);
            Ok(submission)
        })
    }

    fn upload(&mut self, graph: &mut Graph, target: &wgpu::Texture) {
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
                    self.queue.write_buffer(self.resources.buffer(buffer.id), offset, &bytes);
                }
                Upload::Texture { texture, bytes } => {
                    let whole = self.resources.texture(texture.id, target);
                    write_texture(&self.queue, whole, texture, (*bytes).as_ref());
                }
            }
        }
    }

    fn encode(
        &mut self,
        graph: &Graph,
        pipelines: &[usize],
        target: &wgpu::Texture,
        mut recorder: Option<&mut Recorder>,
    ) -> wgpu::CommandBuffer {
        let _span = tracing::trace_span!("encode").entered();
        let sources = Sources { resources: &self.resources, params: &self.params, target };
        let steps = graph.nodes.iter().zip(pipelines).map(|(node, &index)| {
            let pipeline = &self.pipelines.all[index];
            let bind_group = self.bind_groups.get(&self.device, node, (index, pipeline), &sources);
            Step { node, pipeline, bind_group }
        });
        let steps: Vec<_> = steps.collect();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for (id, resource) in graph.resources.iter().enumerate() {
            if let (Shape::Buffer { size, zeroed: true }, Some(_)) = (resource.shape, resource.uses)
            {
                encoder.clear_buffer(self.resources.buffer(id), 0, Some(size));
            }
        }
        for run in steps.chunk_by(|a, b| share_a_pass(a.node, b.node)) {
            let span = recorder.as_mut().and_then(|recorder| recorder.span(run[0].node.pass));
            match &run[0].node.work {
                Work::Draw(first) => record_draws(&mut encoder, run, first, span, &sources),
                _ => record_dispatches(&mut encoder, run, span, &sources),
            }
        }
        if let Some(recorder) = recorder {
            recorder.finish(
                &mut encoder,
                graph.overflow.map(|buffer| self.resources.buffer(buffer.id)),
            );
        }
        encoder.finish()
    }
}

type Span<'a> = Option<(&'a wgpu::QuerySet, u32, u32)>;

impl Step<'_> {
    fn offsets(&self) -> &[u32] {
        let has_params = self.pipeline.interface.slots.iter().any(|slot| slot.name == "params");
        if has_params { std::slice::from_ref(&self.node.params_offset) } else { &[] }
    }
}

fn share_a_pass(first: &Node, second: &Node) -> bool {
    first.pass == second.pass
        && match (&first.work, &second.work) {
            (Work::Draw(first), Work::Draw(second)) => {
                first.target == second.target && !second.clear
            }
            (Work::Draw(_), _) | (_, Work::Draw(_)) => false,
            _ => true,
        }
}

fn record_dispatches(
    encoder: &mut wgpu::CommandEncoder,
    steps: &[Step],
    span: Span,
    sources: &Sources,
) {
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: Some(steps[0].node.pass.name()),
        timestamp_writes: span.map(|(query_set, start, end)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(start),
            end_of_pass_write_index: Some(end),
        }),
    });
    for step in steps {
        let Compiled::Compute(pipeline) = &step.pipeline.compiled else { unreachable!() };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &step.bind_group, step.offsets());
        match step.node.work {
            Work::Dispatch(threads) => {
                let size = step.pipeline.interface.workgroup_size;
                let groups = (threads + size - 1) / size;
                pass.dispatch_workgroups(groups.x, groups.y, groups.z);
            }
            Work::DispatchIndirect(buffer, offset) => {
                pass.dispatch_workgroups_indirect(sources.resources.buffer(buffer.id), offset);
            }
            Work::Draw(_) => unreachable!(),
        }
    }
}

fn record_draws(
    encoder: &mut wgpu::CommandEncoder,
    steps: &[Step],
    first: &Draw,
    span: Span,
    sources: &Sources,
) {
    fn operations<V: Default>(clear: bool) -> wgpu::Operations<V> {
        let load = if clear { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load };
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    let view = |texture: Texture| {
        let whole = sources.resources.texture(texture.id, sources.target);
        resources::view(whole, texture.level(0).part, TextureViewDimension::D2)
    };
    let (color, depth) = (first.target.color.map(view), first.target.depth.map(view));
    let colors = color.iter().map(|view| {
        let ops = operations(first.clear);
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
    });
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(steps[0].node.pass.name()),
        color_attachments: &colors.collect::<Vec<_>>(),
        depth_stencil_attachment: depth.as_ref().map(|view| {
            wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(operations(first.clear)),
                stencil_ops: None,
            }
        }),
        timestamp_writes: span.map(|(query_set, start, end)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(start),
            end_of_pass_write_index: Some(end),
        }),
        ..Default::default()
    });
    for step in steps {
        let (Compiled::Render(pipeline), Work::Draw(draw)) =
            (&step.pipeline.compiled, &step.node.work)
        else {
            unreachable!()
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &step.bind_group, step.offsets());
        match draw.arguments {
            Some((buffer, offset)) => {
                pass.draw_indirect(sources.resources.buffer(buffer.id), offset)
            }
            None => pass.draw(0..3, 0..1),
        }
    }
}

fn write_texture(queue: &wgpu::Queue, whole: &wgpu::Texture, texture: Texture, bytes: &[u8]) {
    let (width, height) = texture.size.into();
    let row = width * texture.format.block_copy_size(None).expect("it is a colour format");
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
            rows_per_image: Some(height),
        },
        wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: bytes.len() as u32 / (row * height),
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
