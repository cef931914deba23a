//! Skins and morphs vertices on demand.
//!
//! A mesh that can be posed has the vertices of its coarser levels of detail first. Culling asks for
//! as many as the level that it picks needs, and those not yet posed are posed before anything is
//! drawn. So an object that no view sees costs nothing, and a distant one little.

use glam::UVec2;

use super::{
    Context,
    cull::{ListParams, POSE_TALLY, Tally},
};
use crate::{
    PassId,
    gpu_scene::PoseBuffers,
    graph::{Bindings, Buffer, Graph, NodeBuilder},
};

/// The runs of vertices that have been asked for.
#[derive(Clone, Copy)]
pub(super) struct PoseQueue {
    poses: PoseBuffers,
    queue: Buffer,
}

impl PoseQueue {
    /// `None` if nothing is posed.
    pub fn new(graph: &mut Graph, context: &Context) -> Option<Self> {
        let poses = context.scene.poses?;
        Some(Self { poses, queue: graph.shared_buffer::<UVec2>("pose queue", poses.runs.into()) })
    }

    /// `tallies` has the queue's length at `POSE_TALLY + phase`.
    pub fn work_off(
        &self,
        graph: &mut Graph,
        context: &Context,
        pass: PassId,
        tallies: Buffer,
        phase: u32,
    ) {
        let geometry = &context.scene.geometry;
        graph
            .node(pass, "posing/pose")
            .flag("SOFTWARE", context.capabilities.software)
            .params(ListParams { phase, ..ListParams::default() })
            .read("tallies", tallies)
            .read("pose_queue", self.queue)
            .read("pose_jobs", self.poses.jobs)
            .read("pose_data", self.poses.data)
            .read("deformation", geometry.deformation)
            .read("attributes", geometry.attributes)
            .write("vertices", geometry.vertices)
            .dispatch_indirect(tallies, u64::from(POSE_TALLY + phase) * size_of::<Tally>() as u64);
    }
}

/// For `posing/request.wgsl`.
impl Bindings for Option<PoseQueue> {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        let Some(PoseQueue { poses, queue }) = *self else { return node };
        node.flag("POSES", true).write("pose_progress", poses.progress).write("pose_queue", queue)
    }
}

/// Poses all the vertices of the objects with these numbers, as rays may hit any.
pub(super) fn complete(graph: &mut Graph, context: &Context, pass: PassId, numbers: Vec<u32>) {
    let count = numbers.len() as u32;
    let Some(queue) = PoseQueue::new(graph, context).filter(|_| count > 0) else { return };
    let numbers = graph.buffer_from("traced poses", [numbers]);
    let tallies = graph.zeroed_buffer::<Tally>("pose tally", u64::from(POSE_TALLY) + 1);
    graph
        .node(pass, "posing/request_all")
        .params(ListParams { instance_count: count, ..ListParams::default() })
        .with(&Some(queue))
        .read("numbers", numbers)
        .read("pose_jobs", queue.poses.jobs)
        .write("open_tallies", tallies)
        .dispatch_list(count);
    queue.work_off(graph, context, pass, tallies, 0);
}
