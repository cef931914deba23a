//! An array of shadow maps, each drawn again only when it has to be. While things move, a second
//! array keeps what stands still, so that only they are drawn again.

use glam::UVec2;
use wgpu::TextureFormat;

use super::{
    Request,
    layers::{Layers, Method, Policy, Redraw},
};
use crate::{
    PassId,
    gpu_scene::Disturbances,
    graph::{Draw, DrawTarget, Graph, Texture, TextureDesc},
    passes::{
        Context,
        cull::{Casters, DrawLists, MAX_VIEWS, Purpose},
        raster::Rasterizer,
        raymarch,
        view::RasterView,
    },
    settings::ShadowUpdate,
};

/// In texels. The bias in `shadows/sample.wgsl` allows for this much.
const LOD_ERROR: f32 = 0.75;

pub(super) struct Plan {
    pub name: &'static str,
    pub pass: PassId,
    pub size: u32,
    pub layers: u32,
    pub route: Rasterizer,
    pub update: ShadowUpdate,
}

#[derive(Default)]
pub(super) struct MapArray {
    layers: Layers,
}

pub(super) struct Updated {
    pub texture: Texture,
    /// For each request.
    pub layers: Vec<u32>,
    pub drawn: usize,
}

impl MapArray {
    pub fn update(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        plan: &Plan,
        requests: &[Request],
        disturbances: &Disturbances,
    ) -> Updated {
        // Without lights, shading still needs something to bind.
        let size = UVec2::splat(if plan.layers > 0 { plan.size } else { 1 });
        let desc = match plan.route.uses_hardware() {
            true => TextureDesc::new(size, TextureFormat::Depth32Float).attachment(),
            false => TextureDesc::new(size, TextureFormat::R32Uint).atomic(),
        };
        let desc = desc.array(plan.layers.max(1)).copied();
        let (texture, intact) = graph.kept_texture((plan.name, 0), desc);
        if !intact {
            self.layers = Layers::new(desc.layers);
        }
        let workload = &context.scene.workload;
        let mixed = workload.still_clusters > 0 && workload.mobile_clusters > 0;
        let policy = Policy { lod: context.settings.lod, update: plan.update, mixed };
        let (layers, redraws) = self.layers.assign(requests, policy, disturbances);

        let painter = Painter { context, plan, requests };
        let those = |test: fn(Method) -> bool| -> Vec<_> {
            redraws.iter().copied().filter(|redraw| test(redraw.method)).collect()
        };
        painter.draw(graph, &those(|method| method == Method::Whole), Casters::All, texture);
        if self.layers.have_bases() {
            let (base, _) = graph.kept_texture((plan.name, 1), desc);
            painter.draw(graph, &those(|method| method == Method::OnNewBase), Casters::Still, base);
            let on_base = those(|method| method != Method::Whole);
            for &Redraw { layer, .. } in &on_base {
                graph.copy(plan.pass, base.layer(layer), texture.layer(layer));
            }
            painter.draw(graph, &on_base, Casters::Mobile, texture);
        }
        for redraw in &redraws {
            let view = (&requests[redraw.request].view, painter.record(redraw));
            raymarch::cast_shadows(graph, context, plan.pass, view, texture);
        }
        Updated { texture, layers, drawn: redraws.len() }
    }
}

struct Painter<'a> {
    context: &'a Context<'a>,
    plan: &'a Plan,
    requests: &'a [Request],
}

impl Painter<'_> {
    fn record(&self, redraw: &Redraw) -> RasterView {
        let lod_error = if self.context.settings.lod { LOD_ERROR } else { 0.0 };
        let (view, size) = (&self.requests[redraw.request].view, UVec2::splat(self.plan.size));
        let record = view.record(size, lod_error, self.plan.route.hardware_from());
        RasterView { layer: redraw.layer, ..record }
    }

    fn draw(&self, graph: &mut Graph, redraws: &[Redraw], casters: Casters, maps: Texture) {
        let Self { context, plan: &Plan { route, pass, .. }, .. } = *self;
        for batch in redraws.chunks(DrawLists::batch_size(context, route)) {
            let views: Vec<_> = batch.iter().map(|redraw| self.record(redraw)).collect();
            let mut lists = DrawLists::new(graph, context, Purpose::Shadow(casters), route, &views);
            if casters != Casters::Still && batch.iter().any(|redraw| redraw.fleeting) {
                let receivers =
                    |it: &Redraw| self.requests[it.request].receivers.filter(|_| it.fleeting);
                let all: Vec<_> =
                    batch.iter().map(|it| receivers(it).unwrap_or_default()).collect();
                lists.receivers = Some(graph.array_of("receivers", MAX_VIEWS, &all));
            }
            lists.cull(graph, context, pass, None);
            self.rasterize(graph, &lists, &views, casters != Casters::Mobile, maps);
        }
    }

    fn rasterize(
        &self,
        graph: &mut Graph,
        lists: &DrawLists,
        views: &[RasterView],
        clear: bool,
        maps: Texture,
    ) {
        let Self { context, plan: &Plan { route, pass, layers, .. }, .. } = *self;
        // Only attachments hold depth, so where both rasterisers draw, compute does it on the side.
        let scratch = TextureDesc::new(maps.size, TextureFormat::R32Uint).atomic().array(layers);
        let atomic =
            if route.uses_hardware() { graph.texture("compute shadows", scratch) } else { maps };
        if route.uses_compute() {
            if clear || route.uses_hardware() {
                graph
                    .node(pass, "shadows/clear")
                    .read("views", lists.views)
                    .write("shadow_maps", atomic)
                    .dispatch_layers((maps.size + 1) / 2, views.len() as u32);
            }
            lists.draw_in_compute(graph, context, pass, atomic.into());
        }
        for (index, view) in (0..).zip(views).filter(|_| route.uses_hardware()) {
            let target = DrawTarget { color: None, depth: Some(maps.layer(view.layer)) };
            if route.uses_compute() {
                graph
                    .node(pass, "shadows/seed")
                    .read("drawn", atomic.layer(view.layer))
                    .draw(Draw { target, clear, cull_back_faces: false, arguments: None });
            }
            lists.draw_in_hardware(
                graph,
                context,
                pass,
                index,
                target,
                clear && !route.uses_compute(),
            );
        }
    }
}
