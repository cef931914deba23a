//! What a frame gives its caller: textures beside the picture, and the camera that they go with.

use glam::{DAffine3, DMat4, DVec2, DVec3, Mat4, UVec2};
use wgpu::{TextureFormat, TextureUsages};

use crate::{Error, Result, error::require, passes::view::View};

/// The caller's textures that a frame fills. A plain `&wgpu::Texture` converts into one.
///
/// Depth, normals and ids are those of the opaque surface at the centre of each pixel: blended
/// surfaces, glass, water, particles and lines are left out. They have the size of `color`, need the
/// `RENDER_ATTACHMENT` usage, and are never jittered or upscaled. While anti-aliasing or upscaling
/// is on, asking for any of them therefore draws the geometry a second time.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a> {
    /// The picture, in one of the formats `Rgba8Unorm`, `Bgra8Unorm`, their `Srgb` forms,
    /// `Rgb10a2Unorm`, `Rg11b10Ufloat`, `Rgba16Float` and `Rgba32Float`. Integer formats get
    /// sRGB-encoded values and float formats linear ones. It needs the `RENDER_ATTACHMENT` usage;
    /// `Rgba8Unorm` and the `Rgba` floats can have `STORAGE_BINDING` instead, which is faster on
    /// some GPUs.
    pub color: &'a wgpu::Texture,
    /// In [`Self::DEPTH_FORMAT`], and reversed: 1 at the near plane, and 0 where there is nothing.
    /// To draw on top, load it as a depth attachment, compare with `GreaterEqual`, and take the
    /// matrices from the frame's [`FrameView`].
    pub depth: Option<&'a wgpu::Texture>,
    /// In [`Self::NORMALS_FORMAT`]: the shading normal along the world's axes, with the roughness in
    /// alpha. Zero where there is nothing.
    pub normals: Option<&'a wgpu::Texture>,
    /// In [`Self::IDS_FORMAT`]: numbers for [`Scene::identify`](crate::Scene::identify), and 0 where
    /// there is nothing.
    pub ids: Option<&'a wgpu::Texture>,
}

impl<'a> From<&'a wgpu::Texture> for Targets<'a> {
    fn from(color: &'a wgpu::Texture) -> Self {
        Self { color, depth: None, normals: None, ids: None }
    }
}

/// Which of the caller's textures a graph's resource stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TargetSlot {
    Color,
    Depth,
    Normals,
    Ids,
    Picks,
}

/// The textures of one frame, by their `TargetSlot`.
pub(crate) type TargetList<'a> = [Option<&'a wgpu::Texture>; 5];

/// Which of the optional targets there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Wanted {
    pub depth: bool,
    pub normals: bool,
    pub ids: bool,
}

impl<'a> Targets<'a> {
    /// Of `depth`. Reversed depth needs a float's range.
    pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
    /// Of `normals`.
    pub const NORMALS_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
    /// Of `ids`.
    pub const IDS_FORMAT: TextureFormat = TextureFormat::R32Uint;

    pub(crate) fn size(&self) -> UVec2 {
        UVec2::new(self.color.width(), self.color.height())
    }

    pub(crate) fn validate(&self) -> Result<Wanted> {
        let is_plain = |texture: &wgpu::Texture| {
            texture.dimension() == wgpu::TextureDimension::D2
                && texture.depth_or_array_layers() == 1
                && texture.sample_count() == 1
        };
        require(is_plain(self.color), "target", "it must be 2D, with one layer and one sample")?;
        let check = |what, texture: Option<&wgpu::Texture>, format| match texture {
            None => Ok(false),
            Some(it) if !is_plain(it) || it.size() != self.color.size() || it == self.color => {
                Err(Error::invalid(what, "it must be another texture of the colour target's shape"))
            }
            Some(it) if it.format() != format => {
                Err(Error::invalid(what, format!("its format must be {format:?}")))
            }
            Some(it) if !it.usage().contains(TextureUsages::RENDER_ATTACHMENT) => {
                Err(Error::invalid(what, "it needs the RENDER_ATTACHMENT usage"))
            }
            Some(_) => Ok(true),
        };
        Ok(Wanted {
            depth: check("depth target", self.depth, Self::DEPTH_FORMAT)?,
            normals: check("normals target", self.normals, Self::NORMALS_FORMAT)?,
            ids: check("ids target", self.ids, Self::IDS_FORMAT)?,
        })
    }

    pub(crate) fn list(&self, picks: Option<&'a wgpu::Texture>) -> TargetList<'a> {
        [Some(self.color), self.depth, self.normals, self.ids, picks]
    }
}

/// The camera of a finished picture and of its [`Targets`], without jitter.
///
/// Planes that the [`Projection`](crate::Projection) leaves open are fitted to the scene, so they
/// can change from frame to frame. Those of an orthographic one lie close around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameView {
    pub(crate) view: View,
    pub(crate) size: UVec2,
}

impl FrameView {
    /// The projection, with reversed depth. View space has X to the right, Y up and Z backwards.
    pub fn clip_from_view(&self) -> Mat4 {
        self.view.clip_from_view()
    }

    /// The inverse of the camera's placement.
    pub fn view_from_world(&self) -> DAffine3 {
        self.world_from_view().inverse()
    }

    /// For a vertex shader whose positions are in the world.
    pub fn clip_from_world(&self) -> Mat4 {
        self.clip_from_model(&DAffine3::IDENTITY)
    }

    /// The same for a placed model. It stays precise however far both are from the origin.
    pub fn clip_from_model(&self, world_from_model: &DAffine3) -> Mat4 {
        let view_from_model = DMat4::from(self.view_from_world() * *world_from_model);
        (self.clip_from_view().as_dmat4() * view_from_model).as_mat4()
    }

    /// The metres along the camera's axis that a depth stands for. Infinite for a depth of 0.
    pub fn distance(&self, depth: f32) -> f32 {
        let View { near, far, orthographic, .. } = self.view;
        match orthographic {
            _ if depth <= 0.0 => f32::INFINITY,
            true => far + (near - far) * depth,
            false => near / depth,
        }
    }

    /// The point of the world at the centre of a pixel and at this [distance](Self::distance).
    pub fn position(&self, pixel: impl Into<UVec2>, distance: f32) -> DVec3 {
        let uv = (pixel.into().as_dvec2() + 0.5) / self.size.as_dvec2();
        let spread = if self.view.orthographic { 1.0 } else { distance.into() };
        let aside = (uv - 0.5) * DVec2::new(2.0, -2.0) * self.view.half_extent.as_dvec2() * spread;
        self.world_from_view().transform_point3(aside.extend(-f64::from(distance)))
    }

    fn world_from_view(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(self.view.axes.as_dmat3(), self.view.origin)
    }
}
