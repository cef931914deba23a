//! The TLAS and the buffer of records that it is built from.

use std::ptr::NonNull;
use std::sync::Arc;

use wgpu::hal;

use crate::Error;
use crate::backend::{Backend, RawBuffer, RawStructure};
use crate::error::catch;
use crate::placeholder::Placeholder;
use crate::resources::{Charge, Gpu, raw_buffer};

pub(crate) const TLAS_FLAGS: wgpu::AccelerationStructureFlags =
    wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;

/// One of each is enough for any number of frames in flight, as only the GPU writes them, in queue
/// order.
pub(crate) struct TopLevel<B: Backend> {
    pub tlas: wgpu::Tlas,
    pub records: wgpu::Buffer,
    pub capacity: u32,
    pub scratch_size: u64,
    pub placeholder: Option<Placeholder<B>>,
    raw: NonNull<RawStructure<B>>,
    _charge: Charge<B>,
}

// SAFETY: `raw` is a shared reference into `tlas`, and hal's structures are `Send` and `Sync`.
unsafe impl<B: Backend> Send for TopLevel<B> {}
// SAFETY: as for `Send`.
unsafe impl<B: Backend> Sync for TopLevel<B> {}

impl<B: Backend> TopLevel<B> {
    /// The most instances that fit both a TLAS and one storage binding of records.
    pub fn max_capacity(limits: &wgpu::Limits) -> u32 {
        let records = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
            / u64::from(B::RECORD.size);
        records.min(limits.max_tlas_instance_count.into()) as u32
    }

    pub fn new(
        gpu: &Arc<Gpu<B>>,
        capacity: u32,
        patch_pipeline: Option<&wgpu::ComputePipeline>,
    ) -> Result<Self, Error> {
        let records_size = u64::from(capacity) * u64::from(B::RECORD.size);
        let (mut tlas, records) = catch(&gpu.device, || {
            let tlas = gpu.device.create_tlas(&wgpu::CreateTlasDescriptor {
                label: Some("native_rt TLAS"),
                max_instances: capacity,
                flags: TLAS_FLAGS,
                update_mode: wgpu::AccelerationStructureUpdateMode::Build,
            });
            let records = gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("native_rt instance records"),
                size: records_size,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::TLAS_INPUT,
                mapped_at_creation: false,
            });
            (tlas, records)
        })?;
        // SAFETY: the structure is never destroyed through this pointer.
        let raw = NonNull::from(&*unsafe { tlas.as_hal::<B::Api>() }.ok_or(Error::DeviceLost)?);
        // SAFETY: nothing else has the buffer yet.
        let raw_records = unsafe { raw_buffer::<B>(&records) }.ok_or(Error::DeviceLost)?;
        let sizes = gpu.build_sizes(&instances::<B>(raw_records, capacity), TLAS_FLAGS);
        let placeholder =
            patch_pipeline.map(|pipeline| Placeholder::new(gpu, pipeline, &records)).transpose()?;
        // wgpu gives each TLAS a second buffer of records, for its own builds.
        let charge = Charge::new(gpu, sizes.acceleration_structure_size + 2 * records_size);
        Ok(Self {
            tlas,
            records,
            capacity,
            scratch_size: sizes.build_scratch_size,
            placeholder,
            raw,
            _charge: charge,
        })
    }

    pub fn raw(&self) -> &RawStructure<B> {
        // SAFETY: the structure is boxed inside `self.tlas`, and wgpu frees it only when that is
        // dropped.
        unsafe { self.raw.as_ref() }
    }
}

/// The first `count` records, as the input of a build.
pub(crate) fn instances<B: Backend>(
    records: &RawBuffer<B>,
    count: u32,
) -> hal::AccelerationStructureEntries<'_, RawBuffer<B>> {
    hal::AccelerationStructureEntries::Instances(hal::AccelerationStructureInstances {
        buffer: Some(records),
        offset: 0,
        count,
    })
}
