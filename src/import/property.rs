//! What an animation can drive, and the JSON pointers (`KHR_animation_pointer`) that name it.

use std::slice::from_mut;

use glam::{Affine2, Vec2, Vec3};

use super::{schema, slots::SLOTS};
use crate::{AlphaMode, Light, LightKind, Material};

/// One property of one thing.
pub(super) type Target = (Subject, usize);

/// A node is given by its place in the tree's order, and the rest by their index in the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// Its properties are [`TRANSFORM`].
    Node(u32),
    Weights(u32),
    Visibility(u32),
    /// Its properties are [`MATERIAL`], then [`EMISSION`], then one for each of [`SLOTS`]: the
    /// five numbers of an offset, a rotation and a scale.
    Material(u32),
    Light(u32),
    Camera(u32),
}

/// The end of a pointer, and the numbers that it stands for. There are none if it does not apply.
pub(super) type Field<T> = (&'static str, fn(&mut T) -> &mut [f32]);

pub(super) const TRANSFORM: [&str; 3] = ["translation", "rotation", "scale"];
pub(super) const ROTATION: usize = 1;

pub(super) const MATERIAL: &[Field<Material>] = &[
    ("pbrMetallicRoughness/baseColorFactor", |it| it.base_color.as_mut()),
    ("pbrMetallicRoughness/metallicFactor", |it| from_mut(&mut it.metallic)),
    ("pbrMetallicRoughness/roughnessFactor", |it| from_mut(&mut it.roughness)),
    ("normalTexture/scale", |it| from_mut(&mut it.normal_scale)),
    ("occlusionTexture/strength", |it| from_mut(&mut it.occlusion_strength)),
    ("alphaCutoff", |it| match &mut it.alpha_mode {
        AlphaMode::Mask { cutoff } => from_mut(cutoff),
        _ => &mut [],
    }),
    ("extensions/KHR_materials_ior/ior", |it| from_mut(&mut it.ior)),
    ("extensions/KHR_materials_transmission/transmissionFactor", |it| {
        from_mut(&mut it.transmission)
    }),
    ("extensions/KHR_materials_volume/thicknessFactor", |it| from_mut(&mut it.thickness)),
    ("extensions/KHR_materials_volume/attenuationColor", |it| it.attenuation_color.as_mut()),
    ("extensions/KHR_materials_volume/attenuationDistance", |it| {
        from_mut(&mut it.attenuation_distance)
    }),
    ("extensions/KHR_materials_clearcoat/clearcoatFactor", |it| {
        from_mut(&mut it.clearcoat.strength)
    }),
    ("extensions/KHR_materials_clearcoat/clearcoatRoughnessFactor", |it| {
        from_mut(&mut it.clearcoat.roughness)
    }),
    ("extensions/KHR_materials_clearcoat/clearcoatNormalTexture/scale", |it| {
        from_mut(&mut it.clearcoat.normal_scale)
    }),
    ("extensions/KHR_materials_sheen/sheenColorFactor", |it| it.sheen.color.as_mut()),
    ("extensions/KHR_materials_sheen/sheenRoughnessFactor", |it| from_mut(&mut it.sheen.roughness)),
    ("extensions/KHR_materials_specular/specularFactor", |it| from_mut(&mut it.specular.strength)),
    ("extensions/KHR_materials_specular/specularColorFactor", |it| it.specular.color.as_mut()),
    ("extensions/KHR_materials_iridescence/iridescenceFactor", |it| {
        from_mut(&mut it.iridescence.strength)
    }),
    ("extensions/KHR_materials_iridescence/iridescenceIor", |it| from_mut(&mut it.iridescence.ior)),
    ("extensions/KHR_materials_iridescence/iridescenceThicknessMinimum", |it| {
        from_mut(&mut it.iridescence.thickness[0])
    }),
    ("extensions/KHR_materials_iridescence/iridescenceThicknessMaximum", |it| {
        from_mut(&mut it.iridescence.thickness[1])
    }),
    ("extensions/KHR_materials_anisotropy/anisotropyStrength", |it| {
        from_mut(&mut it.anisotropy.strength)
    }),
    ("extensions/KHR_materials_anisotropy/anisotropyRotation", |it| {
        from_mut(&mut it.anisotropy.rotation)
    }),
    ("extensions/KHR_materials_diffuse_transmission/diffuseTransmissionFactor", |it| {
        from_mut(&mut it.diffuse_transmission.strength)
    }),
    ("extensions/KHR_materials_diffuse_transmission/diffuseTransmissionColorFactor", |it| {
        it.diffuse_transmission.color.as_mut()
    }),
    ("extensions/KHR_materials_dispersion/dispersion", |it| from_mut(&mut it.dispersion)),
];

/// Four numbers, a colour and a strength, as a material holds only their product.
pub(super) const EMISSION: usize = MATERIAL.len();

pub(super) const LIGHT: &[Field<Light>] = &[
    ("color", |it| it.color.as_mut()),
    ("intensity", |it| from_mut(&mut it.intensity)),
    ("range", |it| it.range.as_mut_slice()),
    ("spot/innerConeAngle", |it| match &mut it.kind {
        LightKind::Spot { inner_angle, .. } => from_mut(inner_angle),
        _ => &mut [],
    }),
    ("spot/outerConeAngle", |it| match &mut it.kind {
        LightKind::Spot { outer_angle, .. } => from_mut(outer_angle),
        _ => &mut [],
    }),
];

pub(super) const CAMERA: &[Field<schema::Camera>] = &[
    ("perspective/yfov", |it| it.perspective.as_mut().map_or(&mut [], |it| from_mut(&mut it.yfov))),
    ("perspective/znear", |it| {
        it.perspective.as_mut().map_or(&mut [], |it| from_mut(&mut it.znear))
    }),
    ("orthographic/ymag", |it| {
        it.orthographic.as_mut().map_or(&mut [], |it| from_mut(&mut it.ymag))
    }),
    ("orthographic/znear", |it| {
        it.orthographic.as_mut().map_or(&mut [], |it| from_mut(&mut it.znear))
    }),
    ("orthographic/zfar", |it| {
        it.orthographic.as_mut().map_or(&mut [], |it| from_mut(&mut it.zfar))
    }),
];

/// What a channel drives.
pub(super) struct Aim {
    pub property: usize,
    /// The property's numbers as the file has them.
    pub rest: Vec<f32>,
    /// Those of them that the channel writes.
    pub lanes: std::ops::Range<usize>,
}

impl Aim {
    pub fn whole(property: usize, rest: &[f32]) -> Option<Self> {
        (!rest.is_empty()).then(|| Self { property, rest: rest.to_vec(), lanes: 0..rest.len() })
    }

    pub fn at_field<T>(fields: &[Field<T>], path: &str, mut rest: T) -> Option<Self> {
        let property = fields.iter().position(|field| field.0 == path)?;
        Self::whole(property, fields[property].1(&mut rest))
    }

    pub fn at_material(path: &str, file: &schema::Material, rest: &Material) -> Option<Self> {
        let emission = |lanes| {
            let strength = file.extensions.emission.emissive_strength.unwrap_or(1.0);
            let rest = [&file.emissive_factor[..], &[strength]].concat();
            Some(Self { property: EMISSION, rest, lanes })
        };
        let Some((texture, part)) = path.split_once("/extensions/KHR_texture_transform/") else {
            return match path {
                "emissiveFactor" => emission(0..3),
                "extensions/KHR_materials_emissive_strength/emissiveStrength" => emission(3..4),
                // glTF makes this permanent, as it stands for the specular-glossiness model.
                "extensions/KHR_materials_ior/ior"
                    if file.extensions.refraction.ior == Some(0.0) =>
                {
                    None
                }
                _ => Self::at_field(MATERIAL, path, rest.clone()),
            };
        };
        let slot = SLOTS.iter().position(|slot| slot.path == texture)?;
        let transform = &(SLOTS[slot].in_file)(file)?.extensions.transform;
        let scale = transform.scale.unwrap_or([1.0; 2]);
        let rest = [&transform.offset[..], &[transform.rotation], &scale].concat();
        let parts = [("offset", 0..2), ("rotation", 2..3), ("scale", 3..5)];
        let (_, lanes) = parts.into_iter().find(|(name, _)| *name == part)?;
        Some(Self { property: EMISSION + 1 + slot, rest, lanes })
    }
}

pub(super) fn set_material(material: &mut Material, property: usize, value: &[f32]) {
    match property.checked_sub(EMISSION) {
        None => set(MATERIAL, material, property, value),
        Some(0) => material.emissive = Vec3::from_slice(value) * value[3],
        Some(slot) => {
            let (offset, scale) = (Vec2::from_slice(value), Vec2::from_slice(&value[3..]));
            // One texture can fill two slots.
            for kind in SLOTS[slot - 1..].iter().take_while(|it| it.path == SLOTS[slot - 1].path) {
                if let Some(slot) = (kind.field)(material) {
                    slot.transform =
                        Affine2::from_scale_angle_translation(scale, -value[2], offset);
                }
            }
        }
    }
}

pub(super) fn set<T>(fields: &[Field<T>], subject: &mut T, property: usize, value: &[f32]) {
    fields[property].1(subject).iter_mut().zip(value).for_each(|(old, new)| *old = *new);
}
