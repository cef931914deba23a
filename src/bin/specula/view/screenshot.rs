//! Screenshots: the scene holds still until its picture has settled, which then gets a free name.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{exhibit::Exhibit, picture::Picture};
use crate::output::PictureFormat;

pub struct Screenshots {
    folder: PathBuf,
    pending: Option<Pending>,
}

struct Pending {
    was_playing: bool,
    /// Asked for twice, so it need not settle.
    hurried: bool,
}

impl Screenshots {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, pending: None }
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub fn ask(&mut self, exhibit: &mut Exhibit) {
        let was_playing = std::mem::take(&mut exhibit.playback.transport.playing);
        match &mut self.pending {
            Some(pending) => pending.hurried = true,
            None => self.pending = Some(Pending { was_playing, hurried: false }),
        }
    }

    pub fn cancel(&mut self, exhibit: Option<&mut Exhibit>) {
        if let Some((pending, exhibit)) = self.pending.take().zip(exhibit) {
            exhibit.playback.transport.playing |= pending.was_playing;
        }
    }

    /// Saves the picture, if that has been asked for and it is ready.
    pub fn take(&mut self, exhibit: &mut Exhibit, picture: &Picture) -> Option<Result<PathBuf>> {
        let hurried = self.pending.as_ref()?.hurried && picture.refinement() > 0.0;
        (hurried || picture.is_finished()).then(|| {
            self.cancel(Some(exhibit));
            let png = PictureFormat::Png.encode(picture.size(), &picture.read()?)?;
            let name = exhibit.path.as_deref().and_then(Path::file_stem).unwrap_or("demo".as_ref());
            let failed = || format!("no screenshot could be saved in {}", self.folder.display());
            save(&self.folder, name, &png).with_context(failed)
        })
    }
}

/// Writes `NAME-1.png`, or the first number after it that is free, in one step.
fn save(folder: &Path, name: &OsStr, png: &[u8]) -> std::io::Result<PathBuf> {
    let mut number = 0u64;
    loop {
        number += 1;
        let mut file = name.to_owned();
        file.push(format!("-{number}.png"));
        let path = folder.join(file);
        let is_taken = || path.symlink_metadata().is_ok();
        if !is_taken() {
            match specula::testing::create_file(&path, png) {
                // Another program has just taken the name.
                Err(_) if is_taken() => {}
                outcome => return outcome.map(|()| path),
            }
        }
    }
}
