//! glTF's metallic-roughness material.

use glam::{Affine2, Vec2, Vec3, Vec4, vec4};

use super::{Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, Sheen, Specular, TextureId};
use crate::{Result, error::require};

/// What a surface looks like. Colours are linear, and each texture multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Colour and alpha.
    pub base_color: Vec4,
    /// Colour in RGB and alpha in A.
    pub base_color_texture: Option<TextureSlot>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// Perceptual roughness: 0 is a mirror, 1 is matte.
    pub roughness: f32,
    /// Roughness in G and metallic in B.
    pub metallic_roughness_texture: Option<TextureSlot>,
    /// A multiplies 1 - roughness, as in the specular-glossiness model.
    pub glossiness_texture: Option<TextureSlot>,
    /// Normals in tangent space, +Y up.
    pub normal_texture: Option<TextureSlot>,
    /// Multiplies the X and Y of the normal texture.
    pub normal_scale: f32,
    /// Baked ambient occlusion in R.
    pub occlusion_texture: Option<TextureSlot>,
    /// How much of the occlusion texture applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// Emitted luminance in cd/m².
    pub emissive: Vec3,
    /// Emitted colour in RGB.
    pub emissive_texture: Option<TextureSlot>,
    /// The index of refraction. It sets how much a dielectric reflects, and how glass bends light.
    pub ior: f32,
    /// The share of a dielectric's diffuse light that goes through instead, tinted by the base
    /// colour and blurred by roughness. Glass has 1.
    pub transmission: f32,
    /// Transmission in R.
    pub transmission_texture: Option<TextureSlot>,
    /// How thick the glass is, in the mesh's units. At 0 it is a thin wall that bends no light;
    /// above, the mesh is the outside of a solid, and its back faces are never drawn.
    pub thickness: f32,
    /// Thickness in G.
    pub thickness_texture: Option<TextureSlot>,
    /// What is left of white light after `attenuation_distance` inside the solid.
    pub attenuation_color: Vec3,
    /// In metres. It may be infinite.
    pub attenuation_distance: f32,
    /// How far a solid spreads colours: 20 over its Abbe number. Crown glass has 0.33.
    pub dispersion: f32,
    /// The strength and tint of a dielectric's reflection.
    pub specular: Specular,
    /// Varnish.
    pub clearcoat: Clearcoat,
    /// The fuzz of cloth.
    pub sheen: Sheen,
    /// The colours of a thin film.
    pub iridescence: Iridescence,
    /// The grain of brushed metal.
    pub anisotropy: Anisotropy,
    /// Light that comes through from behind, scattered.
    pub diffuse_transmission: DiffuseTransmission,
    /// Shows the base colour as it is, whatever the light.
    pub unlit: bool,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn too.
    pub double_sided: bool,
}

impl Default for Material {
    /// A white dielectric of medium roughness.
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            base_color_texture: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness_texture: None,
            glossiness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            ior: 1.5,
            transmission: 0.0,
            transmission_texture: None,
            thickness: 0.0,
            thickness_texture: None,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            dispersion: 0.0,
            specular: Specular::default(),
            clearcoat: Clearcoat::default(),
            sheen: Sheen::default(),
            iridescence: Iridescence::default(),
            anisotropy: Anisotropy::default(),
            diffuse_transmission: DiffuseTransmission::default(),
            unlit: false,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
        }
    }
}

impl Material {
    /// Paint, plastic or stone of one colour.
    pub fn dielectric(color: impl Into<Vec3>, roughness: f32) -> Self {
        Self { base_color: color.into().extend(1.0), roughness, ..Self::default() }
    }

    /// Bare metal of one colour.
    pub fn metal(color: impl Into<Vec3>, roughness: f32) -> Self {
        Self { metallic: 1.0, ..Self::dielectric(color, roughness) }
    }

    /// A thin pane of one tint. Give it a `thickness` to make it solid.
    pub fn glass(tint: impl Into<Vec3>, roughness: f32) -> Self {
        Self { transmission: 1.0, ..Self::dielectric(tint, roughness) }
    }

    pub(crate) fn transmits(&self) -> bool {
        self.transmission > 0.0
    }

    /// Whether it is drawn after the opaque scene, over it.
    pub(crate) fn is_see_through(&self) -> bool {
        self.transmits() || self.alpha_mode == AlphaMode::Blend
    }

    /// Whether rasterisers and rays must look at the material to know where it is.
    pub(crate) fn has_holes(&self) -> bool {
        self.transmits() || self.alpha_mode != AlphaMode::Opaque
    }

    pub(crate) fn shows_back_faces(&self) -> bool {
        self.double_sided && !(self.transmits() && self.thickness > 0.0)
    }

