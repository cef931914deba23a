//! Shadow maps: which to have, which of those to draw again, and how shading finds them.

mod cascades;
mod layers;
mod local;
mod maps;
mod patches;
mod receivers;

use glam::{Mat4, Vec4};

use self::maps::MapArray;
pub(crate) use self::receivers::Receivers;
use super::{Context, raster::Rasterizer, view::View};
use crate::{
    PassId,
    gpu_scene::{Disturbances, LightList},
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture},
    settings::ShadowUpdate,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { SHADOW_CONSTANTS;
    /// The most that settings allow: 8 cascades for each shadowed sun, and 192 local maps.
    MAX_SHADOW_VIEWS = 224;
    RECEIVER_PLANES = 12;
}

/// Directional lights beyond this many, the weakest, cast no shadows.
const MAX_SHADOWED_SUNS: usize = 4;

shader_struct! {
    pub(crate) struct ShadowView {
        /// From camera-relative space to the light's.
        rows: [Vec4; 3],
        zoom: f32,
        /// Depth is z × scale + offset in a cascade; for a local light, where the offset is 0, it
        /// is scale / -z.
        depth_scale: f32,
        depth_offset: f32,
        layer: u32,
        /// The distance from the camera at which a cascade has faded out.
        ends_at: f32,
        /// The distance over which it does. For a local light, how dark its shadow is.
        fade: f32,
        /// How many more views the light has after this one.
        following: u32,
        pad: u32,
    }
}

/// A map that this frame needs.
struct Request {
    light: u32,
    view: View,
    ends_at: f32,
    fade: f32,
    receivers: Option<Receivers>,
}

#[derive(Default)]
pub(crate) struct Shadows {
    sun: MapArray,
    local: MapArray,
}

pub(crate) struct ShadowMaps {
    sun: Texture,
    local: Texture,
    views: Buffer,
    in_compute: bool,
    /// Each shadowed light, and its first view.
    pub lights: Vec<(u32, u32)>,
    pub drawn: usize,
}

impl Shadows {
    pub fn update(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        lights: &LightList,
        disturbances: &Disturbances,
    ) -> ShadowMaps {
        let settings = &context.settings.shadows;
        let route = Rasterizer::choose(
            context.settings.raster,
            context.capabilities.shadow_rasterizer(context.scene.workload.clusters.iter().sum()),
            context.capabilities,
        );
        let casters = (0..).zip(lights.suns()).filter(|(_, sun)| sun.light.casts_shadows);
        let suns: Vec<_> = casters.take(MAX_SHADOWED_SUNS).collect();
        let cascades =
            suns.iter().flat_map(|(light, sun)| cascades::fit(*light, sun.back, context));
        let cascades: Vec<_> = cascades.collect();
        let (locals, local_layers) = local::choose(lights, context);

        let sun = maps::Plan {
            name: "cascades",
            pass: PassId::Shadow,
            size: settings.cascade_size,
            layers: suns.len() as u32 * settings.cascades,
            route,
            update: match settings.update {
                ShadowUpdate::Hybrid => ShadowUpdate::OnChange,
                other => other,
            },
        };
        let local = maps::Plan {
            name: "spot and point shadows",
            pass: PassId::SpotShadow,
            size: settings.local_size,
            layers: local_layers,
            route,
            update: settings.update,
        };
        let sun = self.sun.update(graph, context, &sun, &cascades, disturbances);
        let local = self.local.update(graph, context, &local, &locals, disturbances);

        let placed: Vec<_> =
            cascades.iter().zip(sun.layers).chain(locals.iter().zip(local.layers)).collect();
        let (mut views, mut lights) = (Vec::new(), Vec::new());
        for maps in placed.chunk_by(|a, b| a.0.light == b.0.light) {
            lights.push((maps[0].0.light, views.len() as u32));
            let records = maps.iter().zip((0..maps.len() as u32).rev());
            views.extend(
                records.map(|(&(request, layer), following)| {
                    record(request, layer, following, context)
                }),
            );
        }
        ShadowMaps {
            sun: sun.texture,
            local: local.texture,
            views: graph.array_of("shadow views", MAX_SHADOW_VIEWS, &views),
            in_compute: !route.uses_hardware(),
            lights,
            drawn: sun.drawn + local.drawn,
        }
    }
}

fn record(request: &Request, layer: u32, following: u32, context: &Context) -> ShadowView {
    let Request { view, ends_at, fade, .. } = *request;
    let eye = (context.camera.view.origin - view.origin).as_vec3();
    let Mat4 { z_axis, w_axis, .. } = view.clip_from_view();
    ShadowView {
        rows: [0, 1, 2].map(|axis| view.axes.col(axis).extend(view.axes.col(axis).dot(eye))),
        zoom: view.half_extent.x.recip(),
        depth_scale: if view.orthographic { z_axis.z } else { w_axis.z },
        depth_offset: if view.orthographic { w_axis.z } else { 0.0 },
        layer,
        ends_at,
        fade,
        following,
        pad: 0,
    }
}

/// For `shadows/sample.wgsl`.
impl Bindings for ShadowMaps {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.flag("COMPUTE_SHADOWS", self.in_compute)
            .read("sun_shadows", self.sun)
            .read("local_shadows", self.local)
            .read("shadow_views", self.views)
    }
}
