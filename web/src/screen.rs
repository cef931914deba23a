//! One device, drawing into a canvas.

use specula::{
    Renderer,
    glam::{UVec2, Vec2},
    wgpu,
};
use wasm_bindgen::prelude::*;
use web_sys::OffscreenCanvas;

use crate::{Result, stage::Stage};

/// A device and what it remembers. When the device is lost, open another.
#[wasm_bindgen]
pub struct Screen {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    renderer: Renderer,
    /// The frames and the seconds since anything changed.
    still: (u32, f32),
    /// Whether more frames would be no different.
    settled: bool,
}

#[wasm_bindgen]
impl Screen {
    /// Opens the fastest adapter.
    pub async fn open(canvas: OffscreenCanvas) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await?;
        let mut descriptor = specula::device_descriptor(&adapter);
        // Nothing here shows the times of passes.
        descriptor.required_features.remove(wgpu::Features::TIMESTAMP_QUERY);
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let surface = instance.create_surface(wgpu::SurfaceTarget::OffscreenCanvas(canvas))?;
        let mut configuration = (surface.get_default_config(&adapter, 0, 0))
            .ok_or_else(|| JsError::new("the GPU cannot draw into a canvas"))?;
        configuration.alpha_mode = wgpu::CompositeAlphaMode::PreMultiplied;
        let renderer = Renderer::new(&device, &queue);
        Ok(Self {
            device,
            queue,
            surface,
            configuration,
            renderer,
            still: (0, 0.0),
            settled: false,
        })
    }

    /// The browser's own object, which tells of errors, loss and finished work.
    #[wasm_bindgen(getter, unchecked_return_type = "GPUDevice")]
    pub fn device(&self) -> JsValue {
        self.device.as_webgpu().expect("WebGPU is the only backend").into()
    }

    /// Says that the stage has been changed, so that the picture has to settle again.
    pub fn disturb(&mut self) {
        (self.still, self.settled) = ((0, 0.0), false);
    }

    /// Whether there is nothing more to draw.
    #[wasm_bindgen(getter)]
    pub fn idle(&self) -> bool {
        self.settled && self.renderer.pending_picks() == 0
    }

    /// Draws the stage `seconds` later, unless it is idle. Says whether it has drawn.
    pub fn draw(
        &mut self,
        stage: &mut Stage,
        width: u32,
        height: u32,
        seconds: f32,
    ) -> Result<bool> {
        if stage.advance(seconds)? | self.resize(UVec2::new(width, height)) {
            self.disturb();
        }
        if self.idle() {
            return Ok(false);
        }
        self.renderer.set_time_step(if stage.playing { seconds } else { 0.0 });
        let settings = &mut self.renderer.settings;
        settings.clone_from(&stage.settings);
        settings.premultiplied_alpha = true;
        if !stage.playing {
            // Exposure would wait for time to pass.
            settings.auto_exposure.seconds = 0.0;
        }
        let needed = (settings.frames_to_settle(), settings.seconds_to_settle());

        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(JsError::new("the browser gave no texture to draw into"));
        };
        let report =
            self.renderer.render(&stage.scene, &stage.controls.camera(), &frame.texture)?;
        self.queue.present(frame);
        self.still = match report.waiting_uploads {
            0 => (self.still.0 + 1, self.still.1 + seconds),
            _ => (0, 0.0),
        };
        self.settled = self.still.0 >= needed.0 && self.still.1 >= needed.1;
        Ok(true)
    }

    /// Asks the next frame what is at a place, from 0 to 1 across and down the picture.
    pub fn pick(&mut self, across: f32, down: f32) {
        let size = UVec2::new(self.configuration.width, self.configuration.height);
        // What is above or to the left of the picture wraps around to beyond it.
        let pixel = (Vec2::new(across, down) * size.as_vec2()).floor().as_ivec2().as_uvec2();
        self.renderer.pick(pixel);
    }

    /// The next answer, once it has arrived: a position and a normal, or no numbers for a miss.
    pub fn picked(&mut self, stage: &Stage) -> Option<Vec<f64>> {
        let hit = self.renderer.picked(&stage.scene)?.hit;
        let vectors = hit.iter().flat_map(|hit| [hit.position, hit.normal.as_dvec3()]);
        Some(vectors.flat_map(|vector| vector.to_array()).collect())
    }
}

impl Screen {
    /// Says whether the size has changed. One that the device cannot hold shrinks in proportion.
    fn resize(&mut self, wanted: UVec2) -> bool {
        let limit = self.device.limits().max_texture_dimension_2d as f32;
        let scale = (limit / wanted.max_element() as f32).min(1.0);
        let size = (wanted.as_vec2() * scale).as_uvec2().max(UVec2::ONE);
        let configuration = &mut self.configuration;
        let changes = size != UVec2::new(configuration.width, configuration.height);
        if changes {
            (configuration.width, configuration.height) = size.into();
            self.surface.configure(&self.device, configuration);
        }
        changes
    }
}
