//! Rendering without a window: for tests, tools and servers. Its calls block, so it is not built
//! for the web.
//!
//! ```no_run
//! use specula::{Camera, Scene, headless::{DeviceLimits, Gpu, Headless}};
//!
//! # fn main() -> specula::Result {
//! let gpu = Gpu::open(DeviceLimits::Native)?;
//! let mut headless = Headless::new(&gpu, [640, 360], specula::wgpu::TextureFormat::Rgba8Unorm)?;
//! headless.render(&Scene::new(), &Camera::looking_at([0.0, 1.0, 4.0], [0.0, 1.0, 0.0]))?;
//! let rgba: Vec<u8> = headless.read()?;
//! # Ok(()) }
//! ```

mod gpu;

use glam::UVec2;
pub use gpu::{DeviceLimits, Gpu};
use wgpu::{TextureFormat, TextureUsages};

use crate::{
    Camera, Error, FrameReport, Renderer, Result, Scene,
    error::require,
    gpu::{catching_errors, check_alive},
};

/// A renderer with a target of its own, which can be read back.
pub struct Headless {
    /// For its settings and timings.
    pub renderer: Renderer,
    gpu: Gpu,
    target: wgpu::Texture,
}

impl Headless {
    /// `format` is any that [`Renderer::render`] takes.
    pub fn new(gpu: &Gpu, size: impl Into<UVec2>, format: TextureFormat) -> Result<Self> {
        let target = create_target(&gpu.device, size.into(), format)?;
        Ok(Self { renderer: Renderer::new(&gpu.device, &gpu.queue), gpu: gpu.clone(), target })
    }

    /// The target's width and height.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.target.width(), self.target.height())
    }

    /// Replaces the target with one of another size.
    pub fn resize(&mut self, size: impl Into<UVec2>) -> Result {
        self.target = create_target(&self.gpu.device, size.into(), self.target.format())?;
        Ok(())
    }

    /// Submits one frame.
    pub fn render(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameReport> {
        self.renderer.render(scene, camera, &self.target)
    }

    /// Waits for the GPU, and returns the target's texels row by row from the top. `T` is a channel
    /// or a whole texel: `u8` or `[u8; 4]` for `Rgba8Unorm`, say, and `[f32; 4]` for `Rgba32Float`.
    pub fn read<T: bytemuck::Pod>(&mut self) -> Result<Vec<T>> {
        let Gpu { device, queue, .. } = &self.gpu;
        check_alive(queue)?;
        let row = self.target.width() * self.target.format().block_copy_size(None).unwrap_or(4);
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = catching_errors(device, || {
            let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("read-back"),
                size: u64::from(stride) * u64::from(self.target.height()),
                usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
                mapped_at_creation: false,
            });
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
            let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_buffer(
                self.target.as_image_copy(),
                destination,
                self.target.size(),
            );
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
            queue.submit([encoder.finish()]).ok_or(Error::DeviceLost)?;
            Ok(buffer)
        })?;
        self.gpu.wait(None)?;
        self.renderer.check_finished_frames()?;
        let padded = buffer.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
        let rows: Vec<_> =
            padded.chunks(stride as usize).map(|line| &line[..row as usize]).collect();
        Ok(bytemuck::pod_collect_to_vec(&rows.concat()))
    }
}

fn create_target(
    device: &wgpu::Device,
    size: UVec2,
    format: TextureFormat,
) -> Result<wgpu::Texture> {
    require(size.min_element() > 0, "size", "a picture needs at least one pixel")?;
    let (needed, limit) =
        (size.max_element().into(), device.limits().max_texture_dimension_2d.into());
    if needed > limit {
        return Err(Error::DeviceLimit { what: "a side of the picture".into(), needed, limit });
    }
    let allowed = format.guaranteed_format_features(device.features()).allowed_usages;
    let wanted =
        TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
    catching_errors(device, || {
        Ok(device.create_texture(&wgpu::TextureDescriptor {
            label: Some("headless target"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wanted & allowed,
            view_formats: &[],
            texture_binding_view_dimension: None,
        }))
    })
}
