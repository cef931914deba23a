//! Filters reflection rays in space and time, and adds their light to the scene.

use wgpu::TextureFormat;

use super::RaySamples;
use crate::{
    PassId,
    graph::{Graph, Texture, TextureDesc},
    passes::{Context, gbuffer::Surfaces, shading::Illumination},
    shader_types::shader_struct,
};

shader_struct! {
    struct DenoiseParams {
        has_history: u32,
        misses_are_sure: u32,
    }
}

/// Writes `color` plus reflections to `lit`, and returns the motion of what each pixel mostly shows.
pub(super) fn composite(
    graph: &mut Graph,
    context: &Context,
    surfaces: &Surfaces,
    illumination: &Illumination,
    samples: &RaySamples,
    [color, weights, lit]: [Texture; 3],
) -> Texture {
    let desc = TextureDesc::new(color.size, TextureFormat::Rgba16Float);
    let (reflections, guides) =
        (graph.history("reflections", desc), graph.history("reflection guides", desc));
    let params = DenoiseParams {
        has_history: guides.valid.into(),
        misses_are_sure: samples.misses_are_sure.into(),
    };
    graph
        .node(PassId::ReflectionComposite, "reflections/accumulate")
        .params(params)
        .with(context)
        .with(surfaces)
        .read("specular_weights", weights)
        .read("sample_lights", samples.lights)
        .read("sample_details", samples.details)
        .read("last_reflections", reflections.previous)
        .read("last_guides", guides.previous)
        .write("reflections", reflections.current)
        .write("guides", guides.current)
        .dispatch(color.size);
    let apparent_motion = graph.texture("apparent motion", desc);
    graph
        .node(PassId::ReflectionComposite, "reflections/composite")
        .params(params)
        .with(context)
        .with(surfaces)
        .with(&illumination.environment)
        .read("color", color)
        .read("specular_weights", weights)
        .read("reflections", reflections.current)
        .read("guides", guides.current)
        .write("lit", lit)
        .write("apparent_motion", apparent_motion)
        .dispatch(color.size);
    apparent_motion
}
