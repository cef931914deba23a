//! Describes each pixel's surface and motion for the screen-space passes, from the visibility buffer.

use wgpu::TextureFormat;

use super::{Context, raster::Visibility, shading::Illumination};
use crate::{
    PassId,
    graph::{Bindings, Graph, History, NodeBuilder, Texture, TextureDesc},
};

/// `wgsl/gbuffer/format.wgsl` describes the contents.
#[derive(Clone, Copy)]
pub(crate) struct Surfaces {
    pub distances: History,
    pub facings: History,
    pub motion: Texture,
}

/// Each part is there if a pass that is switched on needs it.
pub(crate) struct GBuffer {
    /// Without roughness, unless it is also the one for reflections.
    pub for_occlusion: Option<Surfaces>,
    pub for_reflections: Option<Surfaces>,
    pub motion: Texture,
}

/// Who needs surfaces. Motion is only written if something reads it.
#[derive(Clone, Copy)]
pub(crate) struct Needs {
    pub occlusion: bool,
    pub reflections: bool,
}

pub(crate) fn prepass(
    graph: &mut Graph,
    context: &Context,
    visibility: &Visibility,
    illumination: &Illumination,
    needs: Needs,
) -> GBuffer {
    let desc = |format| TextureDesc::new(context.camera.size, format);
    let motion = graph.texture("motion", desc(TextureFormat::Rgba16Float));
    let mut surfaces = |needed: bool, distances, facings| {
        needed.then(|| Surfaces {
            distances: graph.history(distances, desc(TextureFormat::R32Float)),
            facings: graph.history(facings, desc(TextureFormat::Rg32Uint)),
            motion,
        })
    };
    let (for_occlusion, for_reflections, nodes) = if context.settings.unified_gbuffer {
        let all = surfaces(needs.occlusion || needs.reflections, "distances", "facings");
        let nodes = vec![(PassId::GBufferPrepass, all, needs.reflections, Some(motion))];
        (all.filter(|_| needs.occlusion), all.filter(|_| needs.reflections), nodes)
    } else {
        let occlusion = surfaces(needs.occlusion, "occlusion distances", "occlusion facings");
        let reflections = surfaces(needs.reflections, "distances", "facings");
        let nodes = vec![
            (PassId::SsaoPrepass, occlusion, false, None),
            (PassId::SsrPrepass, reflections, true, None),
            (PassId::Velocity, None, false, Some(motion)),
        ];
        (occlusion, reflections, nodes)
    };
    for (pass, surfaces, roughness, motion) in nodes {
        graph
            .node(pass, "gbuffer/prepass")
            .flag("ROUGHNESS", roughness)
            .flag("LAYERS", roughness && context.scene.layered)
            .with(context)
            .with(visibility)
            .read("albedo_table", illumination.albedo_table)
            .read("last_poses", context.scene.instances.previous)
            .write_if("SURFACES", "distances", surfaces.map(|it| it.distances.current))
            .write_if("SURFACES", "facings", surfaces.map(|it| it.facings.current))
            .write_if("MOTION", "motion", motion)
            .dispatch(context.camera.size);
    }
    GBuffer { for_occlusion, for_reflections, motion }
}

/// For `gbuffer/read.wgsl` and `gbuffer/reproject.wgsl`.
impl Bindings for Surfaces {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read("distances", self.distances.current)
            .read("facings", self.facings.current)
            .read("last_distances", self.distances.previous)
            .read("last_facings", self.facings.previous)
            .read("motion", self.motion)
    }
}
