//! What ray tracing needs of a scene besides what drawing does: plain index lists, and a geometry
//! for each mesh (in slot 2 × its index) and for each posed object (2 × its number + 1).

use std::{collections::BTreeSet, ops::Range};

use super::{
    GpuScene,
    heap::Heap,
    records::{Records, slot},
};
use crate::{
    Result, Scene,
    graph::{Buffer, Graph, RayGeometry},
    scene::Cursor,
};

const INDICES: &str = "mesh indices";
const FIRST_INDICES: &str = "first indices";

#[derive(Default)]
pub(crate) struct RayGeometries {
    meshes: Cursor,
    /// Changed meshes whose vertices have not been uploaded.
    waiting: BTreeSet<u32>,
    objects: Cursor,
    placements: Cursor,
    heap: Heap<u32>,
    ranges: Vec<Range<u32>>,
    first_indices: Records<u32>,
    /// The geometry slot of each posed object.
    posed: Vec<Option<u32>>,
    /// The scene's sync at the last call.
    seen: u64,
}

pub(crate) struct RayChanges {
    pub geometries: Vec<(u32, Option<RayGeometry>)>,
    /// The numbers of the posed objects among them.
    pub reposed: Vec<u32>,
    pub instances_changed: bool,
    pub indices: Buffer,
    /// For each mesh.
    pub first_indices: Buffer,
}

impl RayGeometries {
    /// Keeps the buffers through a frame that has no use for them.
    pub fn hold(&mut self, graph: &mut Graph) {
        self.heap.buffer(INDICES, graph);
        self.first_indices.flush(FIRST_INDICES, graph);
    }

    /// Call this after `GpuScene::sync`, and with the same `with_posed` each time.
    pub fn sync(
        &mut self,
        scene: &Scene,
        gpu: &GpuScene,
        with_posed: bool,
        graph: &mut Graph,
    ) -> Result<RayChanges> {
        let seen = std::mem::replace(&mut self.seen, gpu.syncs);
        self.waiting.extend(scene.meshes.changes(&mut self.meshes).map(|(index, _)| index));
        let arrived = self.waiting.extract_if(.., |index| !gpu.meshes.waiting.contains(index));
        let changed: Vec<_> = arrived.map(|index| (index, scene.meshes.at(index))).collect();
        for &(index, mesh) in &changed {
            self.heap.free(std::mem::take(slot(&mut self.ranges, index, Range::default)));
            let range = self.heap.allocate(mesh.map_or(0, |mesh| mesh.geometry().indices.len()))?;
            self.first_indices.set(index, range.start);
            self.ranges[index as usize] = range;
        }
        let indices = self.heap.buffer(INDICES, graph);
        let geometry = |mesh: u32| {
            let (ranges, indices) = (gpu.meshes.ranges_at(mesh), &self.ranges[mesh as usize]);
            RayGeometry {
                first_vertex: ranges.vertices.start,
                vertex_count: ranges.vertices.len() as u32,
                first_index: indices.start,
                triangle_count: indices.len() as u32 / 3,
                generation: ranges.generation,
                pose: None,
            }
        };
        let mut geometries = Vec::new();
        for (index, mesh) in changed {
            let first = self.ranges[index as usize].start;
            graph.upload(indices, first, mesh.map_or(&[][..], |mesh| &mesh.geometry().indices));
            geometries.push((2 * index, mesh.map(|_| geometry(index))));
        }
        // A number that one object gives up may pass to another, so all removals come first.
        let mut posed_geometries = Vec::new();
        for (index, entry) in scene.objects.changes(&mut self.objects).filter(|_| with_posed) {
            let posed = entry.zip(gpu.poses.at(index));
            let new = posed.map(|(_, posed)| 2 * posed.number + 1);
            let old = self.posed.get_mut(index as usize).and_then(Option::take);
            geometries.extend(old.filter(|_| old != new).map(|old| (old, None)));
            if let Some((new, (entry, posed))) = new.zip(posed) {
                *slot(&mut self.posed, index, || None) = Some(new);
                let rest = geometry(entry.object.mesh.index());
                let posed = RayGeometry {
                    first_vertex: posed.first_vertex(),
                    pose: Some(gpu.syncs),
                    ..rest
                };
                posed_geometries.push((new, Some(posed)));
            }
        }
        let reposed = posed_geometries.iter().map(|(slot, _)| slot / 2).collect();
        geometries.extend(posed_geometries);
        let placements = scene.placements.cursor();
        let instances_changed = std::mem::replace(&mut self.placements, placements) != placements
            || gpu.caught_up_in > seen;
        let first_indices = self.first_indices.flush(FIRST_INDICES, graph);
        Ok(RayChanges { geometries, reposed, instances_changed, indices, first_indices })
    }
}
