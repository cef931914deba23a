//! The two rasterisers, and the visibility buffer that they fill for the camera.

use glam::UVec2;
use wgpu::TextureFormat;

use super::{
    Context, cleared_buffer,
    cull::{DrawLists, ListParams, Occlusion, Purpose, Tally},
    hiz,
    view::RasterView,
};
use crate::{
    PassId,
    gpu::Capabilities,
    gpu_scene::{BINS, MASKED_BIN},
    graph::{Bindings, Buffer, Draw, DrawTarget, Graph, Handle, NodeBuilder, Texture, TextureDesc},
    settings::Raster,
    shader_types::shader_struct,
};

/// More tiles than this are still drawn, by a slower way.
const TILE_CAPACITY: u32 = 1 << 20;

shader_struct! {
    /// Part of a large triangle.
    pub(crate) struct Tile {
        id: u32,
        /// Its first pixel, as two u16.
        origin: u32,
    }
}

/// What [`Raster`] comes to on a device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rasterizer {
    /// Compute shaders draw everything.
    Compute,
    /// Fixed function draws everything.
    Hardware,
    /// Fixed function draws the clusters that are at least this many pixels wide, and compute the rest.
    Split(f32),
}

impl std::fmt::Display for Rasterizer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Compute => f.write_str("compute"),
            Self::Hardware => f.write_str("fixed function"),
            Self::Split(width) => {
                write!(f, "compute below {width} pixels a cluster, else fixed function")
            }
        }
    }
}

impl Rasterizer {
    pub(crate) fn choose(raster: Raster, suited: Self, capabilities: &Capabilities) -> Self {
        match raster {
            Raster::Auto if capabilities.compute_raster => suited,
            Raster::Compute if capabilities.compute_raster => Self::Compute,
            _ => Self::Hardware,
        }
    }

    /// The compute rasteriser needs the whole picture in one buffer.
    pub(crate) fn for_pixels(self, size: UVec2, capabilities: &Capabilities) -> Self {
        let fits = u64::from(size.x) * u64::from(size.y) * 8 <= capabilities.max_buffer_size;
        if fits { self } else { Self::Hardware }
    }

    pub(crate) fn hardware_from(self) -> f32 {
        match self {
            Self::Compute => f32::MAX,
            Self::Hardware => -1.0,
            Self::Split(width) => width,
        }
    }

    pub(crate) fn uses_compute(self) -> bool {
        self != Self::Hardware
    }

    pub(crate) fn uses_hardware(self) -> bool {
        self != Self::Compute
    }

    pub(crate) fn count(self) -> u64 {
        u64::from(self.uses_compute()) + u64::from(self.uses_hardware())
    }
}

impl DrawLists {
    /// `target` is the camera's visibility buffer, or a shadow array.
    pub(super) fn draw_in_compute(
        &self,
        graph: &mut Graph,
        context: &Context,
        pass: PassId,
        target: Handle,
    ) {
        let name = if self.purpose.is_shadow() { "shadow_maps" } else { "visibility" };
        let params = ListParams { tile_capacity: TILE_CAPACITY, ..self.params };
        let tiles = graph.shared_buffer::<Tile>("tiles", TILE_CAPACITY.into());
        let tally = graph.zeroed_buffer::<Tally>("tile tally", 1);
        let masks = context.scene.workload.has_masks();
        graph
            .node(pass, "raster/clusters")
            .flag("MASKS", masks)
            .flag("SOFTWARE", context.capabilities.software)
            .params(params)
            .with(&context.scene)
            .with(self)
            .read("tallies", self.tallies)
            .write("open_tallies", tally)
            .write("tiles", tiles)
            .write(name, target)
            .dispatch_indirect(self.tallies, self.arguments(None));
        graph
            .node(pass, "raster/tiles")
            .flag("MASKS", masks)
            .flag("SOFTWARE", context.capabilities.software)
            .params(params)
            .with(&context.scene)
            .with(self)
            .read("draw_tallies", self.tallies)
            .read("tallies", tally)
            .read("tiles", tiles)
            .write(name, target)
            .dispatch_indirect(tally, 0);
    }

    pub(super) fn draw_in_hardware(
        &self,
        graph: &mut Graph,
        context: &Context,
        pass: PassId,
        view: u32,
        target: DrawTarget,
        mut clear: bool,
    ) {
        let clusters = self.clusters;
        // An empty scene still needs one draw, to clear the target.
        let empty = clusters == [0; BINS as usize];
        for bin in (0..BINS).filter(|&bin| clusters[bin as usize] > 0 || empty && bin == 0) {
            graph
                .node(pass, "raster/hardware")
                .flag("MASKS", bin == MASKED_BIN)
                .params(ListParams { view, bin, ..self.params })
                .with(&context.scene)
                .with(self)
                .draw(Draw {
                    clear: std::mem::take(&mut clear),
                    cull_back_faces: bin == 0 && self.purpose == Purpose::Camera,
                    arguments: Some((self.tallies, self.arguments(Some((view, bin))))),
                    ..Draw::onto(target)
                });
        }
    }
}

