//! Stands in for inactive records, on devices that cannot be given any.

use std::sync::Arc;

use wgpu::hal;

use crate::backend::Backend;
use crate::encode::{BlasBuild, Sources};
use crate::error::catch;
use crate::plan::ScratchPacker;
use crate::resources::{Blas, Gpu};
use crate::{Error, GEOMETRY_USAGES, Geometry, GeometryBuffers};

const FLAGS: wgpu::AccelerationStructureFlags = wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD;

/// A triangle whose corners are all the origin, so that twelve zero bytes are both its vertex and
/// its indices.
const POINT: Geometry = Geometry {
    first_vertex: 0,
    vertex_count: 1,
    first_index: 0,
    triangle_count: 1,
    generation: 0,
    pose: None,
};
const POINT_SIZE: u32 = 12;

/// The pipeline that patches records, if the device needs it.
pub(crate) fn patch_pipeline<B: Backend>(
    device: &wgpu::Device,
) -> Result<Option<wgpu::ComputePipeline>, Error> {
    if B::accepts_inactive_records(&device.adapter_info()) {
        return Ok(None);
    }
    let label = Some("native_rt placeholder");
    let source = wgpu::ShaderSource::Wgsl(
        [B::RECORD.wgsl, include_str!("../wgsl/placeholder.wgsl")].concat().into(),
    );
    catch(device, || {
        Some(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        }))
    })
}

/// A BLAS that no ray can hit, and the pass that points the inactive records of one buffer at it.
pub(crate) struct Placeholder<B: Backend> {
    pub point: wgpu::Buffer,
    blas: Blas<B>,
    scratch_size: u64,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
}

impl<B: Backend> Placeholder<B> {
    pub fn new(
        gpu: &Arc<Gpu<B>>,
        pipeline: &wgpu::ComputePipeline,
        records: &wgpu::Buffer,
    ) -> Result<Self, Error> {
        let point = filled_buffer(&gpu.device, &[0; POINT_SIZE as usize], GEOMETRY_USAGES)?;
        let sizes = gpu.build_sizes(&point_sources::<B>(&point)?.triangles(&POINT), FLAGS);
        let blas = Blas::new(gpu, sizes.acceleration_structure_size, false)?;
        let address =
            filled_buffer(&gpu.device, &blas.address().to_le_bytes(), wgpu::BufferUsages::UNIFORM)?;
        let bindings = catch(&gpu.device, || {
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[
                    wgpu::BindGroupEntry { binding: 0, resource: address.as_entire_binding() },
                    wgpu::BindGroupEntry { binding: 1, resource: records.as_entire_binding() },
                ],
            })
        })?;
        Ok(Self {
            point,
            blas,
            scratch_size: sizes.build_scratch_size,
            pipeline: pipeline.clone(),
            bindings,
        })
    }

    /// The one build that the BLAS needs.
    pub fn build(&self, scratch: &mut ScratchPacker) -> Result<BlasBuild<'_, B>, Error> {
        Ok(BlasBuild {
            blas: self.blas.raw(),
            triangles: point_sources::<B>(&self.point)?.triangles(&POINT),
            flags: FLAGS,
            mode: hal::AccelerationStructureBuildMode::Build,
            scratch_offset: scratch.place(self.scratch_size),
            size_probe: None,
        })
    }

    pub fn patch_records(&self, encoder: &mut wgpu::CommandEncoder, count: u32) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        // The shader strides over the whole buffer, so the number of workgroups only sets its
        // speed.
        pass.dispatch_workgroups(count.div_ceil(1024), 1, 1);
    }
}

fn point_sources<B: Backend>(point: &wgpu::Buffer) -> Result<Sources<'_, B>, Error> {
    let buffers = GeometryBuffers {
        positions: point,
        posed_positions: point,
        vertex_stride: POINT_SIZE,
        indices: point,
    };
    // SAFETY: the buffer is private to this module, which never destroys it.
    unsafe { Sources::new(buffers) }
}

/// wgpu's `create_buffer_init` would panic on a lost device.
fn filled_buffer(
    device: &wgpu::Device,
    contents: &[u8],
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer, Error> {
    let size = contents.len() as u64;
    catch(device, || {
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: true,
        });
        buffer.get_mapped_range_mut(..).map_err(|_| Error::DeviceLost)?.copy_from_slice(contents);
        buffer.unmap();
        Ok(buffer)
    })?
}
