//! Keeps every mesh's geometry in a few shared buffers.

use std::{collections::BTreeSet, ops::Range};

use glam::Vec4;

use super::{
    heap::Heap,
    records::{Records, slot},
};
use crate::{
    MeshId, Result, Scene,
    graph::{Buffer, Graph},
    mesh::geometry::{Attributes, Cluster, Level, MAX_LEVELS, Vertex},
    scene::Cursor,
    shader_types::shader_struct,
};

shader_struct! {
    pub(crate) struct MeshRecord {
        lod_sphere: Vec4,
        level_count: u32,
        pad: [u32; 3],
        levels: [Level; MAX_LEVELS as usize],
    }
}

/// Where one mesh is in each buffer.
#[derive(Default)]
pub(super) struct MeshRanges {
    /// Differs from that of every mesh before it.
    pub generation: u32,
    pub vertices: Range<u32>,
    pub attributes: Range<u32>,
    pub deformation: Range<u32>,
    clusters: Range<u32>,
    topology: Range<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct GeometryBuffers {
    pub meshes: Buffer,
    pub clusters: Buffer,
    pub topology: Buffer,
    pub vertices: Buffer,
    pub attributes: Buffer,
    pub deformation: Buffer,
}

#[derive(Default)]
pub(super) struct Meshes {
    cursor: Cursor,
    generations: u32,
    /// The indices of new meshes that no frame has had the budget for.
    pub waiting: BTreeSet<u32>,
    ranges: Vec<MeshRanges>,
    records: Records<MeshRecord>,
    /// Posed vertices live here too, so that no shader needs to know the difference.
    pub vertices: Heap<Vertex>,
    attributes: Heap<Attributes>,
    deformation: Heap<u32>,
    clusters: Heap<Cluster>,
    topology: Heap<u32>,
}

impl Meshes {
    pub fn ranges(&self, mesh: MeshId) -> &MeshRanges {
        self.ranges_at(mesh.index())
    }

    pub fn ranges_at(&self, index: u32) -> &MeshRanges {
        &self.ranges[index as usize]
    }

    /// Finds room for the meshes that are new or replaced, and returns their indices.
    pub fn allocate(&mut self, scene: &Scene, budget: &mut u64) -> Result<Vec<u32>> {
        let mut fresh = Vec::new();
        for index in self.admit(scene, budget) {
            let mesh = scene.meshes.at(index);
            let old = std::mem::take(slot(&mut self.ranges, index, MeshRanges::default));
            self.vertices.free(old.vertices);
            self.attributes.free(old.attributes);
            self.deformation.free(old.deformation);
            self.clusters.free(old.clusters);
            self.topology.free(old.topology);
            let Some(geometry) = mesh.map(|mesh| mesh.geometry()) else { continue };
            self.generations += 1;
            let ranges = MeshRanges {
                generation: self.generations,
                vertices: self.vertices.allocate(geometry.vertices.len())?,
                attributes: self.attributes.allocate(geometry.attributes.len())?,
                deformation: self.deformation.allocate(geometry.deformation.len())?,
                clusters: self.clusters.allocate(geometry.clusters.len())?,
                topology: self.topology.allocate(geometry.topology.len())?,
            };
            let mut record = MeshRecord {
                lod_sphere: geometry.lod_sphere,
                level_count: geometry.levels.len() as u32,
                ..Default::default()
            };
            for (placed, level) in record.levels.iter_mut().zip(&geometry.levels) {
                let [first_cluster, end_cluster] = [level.first_cluster, level.end_cluster]
                    .map(|index| index + ranges.clusters.start);
                *placed = Level { first_cluster, end_cluster, ..*level };
            }
            self.records.set(index, record);
            self.ranges[index as usize] = ranges;
            fresh.push(index);
        }
        Ok(fresh)
    }

    /// The changed slots that this frame takes. It takes at least one of those that can wait.
    fn admit(&mut self, scene: &Scene, budget: &mut u64) -> Vec<u32> {
        let mut admitted = Vec::new();
        for (index, mesh) in scene.meshes.changes(&mut self.cursor) {
            // What is on the screen must not blink, and poses are computed only when they change.
            let replaces = self.ranges.get(index as usize).is_some_and(|old| old.generation > 0);
            if !replaces && mesh.is_some_and(|mesh| mesh.geometry().deformation.is_empty()) {
                self.waiting.insert(index);
            } else {
                self.waiting.remove(&index);
                admitted.push(index);
            }
        }
        let urgent = admitted.len();
        while let Some(&index) = self.waiting.first() {
            let geometry = scene.meshes.at(index).expect("removals do not wait").geometry();
            let bytes = size_of_val(&*geometry.vertices)
                + size_of_val(&*geometry.attributes)
                + size_of_val(&*geometry.clusters)
                + size_of_val(&*geometry.topology);
            if bytes as u64 > *budget && admitted.len() > urgent {
                break;
            }
            *budget = budget.saturating_sub(bytes as u64);
            admitted.extend(self.waiting.pop_first());
        }
        admitted
    }

    pub fn upload(&mut self, scene: &Scene, fresh: &[u32], graph: &mut Graph) -> GeometryBuffers {
        let buffers = GeometryBuffers {
            meshes: self.records.flush("meshes", graph),
            clusters: self.clusters.buffer("clusters", graph),
            topology: self.topology.buffer("triangles", graph),
            vertices: self.vertices.buffer("vertices", graph),
            attributes: self.attributes.buffer("vertex attributes", graph),
            deformation: self.deformation.buffer("joint weights and morph targets", graph),
        };
        for &index in fresh {
            let geometry = scene.meshes.at(index).expect("it has just been allocated").geometry();
            let ranges = &self.ranges[index as usize];
            let place = |cluster: &Cluster| Cluster {
                topology: cluster.topology + ranges.topology.start,
                ..*cluster
            };
            let clusters: Vec<_> = geometry.clusters.iter().map(place).collect();
            graph.upload(buffers.clusters, ranges.clusters.start, &clusters);
            graph.upload(buffers.topology, ranges.topology.start, &geometry.topology);
            graph.upload(buffers.vertices, ranges.vertices.start, &geometry.vertices);
            graph.upload(buffers.attributes, ranges.attributes.start, &geometry.attributes);
            graph.upload(buffers.deformation, ranges.deformation.start, &geometry.deformation);
        }
        buffers
    }
}
