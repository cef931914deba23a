//! Materials and their uses of textures.

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::{
    error::{Result, ensure},
    schema::{self, Int, TextureUse},
    slots::SLOTS,
    source::Source,
};
use crate::{AlphaMode, ColorSpace, Filter, Material, TextureId, TextureSlot, UvSet, Wrap};

/// A material that is not in a scene yet, and so has no handles for its textures.
#[derive(Clone, Debug)]
pub(super) struct ModelMaterial {
    pub factors: Material,
    slots: Vec<Slot>,
    pub needs: VertexNeeds,
}

#[derive(Clone, Debug)]
struct Slot {
    field: fn(&mut Material) -> &mut Option<TextureSlot>,
    picture: Picture,
    uv_set: UvSet,
    transform: Affine2,
    sampler: Sampler,
}

#[derive(Clone, Copy, Debug)]
struct Sampler {
    wrap: [Wrap; 2],
    filter: Filter,
    mipmaps: bool,
}

/// The index of an image in the file, and how its values are meant.
pub(super) type Picture = (u32, ColorSpace);

/// What a material needs from the meshes that wear it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct VertexNeeds {
    /// The `n` of the `TEXCOORD_n` for each [`UvSet`].
    pub tex_coords: [Option<u32>; 2],
    /// The set that its tangents follow.
    pub tangents: Option<UvSet>,
}

impl ModelMaterial {
    pub fn read(source: &Source, material: &schema::Material) -> Result<Self> {
        let layers = &material.extensions.layers;
        let uses =
            SLOTS.iter().filter_map(|it| Some(((it.in_file)(material)?, it.space, it.field)));
        let tex_coords = choose_tex_coords(source, uses.clone().map(|(used, ..)| tex_coord(used)));
        let uv_set = |used| {
            if tex_coords[1] == Some(tex_coord(used)) { UvSet::Second } else { UvSet::First }
        };
        let mut slots = Vec::new();
        for (used, space, field) in uses {
            let texture = source.document.textures.read(used.index, |t| texture(source, t))?;
            let Some((image, sampler)) = texture else { continue };
            let (picture, transform) = ((image.0, space), uv_transform(used)?);
            slots.push(Slot { field, picture, uv_set: uv_set(used), transform, sampler });
        }
        let tangents = (material.normal_texture.as_ref().or(layers.tangent_texture()).map(uv_set))
            .or(layers.need_tangents().then_some(UvSet::First));
        let needs = VertexNeeds { tex_coords, tangents };
        Ok(Self { factors: factors(material)?, slots, needs })
    }

    pub fn pictures(&self) -> impl Iterator<Item = Picture> {
        self.slots.iter().map(|slot| slot.picture)
    }

    pub fn with_textures(&self, texture: impl Fn(Picture) -> TextureId) -> Material {
        let mut material = self.factors.clone();
        for &Slot { field, picture, uv_set, transform, sampler } in &self.slots {
            let (texture, Sampler { wrap, filter, mipmaps }) = (texture(picture), sampler);
            *field(&mut material) =
                Some(TextureSlot { texture, uv_set, transform, wrap, filter, mipmaps });
        }
        material
    }
}

fn factors(material: &schema::Material) -> Result<Material> {
    let pbr = &material.pbr_metallic_roughness;
    let strength = material.extensions.emission.emissive_strength.unwrap_or(1.0);
    let (normal, occlusion) =
        (material.normal_texture.as_ref(), material.occlusion_texture.as_ref());
    let schema::MaterialExtensions { refraction, transmission, volume, layers, .. } =
        &material.extensions;
    let mut material = Material {
        base_color: pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from),
        metallic: pbr.metallic_factor.unwrap_or(1.0),
        roughness: pbr.roughness_factor.unwrap_or(1.0),
        normal_scale: normal.and_then(|used| used.scale).unwrap_or(1.0),
        occlusion_strength: occlusion.and_then(|used| used.strength).unwrap_or(1.0),
        emissive: Vec3::from(material.emissive_factor) * strength,
        // In the file, 0 stands for an infinite index.
        ior: refraction.ior.map_or(1.5, |ior| if ior == 0.0 { f32::MAX } else { ior.max(1.0) }),
        transmission: transmission.transmission_factor,
        thickness: volume.thickness_factor,
        attenuation_color: volume.attenuation_color.map_or(Vec3::ONE, Vec3::from),
        attenuation_distance: (volume.attenuation_distance.filter(|&distance| distance > 0.0))
            .unwrap_or(f32::INFINITY),
        alpha_mode: match material.alpha_mode {
            schema::AlphaMode::Opaque => AlphaMode::Opaque,
            schema::AlphaMode::Mask => {
                AlphaMode::Mask { cutoff: material.alpha_cutoff.unwrap_or(0.5) }
            }
            schema::AlphaMode::Blend => AlphaMode::Blend,
        },
        double_sided: material.double_sided,
        ..Material::default()
    };
    layers.apply(&mut material);
    material.validate()?;
    Ok(material)
}

fn tex_coord(used: &TextureUse) -> u32 {
    used.extensions.transform.tex_coord.unwrap_or(used.tex_coord).0
}

/// A mesh holds two sets, which can be any two of the file's. Sets 0 and 1 keep their places.
fn choose_tex_coords(source: &Source, wanted: impl Iterator<Item = u32>) -> [Option<u32>; 2] {
    let mut sets = Vec::new();
    for set in wanted {
        if !sets.contains(&set) {
            sets.push(set);
        }
    }
    if sets.len() > 2 {
        source.warn(
            "a material uses over two sets of texture coordinates; some textures are misplaced",
        );
    }
    match sets[..] {
        [] => [Some(0), None],
        [1] => [Some(0), Some(1)],
        [only] => [Some(only), None],
        [first, second, ..] => [Some(first.min(second)), Some(first.max(second))],
    }
}

fn uv_transform(used: &TextureUse) -> Result<Affine2> {
    let schema::TextureTransform { offset, rotation, scale, .. } = used.extensions.transform;
    // The angle is anticlockwise in the picture, whose V points down.
    let scale = scale.map_or(Vec2::ONE, Vec2::from);
    let transform = Affine2::from_scale_angle_translation(scale, -rotation, offset.into());
    ensure!(transform.is_finite(), "a texture transform is not finite");
    Ok(transform)
}

/// `None` if only an extension gives the image.
fn texture(source: &Source, texture: &schema::Texture) -> Result<Option<(Int, Sampler)>> {
    let Some(image) = texture.source else {
        source.warn("textures without an image in a supported format were left out");
        return Ok(None);
    };
    source.document.images.find(image)?;
    let sampler = texture.sampler.map(|index| source.document.samplers.find(index)).transpose()?;
    let sampler = sampler.copied().unwrap_or_default();
    let wrap = |code: Option<Int>| match code {
        None | Some(Int(10497)) => Ok(Wrap::Repeat),
        Some(Int(33071)) => Ok(Wrap::Clamp),
        Some(Int(33648)) => Ok(Wrap::Mirror),
        Some(Int(other)) => Err(format!("its sampler's {other} is not a wrap mode")),
    };
    let filter =
        if sampler.mag_filter == Some(Int(9728)) { Filter::Nearest } else { Filter::Linear };
    let mipmaps = !matches!(sampler.min_filter, Some(Int(9728 | 9729)));
    let wrap = [wrap(sampler.wrap_s)?, wrap(sampler.wrap_t)?];
    Ok(Some((image, Sampler { wrap, filter, mipmaps })))
}
