//! Screen-space reflections.

use super::RaySamples;
use crate::{
    PassId,
    graph::{Graph, Texture},
    passes::{Context, gbuffer::Surfaces, hiz, shading::Illumination},
    shader_types::shader_struct,
};

shader_struct! {
    struct ScreenParams {
        top_step: u32,
    }
}

pub(super) fn trace(
    graph: &mut Graph,
    context: &Context,
    surfaces: &Surfaces,
    illumination: &Illumination,
    [depth, color, weights]: [Texture; 3],
) -> RaySamples {
    let (pyramid, top_step) = hiz::build_nearest(graph, PassId::SsrResolve, depth);
    let samples = RaySamples::choose(graph, context, PassId::SsrResolve, surfaces, weights);
    let node = graph
        .node(PassId::SsrResolve, "reflections/screen")
        .params(ScreenParams { top_step })
        .with(context)
        .with(surfaces)
        .with(&illumination.environment)
        .read("depth", depth)
        .read("pyramid", pyramid)
        .read("color", color);
    samples.fill(node, false);
    samples
}
