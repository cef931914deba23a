//! One GPU record for each drawn copy of an object.

use std::collections::BTreeSet;

use glam::{DVec3, IVec3, Vec3, Vec4};

use super::{
    extent::Extent,
    meshes::Meshes,
    poses::{Poses, largest_scale, rows},
    records::slot,
};
use crate::{
    Bounds, Material, ObjectId, PassId, Scene,
    graph::{Buffer, Graph},
    scene::{Cursor, Placement},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { INSTANCE_CONSTANTS;
    /// Positions are a cell of this many metres and an offset in it. Cells subtract exactly, so
    /// camera-relative positions lose nothing far from the origin.
    CELL_SIZE = 32;
    CLUSTERS_PER_JOB = 8;
    /// The fixed-function rasteriser needs a pipeline for each of: one-sided, two-sided, masked.
    BINS = 3;
    /// In the visibility buffer, unlike one that is `INSTANCE_SEE_THROUGH`.
    INSTANCE_SHOWN = 1;
    INSTANCE_CASTS_SHADOWS = 1 << 1;
    INSTANCE_MIRRORED = 1 << 2;
    INSTANCE_DOUBLE_SIDED = 1 << 3;
    INSTANCE_MASKED = 1 << 4;
    INSTANCE_HAS_NORMALS = 1 << 5;
    INSTANCE_HAS_TANGENTS = 1 << 6;
    INSTANCE_HAS_SECOND_UVS = 1 << 7;
    INSTANCE_POSED = 1 << 8;
    /// Its vertices changed in the same sync as the record did.
    INSTANCE_REPOSED = 1 << 9;
    /// Angles are kept, so normal cones stay valid.
    INSTANCE_CONFORMAL = 1 << 10;
    /// The slot held another object before, so there is no last transform.
    INSTANCE_NEW = 1 << 11;
    /// Two bits.
    INSTANCE_BIN_SHIFT = 12;
    INSTANCE_SEE_THROUGH = 1 << 14;
    /// From here up is the number of a posed object.
    INSTANCE_POSE_SHIFT = 15;
}

/// Changes beyond this many are merged, which can only cause more shadows to be drawn again.
const MAX_DISTURBANCES: usize = 64;

shader_struct! {
    pub(crate) struct Pose {
        /// A 3×4 matrix, whose translation is relative to `cell`.
        rows: [Vec4; 3],
        cell: IVec3,
        /// The number of the sync that wrote it.
        changed_in: u32,
    }

    pub(crate) struct Instance {
        pose: Pose,
        /// With `half_size`, the box of its vertices before `pose` is applied.
        center: Vec3,
        flags: u32,
        half_size: Vec3,
        /// The most by which a length in the mesh has grown in the world.
        scale: f32,
        mesh: u32,
        material: u32,
        vertices: u32,
        attributes: u32,
    }

    struct ScatterParams {
        count: u32,
    }
}

pub(crate) fn split_position(position: DVec3) -> (IVec3, Vec3) {
    let cell = (position / f64::from(CELL_SIZE)).as_ivec3();
    (cell, (position - cell.as_dvec3() * f64::from(CELL_SIZE)).as_vec3())
}

/// The most work that one view can have. Lists of this size cannot overflow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Workload {
    pub instance_slots: u32,
    pub jobs: u64,
    pub clusters: [u64; BINS as usize],
    /// Those of the masked clusters that are blended or glass.
    pub see_through_clusters: u64,
    /// Those of them that are glass.
    pub glass_clusters: u64,
}

impl Workload {
    pub fn has_masks(&self) -> bool {
        self.clusters[2] > 0
    }
}

fn bin(material: &Material) -> u32 {
    if material.has_holes() { 2 } else { material.double_sided.into() }
}

/// What a slot adds to the totals.
#[derive(Clone, Copy)]
struct Share {
    object: ObjectId,
    jobs: u32,
    clusters: u32,
    bin: u8,
    casts_shadows: bool,
    see_through: bool,
    transmits: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct InstanceBuffers {
    pub current: Buffer,
    /// Each instance's pose before its latest change.
    pub previous: Buffer,
    /// The number of this sync.
    pub sync: u32,
}

#[derive(Default)]
pub(super) struct Instances {
    cursor: Cursor,
    syncs: u32,
    /// The slots that are left empty until their mesh has been uploaded.
    waiting: BTreeSet<u32>,
    shares: Vec<Option<Share>>,
    workload: Workload,
    pub extent: Extent,
    pub disturbances: Vec<Bounds>,
}

impl Instances {
    pub fn workload(&self) -> Workload {
        Workload { instance_slots: self.shares.len() as u32, ..self.workload }
    }

