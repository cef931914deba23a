//! Culls instances and then clusters on the GPU, into lists for the two rasterisers.

use glam::UVec4;

use super::{
    Context, posing::PoseQueue, raster::Rasterizer, transparent::Fragments, view::RasterView,
};
use crate::{
    PassId,
    gpu_scene::{
        BINS, CLUSTERS_PER_JOB, INSTANCE_CASTS_SHADOWS, INSTANCE_MOBILE, INSTANCE_SEE_THROUGH,
        INSTANCE_SHOWN,
    },
    graph::{Bindings, Buffer, Graph, NodeBuilder},
    mesh::geometry::MAX_CLUSTER_TRIANGLES,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { CULL_CONSTANTS;
    /// An `owner` is an instance's slot, with the index of a view above it.
    VIEW_SHIFT = 27;
    INSTANCE_MASK = (1 << VIEW_SHIFT) - 1;
    MAX_VIEWS = 1 << (32 - VIEW_SHIFT);
    JOBS_PER_GROUP = 64 / CLUSTERS_PER_JOB;
    /// Beside the tally of jobs are those of the vertices that each phase asks to have posed.
    POSE_TALLY = 1;
    /// A triangle's id is its cluster's index in `draws` times 128, plus its own in the cluster.
    NO_TRIANGLE = u32::MAX;
    /// The id of a pixel that shows a distance function.
    MARCHED = NO_TRIANGLE - 1;
}

const MAX_DRAWS: u64 = (NO_TRIANGLE / MAX_CLUSTER_TRIANGLES) as u64;
/// Views are culled together for as long as their lists stay below this many bytes.
const BATCH_BYTES: u64 = 64 << 20;

shader_struct! {
    /// A few consecutive clusters of one instance in one view.
    pub(crate) struct Job {
        owner: u32,
        /// The first of them times `CLUSTERS_PER_JOB`, plus their number less one.
        clusters: u32,
    }

    pub(crate) struct DrawnCluster {
        owner: u32,
        header: u32,
    }

    /// The arguments of an indirect dispatch, and the length of the list that it works off.
    pub(crate) struct Tally {
        width: u32,
        rows: u32,
        depth: u32,
        count: u32,
    }

    pub(super) struct ListParams {
        bin_capacities: UVec4,
        compute_capacity: u32,
        job_capacity: u32,
        tile_capacity: u32,
        instance_count: u32,
        view_count: u32,
        /// An instance is drawn if, of the examined flags, it has just the required ones.
        examined_flags: u32,
        required_flags: u32,
        /// 1 when testing again what was put off as occluded.
        phase: u32,
        has_history: u32,
        /// For a fixed-function draw.
        view: u32,
        bin: u32,
        pad: u32,
    }
}

/// What the views are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Camera,
    Shadow(Casters),
    /// Listing the blended surfaces and the glass that the camera sees.
    SeeThrough(Fragments),
}

impl Purpose {
    pub fn is_shadow(self) -> bool {
        matches!(self, Self::Shadow(_))
    }
}

/// Which shadow casters to draw.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Casters {
    All,
    Still,
    Mobile,
}

/// The clusters to draw in some views. The lists have room for the worst case, all that the scene
/// holds, so that they cannot overflow and the first frame is as complete as any other.
#[derive(Clone, Copy)]
pub(super) struct DrawLists {
    pub purpose: Purpose,
    pub route: Rasterizer,
    pub params: ListParams,
    /// The most that each bin can have.
    pub clusters: [u64; BINS as usize],
    pub draws: Buffer,
    pub tallies: Buffer,
    pub views: Buffer,
    /// For each shadow view, where its shadows matter.
    pub receivers: Option<Buffer>,
    jobs: Buffer,
    job_tally: Buffer,
    /// The device has no room for the worst case, so the lists must be watched.
    cut_short: bool,
}

/// The state of two-phase occlusion culling.
#[derive(Clone, Copy)]
pub(super) struct Occlusion {
    pub pyramid: Buffer,
    pub deferred: Buffer,
}

impl DrawLists {
    /// How many views to cull at once.
    pub fn batch_size(context: &Context, route: Rasterizer) -> usize {
        let workload = context.scene.workload;
        let entries = (workload.clusters.iter().sum::<u64>() * route.count()).max(workload.jobs);
        (BATCH_BYTES / (entries.max(1) * size_of::<DrawnCluster>() as u64))
            .clamp(1, MAX_VIEWS.into()) as usize
    }

