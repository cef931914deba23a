//! An array of shadow maps, each drawn again only when it has to be.

use glam::UVec2;
use wgpu::TextureFormat;

use super::Request;
use crate::{
    Bounds, PassId,
    graph::{DrawTarget, Graph, Texture, TextureDesc},
    passes::{
        Context,
        cull::{DrawLists, Purpose},
        raster::Rasterizer,
        raymarch,
        view::{RasterView, View},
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

/// What a layer holds.
#[derive(Clone, Copy)]
struct Contents {
    view: View,
    lod: bool,
    outdated: bool,
    drawn_in: u64,
    used_in: u64,
}

#[derive(Default)]
pub(super) struct MapArray {
    layers: Vec<Option<Contents>>,
    frame: u64,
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
        disturbances: &[Bounds],
    ) -> Updated {
        // Without lights, shading still needs something to bind.
        let size = UVec2::splat(if plan.layers > 0 { plan.size } else { 1 });
        let desc = match plan.route.uses_hardware() {
            true => TextureDesc::new(size, TextureFormat::Depth32Float).attachment(),
            false => TextureDesc::new(size, TextureFormat::R32Uint).atomic(),
        };
        let (texture, intact) = graph.kept_texture((plan.name, 0), desc.array(plan.layers.max(1)));
        if !intact {
            self.layers = vec![None; plan.layers.max(1) as usize];
        }
        let views: Vec<_> = requests.iter().map(|request| request.view).collect();
        let (layers, stale) = self.assign(&views, context.settings.lod, plan.update, disturbances);

        let lod_error = if context.settings.lod { LOD_ERROR } else { 0.0 };
        let record = |&index: &usize| RasterView {
            layer: layers[index],
            ..views[index].record(size, lod_error, plan.route.hardware_from())
        };
        let records: Vec<_> = stale.iter().map(record).collect();
        for batch in records.chunks(DrawLists::batch_size(context, plan.route)) {
            draw(graph, context, plan, batch, texture);
        }
        for (&index, &record) in stale.iter().zip(&records) {
            raymarch::cast_shadows(graph, context, plan.pass, (&views[index], record), texture);
        }
        Updated { texture, layers, drawn: stale.len() }
    }

    /// The layer of each view, and which of the views must be drawn.
    fn assign(
        &mut self,
        views: &[View],
        lod: bool,
        update: ShadowUpdate,
        disturbances: &[Bounds],
    ) -> (Vec<u32>, Vec<usize>) {
        self.frame += 1;
        let frame = self.frame;
        for held in self.layers.iter_mut().flatten() {
            held.outdated |= update == ShadowUpdate::Always
                || disturbances.iter().any(|bounds| held.view.may_see(bounds));
        }
        let mut reuse = |view: &View| {
            let same =
                |held: &Contents| held.view == *view && held.lod == lod && held.used_in < frame;
            let layer = self.layers.iter().position(|held| held.as_ref().is_some_and(same))?;
            let held = self.layers[layer].as_mut()?;
            held.used_in = frame;
            Some((layer, *held))
        };
        let reused: Vec<_> = views.iter().map(&mut reuse).collect();
        let outdated = reused.iter().flatten().filter(|(_, held)| held.outdated);
        let oldest = outdated.min_by_key(|(_, held)| held.drawn_in).map(|&(layer, _)| layer);

        let (mut layers, mut stale) = (Vec::new(), Vec::new());
        for (index, (&view, reused)) in views.iter().zip(reused).enumerate() {
            let least_used = || {
                (0..self.layers.len())
                    .min_by_key(|&layer| self.layers[layer].map(|held| held.used_in))
            };
            let layer =
                reused.map(|(layer, _)| layer).or_else(least_used).expect("there is a layer");
            let its_turn = update != ShadowUpdate::Hybrid || oldest == Some(layer);
            if reused.is_none_or(|(_, held)| held.outdated && its_turn) {
                self.layers[layer] =
                    Some(Contents { view, lod, outdated: false, drawn_in: frame, used_in: frame });
                stale.push(index);
            }
            layers.push(layer as u32);
        }
        (layers, stale)
    }
}

fn draw(graph: &mut Graph, context: &Context, plan: &Plan, views: &[RasterView], maps: Texture) {
    let Plan { pass, route, .. } = *plan;
    let lists = DrawLists::new(graph, context, Purpose::Shadow, route, views);
    lists.cull(graph, context, pass, None);
    // Only attachments hold depth, so where both rasterisers draw, compute does it on the side.
    let scratch = TextureDesc::new(maps.size, TextureFormat::R32Uint).atomic().array(plan.layers);
    let atomic =
        if route.uses_hardware() { graph.texture("compute shadows", scratch) } else { maps };
    if route.uses_compute() {
        let clear = graph
            .node(pass, "shadows/clear")
            .read("views", lists.views)
            .write("shadow_maps", atomic);
        clear.dispatch_layers((maps.size + 1) / 2, views.len() as u32);
        lists.draw_in_compute(graph, context, pass, atomic.into());
    }
    for (index, view) in (0..).zip(views).filter(|_| route.uses_hardware()) {
        let target = DrawTarget { color: None, depth: Some(maps.layer(view.layer)) };
        if route.uses_compute() {
            graph
                .node(pass, "shadows/seed")
                .read("drawn", atomic.layer(view.layer))
                .draw_full_screen(target);
        }
        lists.draw_in_hardware(graph, context, pass, index, target, !route.uses_compute());
    }
}
