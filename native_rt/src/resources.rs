//! Owners of hal objects. Each frees its object when dropped, so one that the GPU may use goes
//! through `InFlight`.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wgpu::hal::{self, Device as _};

use crate::Error;
use crate::backend::{Backend, RawBuffer, RawDevice, RawStructure};
use crate::error::catch;

/// The device, and what all resources on it share.
pub(crate) struct Gpu<B: Backend> {
    pub device: wgpu::Device,
    pub backend: B,
    raw: Box<dyn Deref<Target = RawDevice<B>> + Send + Sync>,
    bytes_held: AtomicU64,
}

impl<B: Backend> Gpu<B> {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Arc<Self>, Error> {
        // SAFETY: the raw device is never destroyed here. The guard keeps it alive and holds no
        // lock.
        let raw = unsafe { device.as_hal::<B::Api>() }.ok_or(Error::Unsupported)?;
        let backend = B::new(&raw, queue)?;
        Ok(Arc::new(Self {
            device: device.clone(),
            backend,
            raw: Box::new(raw),
            bytes_held: AtomicU64::new(0),
        }))
    }

    fn raw(&self) -> &RawDevice<B> {
        &self.raw
    }

    pub fn bytes_held(&self) -> u64 {
        self.bytes_held.load(Ordering::Relaxed)
    }

    /// wgpu has no query for this, but a lost device makes invalid buffers without reporting an
    /// error.
    pub fn is_lost(&self) -> bool {
        let usage = wgpu::BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false };
        let buffer = catch(&self.device, || self.device.create_buffer(&descriptor));
        // SAFETY: nothing else has the buffer.
        buffer.is_ok_and(|buffer| unsafe { raw_buffer::<B>(&buffer) }.is_none())
    }

    pub fn build_sizes(
        &self,
        entries: &hal::AccelerationStructureEntries<'_, RawBuffer<B>>,
        flags: wgpu::AccelerationStructureFlags,
    ) -> hal::AccelerationStructureBuildSizes {
        let descriptor = hal::GetAccelerationStructureBuildSizesDescriptor { entries, flags };
        // SAFETY: a scene exists only on a device with acceleration structures, and the query reads
        // no buffer.
        unsafe { self.raw().get_acceleration_structure_build_sizes(&descriptor) }
    }
}

/// Counts some bytes as held for as long as it lives.
pub(crate) struct Charge<B: Backend> {
    gpu: Arc<Gpu<B>>,
    bytes: u64,
}

impl<B: Backend> Charge<B> {
    pub fn new(gpu: &Arc<Gpu<B>>, bytes: u64) -> Self {
        gpu.bytes_held.fetch_add(bytes, Ordering::Relaxed);
        Self { gpu: Arc::clone(gpu), bytes }
    }
}