    /// The part of it that decides where it is drawn and what shadow it casts.
    pub(crate) fn outline(&self) -> Self {
        let &Self { base_color, base_color_texture, alpha_mode, double_sided, .. } = self;
        let solid = Self { double_sided, ..Self::default() };
        match (self.transmits(), self.has_holes()) {
            (true, _) => Self { emissive: Vec3::ZERO, roughness: 0.0, ..self.clone() },
            (_, true) => {
                let base_color = Vec4::W * base_color.w;
                Self { base_color, base_color_texture, alpha_mode, ..solid }
            }
            _ => solid,
        }
    }

    /// In the order of the `SLOT_*` constants that shaders use.
    pub(crate) fn slots(&self) -> [Option<&TextureSlot>; 20] {
        [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
            &self.transmission_texture,
            &self.thickness_texture,
            &self.specular.texture,
            &self.specular.color_texture,
            &self.glossiness_texture,
            &self.clearcoat.texture,
            &self.clearcoat.roughness_texture,
            &self.clearcoat.normal_texture,
            &self.sheen.color_texture,
            &self.sheen.roughness_texture,
            &self.iridescence.texture,
            &self.iridescence.thickness_texture,
            &self.anisotropy.texture,
            &self.diffuse_transmission.texture,
            &self.diffuse_transmission.color_texture,
        ]
        .map(Option::as_ref)
    }

    pub(crate) fn textures(&self) -> impl Iterator<Item = TextureId> {
        self.slots().into_iter().flatten().map(|slot| slot.texture)
    }

    pub(crate) fn validate(&self) -> Result {
        let cutoff = self.alpha_mode.cutoff().unwrap_or(0.0);
        let factors =
            [self.metallic, self.roughness, self.normal_scale, self.occlusion_strength, cutoff];
        let Self { specular, clearcoat, sheen, iridescence, anisotropy, .. } = self;
        let layers = [
            specular.color.extend(specular.strength),
            sheen.color.extend(sheen.roughness),
            self.diffuse_transmission.color.extend(self.diffuse_transmission.strength),
            vec4(clearcoat.strength, clearcoat.roughness, clearcoat.normal_scale, self.dispersion),
            Vec2::from(iridescence.thickness).extend(iridescence.strength).extend(iridescence.ior),
            vec4(anisotropy.strength, anisotropy.rotation, 0.0, 0.0),
        ];
        let finite = self.base_color.is_finite()
            && self.emissive.is_finite()
            && self.attenuation_color.is_finite()
            && Vec3::new(self.ior, self.transmission, self.thickness).is_finite()
            && layers.iter().all(|values| values.is_finite())
            && factors.iter().all(|factor| factor.is_finite())
            && self.slots().into_iter().flatten().all(|slot| slot.transform.is_finite());
        require(finite, "material", "a value is not finite")?;
        require(self.ior >= 1.0, "material", "the index of refraction is below 1")?;
        require(
            self.attenuation_distance > 0.0,
            "material",
            "the attenuation distance is not positive",
        )
    }
}

/// Beer-Lambert's coefficient, per metre, of a medium that leaves `color` after `distance`.
pub(crate) fn extinction(color: Vec3, distance: f32) -> Vec3 {
    color.map(|share| (-share.clamp(1e-12, 1.0).ln() / distance).min(1e18))
}

/// What the alpha of the base colour means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface, and its shadow, has a hole wherever alpha is below the cutoff.
    Mask {
        /// The least alpha that is drawn.
        cutoff: f32,
    },
    /// Alpha is the share of the surface that is there. Surfaces are sorted in every pixel, so they
    /// may intersect, and the shadow is as much lighter.
    Blend,
}

impl AlphaMode {
    pub(crate) fn cutoff(self) -> Option<f32> {
        match self {
            Self::Opaque | Self::Blend => None,
            Self::Mask { cutoff } => Some(cutoff),
        }
    }
}

/// One use of a texture by a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureSlot {
    /// The picture.
    pub texture: TextureId,
    /// Which of the mesh's coordinates address it.
    pub uv_set: UvSet,
    /// Applied to those coordinates first.
    pub transform: Affine2,
    /// What lies outside 0 to 1, along U and along V.
    pub wrap: [Wrap; 2],
    /// How it looks when magnified.
    pub filter: Filter,
    /// Whether it is averaged when minified. If not, the cells of an atlas do not bleed into one
    /// another, but fine patterns flicker.
    pub mipmaps: bool,
}

impl From<TextureId> for TextureSlot {
    fn from(texture: TextureId) -> Self {
        let (uv_set, transform, wrap, filter) = Default::default();
        Self { texture, uv_set, transform, wrap, filter, mipmaps: true }
    }
}

/// One of a mesh's two sets of texture coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UvSet {
    /// glTF's `TEXCOORD_0`.
    #[default]
    First,
    /// glTF's `TEXCOORD_1`.
    Second,
}

/// How a texture continues past its edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// It tiles.
    #[default]
    Repeat,
    /// The edge texels stretch on.
    Clamp,
    /// It tiles, with every other tile mirrored.
    Mirror,
}

/// How a magnified texture is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// Smoothly.
    #[default]
    Linear,
    /// Not at all: texels are sharp squares.
    Nearest,
}
