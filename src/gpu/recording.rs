//! Records a frame's nodes as wgpu passes.

use rustc_hash::FxHashMap;
use wgpu::TextureViewDimension;

use super::{
    bind_groups::Sources,
    feedback::Recorder,
    pipelines::{Compiled, Pipeline},
    resources,
};
use crate::{
    CustomPassId, PassFrame,
    custom_pass::Record,
    graph::{CustomCall, Draw, Graph, Node, Shape, Texture, Work},
};

pub(crate) type CustomRecords = FxHashMap<CustomPassId, Box<dyn Record>>;

/// What belongs to the caller.
pub(super) struct Host<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub passes: &'a mut CustomRecords,
}

/// A node with all that is needed to record it.
pub(super) struct Step<'a> {
    pub node: &'a Node,
    /// A copy has none.
    pub program: Option<(&'a Pipeline, wgpu::BindGroup)>,
}

/// The queries to write at the start and the end of some work.
type Span<'a> = Option<(&'a wgpu::QuerySet, u32, u32)>;

impl Step<'_> {
    fn compiled(&self) -> Option<&Compiled> {
        self.program.as_ref().map(|(pipeline, _)| &pipeline.compiled)
    }

    fn bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.program.as_ref().map(|(_, group)| group)
    }

    fn offsets(&self) -> &[u32] {
        let has_params = self.program.as_ref().is_some_and(|(it, _)| it.has_params);
        if has_params { std::slice::from_ref(&self.node.params_offset) } else { &[] }
    }

    fn is_plain_dispatch(&self) -> bool {
        matches!(self.compiled(), Some(Compiled::Compute(_)))
            && !self.node.writes_records()
            && self.node.custom.is_none()
    }
}

/// `builds` go after the step that writes the records that they are built from.
pub(super) fn record(
    mut host: Host,
    graph: &Graph,
    steps: &[Step],
    sources: &Sources,
    mut builds: Option<Vec<wgpu::CommandBuffer>>,
    mut recorder: Option<&mut Recorder>,
) -> Vec<wgpu::CommandBuffer> {
    let device = host.device;
    let new_encoder = || device.create_command_encoder(&Default::default());
    let (mut finished, mut encoder) = (Vec::new(), new_encoder());
    for (id, resource) in graph.resources.iter().enumerate() {
        if let (Shape::Buffer { size, zeroed: true }, Some(_)) = (resource.shape, resource.uses) {
            encoder.clear_buffer(sources.resources.buffer(id), 0, Some(size));
        }
    }
    let timed = recorder.as_ref().is_some_and(|recorder| recorder.is_timed());
    let times_inside =
        timed && device.features().contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
    for run in steps.chunk_by(|a, b| share_a_pass(a, b, timed && !times_inside)) {
        let first = &run[0];
        if let Some(recorder) =
            recorder.as_mut().filter(|_| times_inside && first.is_plain_dispatch())
        {
            record_timed_dispatches(&mut encoder, run, recorder, sources);
            continue;
        }
        let span = recorder.as_mut().and_then(|recorder| recorder.span(first.node, false));
        // Builds, copies and traces cannot write timestamps, so empty passes around them do.
        let start = span.map(|(queries, start, _)| (queries, Some(start), None));
        let end = span.map(|(queries, _, end)| (queries, None, Some(end)));
        match (first.compiled(), &first.node.work) {
            (_, Work::Copy(..)) => {
                record_dispatches(&mut encoder, &[], start, sources);
                record_copies(&mut encoder, run, sources);
                record_dispatches(&mut encoder, &[], end, sources);
            }
            (_, Work::Draw(draw)) => record_draws(&mut encoder, run, draw, span, sources),
            (Some(Compiled::RayTracing(pipeline)), Work::Dispatch(rays)) => {
                record_dispatches(&mut encoder, &[], start, sources);
                let mut pass =
                    encoder.begin_ray_tracing_pass(&wgpu::RayTracingPassDescriptor { label: None });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, first.bind_group(), first.offsets());
                pass.trace_rays(rays.x, rays.y, rays.z);
                drop(pass);
                record_dispatches(&mut encoder, &[], end, sources);
            }
            _ if let Some(call) = &first.node.custom => {
                record_dispatches(&mut encoder, run, start, sources);
                record_custom(&mut encoder, call, &mut host, sources);
                record_dispatches(&mut encoder, &[], end, sources);
            }
            _ if first.node.writes_records() => {
                record_dispatches(&mut encoder, run, start, sources);
                finished.push(std::mem::replace(&mut encoder, new_encoder()).finish());
                finished.extend(builds.take().into_iter().flatten());
                record_dispatches(&mut encoder, &[], end, sources);
            }
            _ => {
                let both = span.map(|(queries, start, end)| (queries, Some(start), Some(end)));
                record_dispatches(&mut encoder, run, both, sources);
            }
        }
    }
    if let Some(recorder) = recorder {
        recorder
            .finish(&mut encoder, graph.overflow.map(|buffer| sources.resources.buffer(buffer.id)));
    }
    finished.push(encoder.finish());
    finished
}

