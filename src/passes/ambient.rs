//! Ambient occlusion and bounce light. One walk over the screen finds both, so that bounce light
//! replaces exactly the environment light that is blocked.

use glam::UVec2;
use wgpu::TextureFormat;

use super::{Context, gbuffer::Surfaces, raster::Visibility, shading::Illumination};
use crate::{
    PassId,
    graph::{Bindings, Graph, History, NodeBuilder, Texture, TextureDesc},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { AMBIENT_CONSTANTS;
    LAST_SURFEL_LEVEL = 3;
    OCCLUSION_LAYER = 0;
    BOUNCE_LAYER = 1;
}

shader_struct! {
    struct SurfelParams {
        thickness: f32,
    }

    struct GatherParams {
        radius: f32,
        directions: u32,
        bounce_intensity: f32,
    }

    struct AmbientResolveParams {
        layer: u32,
    }
}

/// What the screen knows of each pixel's ambient light. `wgsl/shading/ambient.wgsl` describes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct ScreenAmbient {
    layers: Option<Texture>,
    has_bounce: bool,
}

/// `last_color` is the last frame's lit picture. Without it there is only occlusion.
pub(crate) fn gather(
    graph: &mut Graph,
    context: &Context,
    visibility: &Visibility,
    surfaces: Option<Surfaces>,
    illumination: &Illumination,
    last_color: Option<Texture>,
) -> ScreenAmbient {
    let Some(surfaces) = surfaces else { return ScreenAmbient::default() };
    let settings = &context.settings.ambient;
    // Bounce light needs the occlusion too, and pays for it if nothing else has asked.
    let [kernel, blur] = match context.settings.ssao {
        true => [PassId::SsaoKernel, PassId::SsaoBlur],
        false => [PassId::Ssgi; 2],
    };
    let blocks = block_desc(context);

    let atlas_width = 2 * blocks.size.x.next_multiple_of(1 << LAST_SURFEL_LEVEL);
    let atlas = TextureDesc::new(UVec2::new(atlas_width, blocks.size.y), TextureFormat::Rg32Uint);
    let surfels = graph.texture("surfels", atlas);
    graph
        .node(kernel, "ambient/prepare")
        .params(SurfelParams { thickness: settings.thickness })
        .with(context)
        .with(visibility)
        .with(&surfaces)
        .write("surfels", surfels)
        .dispatch(blocks.size);

    let glints = graph.texture("surfel glints", blocks);
    let radiances = last_color.map(|last_color| {
        let [shown, radiances] =
            ["shown radiances", "surfel radiances"].map(|name| graph.texture(name, blocks));
        graph
            .node(PassId::Ssgi, "ambient/radiance")
            .with(context)
            .with(&surfaces)
            .read("last_color", last_color)
            .write("radiances", shown)
            .dispatch(blocks.size);
        graph
            .node(PassId::Ssgi, "ambient/metals")
            .with(context)
            .with(visibility)
            .with(illumination)
            .read("shown_radiances", shown)
            .write("glints", glints)
            .write("radiances", radiances)
            .dispatch(blocks.size);
        radiances
    });

    let occlusion = graph.texture("gathered occlusion", blocks);
    let bounce = radiances.map(|_| graph.texture("gathered bounce", blocks));
    graph
        .node(kernel, "ambient/gather")
        .params(GatherParams {
            radius: settings.radius.unwrap_or(1e18),
            directions: settings.directions,
            bounce_intensity: settings.bounce_intensity,
        })
        .with(context)
        .with(&surfaces)
        .with(illumination)
        .read("surfels", surfels)
        .read_if("BOUNCE", "radiances", radiances)
        .read_if("BOUNCE", "glints", radiances.and(Some(glints)))
        .write("occlusion", occlusion)
        .write_if("BOUNCE", "bounce", bounce)
        .dispatch(blocks.size);

    let desc = TextureDesc { size: context.camera.size, ..blocks };
    let history = match bounce {
        Some(_) => graph.history("occlusion and bounce", desc.array(2)),
        None => graph.history("occlusion", desc.array(1)),
    };
    let denoiser = Denoiser { context, surfaces, surfels, history };
    denoiser.run(graph, blur, occlusion, OCCLUSION_LAYER);
    if let Some(bounce) = bounce {
        denoiser.run(graph, PassId::Ssgi, bounce, BOUNCE_LAYER);
    }
    ScreenAmbient { layers: Some(history.current), has_bounce: bounce.is_some() }
}

/// A texel for each 2×2 pixels.
fn block_desc(context: &Context) -> TextureDesc {
    TextureDesc::new((context.camera.size + 1) / 2, TextureFormat::Rgba16Float)
}

struct Denoiser<'a> {
    context: &'a Context<'a>,
    surfaces: Surfaces,
    surfels: Texture,
    history: History,
}

impl Denoiser<'_> {
    fn run(&self, graph: &mut Graph, pass: PassId, gathered: Texture, layer: u32) {
        let [means, errors] = ["ambient means", "ambient errors"]
            .map(|name| graph.texture(name, block_desc(self.context)));
        graph
            .node(pass, "ambient/blur")
            .with(self.context)
            .read("surfels", self.surfels)
            .read("values", gathered)
            .write("means", means)
            .write("errors", errors)
            .dispatch(means.size);
        graph
            .node(pass, "ambient/resolve")
            .flag("BOUNCE", layer == BOUNCE_LAYER)
            .params(AmbientResolveParams { layer })
            .with(self.context)
            .with(&self.surfaces)
            .read("surfels", self.surfels)
            .read("values", means)
            .read("errors", errors)
            .read("last_ambient", self.history.previous)
            .write("ambient", self.history.current)
            .dispatch(self.history.current.size);
    }
}

/// For `shading/ambient.wgsl`.
impl Bindings for ScreenAmbient {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read_if("OCCLUSION", "screen_ambient", self.layers).flag("BOUNCE", self.has_bounce)
    }
}
