//! Hands a frame's uploads to the queue.

use super::resources::Resources;
use crate::graph::{Texture, Upload};

/// Each is freed as soon as the queue has its copy.
pub(super) fn write(queue: &wgpu::Queue, uploads: Vec<Upload>, resources: &Resources) {
    let _span = tracing::trace_span!("upload").entered();
    for upload in uploads {
        match upload {
            Upload::Buffer { buffer, offset, parts } => {
                let parts = parts.iter().map(|part| (**part).as_ref());
                write_buffer(queue, resources.buffer(buffer.id), offset, parts);
            }
            Upload::Texture { texture, bytes } => {
                write_texture(queue, resources.texture(texture.id), texture, (*bytes).as_ref());
            }
        }
    }
}

fn write_buffer<'a>(
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    offset: u64,
    parts: impl Iterator<Item = &'a [u8]> + Clone,
) {
    let size = wgpu::BufferSize::new(parts.clone().map(|part| part.len() as u64).sum());
    // wgpu has reported why, if there is no room.
    let Some(mut room) = size.and_then(|size| queue.write_buffer_with(buffer, offset, size)) else {
        return;
    };
    let mut start = 0;
    for part in parts {
        room.slice(start..start + part.len()).copy_from_slice(part);
        start += part.len();
    }
}

fn write_texture(queue: &wgpu::Queue, whole: &wgpu::Texture, texture: Texture, bytes: &[u8]) {
    let (block_width, block_height) = texture.format.block_dimensions();
    let (columns, rows) =
        (texture.size.x.div_ceil(block_width), texture.size.y.div_ceil(block_height));
    let row = columns * texture.format.block_copy_size(None).expect("it is a colour format");
    queue.write_texture(
        wgpu::TexelCopyTextureInfo {
            mip_level: texture.part.level.unwrap_or(0).into(),
            origin: wgpu::Origin3d { x: 0, y: 0, z: texture.part.layer.unwrap_or(0).into() },
            ..whole.as_image_copy()
        },
        bytes,
        wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(row),
            rows_per_image: Some(rows),
        },
        wgpu::Extent3d {
            width: columns * block_width,
            height: rows * block_height,
            depth_or_array_layers: bytes.len() as u32 / (row * rows),
        },
    );
}
