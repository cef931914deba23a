//! Skins and morphs vertices in compute, once for each object whose pose has changed.

use std::ops::Range;

use glam::{Affine3A, Vec4};

use super::{
    heap::Heap,
    meshes::{GeometryBuffers, Meshes},
    records::slot,
};
use crate::{
    Error, ObjectId, PassId, Result, Scene,
    graph::Graph,
    mesh::geometry::INFLUENCE_WORDS,
    scene::{Cursor, ObjectEntry},
    shader_types::shader_struct,
};

/// The vertices that one workgroup poses; the shader's workgroup size.
const GROUP: u32 = 64;

/// Their numbers must fit in an instance's flags.
const MAX_POSED: u32 = 1 << (32 - super::instances::INSTANCE_POSE_SHIFT);

shader_struct! {
    pub(crate) struct PoseJob {
        first_group: u32,
        vertex_count: u32,
        source: u32,
        attributes: u32,
        attribute_stride: u32,
        /// The posed vertices. Before them, in reverse, are their last positions and their tangents.
        destination: u32,
        has_history: u32,
        influences: u32,
        influence_sets: u32,
        morph_targets: u32,
        /// In the pose data: the rows of the joint matrices, then each active target and its weight.
        first_joint: u32,
        first_weight: u32,
        end_weight: u32,
    }

    struct PoseParams {
        job_count: u32,
    }
}

#[derive(Default)]
pub(super) struct Posed {
    /// Posed objects are numbered densely, for their ray-tracing geometries.
    pub number: u32,
    vertices: Range<u32>,
    /// The most that any joint stretches the mesh.
    pub scale: f32,
    /// Whether the skeleton turns the mesh inside out.
    pub mirrored: bool,
    /// The generation of the mesh that it is a pose of.
    mesh: Option<u32>,
    posed_in: u64,
}

impl Posed {
    pub fn first_vertex(&self) -> u32 {
        self.vertices.start.midpoint(self.vertices.end)
    }
}

#[derive(Default)]
pub(super) struct Poses {
    cursor: Cursor,
    objects: Vec<Posed>,
    numbers: Heap<()>,
    syncs: u64,
    /// The length of the last frame's pose data, which this frame's is likely to have too.
    last_rows: usize,
}

#[derive(Default)]
pub(super) struct PoseWork {
    jobs: Vec<PoseJob>,
    data: Vec<Vec4>,
    groups: u32,
}

impl Poses {
    /// The object's posed vertices, and whether they have changed in this sync.
    pub fn get(&self, object: ObjectId) -> Option<(&Posed, bool)> {
        self.at(object.index()).map(|posed| (posed, posed.posed_in == self.syncs))
    }

    pub fn at(&self, object: u32) -> Option<&Posed> {
        self.objects.get(object as usize).filter(|posed| posed.mesh.is_some())
    }

    pub fn allocate(&mut self, scene: &Scene, meshes: &mut Meshes) -> Result<PoseWork> {
        self.syncs += 1;
        let mut work = PoseWork { data: Vec::with_capacity(self.last_rows), ..Default::default() };
        for (index, entry) in scene.objects.changes(&mut self.cursor) {
            let Some(entry) = entry.filter(|entry| entry.is_posed()) else {
                if let Some(posed) =
                    self.objects.get_mut(index as usize).filter(|it| it.mesh.is_some())
                {
                    self.numbers.free(posed.number..posed.number + 1);
                    meshes.vertices.free(std::mem::take(posed).vertices);
                }
                continue;
            };
            let posed = slot(&mut self.objects, index, Posed::default);
            let mesh = entry.object.mesh;
            if posed.mesh.is_none() {
                posed.number = self.numbers.allocate(1)?.start;
                if posed.number >= MAX_POSED {
                    let (needed, limit) = (u64::from(posed.number) + 1, MAX_POSED.into());
                    return Err(Error::DeviceLimit {
                        what: "the number of posed objects".into(),
                        needed,
                        limit,
                    });
                }
            }
            let source = Some(meshes.ranges(mesh).generation);
            let has_history = std::mem::replace(&mut posed.mesh, source) == source;
            if !has_history {
                meshes.vertices.free(posed.vertices.clone());
                posed.vertices = meshes.vertices.allocate(2 * scene.meshes[mesh].vertex_count())?;
            }
            let joints = entry.object.skin.map_or(&[][..], |skin| &scene.skins[skin].matrices);
            posed.scale = joints.iter().map(largest_scale).reduce(f32::max).unwrap_or(1.0);
            posed.mirrored = joints.first().is_some_and(|root| root.matrix3.determinant() < 0.0);
            posed.posed_in = self.syncs;
            work.add(scene, entry, joints, meshes, posed.first_vertex(), has_history);
        }
        self.last_rows = work.data.len();
        Ok(work)
    }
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

impl PoseWork {
    fn add(
        &mut self,
        scene: &Scene,
        entry: &ObjectEntry,
        joints: &[Affine3A],
        meshes: &Meshes,
        destination: u32,
        has_history: bool,
    ) {
        let (geometry, ranges) =
            (scene.meshes[entry.object.mesh].geometry(), meshes.ranges(entry.object.mesh));
        let vertex_count = geometry.vertices.len() as u32;
        let first_joint = self.data.len() as u32;
        joints.iter().for_each(|joint| self.data.extend_from_slice(&rows(joint)));
        let first_weight = self.data.len() as u32;
        let active = entry.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0);
        self.data
            .extend(active.map(|(target, weight)| Vec4::new(target as f32, *weight, 0.0, 0.0)));
        self.jobs.push(PoseJob {
            first_group: self.groups,
            vertex_count,
            source: ranges.vertices.start,
            attributes: ranges.attributes.start,
            attribute_stride: 1 + u32::from(geometry.has_second_uvs),
            destination,
            has_history: has_history.into(),
            influences: ranges.deformation.start,
            influence_sets: if joints.is_empty() { 0 } else { geometry.influence_sets },
            morph_targets: ranges.deformation.start
                + vertex_count * geometry.influence_sets * INFLUENCE_WORDS,
            first_joint,
            first_weight,
            end_weight: self.data.len() as u32,
        });
        self.groups += vertex_count.div_ceil(GROUP);
    }

    pub fn plan(self, geometry: &GeometryBuffers, graph: &mut Graph) {
        if self.jobs.is_empty() {
            return;
        }
        let jobs = graph.buffer_of("pose jobs", &self.jobs);
        let data = graph.buffer_from("joint matrices", self.data);
        graph
            .node(PassId::Cull, "scene/pose")
            .params(PoseParams { job_count: self.jobs.len() as u32 })
            .read("jobs", jobs)
            .read("pose_data", data)
            .read("deformation", geometry.deformation)
            .read("attributes", geometry.attributes)
            .write("vertices", geometry.vertices)
            .dispatch_list(self.groups * GROUP);
    }
}