fn share_a_pass(first: &Step, second: &Step, splits_for_timing: bool) -> bool {
    let same_id = first.node.pass == second.node.pass;
    match (&first.node.work, &second.node.work) {
        (Work::Draw(first), Work::Draw(second)) => {
            same_id && first.target == second.target && !second.clear
        }
        (Work::Copy(..), Work::Copy(..)) => same_id,
        _ => {
            (same_id || !splits_for_timing)
                && first.is_plain_dispatch()
                && second.is_plain_dispatch()
        }
    }
}

/// One compute pass for the work of many ids, as beginning one costs as much as several dispatches.
fn record_timed_dispatches(
    encoder: &mut wgpu::CommandEncoder,
    steps: &[Step],
    recorder: &mut Recorder,
    sources: &Sources,
) {
    let mut pass = encoder.begin_compute_pass(&Default::default());
    for (index, run) in steps.chunk_by(|a, b| a.node.pass == b.node.pass).enumerate() {
        let span = recorder.span(run[0].node, index > 0);
        if let Some((queries, start, _)) = span.filter(|_| index == 0) {
            pass.write_timestamp(queries, start);
        }
        dispatch(&mut pass, run, sources);
        if let Some((queries, _, end)) = span {
            pass.write_timestamp(queries, end);
        }
    }
}

fn record_dispatches(
    encoder: &mut wgpu::CommandEncoder,
    steps: &[Step],
    stamps: Option<(&wgpu::QuerySet, Option<u32>, Option<u32>)>,
    sources: &Sources,
) {
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
        label: None,
        timestamp_writes: stamps.map(|(query_set, start, end)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: start,
            end_of_pass_write_index: end,
        }),
    });
    dispatch(&mut pass, steps, sources);
}

fn dispatch(pass: &mut wgpu::ComputePass, steps: &[Step], sources: &Sources) {
    for step in steps {
        let Some((Pipeline { compiled: Compiled::Compute(pipeline), interface, .. }, group)) =
            &step.program
        else {
            unreachable!()
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, group, step.offsets());
        match step.node.work {
            Work::Dispatch(threads) => {
                let groups = (threads + interface.workgroup_size - 1) / interface.workgroup_size;
                pass.dispatch_workgroups(groups.x, groups.y, groups.z);
            }
            Work::DispatchIndirect(buffer, offset) => {
                pass.dispatch_workgroups_indirect(sources.resources.buffer(buffer.id), offset);
            }
            Work::Draw(_) | Work::Copy(..) => unreachable!(),
        }
    }
}

fn record_copies(encoder: &mut wgpu::CommandEncoder, steps: &[Step], sources: &Sources) {
    let layer = |texture: Texture| wgpu::TexelCopyTextureInfo {
        origin: wgpu::Origin3d { x: 0, y: 0, z: texture.part.layer.unwrap_or(0).into() },
        ..sources.resources.texture(texture.id).as_image_copy()
    };
    for step in steps {
        let Work::Copy(from, to) = step.node.work else { unreachable!() };
        let size = wgpu::Extent3d { width: to.size.x, height: to.size.y, depth_or_array_layers: 1 };
        encoder.copy_texture_to_texture(layer(from), layer(to), size);
    }
}

fn flat_view(texture: Texture, sources: &Sources) -> wgpu::TextureView {
    let whole = sources.resources.texture(texture.id);
    resources::view(whole, texture.level(0).part, TextureViewDimension::D2)
}

fn record_custom(
    encoder: &mut wgpu::CommandEncoder,
    call: &CustomCall,
    host: &mut Host,
    sources: &Sources,
) {
    let view = |texture| flat_view(texture, sources);
    let record = host.passes.get_mut(&call.id).expect("the renderer plans the passes that it has");
    record(PassFrame {
        device: host.device,
        queue: host.queue,
        encoder,
        color: &view(call.color),
        output: &view(call.output),
        depth: &view(call.depth),
        normals: call.normals.map(view).as_ref(),
        size: call.color.size,
        camera: call.camera,
    });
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
    let view = |texture| flat_view(texture, sources);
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
        let (Some(Compiled::Render(pipeline)), Work::Draw(draw)) =
            (step.compiled(), &step.node.work)
        else {
            unreachable!()
        };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, step.bind_group(), step.offsets());
        match draw.arguments {
            Some((buffer, offset)) => {
                pass.draw_indirect(sources.resources.buffer(buffer.id), offset)
            }
            None => pass.draw(0..3 * draw.triangles, 0..1),
        }
    }
}
