//! One frame of the window, from top to bottom.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use egui::ViewportId;
use specula::{Settings, glam::UVec2, headless::DeviceLimits};
use winit::{
    event::WindowEvent,
    window::{Fullscreen, Window},
};

use super::{
    Arguments,
    files::Files,
    input::{Command, Input},
    painter::{Painter, Painting},
    picture::{LULL, Picture},
    screen::Screen,
    session::Session,
    ui::{self, notices::Topic},
};

/// How often a window that cannot be drawn in looks again. Not every system says when it can.
const RETRY: Duration = Duration::from_millis(250);
/// How often it looks after what will soon be ready.
const GLANCE: Duration = Duration::from_millis(50);
/// The first step after a rest, and the longest one.
const STEPS: (f32, f32) = (1.0 / 60.0, 2.0);
/// A device that is lost again this soon is being brought down by the scene.
const PROBATION: Duration = Duration::from_secs(30);

pub enum Next {
    /// Or sooner, if something happens.
    FrameIn(Duration),
    Quit,
}

pub struct Viewer {
    pub window: Arc<Window>,
    graphics: Graphics,
    session: Session,
    input: Input,
    limits: DeviceLimits,
    title: String,
    occluded: bool,
    /// Unless the window has rested since.
    last_frame: Option<Instant>,
    last_input: Instant,
    last_device_loss: Option<Instant>,
}

/// All that goes with the device. egui does, since it sends its font only once.
struct Graphics {
    screen: Screen,
    painter: Painter,
    picture: Picture,
    egui: egui_winit::State,
}

impl Graphics {
    fn new(
        window: &Arc<Window>,
        limits: DeviceLimits,
        shader_cache: Option<PathBuf>,
    ) -> Result<Self> {
        let screen = Screen::new(window, limits)?;
        let largest = screen.gpu.device.limits().max_texture_dimension_2d as usize;
        let (context, scale) = (ui::context(), Some(window.scale_factor() as f32));
        Ok(Self {
            painter: Painter::new(&screen.gpu, screen.format),
            picture: Picture::new(&screen.gpu, shader_cache)?,
            egui: egui_winit::State::new(
                context,
                ViewportId::ROOT,
                window,
                scale,
                None,
                Some(largest),
            ),
            screen,
        })
    }
}

impl Viewer {
    pub fn new(
        window: Arc<Window>,
        arguments: &Arguments,
        settings: Settings,
        files: Files,
    ) -> Result<Self> {
        let limits = arguments.options.limits.into();
        Ok(Self {
            graphics: Graphics::new(&window, limits, arguments.options.shader_cache.clone())?,
            session: Session::new(arguments, settings, files),
            input: Input::default(),
            title: window.title(),
            window,
            limits,
            occluded: false,
            last_frame: None,
            last_input: Instant::now(),
            last_device_loss: None,
        })
    }

    /// Keeps an event for the next frame.
    pub fn notice(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::Occluded(occluded) => self.occluded = *occluded,
            WindowEvent::DroppedFile(path) => self.session.files.open(path.clone()),
            _ => {}
        }
        if self.graphics.egui.on_window_event(&self.window, event).repaint {
            self.last_input = Instant::now();
            self.window.request_redraw();
        }
    }

    pub fn frame(&mut self) -> Result<Next> {
        let (began, last_frame) = (Instant::now(), self.last_frame.take());
        if self.is_hidden() {
            return Ok(Next::FrameIn(RETRY));
        }
        if self.graphics.screen.is_device_lost() && self.session.rehearsal.is_none() {
            self.replace_device()?;
        }
        let seconds = last_frame.map_or(STEPS.0, |last| (began - last).as_secs_f32().min(STEPS.1));
        let Self { window, session, input, .. } = self;
        let Graphics { screen, painter, picture, egui } = &mut self.graphics;

        // The panel, and what the user asks for.
        let (context, events) = (egui.egui_ctx().clone(), egui.take_egui_input(window));
        let had_input = !events.events.is_empty();
        let (mut output, area, commands) = ui::run(&context, events, input, session, picture);
        egui.handle_platform_output(window, output.platform_output);
        let size = (area.size() * output.pixels_per_point).round();
        let size = UVec2::new(size.x as u32, size.y as u32).max(UVec2::ONE);
        for &command in &commands {
            match command {
                Command::Quit => {
                    output.textures_delta.clear();
                    return Ok(Next::Quit);
                }
                Command::FullScreen => window.set_fullscreen(
                    window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)),
                ),
                _ => session.obey(command, picture, size, seconds),
            }
        }

        // The scene, and the panel beside it.
        let busy = self.last_input.elapsed() < LULL && !session.screenshots.is_pending();
        let drawn = session.draw(picture, size, seconds, busy);
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        let painting = Painting { primitives, pixels_per_point: output.pixels_per_point };
        let frame = screen.acquire(session.vsync, session.rehearsal.is_some());
        let target = frame.iter().flatten().next().map(|frame| &frame.texture);
        painter.paint(target, &painting, &picture.target, output.textures_delta);
        let presented = frame?.map(|frame| screen.present(frame)).is_some();
        if drawn {
            picture.took(began.elapsed());
        }

        // What has been loaded meanwhile, and when the next frame is due.
        let received = session.receive(picture, size);
        let changed = session.exhibit.as_ref().is_some_and(|exhibit| exhibit.changed);
        let unfinished = session.exhibit.is_some() && !picture.is_finished();
        let delay = output.viewport_output[&ViewportId::ROOT].repaint_delay;
        self.update_title();
        Ok(Next::FrameIn(if !presented || self.session.rehearsal.is_some() {
            GLANCE
        } else if drawn || received || changed || had_input || !commands.is_empty() {
            self.last_frame = Some(began);
            Duration::ZERO
        } else if unfinished {
            delay.min(GLANCE)
        } else {
            delay
        }))
    }

    pub fn close(mut self) {
        self.window.set_visible(false);
        // A driver must not be at work while the program ends.
        self.session.rehearsal.take().map(|it| it.finish(&mut self.graphics.picture));
    }

    fn is_hidden(&self) -> bool {
        let size = self.window.inner_size();
        self.occluded
            || size.width.min(size.height) == 0
            || self.window.is_minimized() == Some(true)
    }

    fn replace_device(&mut self) -> Result<()> {
        let last = self.last_device_loss.replace(Instant::now());
        ensure!(last.is_none_or(|it| it.elapsed() > PROBATION), "the GPU device keeps being lost");
        self.graphics.screen.release_window();
        let shader_cache = self.graphics.picture.shader_cache.clone();
        self.graphics = Graphics::new(&self.window, self.limits, shader_cache)?;
        self.session
            .notices
            .news(Topic::Device, "The GPU was lost, and has been opened again".into());
        Ok(())
    }

    fn update_title(&mut self) {
        let title = self.session.exhibit.as_ref().map(|it| format!("{} - specula", it.name()));
        if let Some(title) = title.filter(|title| *title != self.title) {
            self.window.set_title(&title);
            self.title = title;
        }
    }
}
