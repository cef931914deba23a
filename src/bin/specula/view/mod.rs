//! `specula view`: the event loop, which sleeps unless there is something to draw.

mod exhibit;
mod files;
mod follow;
mod input;
mod navigation;
mod painter;
mod picture;
mod playback;
mod rehearsal;
mod screen;
mod screenshot;
mod session;
mod ui;
mod viewer;

use std::{path::PathBuf, sync::Arc, time::Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::{StartCause, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowId},
};

use self::{
    files::Files,
    viewer::{Next, Viewer},
};
use crate::{options::Options, settings};

#[derive(Args)]
#[command(mut_arg("size", |size| size.default_value("1280x720").help("The window's size, in points")))]
pub struct Arguments {
    /// Where screenshots go.
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    screenshots: PathBuf,
    /// Starts with the panel hidden.
    #[arg(long)]
    no_panel: bool,
    /// Draws frames as fast as it can, not in step with the display.
    #[arg(long)]
    no_vsync: bool,
    #[command(flatten)]
    options: Options,
}

struct App<'a> {
    arguments: &'a Arguments,
    /// What waits for the window to open.
    prepared: Option<(specula::Settings, Files)>,
    viewer: Option<Viewer>,
    outcome: Result<()>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let options = &arguments.options;
    let settings = settings::resolve(options)?;
    // A mistyped name is an error of the command. A broken file is for the window to wait on.
    if let Some(path) = &options.scene {
        path.metadata().with_context(|| path.display().to_string())?;
    }
    ensure!(options.size.min_element() > 0, "a window needs at least one pixel");

    let event_loop =
        event_loop().context("no window can be opened here; `specula render` needs no display")?;
    let proxy = event_loop.create_proxy();
    let files = Files::new(options, Arc::new(move || _ = proxy.send_event(())));
    let mut app =
        App { arguments, prepared: Some((settings, files)), viewer: None, outcome: Ok(()) };
    event_loop.run_app(&mut app)?;
    app.outcome
}

fn event_loop() -> Result<EventLoop<()>, winit::error::EventLoopError> {
    let mut builder = EventLoop::builder();
    // winit reports no dropped files on Wayland, and does on XWayland.
    #[cfg(target_os = "linux")]
    if std::env::var_os("DISPLAY").is_some_and(|display| !display.is_empty()) {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    builder.build()
}

impl App<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some((settings, files)) = self.prepared.take() else { return Ok(()) };
        let size = self.arguments.options.size;
        let attributes = Window::default_attributes()
            .with_title("specula")
            .with_inner_size(LogicalSize::new(size.x, size.y));
        let window = Arc::new(event_loop.create_window(attributes)?);
        self.viewer = Some(Viewer::new(window, self.arguments, settings, files)?);
        self.redraw();
        Ok(())
    }

    fn redraw(&self) {
        self.viewer.iter().for_each(|viewer| viewer.window.request_redraw());
    }

    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.outcome = Err(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.open(event_loop).unwrap_or_else(|error| self.fail(event_loop, error));
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if let StartCause::ResumeTimeReached { .. } = cause {
            event_loop.set_control_flow(ControlFlow::Wait);
            self.redraw();
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, (): ()) {
        self.redraw();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = self.viewer.as_mut().filter(|_| !event_loop.exiting()) else { return };
        let next = match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Ok(Next::Quit),
            WindowEvent::RedrawRequested => viewer.frame(),
            _ => return viewer.notice(&event),
        };
        match next {
            Ok(Next::FrameIn(delay)) if delay.is_zero() => self.redraw(),
            Ok(Next::FrameIn(delay)) => {
                let time = Instant::now().checked_add(delay);
                event_loop.set_control_flow(time.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            }
            Ok(Next::Quit) => event_loop.exit(),
            Err(error) => self.fail(event_loop, error),
        }
    }

    /// The surface has to go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.viewer.take().into_iter().for_each(Viewer::close);
    }
}
