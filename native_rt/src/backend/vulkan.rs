//! Vulkan: memory is always resident, and a global memory barrier orders everything.

use wgpu::hal::{self, AccelerationStructureUses as Uses, CommandEncoder as _};

use super::{Backend, Barrier, RawDevice, RawEncoder};
use crate::{Error, RecordLayout};

pub(crate) struct Vulkan;

impl Backend for Vulkan {
    type Api = hal::api::Vulkan;

    const KIND: wgpu::Backend = wgpu::Backend::Vulkan;
    const RECORD: RecordLayout = RecordLayout::VULKAN;
    const WAITS_FOR_TRACES_THROUGH_TLAS: bool = false;
    const BARRIERS_SPAN_COMMAND_BUFFERS: bool = true;

    /// Vulkan allows them, but lavapipe loses the last active instances of such a TLAS, and may
    /// crash tracing it.
    fn accepts_inactive_records(adapter: &wgpu::AdapterInfo) -> bool {
        adapter.device_type != wgpu::DeviceType::Cpu
    }

    fn new(_device: &RawDevice<Self>, _queue: &wgpu::Queue) -> Result<Self, Error> {
        Ok(Self)
    }

    unsafe fn barrier(&self, encoder: &mut RawEncoder<Self>, barrier: Barrier) {
        // Scratch memory, compacting copies and size queries have the same stage and access flags
        // as builds.
        let builds = Uses::BUILD_INPUT | Uses::BUILD_OUTPUT;
        let (from, to) = match barrier {
            Barrier::Start => (builds | Uses::SHADER_INPUT, builds),
            Barrier::BetweenBuilds => (builds, builds),
            Barrier::End => (builds, Uses::SHADER_INPUT),
        };
        let usage = hal::StateTransition { from, to };
        // SAFETY: the caller's encoder is recording, outside any pass.
        unsafe {
            encoder
                .place_acceleration_structure_barrier(hal::AccelerationStructureBarrier { usage })
        };
    }
}
