//! Draws a scene while it, the settings, the size and the camera change at random.
//!
//! `SOAK_FRAMES` and `SOAK_SEED` give a longer run or another one, and `SOAK_LIMITS=webgpu` runs it
//! within a browser's limits.

mod editor;
mod viewer;

use std::{collections::VecDeque, time::Instant};

use editor::Editor;
use fastrand::Rng;
use specula::{
    Camera, Error, Renderer, Settings,
    glam::{DVec3, UVec2, Vec3, Vec4},
    headless::{Gpu, Headless},
    settings::{DebugView, RayTracing, RtDynamicMode, ShadowUpdate, Shadows},
};

use crate::support::*;

const FRAMES_IN_FLIGHT: usize = 2;
const MOST_DIFFERING: f32 = 0.005;
const MIB: u64 = 1 << 20;

struct Soak {
    rng: Rng,
    editor: Editor,
    camera: Camera,
    gpu: Gpu,
    headless: Headless,
    /// Shares the scene, and draws now and then. The two change places after each checkpoint.
    other_view: Renderer,
    fresh: Headless,
}

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn random_changes_break_nothing_leak_nothing_and_leave_a_fresh_renderers_picture() {
    let (frames, seed) = (variable("SOAK_FRAMES", 120), variable("SOAK_SEED", 1));
    let lap = (frames / 4).clamp(1, 500);
    studio([64, 48], |studio| {
        if std::env::var("SOAK_LIMITS").is_ok_and(|limits| limits == "webgpu") {
            studio.route = Route::WebGpu;
        }
        let (start, mut memory, mut differing) = (Instant::now(), Vec::new(), Vec::new());
        let gpu = studio.gpu().clone();
        rehearse(&gpu, seed, frames / 400);
        println!("  rehearsed in {:.0} s", start.elapsed().as_secs_f32());
        let mut soak = Soak::new(&gpu, seed, studio.renderer().another_view());
        for done in (1..=frames / lap).map(|laps| laps * lap) {
            soak.run(lap);
            let share = soak.compare_with_fresh(&format!("seed {seed}, frame {done}"));
            differing.push(share);
            let [held, stray, resident] = soak.memory();
            println!(
                "  frame {done} at {:.0} s: {share:.4} differs; MiB {} held, {} stray, {} resident",
                start.elapsed().as_secs_f32(),
                held / MIB,
                stray / MIB,
                resident / MIB
            );
            memory.push([held, stray, resident]);
            std::mem::swap(&mut soak.headless.renderer, &mut soak.other_view);
        }
        assert!(soak.editor.scene.statistics().instances > 10, "the edits left too little");
        assert_below("pixels that differ", MOST_DIFFERING, differing);
        assert_flat(&memory);
    });
}

/// A long run meets some 400 shader variants, and compiling them one by one would take most of its
/// time. So each core first hurries through a run of its own, which fills the driver's cache.
fn rehearse(gpu: &Gpu, seed: u64, frames: u64) {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let hurry = |seed| {
        let mut soak = Soak::new(gpu, seed, Renderer::new(&gpu.device, &gpu.queue));
        for _ in 0..frames {
            (0..16).for_each(|_| soak.change());
            soak.run(1);
        }
    };
    std::thread::scope(|scope| {
        (1..=cores).for_each(|core| _ = scope.spawn(move || hurry(seed ^ core << 32)));
    });
}

/// Compares the last quarter's median, as wgpu frees some things late, with the peak of the rest.
/// In a short run shaders are still being compiled, so the process may grow.
fn assert_flat(samples: &[[u64; 3]]) {
    let (earlier, later) = samples.split_at((samples.len() * 3).div_ceil(4));
    let kinds = ["the renderer's memory", "other GPU memory", "resident memory"];
    for (kind, name) in kinds.iter().enumerate().take(if later.len() < 10 { 2 } else { 3 }) {
        let before = earlier.iter().map(|it| it[kind]).max().unwrap_or(0);
        let mut after: Vec<_> = later.iter().map(|it| it[kind]).collect();
        after.sort_unstable();
        let after = after.get(after.len() / 2).copied().unwrap_or(0);
        let room = if later.len() < 10 { 32 * MIB } else { before / 10 + MIB };
        assert!(after <= before + room, "{name} grew from {before} to {after}");
    }
}

/// Linux only.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

impl Soak {
    fn new(gpu: &Gpu, seed: u64, mut renderer: Renderer) -> Self {
        let [mut headless, fresh] = [(); 2].map(|()| fresh_headless(gpu, UVec2::new(64, 48)));
        renderer.settings = viewer::first_settings();
        headless.renderer = renderer.another_view();
        let mut soak = Self {
            rng: Rng::with_seed(seed),
            editor: Editor::new(seed),
            camera: Camera::looking_at([1.0, 3.0, 8.0], DVec3::ZERO),
            gpu: gpu.clone(),
            headless,
            other_view: renderer,
            fresh,
        };
        (0..1000).for_each(|_| soak.edit());
        soak
    }

