//! A new scene's first frames, which upload it and compile its shaders. They take seconds, so they
//! are drawn on another thread, and small. They also show whether the device can draw it at all.

use std::thread::{self, JoinHandle};

use specula::{Renderer, Result, Settings, headless::Gpu, wgpu::TextureFormat};

use super::{exhibit::Exhibit, picture::Picture};

const SIZE: [u32; 2] = [96, 64];
/// Some passes start only once there is a frame before.
const FRAMES: u32 = 2;

/// It has the picture's renderer until it ends.
pub struct Rehearsal {
    pub name: String,
    thread: JoinHandle<(Renderer, Exhibit, Result)>,
}

impl Rehearsal {
    pub fn start(mut exhibit: Exhibit, picture: &mut Picture, settings: Settings) -> Self {
        let (name, gpu, mut renderer) =
            (exhibit.name(), picture.gpu.clone(), picture.take_renderer());
        renderer.settings = settings;
        let thread = thread::spawn(move || {
            let outcome = draw(&gpu, &mut renderer, &mut exhibit);
            renderer.cut();
            (renderer, exhibit, outcome)
        });
        Self { name, thread }
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits for the end.
    pub fn finish(self, picture: &mut Picture) -> (Exhibit, Result) {
        let (renderer, exhibit, outcome) =
            self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        picture.renderer = renderer;
        (exhibit, outcome)
    }
}

fn draw(gpu: &Gpu, renderer: &mut Renderer, exhibit: &mut Exhibit) -> Result {
    let target = gpu.create_target(SIZE, TextureFormat::Rgba8Unorm)?;
    let camera = exhibit.advance(0.0, false)?;
    renderer.set_time_step(0.0);
    (0..FRAMES)
        .try_for_each(|_| gpu.wait(renderer.render(&exhibit.scene, &camera, &target)?.submission))
}
