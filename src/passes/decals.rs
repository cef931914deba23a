//! Paints decals onto each pixel's surface, before anything describes or lights it.

use wgpu::TextureFormat;

use super::{Context, lights, raster::Visibility};
use crate::{
    PassId,
    graph::{Graph, TextureDesc},
};

/// Those who read surfaces from the result get them with their decals.
pub(crate) fn project(graph: &mut Graph, context: &Context, visibility: Visibility) -> Visibility {
    let Some(decals) = context.scene.decals else { return visibility };
    let grid = lights::bin_decals(graph, context, decals);
    let desc = TextureDesc::new(context.camera.size, TextureFormat::Rgba32Uint);
    let painted = graph.texture("decal paint", desc);
    graph
        .node(PassId::Decals, "decals/project")
        .with(context)
        .with(&visibility)
        .with(&grid)
        .read("depth", visibility.depth)
        .read("decals", decals.list)
        .write("output", painted)
        .dispatch(painted.size);
    Visibility { decal_paint: Some(painted), ..visibility }
}
