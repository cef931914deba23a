//! What renderers that were made from one another have in common: their compiled shaders, and one
//! copy on the GPU of each scene that any of them shows.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::{
    Scene,
    frame::SceneCopy,
    gpu::{Pipelines, SceneMemory},
};

#[derive(Default)]
pub(crate) struct Store {
    pub pipelines: Pipelines,
    pub mirrors: Mirrors,
}

#[derive(Clone, Default)]
pub(crate) struct Shared(Arc<Mutex<Store>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(|poisoned| {
            // A custom pass has panicked in the middle of a frame.
            self.0.clear_poison();
            let mut store = poisoned.into_inner();
            store.mirrors.0.clear();
            store
        })
    }
}

/// A renderer's share in a mirror, which lasts for as long as there is one.
#[derive(Clone, Default)]
pub(crate) struct Claim(Arc<()>);

/// One scene on the GPU.
pub(crate) struct Mirror {
    scene: u32,
    claim: Claim,
    pub copy: SceneCopy,
    pub memory: SceneMemory,
}

#[derive(Default)]
pub(crate) struct Mirrors(Vec<Mirror>);

impl Mirrors {
    /// Moves `claim` to the scene's mirror, and says whether it was there already.
    pub fn claim(&mut self, scene: &Scene, claim: &mut Claim) -> (&mut Mirror, bool) {
        let known = self.0.iter().find(|mirror| mirror.scene == scene.id);
        let old = std::mem::replace(claim, known.map(|it| it.claim.clone()).unwrap_or_default());
        let kept = Arc::ptr_eq(&old.0, &claim.0);
        drop(old);
        self.0.retain(|mirror| Arc::strong_count(&mirror.claim.0) > 1);
        let index = self.position(claim).unwrap_or_else(|| {
            let (copy, memory) = Default::default();
            self.0.push(Mirror { scene: scene.id, claim: claim.clone(), copy, memory });
            self.0.len() - 1
        });
        (&mut self.0[index], kept)
    }

    pub fn get(&self, claim: &Claim) -> Option<&Mirror> {
        Some(&self.0[self.position(claim)?])
    }

    /// Every renderer that has shown it starts afresh.
    pub fn discard(&mut self, claim: &Claim) {
        self.0.retain(|mirror| !Arc::ptr_eq(&mirror.claim.0, &claim.0));
    }

    fn position(&self, claim: &Claim) -> Option<usize> {
        self.0.iter().position(|mirror| Arc::ptr_eq(&mirror.claim.0, &claim.0))
    }
}
