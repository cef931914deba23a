//! Shows one of the renderer's inner quantities in place of the lit scene.

use wgpu::TextureFormat;

use super::{
    Context, ambient::ScreenAmbient, raster::Visibility, shading::Illumination, temporal::Samples,
};
use crate::{
    PassId,
    graph::{Graph, Texture, TextureDesc},
    settings::DebugView,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { DEBUG_CONSTANTS;
    VIEW_NORMALS = DebugView::Normals as u32;
    VIEW_ROUGHNESS = DebugView::Roughness as u32;
    VIEW_DEPTH = DebugView::Depth as u32;
    VIEW_MOTION = DebugView::Motion as u32;
    VIEW_OCCLUSION = DebugView::Occlusion as u32;
    VIEW_BOUNCE = DebugView::Bounce as u32;
    VIEW_REFLECTIONS = DebugView::Reflections as u32;
    VIEW_CLUSTERS = DebugView::Clusters as u32;
    VIEW_LIGHTS = DebugView::Lights as u32;
}

shader_struct! {
    struct DebugParams {
        view: u32,
        nearest: f32,
        farthest: f32,
    }
}

/// The picture that takes the place of `lit.color`, if a view is chosen.
pub(crate) fn paint(
    graph: &mut Graph,
    context: &Context,
    visibility: &Visibility,
    illumination: &Illumination,
    ambient: ScreenAmbient,
    lit: &Samples,
) -> Option<Texture> {
    let view = Some(context.settings.debug_view).filter(|&view| view != DebugView::Off)?;
    let camera = &context.camera;
    let desc = TextureDesc::new(camera.size, TextureFormat::Rgba16Float);
    let painted = graph.texture("debug view", desc);
    let distances = &camera.distances;
    let params =
        DebugParams { view: view as u32, nearest: distances.start, farthest: distances.end };
    graph
        .node(PassId::Composite, "debug/view")
        .params(params)
        .with(context)
        .with(visibility)
        .with(illumination)
        .with(&ambient)
        .write("picture", painted)
        .dispatch(desc.size);
    let inspected = match view {
        DebugView::Motion => lit.motion,
        DebugView::Reflections => lit.color,
        _ => return Some(painted),
    };
    let picture = graph.texture("debug view", desc);
    graph
        .node(PassId::Composite, "debug/inspect")
        .params(params)
        .with(context)
        .read("inspected", inspected)
        .read("painted", painted)
        .write("picture", picture)
        .dispatch(desc.size);
    Some(picture)
}
