//! An array of shadow maps, each drawn again only where it has to be. While much is moving, a second
//! array keeps what stands still.

use glam::{UVec2, UVec4, Vec2, Vec4Swizzles};
use wgpu::TextureFormat;

use super::{
    Request,
    layers::{Layers, Method, Policy, Redraw},
};
use crate::{
    PassId,
    gpu_scene::Disturbances,
    graph::{Buffer, Draw, DrawTarget, Graph, Texture, TextureDesc},
    passes::{
        Context,
        cull::{Casters, DrawLists, MAX_VIEWS, Purpose},
        raster::Rasterizer,
        raymarch,
        view::RasterView,
    },
    settings::ShadowUpdate,
    shader_types::shader_struct,
};

/// In texels. The bias in `shadows/sample.wgsl` allows for this much.
const LOD_ERROR: f32 = 0.75;

shader_struct! {
    struct SeedParams {
        window: UVec4,
        size: Vec2,
        pad: Vec2,
    }
}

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
        let policy =
            Policy { size: plan.size, lod: context.settings.lod, update: plan.update, mixed };
        let (layers, redraws) = self.layers.assign(requests, policy, disturbances);

        let painter = Painter { context, plan, requests };
        let those = |test: fn(Method) -> bool| -> Vec<_> {
            redraws.iter().copied().filter(|redraw| test(redraw.method)).collect()
        };
        painter.draw(graph, &those(|method| method == Method::Direct), Casters::All, texture);
        if self.layers.have_bases() {
            let (base, _) = graph.kept_texture((plan.name, 1), desc);
            painter.draw(graph, &those(|method| method == Method::OnNewBase), Casters::Still, base);
            let on_base = those(|method| method != Method::Direct);
            painter.restore(graph, &on_base, [base, texture]);
            painter.draw(graph, &on_base, Casters::Mobile, texture);
        }
        let maps: Vec<_> = redraws.chunk_by(|a, b| a.layer == b.layer).collect();
        for redraw in maps.iter().map(|patches| &patches[0]) {
            let view = (&requests[redraw.request].view, painter.record(redraw));
            raymarch::cast_shadows(graph, context, plan.pass, view, texture);
        }
        Updated { texture, layers, drawn: maps.len() }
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
        let [start, end] = redraw.patch;
        RasterView { layer: redraw.layer, window: (start, end - 1).into(), ..record }
    }

    /// Copies whole layers from the second array.
    fn restore(&self, graph: &mut Graph, redraws: &[Redraw], [base, maps]: [Texture; 2]) {
        // On a GPU a shader copies several times faster, but it cannot write depth.
        if self.plan.route.uses_hardware() || self.context.capabilities.software {
            for &Redraw { layer, .. } in redraws {
                graph.copy(self.plan.pass, base.layer(layer), maps.layer(layer));
            }
            return;
        }
        for batch in redraws.chunks(MAX_VIEWS as usize) {
            let views: Vec<_> = batch.iter().map(|redraw| self.record(redraw)).collect();
            let buffer = graph.array_of("views", MAX_VIEWS, &views);
            self.clear(graph, (buffer, &views), Some(base), maps);
        }
    }

    fn clear(
        &self,
        graph: &mut Graph,
        (buffer, views): (Buffer, &[RasterView]),
        base: Option<Texture>,
        maps: Texture,
    ) {
        let sizes = views.iter().map(|view| view.window.zw() - view.window.xy() + 1);
        // A workgroup of 16 by 16 threads covers 32 by 32 texels.
        let threads = (sizes.fold(UVec2::ZERO, UVec2::max) + 31) / 32 * 16;
        graph
            .node(self.plan.pass, "shadows/clear")
            .read("views", buffer)
            .read_if("BASE", "base", base)
            .write("shadow_maps", maps)
            .dispatch_layers(threads, views.len() as u32);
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
                self.clear(graph, (lists.views, views), None, atomic);
            }
            lists.draw_in_compute(graph, context, pass, atomic.into());
        }
        for (index, view) in (0..).zip(views).filter(|_| route.uses_hardware()) {
            let target = DrawTarget { color: None, depth: Some(maps.layer(view.layer)) };
            let is_whole = view.window == (UVec2::ZERO, maps.size - 1).into();
            let seeds = route.uses_compute() || (clear && !is_whole);
            if seeds {
                let draw = Draw {
                    clear: clear && is_whole,
                    overwrites: clear,
                    triangles: 2,
                    ..Draw::onto(target)
                };
                graph
                    .node(pass, "shadows/seed")
                    .params(SeedParams { window: view.window, size: view.size, pad: Vec2::ZERO })
                    .read_if(
                        "DRAWN",
                        "drawn",
                        route.uses_compute().then(|| atomic.layer(view.layer)),
                    )
                    .draw(draw);
            }
            lists.draw_in_hardware(graph, context, pass, index, target, clear && !seeds);
        }
    }
}
