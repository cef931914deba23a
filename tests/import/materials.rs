//! The extensions of materials.

use serde_json::{Value, json};
use specula::{
    glam::{Vec3, vec3, vec4},
    *,
};

use crate::fixture::*;

/// Texture 0 is there to be used, and is the base colour's.
fn imported(extensions: Value) -> Material {
    let mut gltf = Gltf::everything();
    gltf.json["materials"][0]["extensions"] = extensions;
    let (scene, instance) = gltf.show();
    scene.material(objects(&scene, &instance)[0].material).unwrap().clone()
}

#[test]
fn layers_have_the_files_factors_and_textures() {
    let used = json!({"index": 0, "scale": 0.7});
    let it = imported(json!({
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.1, "clearcoatRoughnessFactor": 0.2, "clearcoatNormalTexture": used,
        },
        "KHR_materials_sheen": {
            "sheenColorFactor": [1, 0, 0], "sheenRoughnessFactor": 0.3, "sheenColorTexture": used,
        },
        "KHR_materials_specular": {"specularFactor": 0.4, "specularColorFactor": [2, 1, 0]},
        "KHR_materials_iridescence": {"iridescenceFactor": 0.5, "iridescenceThicknessMinimum": 50},
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.6, "anisotropyRotation": 2},
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 0.8},
        "KHR_materials_dispersion": {"dispersion": 0.9},
    }));
    let Clearcoat { strength, roughness, normal_scale, normal_texture, .. } = it.clearcoat;
    assert_eq!([strength, roughness, normal_scale], [0.1, 0.2, 0.7]);
    assert_eq!((it.sheen.color, it.sheen.roughness), (Vec3::X, 0.3));
    assert_eq!((it.specular.strength, it.specular.color), (0.4, vec3(2.0, 1.0, 0.0)));
    let Iridescence { strength, ior, thickness, .. } = it.iridescence;
    assert_eq!((strength, ior, thickness), (0.5, 1.3, [50.0, 400.0]));
    assert_eq!(it.anisotropy, Anisotropy { strength: 0.6, rotation: 2.0, texture: None });
    assert_eq!((it.diffuse_transmission.strength, it.dispersion, it.unlit), (0.8, 0.9, false));
    // One image is two textures if it is read both as colours and as numbers.
    let colors = it.base_color_texture.unwrap().texture;
    assert_eq!(it.sheen.color_texture.unwrap().texture, colors);
    assert_ne!(normal_texture.unwrap().texture, colors);
    assert!(imported(json!({"KHR_materials_unlit": {}})).unlit);
}

#[test]
fn specular_glossiness_replaces_metallic_roughness() {
    let it = imported(json!({"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [0.1, 0.2, 0.3, 0.4],
        "specularFactor": [0.5, 0.6, 0.7],
        "glossinessFactor": 0.75,
        "specularGlossinessTexture": {"index": 0},
    }}));
    assert_eq!((it.base_color, it.base_color_texture), (vec4(0.1, 0.2, 0.3, 0.4), None));
    assert_eq!((it.metallic, it.roughness, it.specular.color), (0.0, 0.25, vec3(0.5, 0.6, 0.7)));
    assert!(it.ior > 1e6 && it.glossiness_texture.is_some());
    assert_eq!(it.glossiness_texture, it.specular.color_texture);
}
