//! The scene's picture, which is drawn only until it has settled, and coarsely while it moves on a
//! slow device.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use specula::{
    Camera, FrameReport, Hit, Renderer, Result, Scene, Settings,
    glam::{UVec2, Vec2},
    headless::Gpu,
    wgpu::{self, TextureFormat},
};

/// Motion is drawn at a smaller size where a frame takes longer than this.
const SLOW_FRAME_SECONDS: f32 = 0.08;
const MAX_COARSENESS: u32 = 4;
/// A pause between moves that is shorter than this does not start the slow frames at full size.
pub const LULL: Duration = Duration::from_millis(350);

/// What a frame is to show.
pub struct Shot<'a> {
    pub scene: &'a Scene,
    pub subject: Subject,
    /// Whether the scene has been edited, or moves by itself.
    pub changed: bool,
    pub seconds: f32,
    /// The user is at work, and would feel a slow frame.
    pub busy: bool,
}

#[derive(PartialEq)]
pub struct Subject {
    pub camera: Camera,
    pub settings: Settings,
    pub size: UVec2,
}

pub struct Picture {
    pub target: wgpu::Texture,
    pub renderer: Renderer,
    /// Whether motion may be drawn at a smaller size.
    pub may_coarsen: bool,
    /// Of the last frame.
    pub report: Option<FrameReport>,
    pub adapter: wgpu::AdapterInfo,
    pub gpu: Gpu,
    pub shader_cache: Option<PathBuf>,
    subject: Option<Subject>,
    changed_at: Instant,
    /// At full size since then.
    still_frames: u32,
    finished: bool,
    pace: Pace,
    picks: Vec<Vec2>,
}

/// How long the device takes over a frame at full size.
#[derive(Default)]
struct Pace {
    /// The last three frames, as any one of them may have had shaders to compile.
    seconds_per_pixel: [f32; 3],
}

fn new_renderer(gpu: &Gpu, shader_cache: Option<&Path>) -> Renderer {
    let mut renderer = Renderer::new(&gpu.device, &gpu.queue);
    if let Some(folder) = shader_cache {
        renderer.cache_shaders_in(folder);
    }
    renderer
}

impl Picture {
    pub fn new(gpu: &Gpu, shader_cache: Option<PathBuf>) -> Result<Self> {
        Ok(Self {
            target: gpu.create_target(UVec2::ONE, TextureFormat::Rgba8Unorm)?,
            renderer: new_renderer(gpu, shader_cache.as_deref()),
            shader_cache,
            may_coarsen: true,
            report: None,
            adapter: gpu.device.adapter_info(),
            gpu: gpu.clone(),
            subject: None,
            changed_at: Instant::now(),
            still_frames: 0,
            finished: false,
            pace: Pace::default(),
            picks: Vec::new(),
        })
    }

    /// Draws a frame if one is due, and says whether it has. After an error none is due until
    /// something changes.
    pub fn draw(&mut self, Shot { scene, subject, changed, seconds, busy }: Shot) -> Result<bool> {
        let changed = changed || self.subject.as_ref() != Some(&subject);
        if changed {
            (self.changed_at, self.still_frames, self.finished) = (Instant::now(), 0, false);
        }
        let coarseness = self.pace.coarseness(subject.size);
        let moving = changed || self.changed_at.elapsed() < LULL;
        let size = subject.size / if moving && self.may_coarsen { coarseness } else { 1 };
        let gives_way = coarseness > 1 && (moving || busy) && !changed;
        let picking = !self.picks.is_empty() || self.renderer.pending_picks() > 0;
        if (self.finished || gives_way) && !picking {
            return Ok(false);
        }
        let Subject { camera, settings, .. } = self.subject.insert(subject);
        self.renderer.settings = settings.clone();
        self.renderer.set_time_step(seconds);
        let camera = *camera;
        let drawn = self.render(scene, &camera, size.max(UVec2::ONE));
        self.finished = drawn.is_err() || self.has_settled();
        drawn.map(|()| true)
    }

    /// Takes the time of a whole frame of the window in which [`Self::draw`] drew.
    pub fn took(&mut self, time: Duration) {
        self.pace.record(time.as_secs_f32(), self.size(), self.is_full_size());
    }