impl<B: Backend> Drop for Charge<B> {
    fn drop(&mut self) {
        self.gpu.bytes_held.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// A buffer with a usage that wgpu's API does not offer.
pub(crate) struct HalBuffer<B: Backend> {
    raw: ManuallyDrop<RawBuffer<B>>,
    charge: Charge<B>,
}

impl<B: Backend> HalBuffer<B> {
    pub fn scratch(gpu: &Arc<Gpu<B>>, size: u64) -> Result<Self, Error> {
        Self::new(gpu, "native_rt scratch", size, wgpu::BufferUses::ACCELERATION_STRUCTURE_SCRATCH)
    }

    /// Room for one compacted size: hal always writes it at the start of a buffer.
    pub fn size_probe(gpu: &Arc<Gpu<B>>) -> Result<Self, Error> {
        let usage = wgpu::BufferUses::ACCELERATION_STRUCTURE_QUERY | wgpu::BufferUses::MAP_READ;
        Self::new(gpu, "native_rt compacted size", size_of::<u64>() as u64, usage)
    }

    fn new(
        gpu: &Arc<Gpu<B>>,
        label: &str,
        size: u64,
        usage: wgpu::BufferUses,
    ) -> Result<Self, Error> {
        // Metal refuses a buffer of no length.
        let size = size.max(1);
        let memory_flags = hal::MemoryFlags::PREFER_COHERENT;
        let descriptor = hal::BufferDescriptor { label: Some(label), size, usage, memory_flags };
        // SAFETY: the size is not zero, and the device has the features that these usages need.
        let (raw, _) = unsafe { gpu.raw().create_buffer(&descriptor) }.map_err(Error::from_hal)?;
        Ok(Self { raw: ManuallyDrop::new(raw), charge: Charge::new(gpu, size) })
    }

    pub fn raw(&self) -> &RawBuffer<B> {
        &self.raw
    }

    pub fn size(&self) -> u64 {
        self.charge.bytes
    }

    /// # Safety
    ///
    /// This is a size probe, and the GPU has finished writing it.
    pub unsafe fn read_size(&self) -> Result<u64, Error> {
        let device = self.charge.gpu.raw();
        // SAFETY: a probe is mappable, holds a u64 and is idle. Metal writes only the low half,
        // into zeroed memory.
        unsafe {
            let mapping = device.map_buffer(&self.raw, 0..self.size()).map_err(Error::from_hal)?;
            if !mapping.is_coherent {
                device.invalidate_mapped_ranges(&self.raw, std::iter::once(0..self.size()));
            }
            let size = mapping.ptr.cast::<u64>().read_unaligned();
            device.unmap_buffer(&self.raw);
            Ok(size)
        }
    }
}

impl<B: Backend> Drop for HalBuffer<B> {
    fn drop(&mut self) {
        // SAFETY: the buffer is taken once, here, and its owner has made sure that the GPU is done
        // with it.
        unsafe { self.charge.gpu.raw().destroy_buffer(ManuallyDrop::take(&mut self.raw)) };
    }
}

/// The memory of a BLAS. It is not a `wgpu::Blas`, as wgpu can compact only those that it has built
/// itself.
pub(crate) struct Blas<B: Backend> {
    raw: ManuallyDrop<RawStructure<B>>,
    charge: Charge<B>,
}

impl<B: Backend> Blas<B> {
    pub fn new(gpu: &Arc<Gpu<B>>, size: u64, allow_compaction: bool) -> Result<Self, Error> {
        let format = hal::AccelerationStructureFormat::BottomLevel;
        let descriptor = hal::AccelerationStructureDescriptor {
            label: Some("native_rt BLAS"),
            size,
            format,
            allow_compaction,
        };
        // SAFETY: the device has acceleration structures, and it gave this size itself.
        let raw = unsafe { gpu.raw().create_acceleration_structure(&descriptor) }
            .map_err(Error::from_hal)?;
        gpu.backend.add_resident(&raw);
        Ok(Self { raw: ManuallyDrop::new(raw), charge: Charge::new(gpu, size) })
    }

    pub fn raw(&self) -> &RawStructure<B> {
        &self.raw
    }

    pub fn size(&self) -> u64 {
        self.charge.bytes
    }

    /// What an instance record names it by.
    pub fn address(&self) -> u64 {
        // SAFETY: the structure is alive, and belongs to this device.
        unsafe { self.charge.gpu.raw().get_acceleration_structure_device_address(&self.raw) }
    }
}

impl<B: Backend> Drop for Blas<B> {
    fn drop(&mut self) {
        let gpu = &self.charge.gpu;
        gpu.backend.remove_resident(&self.raw);
        // SAFETY: the structure is taken once, here, and its owner has made sure that the GPU is
        // done with it.
        unsafe { gpu.raw().destroy_acceleration_structure(ManuallyDrop::take(&mut self.raw)) };
    }
}

/// The hal buffer inside `buffer`, without wgpu's guard: a thread may hold only one of those, and a
/// build needs several.
///
/// # Safety
///
/// `buffer` is not destroyed while the reference lives.
pub(crate) unsafe fn raw_buffer<B: Backend>(buffer: &wgpu::Buffer) -> Option<&RawBuffer<B>> {
    // SAFETY: the hal buffer is boxed, and stays where it is until `buffer` is destroyed or
    // dropped.
    unsafe { buffer.as_hal::<B::Api>().map(|guard| &*std::ptr::from_ref::<RawBuffer<B>>(&guard)) }
}
