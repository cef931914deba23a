//! What the user sees and has chosen. It outlives the device.

use anyhow::{Context, Result};
use specula::{Error, Settings, glam::UVec2};

use super::{
    exhibit::Exhibit,
    files::{Files, Sky},
    input::Command,
    picture::{Picture, Shot, Subject},
    rehearsal::Rehearsal,
    screenshot::Screenshots,
    ui::{
        Layout, debug_view_after,
        notices::{Notices, Topic, log},
        timings::Timings,
    },
};

pub struct Session {
    pub files: Files,
    pub exhibit: Option<Exhibit>,
    pub sky: Option<Sky>,
    pub settings: Settings,
    pub vsync: bool,
    pub layout: Layout,
    pub notices: Notices,
    pub timings: Timings,
    pub screenshots: Screenshots,
    /// Of the next exhibit. The picture stands still meanwhile.
    pub rehearsal: Option<Rehearsal>,
}

impl Session {
    pub fn new(arguments: &super::Arguments, settings: Settings, files: Files) -> Self {
        Self {
            files,
            exhibit: None,
            sky: None,
            settings: Settings { premultiplied_alpha: false, ..settings },
            vsync: !arguments.no_vsync,
            layout: Layout { panel: !arguments.no_panel, help: false },
            notices: Notices::default(),
            timings: Timings::default(),
            screenshots: Screenshots::new(arguments.screenshots.clone()),
            rehearsal: None,
        }
    }

    /// `size` is the picture's. The window's own commands are ignored.
    pub fn obey(&mut self, command: Command, picture: &mut Picture, size: UVec2, seconds: f32) {
        match (command, &mut self.exhibit) {
            (Command::Open, _) => self.files.ask(),
            (Command::Reload, _) => {
                self.files.model.reload();
                self.files.sky.reload();
            }
            (Command::Panel, _) => self.layout.panel ^= true,
            (Command::Help, _) => self.layout.help ^= true,
            (Command::StepDebugView(steps), _) => {
                let (view, name) = debug_view_after(self.settings.debug_view, steps);
                self.settings.debug_view = view;
                self.notices.news(Topic::View, name.into());
            }
            (Command::Dismiss, exhibit) => {
                self.layout.help = false;
                self.notices.clear_all();
                self.files.model.give_up();
                self.files.sky.give_up();
                self.screenshots.cancel(exhibit.as_mut());
                exhibit.iter_mut().for_each(|exhibit| exhibit.select(None));
            }
            (_, None) => {}
            (Command::Pick(place), _) => picture.pick(place),
            (Command::Frame, Some(exhibit)) => exhibit.frame(size.x as f32 / size.y as f32),
            (Command::PlayPause, Some(exhibit)) => exhibit.playback.transport.playing ^= true,
            (Command::Screenshot, Some(exhibit)) => self.screenshots.ask(exhibit),
            (_, Some(exhibit)) => exhibit.navigation.obey(command, seconds),
        }
    }

    /// Moves the scene on, draws it if need be, and says whether it has.
    pub fn draw(&mut self, picture: &mut Picture, size: UVec2, seconds: f32, busy: bool) -> bool {
        let (Some(exhibit), None) = (&mut self.exhibit, &self.rehearsal) else { return false };
        let drawn = exhibit.advance(seconds, !self.screenshots.is_pending()).and_then(|camera| {
            let mut settings = self.settings.clone();
            // Waves and sparks keep the renderer's time, which exposure cannot then wait for.
            let transport = &exhibit.playback.transport;
            let seconds = match exhibit.content.model() {
                Some(_) => seconds,
                None if transport.playing => seconds * transport.speed,
                None => {
                    settings.auto_exposure.seconds = 0.0;
                    0.0
                }
            };
            let (scene, changed) = (&exhibit.scene, std::mem::take(&mut exhibit.changed));
            let subject = Subject { camera, settings, size };
            picture.draw(Shot { scene, subject, changed, seconds, busy })
        });
        let drawn = match drawn {
            Ok(drawn) => drawn,
            // The window opens another.
            Err(Error::DeviceLost) => return false,
            Err(error) => {
                self.screenshots.cancel(Some(exhibit));
                exhibit.playback.transport.playing = false;
                self.notices.error(Topic::Drawing, error);
                return false;
            }
        };
        if drawn {
            self.notices.clear(Topic::Drawing);
            self.timings.record(picture.renderer.pass_times(), seconds);
        }
        if let Some(hit) = picture.picked(&exhibit.scene) {
            exhibit.select(hit);
        }
        match self.screenshots.take(exhibit, picture) {
            Some(Ok(path)) => {
                self.notices.news(Topic::Screenshot, format!("Saved {}", path.display()))
            }
            Some(Err(error)) => self.notices.error(Topic::Screenshot, error),
            None => {}
        }
        drawn
    }

    /// Puts what has been loaded on show, and says whether anything has happened.
    pub fn receive(&mut self, picture: &mut Picture, size: UVec2) -> bool {
        self.files.take_answer();
        if let Some(sky) = self.files.sky.take() {
            let outcome = sky.and_then(|sky| self.set_sky(Some(sky)));
            outcome.unwrap_or_else(|error| self.notices.error(Topic::Sky, error));
            return true;
        }
        let outcome = match self.rehearsal.take_if(|it| it.has_ended()) {
            Some(ended) => Some(self.put_on_show(ended, picture)),
            None if self.rehearsal.is_some() => None,
            None => self.files.model.take().map(|model| {
                let (loaded, options) = model?;
                let mut new = Exhibit::new(loaded, options, size)?;
                new.set_sky(self.sky.as_ref())?;
                self.rehearsal = Some(Rehearsal::start(new, picture, self.settings.clone()));
                Ok(())
            }),
        };
        outcome
            .map(|it| it.unwrap_or_else(|error| self.notices.error(Topic::Model, error)))
            .is_some()
    }

    pub fn set_sky(&mut self, sky: Option<Sky>) -> Result<()> {
        if let Some(exhibit) = &mut self.exhibit {
            exhibit.set_sky(sky.as_ref())?;
        }
        if sky.is_none() {
            self.files.sky = Default::default();
        }
        self.sky = sky;
        self.notices.clear(Topic::Sky);
        Ok(())
    }

    fn put_on_show(&mut self, rehearsal: Rehearsal, picture: &mut Picture) -> Result<()> {
        let (mut new, outcome) = rehearsal.finish(picture);
        if outcome != Err(Error::DeviceLost) {
            outcome.with_context(|| new.name())?;
        }
        self.screenshots.cancel(self.exhibit.as_mut());
        new.set_sky(self.sky.as_ref())?;
        new.warnings.iter().for_each(|warning| log(format_args!("warning: {warning}")));
        self.notices.clear(Topic::Model);
        if let Some(old) = self.exhibit.as_ref().filter(|old| old.path == new.path) {
            new.resume(old)?;
            self.notices.news(Topic::Model, format!("Reloaded {}", new.name()));
        }
        if !new.warnings.is_empty() && !self.layout.panel {
            self.notices.news(Topic::Model, format!("{} has warnings. H shows them.", new.name()));
        }
        self.exhibit = Some(new);
        Ok(())
    }
}