/// Which triangle is nearest in each pixel.
#[derive(Clone, Copy)]
pub(crate) struct Visibility {
    pub depth: Texture,
    pub ids: Texture,
    pub draws: Buffer,
    /// What decals have made of the surfaces, once they have been projected.
    pub decal_paint: Option<Texture>,
    /// The surfaces of the pixels whose id is `MARCHED`, and the volumes that they belong to.
    pub marched: Option<[Texture; 2]>,
}

/// For `shading/visible.wgsl`.
impl Bindings for Visibility {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read_if("SDFS", "marched", self.marched.map(|[surfaces, _]| surfaces))
            .read_if("SDFS", "marched_volumes", self.marched.map(|[_, volumes]| volumes))
            .read("ids", self.ids)
            .read("draws", self.draws)
            .read_if("DECALS", "decal_paint", self.decal_paint)
    }
}

/// Draws the camera's view in two phases: first what the last frame's depth does not hide, then
/// whatever else this frame's depth turns out not to hide.
#[derive(Default)]
pub(crate) struct MainView {
    /// The view that the kept pyramid was made in.
    last: Option<RasterView>,
    pyramid: Option<Buffer>,
}

struct Targets {
    compute: Option<Buffer>,
    hardware: DrawTarget,
    resolved: Visibility,
}

impl MainView {
    pub fn draw(&mut self, graph: &mut Graph, context: &Context) -> Visibility {
        let camera = &context.camera;
        let last = self.last.take().filter(|last| last.size == camera.record.size);
        let views = [camera.record, last.unwrap_or(camera.record)];
        let mut lists = DrawLists::new(graph, context, Purpose::Camera, camera.route, &views);
        lists.params.has_history = last.is_some().into();
        self.pyramid = (context.settings.occlusion)
            .then(|| graph.kept_buffer::<f32>("depth pyramid", hiz::length(camera.size)));
        let occlusion = self
            .pyramid
            .map(|pyramid| Occlusion { pyramid, deferred: lists.deferred_buffer(graph) });

        lists.cull(graph, context, PassId::Cull, occlusion);
        let targets = Targets::new(graph, &lists, camera.size);
        targets.fill(graph, context, PassId::Main, &lists);
        if let Some(pyramid) = self.pyramid {
            let lists = lists.second_phase();
            hiz::build_farthest(graph, PassId::HizBuild, targets.resolved.depth, pyramid);
            lists.cull(graph, context, PassId::Cull2, occlusion);
            targets.fill(graph, context, PassId::Main2, &lists);
        }
        targets.resolved
    }

    /// Of this frame's depth, once it is drawn, if occlusion culling is on.
    pub fn pyramid(&self) -> Option<Buffer> {
        self.pyramid
    }

    /// Keeps the finished frame's depth for the next frame's first phase.
    pub fn remember(&mut self, graph: &mut Graph, context: &Context, depth: Texture) {
        if let Some(pyramid) = self.pyramid.take() {
            hiz::build_farthest(graph, PassId::HizFinal, depth, pyramid);
            self.last = Some(context.camera.record);
        }
    }
}

impl Targets {
    fn new(graph: &mut Graph, lists: &DrawLists, size: UVec2) -> Self {
        let words = 2 * u64::from(size.x) * u64::from(size.y);
        let compute = lists
            .route
            .uses_compute()
            .then(|| cleared_buffer(graph, PassId::Main, "visibility", words));
        let desc = |format| TextureDesc::new(size, format);
        let mut attachment = |name, format| {
            lists.route.uses_hardware().then(|| graph.texture(name, desc(format).attachment()))
        };
        let hardware = DrawTarget {
            color: attachment("drawn ids", TextureFormat::R32Uint),
            depth: attachment("drawn depth", TextureFormat::Depth32Float),
        };
        let depth = graph.texture("depth", desc(TextureFormat::R32Float));
        let ids = graph.texture("ids", desc(TextureFormat::R32Uint));
        Self {
            compute,
            hardware,
            resolved: Visibility {
                depth,
                ids,
                draws: lists.draws,
                decal_paint: None,
                marched: None,
            },
        }
    }

    fn fill(&self, graph: &mut Graph, context: &Context, pass: PassId, lists: &DrawLists) {
        if let Some(buffer) = self.compute {
            lists.draw_in_compute(graph, context, pass, buffer.into());
        }
        if lists.route.uses_hardware() {
            lists.draw_in_hardware(graph, context, pass, 0, self.hardware, lists.params.phase == 0);
        }
        graph
            .node(pass, "raster/resolve")
            .read_if("COMPUTE", "visibility", self.compute)
            .read_if("HARDWARE", "hardware_ids", self.hardware.color)
            .read_if("HARDWARE", "hardware_depth", self.hardware.depth)
            .write("depth", self.resolved.depth)
            .write("ids", self.resolved.ids)
            .dispatch(self.resolved.depth.size);
    }
}
