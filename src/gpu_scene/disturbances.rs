//! Where shadow casters have appeared, vanished or moved.

use std::collections::VecDeque;

use glam::DVec3;
use smallvec::SmallVec;

use super::workload::Share;
use crate::{Bounds, scene::MAX_COORDINATE};

/// Places beyond this many are merged, which can only cause more shadows to be drawn again.
const MOST_PLACES: usize = 64;
/// The same for one chunk of instances.
const MOST_NOTES: usize = 4;
/// A view that has missed more syncs with changes than this draws all its shadows again.
const REMEMBERED_SYNCS: usize = 8;

type Places = SmallVec<[Bounds; 1]>;

#[derive(Default)]
pub(crate) struct Disturbances {
    /// Casters that stand still. They tend to leave in one place and arrive in another, so the two
    /// are not merged.
    left: Places,
    arrived: Places,
    /// Casters that are `INSTANCE_MOBILE`, and SDFs.
    pub mobile: Places,
}

impl Disturbances {
    pub fn still(&self) -> impl Iterator<Item = &Bounds> {
        self.left.iter().chain(&self.arrived)
    }

    pub(super) fn note(&mut self, share: &Share, bounds: Bounds, arrives: bool) {
        let places = match share.mobile {
            _ if !share.casts_shadows => return,
            true => &mut self.mobile,
            false if arrives => &mut self.arrived,
            false => &mut self.left,
        };
        add(places, bounds, MOST_NOTES);
    }

    pub(super) fn extend(&mut self, other: &Self) {
        let own = [&mut self.left, &mut self.arrived, &mut self.mobile];
        for (places, more) in own.into_iter().zip([&other.left, &other.arrived, &other.mobile]) {
            more.iter().for_each(|&bounds| add(places, bounds, MOST_PLACES));
        }
    }

    pub(super) fn everywhere() -> Self {
        let everything = Bounds::around(DVec3::ZERO, DVec3::splat(MAX_COORDINATE));
        Self { left: [everything].into(), ..Self::default() }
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
        if disturbances.still().next().is_none() && disturbances.mobile.is_empty() {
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
