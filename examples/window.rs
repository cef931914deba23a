//! The smallest window: the demo scene on winit. Drag to orbit.

use std::{error::Error, sync::Arc, time::Instant};

use specula::{
    Renderer, Scene,
    controls::Controls,
    demo::Demo,
    glam::Vec2,
    headless::{DeviceLimits, Gpu},
    wgpu::{self, CurrentSurfaceTexture},
};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

fn main() -> Result<(), Box<dyn Error>> {
    Ok(EventLoop::new()?.run_app(&mut App(None))?)
}

/// winit opens windows only once its loop runs.
struct App(Option<View>);

struct View {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    gpu: Gpu,
    renderer: Renderer,
    scene: Scene,
    controls: Controls,
    pointer: Vec2,
    dragging: bool,
    last_frame: Instant,
}

impl View {
    fn open(event_loop: &ActiveEventLoop) -> Result<Self, Box<dyn Error>> {
        let window = Arc::new(event_loop.create_window(Window::default_attributes())?);
        let instance = Gpu::instance();
        let surface = instance.create_surface(window.clone())?;
        let (gpu, adapter) = Gpu::open_for(&instance, Some(&surface), DeviceLimits::Native)?;
        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or("no format suits")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;

        let mut scene = Scene::new();
        let demo = Demo::add_to(&mut scene)?;
        let controls = Controls::new(demo.camera(), demo.subject());
        let renderer = Renderer::new(&gpu.device, &gpu.queue);
        let (pointer, dragging, last_frame) = (Vec2::ZERO, false, Instant::now());
        let mut view = Self {
            window,
            surface,
            config,
            gpu,
            renderer,
            scene,
            controls,
            pointer,
            dragging,
            last_frame,
        };
        view.fit_surface();
        Ok(view)
    }

    fn fit_surface(&mut self) {
        let size = self.window.inner_size();
        (self.config.width, self.config.height) = (size.width.max(1), size.height.max(1));
        self.surface.configure(&self.gpu.device, &self.config);
    }

    fn draw(&mut self) -> specula::Result {
        self.window.request_redraw();
        let (CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame)) =
            self.surface.get_current_texture()
        else {
            self.fit_surface();
            return Ok(());
        };
        let seconds =
            std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f32();
        self.renderer.set_time_step(seconds);
        self.renderer.render(&self.scene, &self.controls.advance(seconds), &frame.texture)?;
        self.gpu.queue.present(frame);
        Ok(())
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Some(View::open(event_loop).expect("no window could be opened"));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(view) = &mut self.0 else { return };
        match event {
            WindowEvent::RedrawRequested => view.draw().expect("the frame could not be drawn"),
            WindowEvent::Resized(_) => view.fit_surface(),
            WindowEvent::MouseInput { state, .. } => view.dragging = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let pointer = Vec2::new(position.x as f32, position.y as f32);
                if view.dragging {
                    view.controls.orbit((pointer - view.pointer) / view.config.height as f32);
                }
                view.pointer = pointer;
            }
            WindowEvent::CloseRequested => {
                self.0 = None;
                event_loop.exit();
            }
            _ => {}
        }
    }
}
