//! Keeps a GPU record for each drawn copy of an object. Slots are grouped in chunks, and the chunks
//! that have changed are brought up to date in parallel.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{
    disturbances::Disturbances,
    extent::{CHUNK, Extent, Region},
    instance_record::{self, INSTANCE_MOBILE, INSTANCE_NEW, Instance, Pose},
    meshes::Meshes,
    poses::Poses,
    records::slot,
    workload::{Share, Workload},
};
use crate::{
    Bounds, PassId, Scene,
    graph::{Buffer, Graph},
    parallel::GRAIN,
    scene::{Cursor, Placement},
    shader_types::shader_struct,
};

/// What has not changed during this many syncs in which others did counts as still again.
const SETTLING_SYNCS: u32 = 256;

shader_struct! {
    struct ScatterParams {
        count: u32,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct InstanceBuffers {
    pub current: Buffer,
    /// Each instance's pose before its latest change.
    pub previous: Buffer,
}

/// Sets of a chunk's slots, as bits.
#[derive(Default)]
struct Marks {
    /// To be written in this sync.
    due: u128,
    /// Changed by the scene since things last settled.
    stirred: u128,
    /// Recorded with `INSTANCE_MOBILE`.
    mobile: u128,
}

#[derive(Default)]
pub(super) struct Instances {
    cursor: Cursor,
    busy_syncs: u32,
    /// The slots that are left empty until their mesh has been uploaded.
    waiting: BTreeSet<u32>,
    marks: Vec<Marks>,
    shares: Vec<[Option<Share>; CHUNK]>,
    pub workload: Workload,
    pub extent: Extent,
}

/// What records are made from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub scene: &'a Scene,
    pub meshes: &'a Meshes,
    pub poses: &'a Poses,
    pub sync: u32,
}

/// One chunk, for one thread.
struct Chunk<'a> {
    first: u32,
    marks: &'a mut Marks,
    shares: &'a mut [Option<Share>; CHUNK],
    region: Region<'a>,
}

/// The changes of one chunk.
#[derive(Default)]
pub(super) struct Changes {
    slots: Vec<u32>,
    records: Vec<Instance>,
    waiting: Vec<u32>,
    /// By how much each total has grown, modulo its range.
    growth: Workload,
    disturbances: Disturbances,
}

impl Instances {
    pub fn most_changes(&self, scene: &Scene) -> usize {
        scene.placements.most_changes(self.cursor)
    }

    pub fn follow(&mut self, sources: Sources) -> Vec<Changes> {
        let Sources { scene, meshes, .. } = sources;
        let is_ready =
            |index: &u32| !scene.placements.at(*index).is_some_and(|it| waits(it, meshes));
        let ready = self.waiting.extract_if(.., is_ready);
        let mut count = 0;
        for index in scene.placements.changed_slots(&mut self.cursor).chain(ready) {
            let marks = slot(&mut self.marks, index / CHUNK as u32, Marks::default);
            marks.due |= 1 << (index as usize % CHUNK);
            marks.stirred |= marks.due;
            count += 1;
        }
        if count == 0 {
            return Vec::new();
        }
        self.busy_syncs = (self.busy_syncs + 1) % SETTLING_SYNCS;
        let settles = self.busy_syncs == 0;
        for marks in self.marks.iter_mut().filter(|_| settles) {
            marks.due |= marks.mobile & !marks.stirred;
        }

        self.shares.resize(self.marks.len(), [None; CHUNK]);
        let regions = self.extent.regions(self.marks.len());
        let chunks = (0..).step_by(CHUNK).zip(&mut self.marks).zip(&mut self.shares).zip(regions);
        let due = chunks.filter(|(((_, marks), _), _)| marks.due != 0);
        let due: Vec<_> = due
            .map(|(((first, marks), shares), region)| Chunk { first, marks, shares, region })
            .collect();
        let per_thread = if count + due.len() * CHUNK / 16 > GRAIN { 1 } else { usize::MAX };
        let changes = due.into_par_iter().with_min_len(per_thread).map(|it| it.update(sources));
        let changes = changes.collect();
        self.marks.iter_mut().filter(|_| settles).for_each(|marks| marks.stirred = 0);
        self.extent.settle();
        self.workload.instance_slots = scene.placements.slot_count();
        changes
    }

    pub fn upload(
        &mut self,
        changes: Vec<Changes>,
        disturbances: &mut Disturbances,
        graph: &mut Graph,
    ) -> InstanceBuffers {
        let (mut slots, mut records) = (Vec::new(), Vec::new());
        for chunk in changes {
            self.waiting.extend(chunk.waiting);
            self.workload.add(&chunk.growth);
            disturbances.extend(&chunk.disturbances);
            slots.extend(chunk.slots);
            records.push(chunk.records);
        }
        let count = self.workload.instance_slots.into();
        let current = graph.kept_buffer::<Instance>("instances", count);
        let previous = graph.kept_buffer::<Pose>("last poses", count);
        let count = slots.len() as u32;
        let slots = graph.buffer_from("changed slots", [slots]);
        let records = graph.buffer_from("changed instances", records);
        graph
            .node(PassId::Cull, "scene/scatter")
            .params(ScatterParams { count })
            .read("slots", slots)
            .read("records", records)
            .write("instances", current)
            .write("last_poses", previous)
            .dispatch_list(count);
        InstanceBuffers { current, previous }
    }
}

fn waits(placement: &Placement, meshes: &Meshes) -> bool {
    meshes.waiting.contains(&placement.mesh.index())
}

impl Chunk<'_> {
    fn update(mut self, sources: Sources) -> Changes {
        let mut changes = Changes::default();
        let mut due = std::mem::take(&mut self.marks.due);
        changes.slots.reserve_exact(due.count_ones() as usize);
        changes.records.reserve_exact(due.count_ones() as usize);
        while due != 0 {
            self.update_slot(due.trailing_zeros() as usize, sources, &mut changes);
            due &= due - 1;
        }
        self.region.summarize();
        changes
    }

    fn update_slot(&mut self, offset: usize, sources: Sources, changes: &mut Changes) {
        let Sources { scene, meshes, poses, sync } = sources;
        let index = self.first + offset as u32;
        let mut placement = scene.placements.at(index);
        changes.waiting.extend(placement.take_if(|it| waits(it, meshes)).map(|_| index));
        let shown = placement.and_then(|placement| Some((placement, placement.world_bounds()?)));

        let (share, bounds) = (&mut self.shares[offset], &mut self.region.objects[offset]);
        if let Some(old) = share {
            changes.growth.count(old, -1);
            changes.disturbances.note(old, *bounds, false);
        }
        let old = share.take();
        *bounds = shown.map_or(Bounds::EMPTY, |(_, bounds)| bounds);
        self.marks.mobile &= !(1 << offset);
        changes.slots.push(index);
        changes.records.push(shown.map_or_else(Instance::default, |(placement, bounds)| {
            let is_new = old.is_none_or(|old| old.object != placement.object);
            let mobile = !is_new && self.marks.stirred >> offset & 1 == 1;
            self.marks.mobile |= u128::from(mobile) << offset;
            let new = share.insert(Share::of(scene, placement, mobile));
            changes.growth.count(new, 1);
            changes.disturbances.note(new, bounds, true);
            let history = INSTANCE_NEW * u32::from(is_new) + INSTANCE_MOBILE * u32::from(mobile);
            instance_record::record(scene, placement, meshes, poses, sync, history)
        }));
    }
}
