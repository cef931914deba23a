//! The optional parts of a material. Each does nothing by default, and then costs nothing.

use glam::Vec3;

use super::TextureSlot;

/// Weakens or tints what a dielectric reflects. Metals ignore it.
#[derive(Clone, Debug, PartialEq)]
pub struct Specular {
    /// Multiplies the reflection at every angle, from 0 to 1.
    pub strength: f32,
    /// Strength in A.
    pub texture: Option<TextureSlot>,
    /// Multiplies the reflection at normal incidence. It may exceed 1.
    pub color: Vec3,
    /// Colour in RGB.
    pub color_texture: Option<TextureSlot>,
}

impl Default for Specular {
    fn default() -> Self {
        Self { strength: 1.0, texture: None, color: Vec3::ONE, color_texture: None }
    }
}

/// A thin varnish over everything else, with an index of refraction of 1.5.
#[derive(Clone, Debug, PartialEq)]
pub struct Clearcoat {
    /// The share of the surface that it covers.
    pub strength: f32,
    /// Strength in R.
    pub texture: Option<TextureSlot>,
    /// Perceptual roughness.
    pub roughness: f32,
    /// Roughness in G.
    pub roughness_texture: Option<TextureSlot>,
    /// Its own normals. Without them it follows the mesh, not the material's normal texture.
    pub normal_texture: Option<TextureSlot>,
    /// Multiplies the X and Y of the normal texture.
    pub normal_scale: f32,
}

impl Default for Clearcoat {
    fn default() -> Self {
        let (strength, texture, roughness, roughness_texture, normal_texture) = Default::default();
        Self { strength, texture, roughness, roughness_texture, normal_texture, normal_scale: 1.0 }
    }
}

/// Fibres that stand on the surface and catch light at a slant, as on velvet.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheen {
    /// Black for none.
    pub color: Vec3,
    /// Colour in RGB.
    pub color_texture: Option<TextureSlot>,
    /// Towards 0 it shows only at the silhouette.
    pub roughness: f32,
    /// Roughness in A.
    pub roughness_texture: Option<TextureSlot>,
}

/// A film so thin that interference colours the reflection, as on a soap bubble.
#[derive(Clone, Debug, PartialEq)]
pub struct Iridescence {
    /// The share of the surface that it covers.
    pub strength: f32,
    /// Strength in R.
    pub texture: Option<TextureSlot>,
    /// The film's index of refraction.
    pub ior: f32,
    /// In nanometres, where the thickness texture is 0, and where it is 1 or there is none.
    pub thickness: [f32; 2],
    /// The place between the two thicknesses in G.
    pub thickness_texture: Option<TextureSlot>,
}

impl Default for Iridescence {
    fn default() -> Self {
        let thickness = [100.0, 400.0];
        Self { strength: 0.0, texture: None, ior: 1.3, thickness, thickness_texture: None }
    }
}

/// Makes the surface rougher in one direction, as brushing does.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Anisotropy {
    /// From 0 to 1, where it is fully rough in that direction.
    pub strength: f32,
    /// Of that direction, in radians anticlockwise from the tangent.
    pub rotation: f32,
    /// A direction in tangent space in RG, which `rotation` turns, and strength in B.
    pub texture: Option<TextureSlot>,
}

/// Lets diffuse light through a thin wall, as through a leaf or paper.
#[derive(Clone, Debug, PartialEq)]
pub struct DiffuseTransmission {
    /// The share of the diffuse light that leaves on the far side.
    pub strength: f32,
    /// Strength in A.
    pub texture: Option<TextureSlot>,
    /// Tints that light, in place of the base colour.
    pub color: Vec3,
    /// Colour in RGB.
    pub color_texture: Option<TextureSlot>,
}

impl Default for DiffuseTransmission {
    fn default() -> Self {
        Self { strength: 0.0, texture: None, color: Vec3::ONE, color_texture: None }
    }
}