    pub fn sync(
        &mut self,
        scene: &Scene,
        meshes: &Meshes,
        poses: &Poses,
        graph: &mut Graph,
    ) -> InstanceBuffers {
        self.syncs = self.syncs.wrapping_add(1);
        self.disturbances.clear();
        let most = scene.placements.most_changes(self.cursor);
        let (mut slots, mut records) = (Vec::with_capacity(most), Vec::with_capacity(most));
        let waits = |placement: &Placement| meshes.waiting.contains(&placement.mesh.index());
        let is_ready = |index: &u32| !scene.placements.at(*index).is_some_and(waits);
        let ready: BTreeSet<_> = self.waiting.extract_if(.., is_ready).collect();
        let changes = scene.placements.changes(&mut self.cursor);
        let changes = changes.filter(|(index, _)| !ready.contains(index));
        for (index, mut placement) in
            changes.chain(ready.iter().map(|&at| (at, scene.placements.at(at))))
        {
            if placement.take_if(|placement| waits(placement)).is_some() {
                self.waiting.insert(index);
            }
            let shown =
                placement.and_then(|placement| Some((placement, placement.world_bounds()?)));
            let share = shown.map(|(placement, _)| share(scene, placement));
            let old_share = std::mem::replace(slot(&mut self.shares, index, || None), share);
            let bounds = shown.map_or(Bounds::EMPTY, |(_, bounds)| bounds);
            let old_bounds = self.extent.replace(index, bounds);
            self.count(old_share, old_bounds, u64::wrapping_sub);
            self.count(share, bounds, u64::wrapping_add);
            slots.push(index);
            records.push(shown.map_or_else(Instance::default, |(placement, _)| {
                let is_new = old_share.is_none_or(|old| old.object != placement.object);
                record(scene, placement, meshes, poses, self.syncs, is_new)
            }));
        }
        self.extent.settle();

        let count = self.shares.len() as u64;
        let current = graph.kept_buffer::<Instance>("instances", count);
        let previous = graph.kept_buffer::<Pose>("last poses", count);
        let count = slots.len() as u32;
        let slots = graph.buffer_from("changed slots", slots);
        let records = graph.buffer_from("changed instances", records);
        graph
            .node(PassId::Cull, "scene/scatter")
            .params(ScatterParams { count })
            .read("slots", slots)
            .read("records", records)
            .write("instances", current)
            .write("last_poses", previous)
            .dispatch_list(count);
        InstanceBuffers { current, previous, sync: self.syncs }
    }

    fn count(&mut self, share: Option<Share>, bounds: Bounds, apply: fn(u64, u64) -> u64) {
        let Some(share) = share else { return };
        let totals = [
            (&mut self.workload.clusters[usize::from(share.bin)], true),
            (&mut self.workload.see_through_clusters, share.see_through),
            (&mut self.workload.glass_clusters, share.transmits),
        ];
        for (total, counts) in totals {
            *total = apply(*total, u64::from(share.clusters) * u64::from(counts));
        }
        self.workload.jobs = apply(self.workload.jobs, share.jobs.into());
        match self.disturbances.get_mut(MAX_DISTURBANCES - 1) {
            _ if !share.casts_shadows => {}
            Some(last) => *last = last.union(bounds),
            None => self.disturbances.push(bounds),
        }
    }
}

fn share(scene: &Scene, placement: &Placement) -> Share {
    let geometry = scene.meshes[placement.mesh].geometry();
    let material = &scene.materials[placement.material];
    Share {
        object: placement.object,
        jobs: (geometry.clusters.len() as u32).div_ceil(CLUSTERS_PER_JOB),
        // No choice of detail has more clusters than full detail has.
        clusters: geometry.levels[0].end_cluster,
        bin: bin(material) as u8,
        see_through: material.is_see_through(),
        transmits: material.transmits(),
        casts_shadows: placement.casts_shadows,
    }
}

fn record(
    scene: &Scene,
    placement: &Placement,
    meshes: &Meshes,
    poses: &Poses,
    sync: u32,
    is_new: bool,
) -> Instance {
    let (geometry, material) =
        (scene.meshes[placement.mesh].geometry(), &scene.materials[placement.material]);
    let (ranges, posed) = (meshes.ranges(placement.mesh), poses.get(placement.object));
    let (cell, offset) = split_position(placement.world.translation);
    let world = glam::Affine3A::from_mat3_translation(placement.world.matrix3.as_mat3(), offset);
    let scale = largest_scale(&world);
    // Relative to the largest scale, so that it neither overflows nor vanishes.
    let volume = (world.matrix3 / scale).determinant();
    let flags = [
        (INSTANCE_SHOWN, !material.is_see_through()),
        (INSTANCE_SEE_THROUGH, material.is_see_through()),
        (INSTANCE_CASTS_SHADOWS, placement.casts_shadows),
        (INSTANCE_MIRRORED, (volume < 0.0) != posed.is_some_and(|(posed, _)| posed.mirrored)),
        (INSTANCE_DOUBLE_SIDED, material.shows_back_faces()),
        (INSTANCE_MASKED, material.has_holes()),
        (INSTANCE_HAS_NORMALS, geometry.has_normals),
        (INSTANCE_HAS_TANGENTS, geometry.has_tangents),
        (INSTANCE_HAS_SECOND_UVS, geometry.has_second_uvs),
        (INSTANCE_POSED, posed.is_some()),
        (INSTANCE_REPOSED, posed.is_some_and(|(_, changed)| changed)),
        (INSTANCE_CONFORMAL, volume.abs() > 0.9999),
        (INSTANCE_NEW, is_new),
    ];
    let flags: u32 = flags.iter().map(|&(flag, set)| flag * u32::from(set)).sum();
    Instance {
        pose: Pose { rows: rows(&world), cell, changed_in: sync },
        center: placement.bounds.center().as_vec3(),
        flags: flags
            | bin(material) << INSTANCE_BIN_SHIFT
            | posed.map_or(0, |(posed, _)| posed.number << INSTANCE_POSE_SHIFT),
        half_size: placement.bounds.half_size().as_vec3(),
        scale: scale * posed.map_or(1.0, |(posed, _)| posed.scale),
        mesh: placement.mesh.index(),
        material: placement.material.index(),
        vertices: posed.map_or(ranges.vertices.start, |(posed, _)| posed.first_vertex()),
        attributes: ranges.attributes.start,
    }
}
