//! Loads a file on another thread, and again whenever it or anything that it read has changed.
//!
//! It asks after files by name. So it does not matter whether an editor writes in place, renames a
//! draft over the file or replaces its whole folder, nor whether the disk is a remote one.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, SystemTime},
};

use anyhow::{Result, anyhow};

const INTERVAL: Duration = Duration::from_millis(200);

/// Has the window draw a frame.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// The steps done and their total, which is 0 until it is known.
pub type Progress = (usize, usize);

/// The file on show, and the one that will replace it if it loads.
pub struct Slot<T> {
    shown: Option<Follower<T>>,
    opening: Option<Follower<T>>,
}

/// Its thread ends when it is dropped.
pub struct Follower<T> {
    path: Option<PathBuf>,
    progress: Arc<Mutex<Option<Progress>>>,
    outcomes: Receiver<Result<T>>,
    reload: Sender<()>,
}

/// What the loading function reports to.
pub struct Job {
    stamps: Mutex<BTreeMap<PathBuf, Stamp>>,
    progress: Arc<Mutex<Option<Progress>>>,
    wake: Wake,
}

/// The time and the size of a file, if it is there.
type Stamp = Option<(SystemTime, u64)>;

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { shown: None, opening: None }
    }
}

impl<T> Slot<T> {
    pub fn open(&mut self, follower: Follower<T>) {
        self.opening = Some(follower);
    }

    /// Stops waiting for another file to load or be mended.
    pub fn give_up(&mut self) {
        self.opening.take_if(|_| self.shown.is_some());
    }

    pub fn reload(&self) {
        self.followers().for_each(|follower| _ = follower.reload.send(()));
    }

    /// What is being loaded, and how far that has got.
    pub fn loading(&self) -> Option<(Option<&Path>, Progress)> {
        self.followers().find_map(|it| Some((it.path.as_deref(), (*lock(&it.progress))?)))
    }

    /// The outcome of a load that has ended since the last call. This never waits.
    pub fn take(&mut self) -> Option<Result<T>> {
        let opened = self.opening.as_ref().and_then(Follower::take);
        if let Some(Ok(_)) = opened {
            self.shown = self.opening.take();
        }
        opened.or_else(|| self.shown.as_ref()?.take())
    }

    fn followers(&self) -> impl Iterator<Item = &Follower<T>> {
        self.opening.iter().chain(&self.shown)
    }
}

impl<T> Follower<T> {
    /// Without a `path`, what `load` makes is built in.
    pub fn start(
        path: Option<PathBuf>,
        wake: Wake,
        load: impl Fn(&Job) -> Result<T> + Send + 'static,
    ) -> Self
    where
        T: Send + 'static,
    {
        let ((sender, outcomes), (reload, asked)) = (mpsc::channel(), mpsc::channel());
        let job = Job { stamps: Mutex::default(), progress: Arc::default(), wake };
        let follower =
            Self { path: path.clone(), progress: job.progress.clone(), outcomes, reload };
        thread::spawn(move || {
            loop {
                job.progress(0, 0);
                path.iter().for_each(|path| job.reads(path));
                // A decoder's panic must not leave the window waiting for ever.
                let loaded = catch_unwind(AssertUnwindSafe(|| load(&job)));
                _ = sender.send(loaded.unwrap_or_else(|_| Err(anyhow!("loading has crashed"))));
                (job.wake)();
                let stamps = std::mem::take(&mut *lock(&job.stamps));
                if !wait_for_change(&stamps, &asked) {
                    return;
                }
            }
        });
        follower
    }

    fn take(&self) -> Option<Result<T>> {
        self.outcomes.try_iter().last().inspect(|_| *lock(&self.progress) = None)
    }
}

impl Job {
    /// Call it before reading, so that a save during the load counts as a change.
    pub fn reads(&self, path: &Path) {
        lock(&self.stamps).entry(path.into()).or_insert_with(|| stamp(path));
    }

    pub fn progress(&self, done: usize, total: usize) {
        *lock(&self.progress) = Some((done, total));
        (self.wake)();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Waits until the files have changed and been left alone for a moment, so that a save has ended.
/// False if the follower has gone.
fn wait_for_change(loaded: &BTreeMap<PathBuf, Stamp>, asked: &Receiver<()>) -> bool {
    let mut before = Vec::new();
    loop {
        match asked.recv_timeout(INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            other => return other.is_ok(),
        }
        let now: Vec<_> = loaded.keys().map(|path| stamp(path)).collect();
        if now == before && !now.iter().eq(loaded.values()) {
            return true;
        }
        before = now;
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_loaded_again_however_it_or_its_side_file_is_saved() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        let fill = |folder: &str, side: &str| {
            fs::create_dir(at(folder)).unwrap();
            fs::write(at(folder).join("side"), side).unwrap();
            fs::write(at(folder).join("main"), "side").unwrap();
        };
        fill("model", "1");
        let (sender, woken) = mpsc::channel();
        let wake = Arc::new(move || _ = sender.send(()));
        let path = at("model/main");
        let follower = Follower::start(Some(path.clone()), wake, move |job| {
            let side = path.with_file_name(fs::read_to_string(&path)?);
            job.reads(&side);
            Ok(fs::read_to_string(side)?)
        });
        let expect = |wanted: Option<&str>| {
            while follower.take().is_none_or(|outcome| outcome.ok().as_deref() != wanted) {
                woken.recv_timeout(Duration::from_secs(60)).expect("it was not loaded again");
            }
        };
        expect(Some("1"));
        fs::write(at("model/side"), "22").unwrap();
        expect(Some("22"));
        fs::write(at("draft"), "missing").unwrap();
        fs::rename(at("draft"), at("model/main")).unwrap();
        expect(None);
        fs::write(at("model/missing"), "333").unwrap();
        expect(Some("333"));
        fill("export", "4444");
        fs::remove_dir_all(at("model")).unwrap();
        fs::rename(at("export"), at("model")).unwrap();
        expect(Some("4444"));
    }
}
