//! Where shadow casters have appeared, vanished or moved.

use std::collections::VecDeque;

use glam::DVec3;
use smallvec::SmallVec;

use super::workload::Share;
use crate::{Bounds, scene::MAX_COORDINATE};

/// Places beyond this many are merged, which can only cause more shadows to be drawn again.
const MOST_PLACES: usize = 64;
/// The same for one chunk of instances.
const MOST_NOTES: usize = 8;
/// A view that has missed more syncs with changes than this draws all its shadows again.
const REMEMBERED_SYNCS: usize = 8;

type Places = SmallVec<[Bounds; 1]>;

#[derive(Default)]
pub(crate) struct Disturbances {
    /// Among the casters that stand still.
    pub still: Places,
    /// Among those that are `INSTANCE_MOBILE`, and SDFs.
    pub mobile: Places,
}

impl Disturbances {
    pub(super) fn note(&mut self, share: &Share, bounds: Bounds) {
        if share.casts_shadows {
            add(if share.mobile { &mut self.mobile } else { &mut self.still }, bounds, MOST_NOTES);
        }
    }

    pub(super) fn extend(&mut self, other: &Self) {
        other.still.iter().for_each(|&bounds| add(&mut self.still, bounds, MOST_PLACES));
        other.mobile.iter().for_each(|&bounds| add(&mut self.mobile, bounds, MOST_PLACES));
    }

    pub(super) fn everywhere() -> Self {
        let everything = Bounds::around(DVec3::ZERO, DVec3::splat(MAX_COORDINATE));
        Self { still: [everything].into(), mobile: Places::new() }
    }
}

fn add(places: &mut Places, bounds: Bounds, most: usize) {
    match places.get_mut(most - 1) {
        Some(last) => *last = last.union(bounds),
        None => places.push(bounds),
    }
}

/// The disturbances of the latest syncs, for views that do not draw after each.
#[derive(Default)]
pub(super) struct Log {
    entries: VecDeque<(u64, Disturbances)>,
    /// The sync of the last entry that was dropped.
    forgotten: u64,
}

impl Log {
    pub fn push(&mut self, sync: u64, disturbances: Disturbances) {
        if disturbances.still.is_empty() && disturbances.mobile.is_empty() {
            return;
        }
        self.entries.push_back((sync, disturbances));
        let surplus = self.entries.len().saturating_sub(REMEMBERED_SYNCS);
        self.entries.drain(..surplus).for_each(|(sync, _)| self.forgotten = sync);
    }

    pub fn after(&self, seen: u64) -> Disturbances {
        let mut all = if seen < self.forgotten {
            Disturbances::everywhere()
        } else {
            Disturbances::default()
        };
        self.entries.iter().filter(|(sync, _)| *sync > seen).for_each(|(_, it)| all.extend(it));
        all
    }
}
