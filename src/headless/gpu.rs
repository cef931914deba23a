//! Opening a device in one call.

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
    /// Opens the fastest adapter of a new [instance](Self::instance).
    pub fn open(limits: DeviceLimits) -> Result<Self> {
        Self::open_for(&Self::instance(), None, limits).map(|(gpu, _)| gpu)
    }

    /// An instance that suits specula. wgpu's environment variables, such as `WGPU_BACKEND` and
    /// `WGPU_VALIDATION`, apply.
    pub fn instance() -> wgpu::Instance {
        // Checking indirect arguments costs a dispatch each, and specula's shaders bound their own.
        let flags = wgpu::InstanceFlags::from_build_config()
            - wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        let descriptor = wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        };
        wgpu::Instance::new(descriptor.with_env())
    }

    /// Opens the fastest adapter that can draw in a window's `surface`, and returns that too, for
    /// configuring the surface.
    pub fn open_for(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        limits: DeviceLimits,
    ) -> Result<(Self, wgpu::Adapter)> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|error| Error::Gpu(format!("no GPU or software driver was found: {error}")))?;
        check_driver(&adapter.get_info().name, &adapter.get_info().driver_info)?;
        let descriptor = match limits {
            DeviceLimits::Native => device_descriptor(&adapter),
            DeviceLimits::WebGpu => wgpu::DeviceDescriptor::default(),
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                Error::Gpu(format!("{} could not be opened: {error}", adapter.get_info().name))
            })?;
        Ok((Self { device, queue }, adapter))
    }

    /// Blocks until the GPU has finished a [frame](crate::FrameReport::submission), or all its work.
    pub fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result {
        let wait = wgpu::PollType::Wait { submission_index: submission, timeout: None };
        self.device.poll(wait).map(drop).map_err(|_| Error::DeviceLost)
    }
}

/// An old lavapipe overruns a table of its own when a shader branches on a fourth uniform buffer,
/// as all that light a surface do.
fn check_driver(adapter: &str, driver: &str) -> Result {
    let major = driver.strip_prefix("Mesa ").and_then(|it| it.split('.').next()?.parse().ok());
    if adapter.contains("llvmpipe") && matches!(major, Some(..=22u32)) {
        let advice = "install Mesa 24.1 or later, such as conda-forge's mesa-lavapipe";
        return Err(Error::Gpu(format!("the software driver of {driver} would crash; {advice}")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_old_software_driver_is_refused() {
        let lavapipe = "llvmpipe (LLVM 15.0.6, 256 bits)";
        assert!(check_driver(lavapipe, "Mesa 22.3.6 (LLVM 15.0.6)").is_err());
        assert!(check_driver(lavapipe, "Mesa 24.1.0 (LLVM 15.0.6)").is_ok());
        assert!(check_driver("AMD Radeon Graphics (RADV)", "Mesa 22.3.6").is_ok());
    }
}
