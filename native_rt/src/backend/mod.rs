//! The differences between Vulkan and Metal.

#[cfg(target_vendor = "apple")]
mod metal;
#[cfg(not(target_vendor = "apple"))]
mod vulkan;

#[cfg(target_vendor = "apple")]
pub(crate) use metal::Metal as Native;
#[cfg(not(target_vendor = "apple"))]
pub(crate) use vulkan::Vulkan as Native;
use wgpu::hal;

use crate::{Error, RecordLayout};

pub(crate) type RawBuffer<B> = <<B as Backend>::Api as hal::Api>::Buffer;
pub(crate) type RawDevice<B> = <<B as Backend>::Api as hal::Api>::Device;
pub(crate) type RawEncoder<B> = <<B as Backend>::Api as hal::Api>::CommandEncoder;
pub(crate) type RawStructure<B> = <<B as Backend>::Api as hal::Api>::AccelerationStructure;

/// A place in an update's command buffer where later work must wait for earlier work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    /// This update waits for earlier updates and traces.
    Start,
    /// Builds wait for the builds before them, whose results or scratch ranges they use.
    BetweenBuilds,
    /// Later traces and updates wait for this update.
    End,
}

/// One backend's rules on records, ordering and residency.
pub(crate) trait Backend: Sized + Send + Sync + 'static {
    type Api: hal::Api;

    const KIND: wgpu::Backend;
    const RECORD: RecordLayout;

    /// Whether [`Barrier::Start`] waits for earlier traces only if it follows a write to the TLAS
    /// that they bound.
    const WAITS_FOR_TRACES_THROUGH_TLAS: bool;

    /// Whether a barrier also orders the command buffers that are submitted before and after its own.
    const BARRIERS_SPAN_COMMAND_BUFFERS: bool;

    /// Whether a TLAS can be built from records that name no BLAS.
    fn accepts_inactive_records(adapter: &wgpu::AdapterInfo) -> bool;

    fn new(device: &RawDevice<Self>, queue: &wgpu::Queue) -> Result<Self, Error>;

    /// # Safety
    ///
    /// `encoder` is recording, outside any pass, for the queue that this backend was made with.
    unsafe fn barrier(&self, encoder: &mut RawEncoder<Self>, barrier: Barrier);

    /// Lets the GPU reach `blas` by its address alone, from the next [`Self::commit_residency`] on.
    fn add_resident(&self, _blas: &RawStructure<Self>) {}

    fn remove_resident(&self, _blas: &RawStructure<Self>) {}

    fn commit_residency(&self) {}
}