    /// Whether further frames would add nothing.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// From 0 to 1.
    pub fn refinement(&self) -> f32 {
        (self.still_frames as f32 / self.renderer.settings.frames_to_settle() as f32).min(1.0)
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.target.width(), self.target.height())
    }

    pub fn is_full_size(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.size == self.size())
    }

    /// Waits for the GPU. It fails if the last frame did.
    pub fn read(&self) -> anyhow::Result<Vec<u32>> {
        anyhow::ensure!(self.still_frames > 0, "there is no picture to save");
        Ok(self.gpu.read(&self.target)?)
    }

    /// Leaves a new one in its place.
    pub fn take_renderer(&mut self) -> Renderer {
        std::mem::replace(&mut self.renderer, new_renderer(&self.gpu, self.shader_cache.as_deref()))
    }

    /// `place` is from 0 to 1 across and down.
    pub fn pick(&mut self, place: Vec2) {
        self.picks.push(place);
    }

    /// The latest answer, in which `None` is the background.
    pub fn picked(&mut self, scene: &Scene) -> Option<Option<Hit>> {
        std::iter::from_fn(|| self.renderer.picked(scene)).last().map(|pick| pick.hit)
    }

    fn render(&mut self, scene: &Scene, camera: &Camera, size: UVec2) -> Result {
        let picks = std::mem::take(&mut self.picks);
        if size != self.size() {
            self.target = self.gpu.create_target(size, self.target.format())?;
        }
        picks.iter().for_each(|place| self.renderer.pick((place * size.as_vec2()).as_uvec2()));
        // Picks that no frame will answer would keep the window drawing.
        let report = self.renderer.render(scene, camera, &self.target);
        let report = report.inspect_err(|_| drop(self.take_renderer()))?;
        // Frames that queued up in a software driver would hold input back by seconds.
        if self.adapter.device_type == wgpu::DeviceType::Cpu {
            self.gpu.wait(report.submission.clone())?;
        }
        let counts = self.is_full_size() && report.waiting_uploads == 0;
        self.still_frames = if counts { self.still_frames.saturating_add(1) } else { 0 };
        self.report = Some(report);
        Ok(())
    }

    fn has_settled(&self) -> bool {
        let adapting =
            self.changed_at.elapsed().as_secs_f32() < self.renderer.settings.seconds_to_settle();
        self.refinement() == 1.0 && !adapting && self.renderer.pending_picks() == 0
    }
}

impl Pace {
    fn record(&mut self, seconds: f32, size: UVec2, is_full_size: bool) {
        let cost = seconds / size.as_vec2().element_product();
        if is_full_size {
            self.seconds_per_pixel.rotate_left(1);
            self.seconds_per_pixel[2] = cost;
        } else {
            // Part of a frame's cost is the same at any size, so a small frame gives only a bound.
            self.seconds_per_pixel = self.seconds_per_pixel.map(|old| old.min(cost));
        }
    }

    /// What to divide each side by.
    fn coarseness(&self, size: UVec2) -> u32 {
        let cost = self.seconds_per_pixel.into_iter().fold(f32::MAX, f32::min);
        let slowness = cost * size.as_vec2().element_product() / SLOW_FRAME_SECONDS;
        (slowness.sqrt().ceil() as u32).clamp(1, MAX_COARSENESS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The coarseness after each frame of constant motion, given the seconds that each would take
    /// at full size, and those that it takes at any size.
    fn follow(frames: &[f32], fixed: f32) -> Vec<u32> {
        let (mut pace, full) = (Pace::default(), UVec2::new(1200, 600));
        let step = |seconds: &f32| {
            let coarseness = pace.coarseness(full);
            let time = fixed + seconds / coarseness.pow(2) as f32;
            pace.record(time, full / coarseness, coarseness == 1);
            pace.coarseness(full)
        };
        frames.iter().map(step).collect()
    }

    #[test]
    fn motion_gets_coarse_only_while_and_as_far_as_frames_are_slow() {
        assert_eq!(follow(&[5.0, 2.0, 0.0, 3.0, 0.0], 0.017), [1; 5]);
        assert_eq!(follow(&[0.6; 5], 0.017), [1, 1, 3, 3, 3]);
        assert_eq!(follow(&[5.0, 5.0, 5.0, 0.0, 0.0], 0.017), [1, 1, 4, 2, 1]);
        assert_eq!(follow(&[0.0; 5], 0.1), [1, 1, 2, 2, 2]);
    }
}
