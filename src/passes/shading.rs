//! Lights the visibility buffer.

use glam::UVec2;
use wgpu::TextureFormat;

use super::{Context, environment::EnvironmentLight, lights::Lights, raster::Visibility};
use crate::{
    PassId,
    graph::{Bindings, Graph, NodeBuilder, Texture, TextureDesc},
    settings::Background,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { SHADING_CONSTANTS;
    ALBEDO_TABLE_SIZE = 32;
}

shader_struct! {
    struct OpaqueParams {
        background_opacity: f32,
    }
}

/// All that it takes to light a surface.
pub(crate) struct Illumination {
    pub lights: Lights,
    pub environment: EnvironmentLight,
    pub albedo_table: Texture,
}

impl Illumination {
    pub fn new(graph: &mut Graph, lights: Lights, environment: EnvironmentLight) -> Self {
        let desc = TextureDesc::new(UVec2::splat(ALBEDO_TABLE_SIZE), TextureFormat::Rgba16Float);
        let (albedo_table, intact) = graph.kept_texture(("albedo table", 0), desc);
        if !intact {
            graph
                .node(PassId::Main, "shading/albedo_table")
                .write("table", albedo_table)
                .dispatch(desc.size);
        }
        Self { lights, environment, albedo_table }
    }
}

impl Bindings for Illumination {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.with(&self.lights).with(&self.environment).read("albedo_table", self.albedo_table)
    }
}

/// Returns pre-exposed light, with coverage in alpha.
pub(crate) fn light_opaque(
    graph: &mut Graph,
    context: &Context,
    visibility: &Visibility,
    illumination: &Illumination,
) -> Texture {
    let color =
        graph.texture("color", TextureDesc::new(context.camera.size, TextureFormat::Rgba16Float));
    let background_opacity = f32::from(context.settings.background == Background::Environment);
    graph
        .node(PassId::Main, "shading/opaque")
        .params(OpaqueParams { background_opacity })
        .with(context)
        .with(visibility)
        .with(illumination)
        .write("color", color)
        .dispatch(color.size);
    color
}
