//! Lights the visibility buffer.

use glam::UVec2;
use wgpu::TextureFormat;

use super::{
    Context, ambient::ScreenAmbient, environment::EnvironmentLight, lights::Lights,
    raster::Visibility,
};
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
    layered: bool,
}

impl Illumination {
    pub fn new(
        graph: &mut Graph,
        context: &Context,
        lights: Lights,
        environment: EnvironmentLight,
    ) -> Self {
        let desc = TextureDesc::new(UVec2::splat(ALBEDO_TABLE_SIZE), TextureFormat::Rgba16Float);
        let (albedo_table, intact) = graph.kept_texture(("albedo table", 0), desc);
        if !intact {
            graph
                .node(PassId::Main, "shading/albedo_table")
                .write("table", albedo_table)
                .dispatch(desc.size);
        }
        Self { lights, environment, albedo_table, layered: context.scene.layered }
    }
}

impl Bindings for Illumination {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.flag("LAYERS", self.layered)
            .with(&self.lights)
            .with(&self.environment)
            .read("albedo_table", self.albedo_table)
    }
}

/// The lit opaque scene: pre-exposed light, with coverage in alpha.
pub(crate) struct LitColor {
    pub color: Texture,
    /// What the last frame left in it, or zeros. It is only kept for bounce light.
    pub last_color: Option<Texture>,
}

impl LitColor {
    pub fn new(graph: &mut Graph, context: &Context) -> Self {
        let desc = TextureDesc::new(context.camera.size, TextureFormat::Rgba16Float);
        if context.settings.ssgi {
            let history = graph.history("lit color", desc);
            Self { color: history.current, last_color: Some(history.previous) }
        } else {
            Self { color: graph.texture("color", desc), last_color: None }
        }
    }
}

/// What opaque shading writes.
#[derive(Clone, Copy)]
pub(crate) struct Shaded {
    /// Pre-exposed light, with coverage in alpha.
    pub color: Texture,
    /// If reflections are traced, `color` lacks them, and this is what to multiply them by.
    pub specular_weights: Option<Texture>,
}

pub(crate) fn light_opaque(
    graph: &mut Graph,
    context: &Context,
    visibility: &Visibility,
    illumination: &Illumination,
    ambient: ScreenAmbient,
    Shaded { color, specular_weights }: Shaded,
) {
    let background_opacity = f32::from(context.settings.background == Background::Environment);
    graph
        .node(PassId::Main, "shading/opaque")
        .params(OpaqueParams { background_opacity })
        .with(context)
        .with(visibility)
        .with(illumination)
        .with(&ambient)
        .write("color", color)
        .write_if("REFLECTIONS", "specular_weights", specular_weights)
        .dispatch(color.size);
}
