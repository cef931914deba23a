//! The model and the sky that the user has asked for, on their way from the disk.

use std::{
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, TryRecvError},
    thread,
};

use specula::{Environment, import::Loader};

use super::follow::{Follower, Slot, Wake};
use crate::{
    options::Options,
    stage::{self, Loaded},
};

const MODELS: [&str; 2] = ["glb", "gltf"];
const SKIES: [&str; 6] = ["hdr", "exr", "png", "jpg", "jpeg", "webp"];

pub struct Files {
    /// With the options that it was loaded by.
    pub model: Slot<(Loaded, Options)>,
    pub sky: Slot<Sky>,
    /// Those of the command line that are not about its one file.
    common: Options,
    dialog: Option<Receiver<PathBuf>>,
    wake: Wake,
}

#[derive(Clone)]
pub struct Sky {
    pub path: PathBuf,
    pub environment: Environment,
    /// Whether to brighten it to suit the scene's sun. `--env` gives what `render` would.
    pub matches_sun: bool,
}

impl Files {
    /// Starts loading what the options name.
    pub fn new(options: &Options, wake: Wake) -> Self {
        let common = Options {
            scene_index: None,
            variant: None,
            animation: None,
            time: None,
            eye: None,
            target: None,
            ..options.clone()
        };
        let (model, sky) = Default::default();
        let mut files = Self { model, sky, common, dialog: None, wake };
        files.open_model(options.clone());
        if let Some(path) = &options.env {
            files.open_sky(path.clone(), false);
        }
        files
    }

    /// A picture is a sky. Anything else is tried as a model, whose loader can say what is wrong.
    pub fn open(&mut self, path: PathBuf) {
        let extension = path.extension().unwrap_or_default();
        if SKIES.iter().any(|sky| extension.eq_ignore_ascii_case(sky)) {
            self.open_sky(path, true);
        } else {
            self.open_model(Options { scene: Some(path), ..self.common.clone() });
        }
    }

    /// Shows the system's dialog for choosing files, without waiting for it.
    pub fn ask(&mut self) {
        if self.dialog.is_some() {
            return;
        }
        let chosen = rfd::AsyncFileDialog::new()
            .set_title("Open a model or a sky")
            .add_filter("Models and skies", &[MODELS.as_slice(), &SKIES].concat())
            .pick_files();
        let ((sender, receiver), wake) = (mpsc::channel(), self.wake.clone());
        self.dialog = Some(receiver);
        thread::spawn(move || {
            let chosen = pollster::block_on(chosen).unwrap_or_default();
            chosen.into_iter().for_each(move |file| _ = sender.send(file.path().to_owned()));
            wake();
        });
    }

    /// Opens what has been chosen in the dialog.
    pub fn take_answer(&mut self) {
        while let Some(dialog) = &self.dialog {
            match dialog.try_recv() {
                Ok(path) => self.open(path),
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => self.dialog = None,
            }
        }
    }

    fn open_model(&mut self, options: Options) {
        // The window sets these itself, so that they can change and a reload cannot fail by them.
        let plain = Options { env: None, variant: None, animation: None, ..options.clone() };
        self.model.open(Follower::start(options.scene.clone(), self.wake.clone(), move |job| {
            let loader = Loader::new()
                .on_progress(|done, total| job.progress(done, total))
                .on_side_file(|path| job.reads(path));
            Ok((stage::load(&plain, loader)?, options.clone()))
        }));
    }

    fn open_sky(&mut self, path: PathBuf, matches_sun: bool) {
        self.sky.open(Follower::start(Some(path.clone()), self.wake.clone(), move |_| {
            Ok(Sky { environment: stage::environment(&path)?, path: path.clone(), matches_sun })
        }));
    }
}

/// What to call a file, or the demo, in the window.
pub fn display_name(path: Option<&Path>) -> String {
    path.map_or("Demo".into(), |it| it.file_name().unwrap_or(it.as_os_str()).display().to_string())
}
