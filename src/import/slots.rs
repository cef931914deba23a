//! Every texture that a material can have.

use super::schema::{self, Pbr, TextureUse};
use crate::{
    ColorSpace::{self, Linear, Srgb},
    Material, TextureSlot,
};

pub(super) struct SlotKind {
    /// The end of its JSON pointer.
    pub path: &'static str,
    pub space: ColorSpace,
    pub in_file: fn(&schema::Material) -> Option<&TextureUse>,
    pub field: fn(&mut Material) -> &mut Option<TextureSlot>,
}

macro_rules! slots {
    ($($path:literal, $space:ident, |$file:ident| $used:expr => $($field:ident).+;)*) => {
        &[$(SlotKind {
            path: $path,
            space: $space,
            in_file: |$file| $used.as_ref(),
            field: |material| &mut material.$($field).+,
        }),*]
    };
}

/// Where there are too many sets of texture coordinates, those of the first slots are kept.
pub(super) const SLOTS: &[SlotKind] = slots! {
    "pbrMetallicRoughness/baseColorTexture", Srgb,
        |it| it.pbr()?.base_color_texture => base_color_texture;
    "extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture", Srgb,
        |it| it.extensions.layers.glossy.as_ref()?.diffuse_texture => base_color_texture;
    "normalTexture", Linear, |it| it.normal_texture => normal_texture;
    "pbrMetallicRoughness/metallicRoughnessTexture", Linear,
        |it| it.pbr()?.metallic_roughness_texture => metallic_roughness_texture;
    "emissiveTexture", Srgb, |it| it.emissive_texture => emissive_texture;
    "occlusionTexture", Linear, |it| it.occlusion_texture => occlusion_texture;
    "extensions/KHR_materials_transmission/transmissionTexture", Linear,
        |it| it.extensions.transmission.transmission_texture => transmission_texture;
    "extensions/KHR_materials_volume/thicknessTexture", Linear,
        |it| it.extensions.volume.thickness_texture => thickness_texture;
    "extensions/KHR_materials_specular/specularTexture", Linear,
        |it| it.extensions.layers.specular.specular_texture => specular.texture;
    "extensions/KHR_materials_specular/specularColorTexture", Srgb,
        |it| it.extensions.layers.specular.specular_color_texture => specular.color_texture;
    "extensions/KHR_materials_clearcoat/clearcoatTexture", Linear,
        |it| it.extensions.layers.coat.clearcoat_texture => clearcoat.texture;
    "extensions/KHR_materials_clearcoat/clearcoatRoughnessTexture", Linear,
        |it| it.extensions.layers.coat.clearcoat_roughness_texture => clearcoat.roughness_texture;
    "extensions/KHR_materials_clearcoat/clearcoatNormalTexture", Linear,
        |it| it.extensions.layers.coat.clearcoat_normal_texture => clearcoat.normal_texture;
    "extensions/KHR_materials_sheen/sheenColorTexture", Srgb,
        |it| it.extensions.layers.sheen.sheen_color_texture => sheen.color_texture;
    "extensions/KHR_materials_sheen/sheenRoughnessTexture", Linear,
        |it| it.extensions.layers.sheen.sheen_roughness_texture => sheen.roughness_texture;
    "extensions/KHR_materials_iridescence/iridescenceTexture", Linear,
        |it| it.extensions.layers.film.iridescence_texture => iridescence.texture;
    "extensions/KHR_materials_iridescence/iridescenceThicknessTexture", Linear,
        |it| it.extensions.layers.film.iridescence_thickness_texture
            => iridescence.thickness_texture;
    "extensions/KHR_materials_anisotropy/anisotropyTexture", Linear,
        |it| it.extensions.layers.anisotropy.anisotropy_texture => anisotropy.texture;
    "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionTexture", Linear,
        |it| it.extensions.layers.translucency.diffuse_transmission_texture
            => diffuse_transmission.texture;
    "extensions/KHR_materials_diffuse_transmission/diffuseTransmissionColorTexture", Srgb,
        |it| it.extensions.layers.translucency.diffuse_transmission_color_texture
            => diffuse_transmission.color_texture;
    "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture", Srgb,
        |it| it.extensions.layers.glossy.as_ref()?.specular_glossiness_texture
            => specular.color_texture;
    "extensions/KHR_materials_pbrSpecularGlossiness/specularGlossinessTexture", Srgb,
        |it| it.extensions.layers.glossy.as_ref()?.specular_glossiness_texture
            => glossiness_texture;
};

impl schema::Material {
    /// `None` if its metallic-roughness part is only there for other readers.
    fn pbr(&self) -> Option<&Pbr> {
        self.extensions.layers.glossy.is_none().then_some(&self.pbr_metallic_roughness)
    }
}
