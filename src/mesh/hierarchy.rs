//! The levels of detail of a mesh.
//!
//! Neighbouring clusters are grouped, each group is simplified with its border held still, and the
//! result is split into new clusters. A group can then be swapped for its simpler form whatever its
//! neighbours do. The next round groups differently, so no border stays detailed for long.

use glam::{Vec2, Vec4};
use rayon::prelude::*;

use super::{
    MeshData,
    bounds::{PoseBounds, enclose},
    clusters::{self, Patch},
    geometry::MAX_LEVELS,
    simplify::Surface,
};

/// A mesh this small is not simplified further.
const FEWEST_TRIANGLES: usize = 8;

/// How far a part of the mesh is from full detail, and the sphere that holds what it stands for.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub sphere: Vec4,
    /// As in [`Cluster`](super::geometry::Cluster).
    pub error: Vec2,
}

pub(super) struct Node {
    pub patch: Patch,
    pub own: Detail,
    /// Of the clusters that replace this one's group.
    pub parent: Option<Detail>,
}

/// The clusters of each level, from full detail to the coarsest.
pub(super) fn build(mesh: &MeshData, bounds: &PoseBounds) -> Vec<Vec<Node>> {
    let surface = Surface::new(mesh, bounds);
    let leaf = |patch: Patch| {
        let points = patch.vertices.iter().map(|&vertex| mesh.positions[vertex as usize]);
        let sphere = enclose(points.map(|point| point.extend(0.0)));
        Node { patch, own: Detail { sphere, error: Vec2::ZERO }, parent: None }
    };
    let leaves = clusters::split(&mesh.indices, &surface.positions);
    let mut levels = vec![leaves.into_iter().map(leaf).collect::<Vec<_>>()];
    let mut last_triangles = usize::MAX;
    while levels.len() < MAX_LEVELS as usize {
        // A group that would not simplify takes part again, with other neighbours.
        let mut roots: Vec<_> =
            levels.iter_mut().flatten().filter(|n| n.parent.is_none()).collect();
        let triangles: usize = roots.iter().map(|node| node.patch.triangles.len()).sum();
        let stalled = triangles > last_triangles - last_triangles / 16;
        if triangles <= FEWEST_TRIANGLES || stalled {
            break;
        }
        last_triangles = triangles;
        let level = coarsen(&surface, &mut roots);
        if level.is_empty() {
            break;
        }
        levels.push(level);
    }
    levels
}

/// Gives parents to as many of `roots` as it can, and returns those parents.
fn coarsen(surface: &Surface, roots: &mut [&mut Node]) -> Vec<Node> {
    let patches: Vec<_> = roots.iter().map(|node| &node.patch).collect();
    let groups = clusters::group(&patches, &surface.places, &surface.positions);
    let borders = shared_places(&groups, &patches, &surface.places);
    let simplify = |group: &Vec<usize>| {
        surface.simplify(&group.iter().map(|&member| patches[member]).collect::<Vec<_>>(), &borders)
    };
    let simplified: Vec<_> = groups.par_iter().map(simplify).collect();

    let mut level = Vec::new();
    for (group, simplified) in groups.iter().zip(simplified) {
        let Some((patches, added_error)) = simplified else { continue };
        let children = group.iter().map(|&member| roots[member].own);
        let inherited = children.clone().map(|child| child.error).fold(Vec2::ZERO, Vec2::max);
        // The worst places of two rounds seldom coincide, so their errors add as independent ones.
        let sum =
            |lane: usize| inherited[lane].hypot(added_error[lane]).next_up().max(f32::MIN_POSITIVE);
        let error = Vec2::new(sum(0), sum(1));
        let own = Detail { sphere: enclose(children.map(|child| child.sphere)), error };
        group.iter().for_each(|&member| roots[member].parent = Some(own));
        level.extend(patches.into_iter().map(|patch| Node { patch, own, parent: None }));
    }
    level
}

/// For each place, whether more than one group has a vertex there.
fn shared_places(groups: &[Vec<usize>], patches: &[&Patch], places: &[u32]) -> Vec<bool> {
    let (mut owners, mut shared) = (vec![None; places.len()], vec![false; places.len()]);
    for (group, members) in (0u32..).zip(groups) {
        for &vertex in members.iter().flat_map(|&member| &patches[member].vertices) {
            let place = places[vertex as usize] as usize;
            shared[place] |= *owners[place].get_or_insert(group) != group;
        }
    }
    shared
}
