//! Keeps the joint matrices and morph weights of posed objects on the GPU. Their vertices are posed
//! later, and only as far as some view needs them: see `passes/posing.rs`.

use std::ops::Range;

use glam::{Affine3A, Vec4};

use super::{heap::Heap, instance_record::INSTANCE_POSE_SHIFT, meshes::Meshes, records::slot};
use crate::{
    Error, ObjectId, PassId, Result, Scene,
    graph::{Buffer, Graph},
    mesh::geometry::INFLUENCE_WORDS,
    parallel::in_runs,
    scene::{Cursor, ObjectEntry},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { POSE_CONSTANTS;
    /// Vertices are posed in runs of this many.
    POSE_RUN = 64;
    THREADS_PER_POSE = 8;
}

/// Their numbers must fit in an instance's flags.
const MAX_POSED: u32 = 1 << (32 - INSTANCE_POSE_SHIFT);
/// An object's pose takes about as long to copy as this many nodes take to move.
const WEIGHT: usize = 4;

shader_struct! {
    pub(crate) struct PoseJob {
        number: u32,
        vertex_count: u32,
        source: u32,
        attributes: u32,
        attribute_stride: u32,
        /// The posed vertices. Before them, in reverse, are their last positions and their tangents.
        destination: u32,
        /// How many of them hold the pose before this one.
        remembered: u32,
        influences: u32,
        influence_sets: u32,
        morph_targets: u32,
        /// In the pose data: the rows of the joint matrices, then each active target and its weight.
        first_joint: u32,
        first_weight: u32,
        end_weight: u32,
        /// Where those are among the rows that are uploaded with the job.
        first_new_row: u32,
    }

    struct ReposeParams {
        count: u32,
    }
}

#[derive(Default)]
pub(super) struct Posed {
    /// Posed objects are numbered densely, for their jobs and their ray-tracing geometries.
    pub number: u32,
    vertices: Range<u32>,
    rows: Range<u32>,
    /// The most that any joint stretches the mesh.
    pub scale: f32,
    /// Whether the skeleton turns the mesh inside out.
    pub mirrored: bool,
    /// The generation of the mesh that it is a pose of.
    mesh: Option<u32>,
    allocated_in: u64,
    posed_in: u64,
}

impl Posed {
    pub fn first_vertex(&self) -> u32 {
        self.vertices.start.midpoint(self.vertices.end)
    }

    fn runs(&self) -> u32 {
        (self.vertices.len() as u32 / 2).div_ceil(POSE_RUN)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PoseBuffers {
    pub jobs: Buffer,
    pub data: Buffer,
    /// For each job, how many runs of vertices are in the current pose.
    pub progress: Buffer,
    /// Of all jobs together.
    pub runs: u32,
}

#[derive(Default)]
pub(super) struct Poses {
    cursor: Cursor,
    objects: Vec<Posed>,
    numbers: Heap<()>,
    rows: Heap<Vec4>,
    runs: u32,
    syncs: u64,
}

/// The new poses of some objects.
#[derive(Default)]
pub(super) struct NewPoses {
    jobs: Vec<PoseJob>,
    rows: Vec<Vec4>,
    /// Each object's index, scale and whether it is mirrored.
    shapes: Vec<(u32, f32, bool)>,
}

impl Poses {
    /// The object's posed vertices, and whether they have changed in this sync.
    pub fn get(&self, object: ObjectId) -> Option<(&Posed, bool)> {
        self.at(object.index()).map(|posed| (posed, posed.posed_in == self.syncs))
    }

    pub fn at(&self, object: u32) -> Option<&Posed> {
        self.objects.get(object as usize).filter(|posed| posed.mesh.is_some())
    }

    pub fn follow(&mut self, scene: &Scene, meshes: &mut Meshes) -> Result<Vec<NewPoses>> {
        self.syncs += 1;
        let changed: Vec<_> = scene.objects.changed_slots(&mut self.cursor).collect();
        let posed = |index| scene.objects.at(index).filter(|entry| entry.is_posed());
        let outgrown = in_runs(&changed, WEIGHT, |run| {
            let held = |index| self.at(index).map(|posed| (posed.mesh, posed.rows.len()));
            let needed = |entry: &ObjectEntry| {
                (Some(meshes.ranges(entry.object.mesh).generation), row_count(scene, entry))
            };
            let differs = |&index: &u32| held(index) != posed(index).map(needed);
            run.iter().copied().filter(differs).collect::<Vec<_>>()
        });
        for index in outgrown.into_iter().flatten() {
            self.free(index, meshes);
            posed(index).map_or(Ok(()), |entry| self.allocate(index, scene, entry, meshes))?;
        }
        let all = in_runs(&changed, WEIGHT, |run| {
            let mut new = NewPoses::default();
            for (index, entry) in run.iter().filter_map(|&index| Some((index, posed(index)?))) {
                let posed = &self.objects[index as usize];
                new.add((index, entry), posed, posed.allocated_in < self.syncs, scene, meshes);
            }
            new
        });
        for &(index, scale, mirrored) in all.iter().flat_map(|new| &new.shapes) {
            let posed = &mut self.objects[index as usize];
            (posed.scale, posed.mirrored, posed.posed_in) = (scale, mirrored, self.syncs);
        }
        Ok(all.into_vec())
    }

    /// `None` while nothing is posed.
    pub fn upload(&self, all: Vec<NewPoses>, graph: &mut Graph) -> Option<PoseBuffers> {
        if self.runs == 0 {
            return None;
        }
        let buffers = PoseBuffers {
            jobs: graph.kept_buffer::<PoseJob>("pose jobs", self.numbers.end().into()),
            data: self.rows.buffer("joint matrices", graph),
            progress: graph.kept_buffer::<u32>("pose progress", self.numbers.end().into()),
            runs: self.runs,
        };
        let (mut jobs, mut rows, mut before) = (Vec::new(), Vec::new(), 0);
        for new in all {
            let moved = |job: PoseJob| PoseJob { first_new_row: job.first_new_row + before, ..job };
            jobs.extend(new.jobs.into_iter().map(moved));
            before += new.rows.len() as u32;
            rows.push(new.rows);
        }
        let count = jobs.len() as u32;
        let jobs = graph.buffer_from("new pose jobs", [jobs]);
        let rows = graph.buffer_from("new joint matrices", rows);
        graph
            .node(PassId::Cull, "posing/begin")
            .params(ReposeParams { count })
            .read("new_jobs", jobs)
            .read("new_rows", rows)
            .write("pose_jobs", buffers.jobs)
            .write("pose_data", buffers.data)
            .write("pose_progress", buffers.progress)
            .dispatch_list(count * THREADS_PER_POSE);
        Some(buffers)
    }

    fn free(&mut self, index: u32, meshes: &mut Meshes) {
        if let Some(posed) = self.objects.get_mut(index as usize).filter(|it| it.mesh.is_some()) {
            self.runs -= posed.runs();
            let Posed { number, vertices, rows, .. } = std::mem::take(posed);
            self.numbers.free(number..number + 1);
            self.rows.free(rows);
            meshes.vertices.free(vertices);
        }
    }

    fn allocate(
        &mut self,
        index: u32,
        scene: &Scene,
        entry: &ObjectEntry,
        meshes: &mut Meshes,
    ) -> Result {
        let (mesh, number) = (entry.object.mesh, self.numbers.allocate(1)?.start);
        if number >= MAX_POSED {
            let (needed, limit) = (u64::from(number) + 1, MAX_POSED.into());
            let what = "the number of posed objects".into();
            return Err(Error::DeviceLimit { what, needed, limit });
        }
        let posed = Posed {
            number,
            vertices: meshes.vertices.allocate(2 * scene.meshes[mesh].vertex_count())?,
            rows: self.rows.allocate(row_count(scene, entry))?,
            mesh: Some(meshes.ranges(mesh).generation),
            allocated_in: self.syncs,
            ..Posed::default()
        };
        self.runs += posed.runs();
        *slot(&mut self.objects, index, Posed::default) = posed;
        Ok(())
    }
}

fn joints<'a>(scene: &'a Scene, entry: &ObjectEntry) -> &'a [Affine3A] {
    entry.object.skin.map_or(&[], |skin| &scene.skins[skin].matrices)
}

fn row_count(scene: &Scene, entry: &ObjectEntry) -> usize {
    3 * joints(scene, entry).len() + entry.weights.len()
}

/// The length of the longest axis.
pub(super) fn largest_scale(transform: &Affine3A) -> f32 {
    let axes = transform.matrix3.transpose();
    let squares = axes.x_axis * axes.x_axis + axes.y_axis * axes.y_axis + axes.z_axis * axes.z_axis;
    squares.max_element().sqrt()
}

/// The three rows of a 3×4 matrix.
pub(super) fn rows(transform: &Affine3A) -> [Vec4; 3] {
    let rows = glam::Mat4::from(*transform).transpose();
    [rows.x_axis, rows.y_axis, rows.z_axis]
}

impl NewPoses {
    fn add(
        &mut self,
        (index, entry): (u32, &ObjectEntry),
        posed: &Posed,
        has_history: bool,
        scene: &Scene,
        meshes: &Meshes,
    ) {
        let (geometry, ranges) =
            (scene.meshes[entry.object.mesh].geometry(), meshes.ranges(entry.object.mesh));
        let (joints, vertex_count) = (joints(scene, entry), geometry.vertices.len() as u32);
        let first_new_row = self.rows.len() as u32;
        joints.iter().for_each(|joint| self.rows.extend_from_slice(&rows(joint)));
        let active = entry.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        self.rows
            .extend(active.map(|(target, weight)| Vec4::new(target as f32, *weight, 0.0, 0.0)));
        self.jobs.push(PoseJob {
            number: posed.number,
            vertex_count,
            source: ranges.vertices.start,
            attributes: ranges.attributes.start,
            attribute_stride: 1 + u32::from(geometry.has_second_uvs),
            destination: posed.first_vertex(),
            remembered: if has_history { vertex_count } else { 0 },
            influences: ranges.deformation.start,
            influence_sets: if joints.is_empty() { 0 } else { geometry.influence_sets },
            morph_targets: ranges.deformation.start
                + vertex_count * geometry.influence_sets * INFLUENCE_WORDS,
            first_joint: posed.rows.start,
            first_weight: posed.rows.start + 3 * joints.len() as u32,
            end_weight: posed.rows.start + self.rows.len() as u32 - first_new_row,
            first_new_row,
        });
        let scale = joints.iter().map(largest_scale).reduce(f32::max).unwrap_or(1.0);
        let mirrored = joints.first().is_some_and(|root| root.matrix3.determinant() < 0.0);
        self.shapes.push((index, scale, mirrored));
    }
}