    pub fn new(
        graph: &mut Graph,
        context: &Context,
        purpose: Purpose,
        route: Rasterizer,
        views: &[RasterView],
    ) -> Self {
        let mut workload = context.scene.workload;
        // The camera's list is needed until its pixels are shaded; all others are drawn at once.
        let (name, required_flags) = match purpose {
            Purpose::Camera => ("visible clusters", INSTANCE_SHOWN),
            Purpose::Shadow(Casters::Mobile) => {
                ("shadow casters", INSTANCE_CASTS_SHADOWS | INSTANCE_MOBILE)
            }
            Purpose::Shadow(_) => ("shadow casters", INSTANCE_CASTS_SHADOWS),
            Purpose::SeeThrough(_) => {
                workload.clusters = [0, 0, workload.see_through_clusters];
                ("see-through clusters", INSTANCE_SEE_THROUGH)
            }
        };
        // The camera's second view is that of the depth pyramid, and is not drawn.
        let view_count = if purpose.is_shadow() { views.len() as u64 } else { 1 };
        let room = (context.capabilities.max_buffer_size / size_of::<DrawnCluster>() as u64)
            .min(MAX_DRAWS);
        let worst = workload.clusters.iter().sum::<u64>() * view_count * route.count();
        let bins = workload.clusters.map(|count| {
            (u128::from(count) * u128::from(room) / u128::from(worst.max(room))) as u32
        });
        let per_rasterizer = bins.iter().sum::<u32>() * view_count as u32;
        let job_capacity = (workload.jobs * view_count).min(room);
        let params = ListParams {
            bin_capacities: UVec4::new(bins[0], bins[1], bins[2], 0)
                * u32::from(route.uses_hardware()),
            compute_capacity: per_rasterizer * u32::from(route.uses_compute()),
            job_capacity: job_capacity as u32,
            instance_count: workload.instance_slots,
            view_count: view_count as u32,
            examined_flags: required_flags
                | (INSTANCE_MOBILE * u32::from(purpose == Purpose::Shadow(Casters::Still))),
            required_flags,
            ..Default::default()
        };
        let draw_count = u64::from(per_rasterizer) * route.count();
        Self {
            clusters: workload.clusters,
            purpose,
            route,
            params,
            draws: graph.shared_buffer::<DrawnCluster>(name, draw_count),
            tallies: graph
                .zeroed_buffer::<Tally>("draw tallies", 2 * (1 + view_count * u64::from(BINS))),
            views: graph.array_of("views", MAX_VIEWS, views),
            jobs: graph.shared_buffer::<Job>("cull jobs", job_capacity),
            job_tally: graph.zeroed_buffer::<Tally>("job tally", u64::from(POSE_TALLY) + 2),
            receivers: None,
            cut_short: worst.max(workload.jobs * view_count) > room,
        }
    }

    /// The same lists, for the second phase.
    pub fn second_phase(&self) -> Self {
        Self { params: ListParams { phase: 1, ..self.params }, ..*self }
    }

    /// Where in `tallies` the arguments of the compute rasteriser, or of a view's bin, are.
    pub fn arguments(&self, hardware: Option<(u32, u32)>) -> u64 {
        let list = hardware.map_or(0, |(view, bin)| 1 + view * BINS + bin);
        u64::from(self.params.phase * (1 + self.params.view_count * BINS) + list)
            * size_of::<Tally>() as u64
    }

    pub fn deferred_buffer(&self, graph: &mut Graph) -> Buffer {
        graph.buffer::<u32>(
            "deferred",
            u64::from(self.params.instance_count + self.params.job_capacity),
        )
    }

    pub fn cull(
        &self,
        graph: &mut Graph,
        context: &Context,
        pass: PassId,
        occlusion: Option<Occlusion>,
    ) {
        let poses = PoseQueue::new(graph, context);
        graph
            .node(pass, "cull/instances")
            .with(&poses)
            .read_if("RECEIVERS", "receivers", self.receivers)
            .params(self.params)
            .with(&context.scene)
            .with(&occlusion)
            .read("views", self.views)
            .write("jobs", self.jobs)
            .write("open_tallies", self.job_tally)
            .dispatch_list_layers(self.params.instance_count, self.params.view_count);
        if let Some(poses) = poses {
            poses.work_off(graph, context, pass, self.job_tally, self.params.phase);
        }
        graph
            .node(pass, "cull/clusters")
            .params(self.params)
            .with(&context.scene)
            .with(&occlusion)
            .read("views", self.views)
            .read("jobs", self.jobs)
            .read("tallies", self.job_tally)
            .write("draws", self.draws)
            .write("open_tallies", self.tallies)
            .dispatch_indirect(self.job_tally, 0);
        // Shadow maps keep only depths, and see-through surfaces are sorted in each pixel.
        if context.settings.repeatable && self.purpose == Purpose::Camera {
            graph
                .node(pass, "cull/order")
                .params(self.params)
                .read("tallies", self.tallies)
                .write("draws", self.draws)
                .dispatch_list(1 + BINS);
        }
        if self.cut_short {
            let overflow = graph.overflow();
            graph
                .node(pass, "cull/audit")
                .params(self.params)
                .read("job_tallies", self.job_tally)
                .read("draw_tallies", self.tallies)
                .write("overflow", overflow)
                .dispatch_list(1);
        }
    }
}

impl Bindings for Option<Occlusion> {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        let Some(Occlusion { pyramid, deferred }) = *self else { return node };
        node.flag("OCCLUSION", true).read("pyramid", pyramid).write("deferred", deferred)
    }
}

/// For the rasterisers.
impl Bindings for DrawLists {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        let node = node.read("views", self.views).read("draws", self.draws);
        match &self.purpose {
            Purpose::Camera => node,
            Purpose::Shadow(_) => node.flag("SHADOW", true),
            Purpose::SeeThrough(fragments) => fragments.for_writing(node.flag("SEE_THROUGH", true)),
        }
    }
}
