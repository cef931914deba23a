//! Posing a copy of a model by one of its animations.

use std::{fmt, sync::Arc};

use super::{
    clip::Clip,
    rig::{Rig, Wiring},
};
use crate::Scene;

/// An animation of one [`ModelInstance`](super::ModelInstance). A [`Player`](super::Player) keeps
/// time for them, and blends them.
#[derive(Clone)]
pub struct Animation {
    pub(super) clip: Arc<Clip>,
    pub(super) rig: Arc<Rig>,
    wiring: Arc<Wiring>,
}

impl Animation {
    pub(super) fn bind(clip: &Arc<Clip>, rig: &Arc<Rig>) -> Self {
        let targets = clip.targets.iter().map(|(&target, driven)| (target, driven.numbers.clone()));
        Self { clip: clip.clone(), rig: rig.clone(), wiring: Arc::new(rig.wire(targets)) }
    }

    /// Its name in the file, or else its index there, such as `"2"`.
    pub fn name(&self) -> &str {
        &self.clip.name
    }

    /// The time of its last keyframe, in seconds.
    pub fn duration(&self) -> f32 {
        self.clip.duration
    }

    /// Poses the model as it is at a time. The first and last poses hold before and after.
    ///
    /// What the animation does not drive stays as it is, so several can be applied in turn. It
    /// fails, and changes nothing, if anything that it drives has been removed.
    pub fn apply(&self, scene: &mut Scene, seconds: f32) -> crate::Result {
        let _span = tracing::trace_span!("apply_animation").entered();
        self.rig.write(scene, &self.wiring, &self.clip.sample(seconds)?)
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Animation({:?}, {} s)", self.name(), self.duration())
    }
}
