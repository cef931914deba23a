//! The extensions that add layers to a material, or replace its model.

use glam::{Vec3, Vec4};
use serde::Deserialize;

use super::schema::TextureUse;
use crate::Material;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Layers {
    #[serde(rename = "KHR_materials_unlit")]
    unlit: Option<Unlit>,
    #[serde(rename = "KHR_materials_specular")]
    pub specular: Specular,
    #[serde(rename = "KHR_materials_clearcoat")]
    pub coat: Clearcoat,
    #[serde(rename = "KHR_materials_sheen")]
    pub sheen: Sheen,
    #[serde(rename = "KHR_materials_iridescence")]
    pub film: Iridescence,
    #[serde(rename = "KHR_materials_anisotropy")]
    pub anisotropy: Anisotropy,
    #[serde(rename = "KHR_materials_diffuse_transmission")]
    pub translucency: DiffuseTransmission,
    #[serde(rename = "KHR_materials_dispersion")]
    dispersion: Dispersion,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub glossy: Option<SpecularGlossiness>,
}

/// Objects whose every property may be missing.
macro_rules! extensions {
    ($($name:ident { $($field:ident: $ty:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name {
            $(pub $field: Option<$ty>),*
        }
    )*};
}

extensions! {
    Unlit {}
    Specular {
        specular_factor: f32,
        specular_texture: TextureUse,
        specular_color_factor: [f32; 3],
        specular_color_texture: TextureUse,
    }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: TextureUse,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: TextureUse,
        clearcoat_normal_texture: TextureUse,
    }
    Sheen {
        sheen_color_factor: [f32; 3],
        sheen_color_texture: TextureUse,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: TextureUse,
    }
    Iridescence {
        iridescence_factor: f32,
        iridescence_texture: TextureUse,
        iridescence_ior: f32,
        iridescence_thickness_minimum: f32,
        iridescence_thickness_maximum: f32,
        iridescence_thickness_texture: TextureUse,
    }
    Anisotropy { anisotropy_strength: f32, anisotropy_rotation: f32, anisotropy_texture: TextureUse }
    DiffuseTransmission {
        diffuse_transmission_factor: f32,
        diffuse_transmission_texture: TextureUse,
        diffuse_transmission_color_factor: [f32; 3],
        diffuse_transmission_color_texture: TextureUse,
    }
    Dispersion { dispersion: f32 }
    SpecularGlossiness {
        diffuse_factor: [f32; 4],
        diffuse_texture: TextureUse,
        specular_factor: [f32; 3],
        glossiness_factor: f32,
        specular_glossiness_texture: TextureUse,
    }
}

fn set<T>(field: &mut T, value: Option<impl Into<T>>) {
    if let Some(value) = value {
        *field = value.into();
    }
}

impl Layers {
    /// The texture whose coordinates give the tangents, if the material has no normal texture.
    pub fn tangent_texture(&self) -> Option<&TextureUse> {
        self.coat.clearcoat_normal_texture.as_ref().or(self.anisotropy.anisotropy_texture.as_ref())
    }

    pub fn need_tangents(&self) -> bool {
        self.anisotropy.anisotropy_strength.is_some_and(|strength| strength > 0.0)
    }

    /// Sets the factors that the file gives. `Material`'s defaults are glTF's.
    pub fn apply(&self, material: &mut Material) {
        let Self { specular, coat, sheen, film, anisotropy, translucency, .. } = self;
        material.unlit = self.unlit.is_some();
        set(&mut material.specular.strength, specular.specular_factor);
        set(&mut material.specular.color, specular.specular_color_factor);
        set(&mut material.clearcoat.strength, coat.clearcoat_factor);
        set(&mut material.clearcoat.roughness, coat.clearcoat_roughness_factor);
        let scale = coat.clearcoat_normal_texture.as_ref().and_then(|used| used.scale);
        set(&mut material.clearcoat.normal_scale, scale);
        set(&mut material.sheen.color, sheen.sheen_color_factor);
        set(&mut material.sheen.roughness, sheen.sheen_roughness_factor);
        set(&mut material.iridescence.strength, film.iridescence_factor);
        set(&mut material.iridescence.ior, film.iridescence_ior);
        set(&mut material.iridescence.thickness[0], film.iridescence_thickness_minimum);
        set(&mut material.iridescence.thickness[1], film.iridescence_thickness_maximum);
        set(&mut material.anisotropy.strength, anisotropy.anisotropy_strength);
        set(&mut material.anisotropy.rotation, anisotropy.anisotropy_rotation);
        let through = &mut material.diffuse_transmission;
        set(&mut through.strength, translucency.diffuse_transmission_factor);
        set(&mut through.color, translucency.diffuse_transmission_color_factor);
        set(&mut material.dispersion, self.dispersion.dispersion);
        if let Some(glossy) = &self.glossy {
            // A dielectric of infinite index reflects exactly its specular colour.
            (material.metallic, material.ior) = (0.0, f32::MAX);
            material.base_color = glossy.diffuse_factor.map_or(Vec4::ONE, Vec4::from);
            material.specular.color = glossy.specular_factor.map_or(Vec3::ONE, Vec3::from);
            material.roughness = 1.0 - glossy.glossiness_factor.unwrap_or(1.0);
        }
    }
}
