//! The part of a material's record that only shaders with the `LAYERS` flag read.

use glam::{Vec2, Vec3};

use crate::{
    Material, Specular,
    shader_types::{flag_word, shader_constants, shader_struct},
};

shader_constants! { LAYER_CONSTANTS;
    LAYER_UNLIT = 1;
    LAYER_SPECULAR = 1 << 1;
    LAYER_GLOSSINESS = 1 << 2;
    LAYER_COAT = 1 << 3;
    LAYER_SHEEN = 1 << 4;
    LAYER_FILM = 1 << 5;
    LAYER_ANISOTROPY = 1 << 6;
    LAYER_TRANSLUCENCY = 1 << 7;
    LAYER_DISPERSION = 1 << 8;
}

shader_struct! {
    pub(crate) struct LayersRecord {
        specular_color: Vec3,
        specular: f32,
        sheen_color: Vec3,
        sheen_roughness: f32,
        translucent_color: Vec3,
        translucency: f32,
        coat: f32,
        coat_roughness: f32,
        coat_normal_scale: f32,
        anisotropy: f32,
        /// The cosine and sine of its rotation.
        anisotropy_turn: Vec2,
        film_thickness: Vec2,
        film: f32,
        film_ior: f32,
        dispersion: f32,
        /// `LAYER_*` bits. Some only serve to make it other than 0, which is a plain material.
        kinds: u32,
    }
}

pub(super) fn record(material: &Material) -> LayersRecord {
    let Material { specular, clearcoat, sheen, iridescence, anisotropy, .. } = material;
    let translucency = &material.diffuse_transmission;
    let kinds = [
        (LAYER_UNLIT, material.unlit),
        (LAYER_SPECULAR, *specular != Specular::default()),
        (LAYER_GLOSSINESS, material.glossiness_texture.is_some()),
        (LAYER_COAT, clearcoat.strength > 0.0),
        (LAYER_SHEEN, sheen.color.max_element() > 0.0),
        (LAYER_FILM, iridescence.strength > 0.0),
        (LAYER_ANISOTROPY, anisotropy.strength > 0.0),
        (LAYER_TRANSLUCENCY, translucency.strength > 0.0),
        (LAYER_DISPERSION, material.dispersion > 0.0),
    ];
    let share = |value: f32| value.clamp(0.0, 1.0);
    LayersRecord {
        specular_color: specular.color.max(Vec3::ZERO),
        specular: share(specular.strength),
        sheen_color: sheen.color.map(share),
        sheen_roughness: share(sheen.roughness),
        translucent_color: translucency.color.map(share),
        translucency: share(translucency.strength),
        coat: share(clearcoat.strength),
        coat_roughness: share(clearcoat.roughness),
        coat_normal_scale: clearcoat.normal_scale,
        anisotropy: share(anisotropy.strength),
        anisotropy_turn: Vec2::from_angle(anisotropy.rotation),
        film_thickness: iridescence.thickness.map(|nanometres| nanometres.clamp(0.0, 1e6)).into(),
        film: share(iridescence.strength),
        film_ior: iridescence.ior.clamp(1.0, 100.0),
        dispersion: material.dispersion.clamp(0.0, 100.0),
        kinds: flag_word(kinds),
    }
}
