//! The window's surface and its device, either of which can be lost.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use specula::{
    headless::{DeviceLimits, Gpu},
    wgpu::{self, CurrentSurfaceTexture, PresentMode, TextureFormat},
};
use winit::window::Window;

use super::ui::notices::log;

/// A surface that is lost this often, with no frame in between, will not come back.
const MAX_LOSSES: u32 = 20;

pub struct Screen {
    pub gpu: Gpu,
    pub format: TextureFormat,
    window: Arc<Window>,
    instance: wgpu::Instance,
    surface: Option<wgpu::Surface<'static>>,
    config: wgpu::SurfaceConfiguration,
    /// Whether the surface has `config`.
    configured: bool,
    losses: u32,
    device_lost: Arc<AtomicBool>,
}

impl Screen {
    pub fn new(window: &Arc<Window>, limits: DeviceLimits) -> Result<Self> {
        let instance = Gpu::instance();
        let surface =
            instance.create_surface(window.clone()).context("no driver can draw in a window")?;
        let (gpu, adapter) = Gpu::open_for(&instance, Some(&surface), limits)?;
        // egui blends sRGB-encoded values.
        let format = (surface.get_capabilities(&adapter).formats.into_iter())
            .find(|it| matches!(it, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm));
        let (format, config) = format
            .zip(surface.get_default_config(&adapter, 1, 1))
            .context("the device cannot draw 8-bit colour in this window")?;

        let device_lost = Arc::new(AtomicBool::new(false));
        let flag = device_lost.clone();
        gpu.device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        gpu.device.on_uncaptured_error(Arc::new(log));
        Ok(Self {
            gpu,
            format,
            window: window.clone(),
            instance,
            surface: Some(surface),
            config: wgpu::SurfaceConfiguration { format, ..config },
            configured: false,
            losses: 0,
            device_lost,
        })
    }

    pub fn is_device_lost(&self) -> bool {
        self.device_lost.load(Ordering::Relaxed)
    }

    /// A window can have only one surface.
    pub fn release_window(&mut self) {
        (self.surface, self.configured) = (None, false);
    }

    /// The texture to draw the window's next frame in. `None` asks for another try in a moment.
    /// A surface can be configured only while no other thread is `sharing` the queue.
    pub fn acquire(&mut self, vsync: bool, sharing: bool) -> Result<Option<wgpu::SurfaceTexture>> {
        let (size, device) = (self.window.inner_size(), &self.gpu.device);
        let largest = device.limits().max_texture_dimension_2d;
        let wanted = wgpu::SurfaceConfiguration {
            width: size.width.clamp(1, largest),
            height: size.height.clamp(1, largest),
            present_mode: if vsync { PresentMode::AutoVsync } else { PresentMode::AutoNoVsync },
            ..self.config.clone()
        };
        let surface = match &mut self.surface {
            Some(surface) => surface,
            empty => empty.insert(self.instance.create_surface(self.window.clone())?),
        };
        if !self.configured || wanted != self.config {
            if sharing {
                return Ok(None);
            }
            let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
            surface.configure(device, &wanted);
            let refused = pollster::block_on(scope.pop()).inspect(|error| log(error));
            (self.config, self.configured) = (wanted, refused.is_none());
        }
        let usable = self.configured && !self.device_lost.load(Ordering::Relaxed);
        match if usable { surface.get_current_texture() } else { CurrentSurfaceTexture::Lost } {
            CurrentSurfaceTexture::Success(frame) => return Ok(Some(frame)),
            CurrentSurfaceTexture::Suboptimal(frame) => {
                self.configured = false;
                return Ok(Some(frame));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.configured = false,
            CurrentSurfaceTexture::Lost if sharing => {}
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                self.release_window();
                self.losses += 1;
                ensure!(self.losses < MAX_LOSSES, "the window can no longer be drawn in");
            }
        }
        Ok(None)
    }

    pub fn present(&mut self, frame: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(frame);
        self.losses = 0;
    }
}
