//! Opening a device when there is no window to ask for one.

use crate::{Error, Result, device_descriptor};

/// How much to ask of an adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceLimits {
    /// All that specula can use.
    Native,
    /// WebGPU's default limits and no optional feature, as in a browser.
    WebGpu,
}

/// An open device.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
}

impl Gpu {
    /// Opens the fastest adapter. wgpu's environment variables, such as `WGPU_BACKEND` and
    /// `WGPU_VALIDATION`, apply.
    pub fn open(limits: DeviceLimits) -> Result<Self> {
        // Checking indirect arguments costs a dispatch each, and specula's shaders bound their own.
        let flags = wgpu::InstanceFlags::from_build_config()
            - wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        let descriptor = wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(
            wgpu::Instance::new(descriptor.with_env()).request_adapter(&options),
        )
        .map_err(|error| Error::Gpu(format!("no GPU or software driver was found: {error}")))?;
        let descriptor = match limits {
            DeviceLimits::Native => device_descriptor(&adapter),
            DeviceLimits::WebGpu => wgpu::DeviceDescriptor::default(),
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                Error::Gpu(format!("{} could not be opened: {error}", adapter.get_info().name))
            })?;
        Ok(Self { device, queue })
    }

    /// Blocks until the GPU has finished a [frame](crate::FrameReport::submission), or all its work.
    pub fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result {
        let wait = wgpu::PollType::Wait { submission_index: submission, timeout: None };
        self.device.poll(wait).map(drop).map_err(|_| Error::DeviceLost)
    }
}