    fn edit(&mut self) {
        match self.editor.edit() {
            Ok(()) | Err(Error::StaleHandle(_) | Error::InUse(_) | Error::Invalid { .. }) => {}
            Err(other) => panic!("{other}"),
        }
    }

    fn run(&mut self, frames: u64) {
        let mut in_flight = VecDeque::new();
        let mut calm = 0u32;
        for _ in 0..frames {
            // Still frames take other paths: shadows and structures are reused, and history rests.
            calm = if self.rng.u8(..64) == 0 { self.rng.u32(..16) } else { calm.saturating_sub(1) };
            if calm == 0 {
                self.change();
            }
            let (scene, camera) = (&self.editor.scene, &self.camera);
            if self.rng.u8(..16) == 0 {
                self.other_view.render(scene, camera, self.headless.target()).unwrap();
            }
            if self.rng.u8(..16) == 0 {
                self.headless.renderer.pick([self.rng.u32(..96), self.rng.u32(..96)]);
            }
            if self.rng.u8(..64) == 0 {
                let surfaces = self.headless.render_surfaces(scene, camera).unwrap();
                assert!(
                    surfaces.iter().all(|(_, it)| it.normal.is_finite() && it.position.is_finite())
                );
            } else {
                in_flight.push_back(self.headless.render(scene, camera).unwrap().submission);
            }
            if self.rng.u8(..8) == 0 {
                assert!(
                    self.headless.read::<Vec4>().unwrap().iter().all(|texel| texel.is_finite())
                );
            } else if in_flight.len() > FRAMES_IN_FLIGHT {
                self.gpu
                    .wait(
                        in_flight.drain(..in_flight.len() - FRAMES_IN_FLIGHT).next_back().flatten(),
                    )
                    .unwrap();
            }
            while let Some(pick) = self.headless.renderer.picked(scene) {
                assert!(pick.hit.is_none_or(|hit| hit.position.is_finite()), "{pick:?}");
            }
        }
    }

    fn change(&mut self) {
        (0..self.rng.u8(..12)).for_each(|_| self.edit());
        let Self { rng, headless, .. } = self;
        if rng.bool() {
            self.camera = viewer::move_camera(rng, self.camera);
        }
        match rng.u8(..64) {
            0..6 => viewer::change_setting(rng, &mut headless.renderer.settings),
            6..8 => headless.resize(viewer::size(rng)).unwrap(),
            8 => headless.renderer.set_time_step(rng.choice([0.0, 0.016, 0.016, 3.0]).unwrap()),
            9 if rng.bool() => headless.renderer.cut(),
            _ => {}
        }
    }

    /// Returns the share of pixels that differ. Both start from a cut, so that they have the same jitter and noise, but only one is restarted.
    fn compare_with_fresh(&mut self, what: &str) -> f32 {
        self.editor.stop_clocks();
        let chosen = self.headless.renderer.settings.clone();
        // Without the settings that allow a picture to lag.
        let settings = Settings {
            upload_kib: None,
            repeatable: true,
            debug_view: DebugView::Off,
            shadows: Shadows { update: ShadowUpdate::OnChange, ..chosen.shadows },
            ray_tracing: RayTracing { update: RtDynamicMode::Auto, ..chosen.ray_tracing },
            ..chosen.clone()
        };
        let size = self.headless.size().max(UVec2::splat(24));
        let mut camera = self.camera;
        camera.rotation = Camera::looking_at(camera.position, DVec3::ZERO).rotation;
        self.fresh.renderer.restart();
        let [soaked, fresh] = [&mut self.headless, &mut self.fresh].map(|headless| {
            headless.renderer.settings = settings.clone();
            headless.resize(size).unwrap();
            headless.renderer.set_time_step(0.016);
            headless.renderer.cut();
            headless.render(&self.editor.scene, &camera).unwrap();
            Picture::drawn_by(headless, &self.editor.scene, &camera)
        });
        self.headless.renderer.settings = chosen;
        // Half floats round a little differently, which now and then sends a ray another way.
        let differs =
            |&(pixel, color): &(UVec2, Vec3)| relative_error(soaked.at(pixel), color, 0.05) > 0.01;
        let share = fresh.pixels().filter(differs).count() as f32 / fresh.texels.len() as f32;
        if share >= MOST_DIFFERING {
            println!("{what} differs, with {settings:?}");
            soaked.report(what, Some(&fresh));
        }
        share
    }

    /// In bytes: the soaked renderers', what the device has beside those and the fresh one's, and the process's.
    fn memory(&self) -> [u64; 3] {
        self.gpu.wait(None).unwrap();
        let held = self.headless.renderer.gpu_memory_bytes() + self.other_view.gpu_memory_bytes();
        let fresh = self.fresh.renderer.gpu_memory_bytes();
        let all =
            self.gpu.device.generate_allocator_report().map_or(0, |it| it.total_allocated_bytes);
        [held, all.saturating_sub(held + fresh), resident_bytes().unwrap_or(0)]
    }
}
