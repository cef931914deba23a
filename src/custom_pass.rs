//! Passes that a caller inserts into the frame.

use glam::{DVec3, Mat4, UVec2};

/// Names a pass that was added with [`Renderer::add_pass`](crate::Renderer::add_pass).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CustomPassId(pub(crate) u32);

/// Where in the frame a custom pass runs. Those at one point run in the order of adding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PassPoint {
    /// Opaque surfaces are lit and have their reflections. Fog and all that blends come later.
    AfterOpaque,
    /// The whole scene is drawn, at the render size. Anti-aliasing and upscaling come later.
    AfterTransparent,
    /// The picture is steady and at the output size. Exposure is metered from what this leaves,
    /// and then come bloom and tone mapping.
    AfterAntiAliasing,
}

/// When a custom pass runs, and what it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CustomPass {
    /// Where in the frame.
    pub point: PassPoint,
    /// Whether [`PassFrame::normals`] is to be made.
    pub needs_normals: bool,
    /// Whether it can change the picture while the scene and the camera stay as they are. If not,
    /// anti-aliasing goes on refining a still view.
    pub animated: bool,
}

impl CustomPass {
    /// One that is not animated and needs no normals.
    pub fn at(point: PassPoint) -> Self {
        Self { point, needs_normals: false, animated: false }
    }
}

/// What a custom pass works with in one frame. The textures may be others in the next.
#[non_exhaustive]
pub struct PassFrame<'a> {
    /// The renderer's device.
    pub device: &'a wgpu::Device,
    /// Writes to it take effect before any of the frame's work.
    pub queue: &'a wgpu::Queue,
    /// Takes the pass's commands.
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// The picture so far, in [`Self::COLOR_FORMAT`]: linear light, multiplied by the exposure so
    /// that 1 is about white, and by the coverage in alpha.
    pub color: &'a wgpu::TextureView,
    /// The picture that the frame goes on with. It starts as a copy of `color`, and can be a
    /// storage texture or a render attachment.
    pub output: &'a wgpu::TextureView,
    /// Of the opaque surfaces, in [`Self::DEPTH_FORMAT`]: 1 at the near plane, and 0 for the sky.
    pub depth: &'a wgpu::TextureView,
    /// If asked for, in [`Self::COLOR_FORMAT`]: their shading normals along the world's axes, and
    /// their roughness in alpha. Zero for the sky.
    pub normals: Option<&'a wgpu::TextureView>,
    /// Of `color` and `output`.
    pub size: UVec2,
    /// What `depth` and `normals` were drawn with.
    pub camera: PassCamera,
}

impl PassFrame<'_> {
    /// Of `color`, `output` and `normals`.
    pub const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
    /// Of `depth`. Not every device can filter it.
    pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;
}

/// The camera of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassCamera {
    /// In the world.
    pub position: DVec3,
    /// For world positions less `position`. It includes the frame's jitter.
    pub clip_from_relative: Mat4,
    /// Of the depth and the normals. With upscaling it is less than the output size.
    pub render_size: UVec2,
}

/// A closure that records a custom pass.
pub(crate) trait Record: FnMut(PassFrame<'_>) + wgpu::WasmNotSendSync {}

impl<T: FnMut(PassFrame<'_>) + wgpu::WasmNotSendSync> Record for T {}
