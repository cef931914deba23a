//! Making textures to draw into, and reading them back.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages};

use super::Gpu;
use crate::{
    Error, Result,
    error::require,
    gpu::{catching_errors, check_alive},
};

impl Gpu {
    /// A texture that can be one of the [`Targets`](crate::Targets), and be sampled and read back.
    pub fn create_target(
        &self,
        size: impl Into<UVec2>,
        format: TextureFormat,
    ) -> Result<wgpu::Texture> {
        let (device, size) = (&self.device, size.into());
        require(size.min_element() > 0, "size", "a picture needs at least one pixel")?;
        let (needed, limit) =
            (size.max_element().into(), device.limits().max_texture_dimension_2d.into());
        if needed > limit {
            return Err(Error::DeviceLimit { what: "a side of the picture".into(), needed, limit });
        }
        let allowed = format.guaranteed_format_features(device.features()).allowed_usages;
        let wanted = TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::STORAGE_BINDING
            | TextureUsages::TEXTURE_BINDING
            | TextureUsages::COPY_SRC;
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

    /// Waits for the GPU, and returns the texels of a 2D texture with the `COPY_SRC` usage, row by
    /// row from the top. `T` is a channel or a whole texel.
    pub fn read<T: bytemuck::Pod>(&self, texture: &wgpu::Texture) -> Result<Vec<T>> {
        let Self { device, queue, .. } = self;
        check_alive(queue)?;
        let texel = texture.format().block_copy_size(None).unwrap_or(0) as usize;
        let fits = texel > 0 && texel.is_multiple_of(size_of::<T>());
        require(fits, "texel type", "it must be a channel or a texel of the texture's format")?;
        let row = texture.width() * texel as u32;
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = catching_errors(device, || {
            let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("read-back"),
                size: u64::from(stride) * u64::from(texture.height()),
                usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
                mapped_at_creation: false,
            });
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
            let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
            queue.submit([encoder.finish()]).ok_or(Error::DeviceLost)?;
            Ok(buffer)
        })?;
        self.wait(None)?;
        let padded = buffer.get_mapped_range(..).map_err(|_| Error::DeviceLost)?;
        let rows: Vec<_> =
            padded.chunks(stride as usize).map(|line| &line[..row as usize]).collect();
        Ok(bytemuck::pod_collect_to_vec(&rows.concat()))
    }
}
