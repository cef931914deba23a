//! Metal: it tracks only the resources that a command names, and a TLAS names its BLASes by address
//! alone.
//!
//! So BLASes are kept in a residency set on the queue, and builds are ordered by an event.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use objc2::Message as _;
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::ProtocolObject;
use objc2_metal::{
    MTLAccelerationStructure, MTLAllocation, MTLCommandBuffer as _, MTLCommandQueue,
    MTLDevice as _, MTLEvent, MTLIndirectAccelerationStructureInstanceDescriptor, MTLResidencySet,
    MTLResidencySetDescriptor, MTLResourceOptions,
};
use wgpu::hal::{self, CommandEncoder as _};

use super::{Backend, Barrier, RawBuffer, RawDevice, RawEncoder, RawStructure};
use crate::{Error, RecordLayout};

const BATON_SIZE: u64 = 4;

const _: () = assert!(
    size_of::<MTLIndirectAccelerationStructureInstanceDescriptor>()
        == RecordLayout::METAL.size as usize
);

pub(crate) struct Metal {
    residency: Mutex<Residency>,
    event: Retained<ProtocolObject<dyn MTLEvent>>,
    event_value: AtomicU64,
    /// Written first and last by each update, so that Metal's own tracking keeps whole updates in
    /// order.
    baton: RawBuffer<Self>,
}

/// A residency set that applies to every command buffer of a queue, the caller's traces included.
struct Residency {
    queue: Retained<ProtocolObject<dyn MTLCommandQueue>>,
    set: Retained<ProtocolObject<dyn MTLResidencySet>>,
    uncommitted: bool,
}

// SAFETY: a residency set is tied to no thread. It only forbids concurrent calls, which the mutex
// around it prevents.
unsafe impl Send for Residency {}

impl Drop for Residency {
    fn drop(&mut self) {
        self.queue.removeResidencySet(&self.set);
    }
}

impl Metal {
    fn residency(&self) -> MutexGuard<'_, Residency> {
        self.residency.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes all later commands of this command buffer wait for all its earlier ones.
    ///
    /// The signal and the wait share a command buffer, so one that is never submitted blocks no
    /// other.
    unsafe fn drain(&self, encoder: &mut RawEncoder<Self>) {
        // SAFETY: the caller's encoder is recording, outside any pass. An empty pass is hal's only
        // public way to end the Metal encoder that it keeps open, and events can be encoded only
        // between encoders.
        unsafe {
            encoder.begin_compute_pass(&hal::ComputePassDescriptor {
                label: None,
                timestamp_writes: None,
            });
            encoder.end_compute_pass();
        }
        if let Some(commands) = encoder.raw_command_buffer() {
            let value = self.event_value.fetch_add(1, Ordering::Relaxed) + 1;
            commands.encodeSignalEvent_value(&self.event, value);
            commands.encodeWaitForEvent_value(&self.event, value);
        }
    }
}

impl Backend for Metal {
    type Api = hal::api::Metal;

    const KIND: wgpu::Backend = wgpu::Backend::Metal;
    const RECORD: RecordLayout = RecordLayout::METAL;
    const WAITS_FOR_TRACES_THROUGH_TLAS: bool = true;
    const BARRIERS_SPAN_COMMAND_BUFFERS: bool = false;

    /// Metal's headers give no meaning to a null resource ID in a record.
    fn accepts_inactive_records(_adapter: &wgpu::AdapterInfo) -> bool {
        false
    }

    fn new(device: &RawDevice<Self>, queue: &wgpu::Queue) -> Result<Self, Error> {
        // SAFETY: the queue is only retained and given a residency set.
        let queue =
            unsafe { queue.as_hal::<Self::Api>() }.ok_or(Error::Unsupported)?.as_raw().retain();
        let device = device.raw_device();
        autoreleasepool(|_| {
            let event = device.newEvent().ok_or(Error::OutOfMemory)?;
            let baton = device
                .newBufferWithLength_options(
                    BATON_SIZE as usize,
                    MTLResourceOptions::StorageModePrivate,
                )
                .ok_or(Error::OutOfMemory)?;
            // wgpu offers ray queries only on systems that have residency sets.
            let set = device
                .newResidencySetWithDescriptor_error(&MTLResidencySetDescriptor::new())
                .map_err(|_| Error::Unsupported)?;
            queue.addResidencySet(&set);
            Ok(Self {
                residency: Mutex::new(Residency { queue, set, uncommitted: false }),
                event,
                event_value: AtomicU64::new(0),
                // SAFETY: the buffer was just made on this device.
                baton: unsafe { hal::metal::Device::buffer_from_raw(baton) },
            })
        })
    }

    unsafe fn barrier(&self, encoder: &mut RawEncoder<Self>, barrier: Barrier) {
        // SAFETY: the caller's encoder is recording, outside any pass, and command buffers retain
        // the baton.
        unsafe {
            if barrier == Barrier::Start {
                encoder.clear_buffer(&self.baton, 0..BATON_SIZE);
            }
            self.drain(encoder);
            if barrier == Barrier::End {
                encoder.clear_buffer(&self.baton, 0..BATON_SIZE);
            }
        }
    }

    fn add_resident(&self, blas: &RawStructure<Self>) {
        let mut residency = self.residency();
        residency.set.addAllocation(allocation(blas));
        residency.uncommitted = true;
    }

    fn remove_resident(&self, blas: &RawStructure<Self>) {
        let mut residency = self.residency();
        residency.set.removeAllocation(allocation(blas));
        residency.uncommitted = true;
    }

    fn commit_residency(&self) {
        let mut residency = self.residency();
        if std::mem::take(&mut residency.uncommitted) {
            residency.set.commit();
        }
    }
}

/// The Metal object inside hal's wrapper, which has no accessor for it.
fn allocation(blas: &hal::metal::AccelerationStructure) -> &ProtocolObject<dyn MTLAllocation> {
    type Field = Retained<ProtocolObject<dyn MTLAccelerationStructure>>;
    const { assert!(size_of::<hal::metal::AccelerationStructure>() == size_of::<Field>()) };
    // SAFETY: in wgpu-hal 31 the wrapper's only field is a `Field`, and as their sizes are equal it
    // is at offset zero.
    let structure = unsafe { &*std::ptr::from_ref(blas).cast::<Field>() };
    ProtocolObject::from_ref(&**structure)
}
