//! Splitting triangles into clusters, and clusters into groups.

use glam::Vec3;
use optimesh::{clusterizer, partition::partition_clusters};

use super::geometry::{MAX_CLUSTER_TRIANGLES, MAX_CLUSTER_VERTICES};

/// Larger groups have less locked border, but change their level of detail in larger pieces.
const CLUSTERS_PER_GROUP: usize = 16;
/// How much a narrow normal cone counts against a round outline.
const CONE_WEIGHT: f32 = 0.25;

/// The triangles of one cluster.
pub(super) struct Patch {
    pub vertices: Vec<u32>,
    /// Indices into `vertices`.
    pub triangles: Vec<[u8; 3]>,
}

impl Patch {
    pub fn indices(&self) -> impl Iterator<Item = u32> {
        self.triangles.as_flattened().iter().map(|&corner| self.vertices[usize::from(corner)])
    }
}

pub(super) fn split(indices: &[u32], positions: &[Vec3]) -> Vec<Patch> {
    let (max_vertices, max_triangles) =
        (MAX_CLUSTER_VERTICES as usize, MAX_CLUSTER_TRIANGLES as usize);
    let most = clusterizer::build_meshlets_bound(indices.len(), max_vertices, max_triangles);
    let mut meshlets = vec![clusterizer::Meshlet::default(); most];
    let (mut vertices, mut triangles) = (vec![0; indices.len()], vec![0; indices.len()]);
    let count = clusterizer::build_meshlets(
        &mut clusterizer::MeshletBuffers {
            meshlets: &mut meshlets,
            vertices: &mut vertices,
            triangles: &mut triangles,
        },
        indices,
        &clusterizer::Positions {
            data: bytemuck::cast_slice(positions),
            count: positions.len(),
            stride: size_of::<Vec3>(),
        },
        max_vertices,
        max_triangles,
        CONE_WEIGHT,
    );
    let patch = |meshlet: &clusterizer::Meshlet| {
        let vertices = &vertices[meshlet.vertex_offset as usize..];
        let triangles = triangles[meshlet.triangle_offset as usize..].as_chunks().0;
        Patch {
            vertices: vertices[..meshlet.vertex_count as usize].to_vec(),
            triangles: triangles[..meshlet.triangle_count as usize].to_vec(),
        }
    };
    meshlets[..count].iter().map(patch).collect()
}

/// Sorts neighbouring patches into groups, as lists of indices into `patches`. `places` gives
/// vertices at one position the same number, so that patches touch across seams.
pub(super) fn group(patches: &[&Patch], places: &[u32], positions: &[Vec3]) -> Vec<Vec<usize>> {
    if patches.len() <= CLUSTERS_PER_GROUP {
        return vec![(0..patches.len()).collect()];
    }
    let vertices = patches.iter().flat_map(|patch| &patch.vertices);
    let vertices: Vec<_> = vertices.map(|&vertex| places[vertex as usize]).collect();
    let counts: Vec<_> = patches.iter().map(|patch| patch.vertices.len() as u32).collect();
    let mut group_of = vec![0; patches.len()];
    let count = partition_clusters(
        &mut group_of,
        &vertices,
        &counts,
        Some(bytemuck::cast_slice(positions)),
        positions.len(),
        size_of::<Vec3>(),
        CLUSTERS_PER_GROUP,
    );
    let mut groups = vec![Vec::new(); count];
    group_of.iter().enumerate().for_each(|(patch, &group)| groups[group as usize].push(patch));
    groups
}
