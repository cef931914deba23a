//! Chooses the pixels that send a reflection ray, and holds what the rays find.

use wgpu::TextureFormat;

use crate::{
    PassId,
    graph::{Buffer, Graph, NodeBuilder, Texture, TextureDesc},
    passes::{Context, gbuffer::Surfaces},
};

/// `wgsl/reflections/sample.wgsl` describes the contents.
pub(super) struct RaySamples {
    pub lights: Texture,
    pub details: Texture,
    /// A ray that hit nothing has truly reached the environment.
    pub misses_are_sure: bool,
    weights: Texture,
    count: Buffer,
    pixels: Buffer,
}

impl RaySamples {
    pub fn choose(
        graph: &mut Graph,
        context: &Context,
        pass: PassId,
        surfaces: &Surfaces,
        weights: Texture,
    ) -> Self {
        let desc = |format| TextureDesc::new(weights.size, format);
        let samples = Self {
            lights: graph.texture("ray lights", desc(TextureFormat::Rgba16Float)),
            details: graph.texture("ray details", desc(TextureFormat::Rgba32Uint)),
            misses_are_sure: pass == PassId::RtReflections,
            weights,
            count: graph.zeroed_buffer::<u32>("ray count", 1),
            pixels: graph.buffer::<u32>("ray pixels", weights.size.element_product().into()),
        };
        graph
            .node(pass, "reflections/choose")
            .with(context)
            .with(surfaces)
            .read("specular_weights", weights)
            .write("sample_details", samples.details)
            .write("ray_count", samples.count)
            .write("ray_pixels", samples.pixels)
            .dispatch((weights.size + 1) / 2);
        samples
    }

    /// For a pass that rewrites every sample.
    pub fn blank_copy(&self, graph: &mut Graph) -> Self {
        let [lights, details] = [self.lights, self.details]
            .map(|it| graph.texture("revised rays", TextureDesc::new(it.size, it.format)));
        Self { lights, details, ..*self }
    }

    /// Runs a shader built on `reflections/launch.wgsl`. Threads past the end of the list leave at
    /// once, which spares a ray-tracing pipeline the feature for indirect launches.
    pub fn fill(&self, node: NodeBuilder, is_pipeline: bool) {
        let node = node
            .read("specular_weights", self.weights)
            .read("ray_count", self.count)
            .read("ray_pixels", self.pixels)
            .write("sample_lights", self.lights)
            .write("sample_details", self.details);
        let most = self.weights.size.element_product();
        if is_pipeline { node.dispatch([most, 1].into()) } else { node.dispatch_list(most) }
    }
}
