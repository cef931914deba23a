//! Halving the triangles of one group of clusters.

use glam::{Quat, Vec2, Vec3, Vec3A};
use optimesh::{indexgenerator::generate_position_remap, simplifier};

use super::{
    MeshData,
    bounds::{Extent, PoseBounds},
    clusters::{self, Patch},
    data::distinct,
    deviation::deviation,
    geometry::MAX_CLUSTER_TRIANGLES,
};

/// Positions closer than this share of the mesh's size are one place. Generated meshes often miss
/// their own seam by a rounding error, and the two sides must still be simplified as one.
const PRECISION: f64 = 1.0 / (1 << 22) as f64;
/// A result with more than this share of its group's triangles is not worth a level.
const MOST_KEPT: f32 = 0.85;
/// With less, highlights on finely rippled surfaces change visibly from level to level.
const NORMAL_WEIGHT: f32 = 1.0;
const COLOR_WEIGHT: f32 = 1.0;
/// How far each joint is taken to turn against its neighbours, in radians.
const JOINT_TURN: f32 = 0.5;

/// A mesh as the simplifier sees it.
pub(super) struct Surface<'a> {
    mesh: &'a MeshData,
    /// Centred, divided by `size` and snapped to `PRECISION`.
    pub positions: Vec<Vec3>,
    size: f32,
    /// For each vertex, the first one at its position.
    pub places: Vec<u32>,
    /// For each place, whether texture coordinates jump there.
    uv_seams: Vec<bool>,
    /// See [`sway`]. Divided by `size`.
    sway: Vec<Vec3>,
}

impl<'a> Surface<'a> {
    pub fn new(mesh: &'a MeshData, bounds: &PoseBounds) -> Self {
        let center = bounds.rest.center().as_dvec3();
        let size = bounds.rest.half_size().max_element().max(1e-18);
        let snap = |position: &Vec3| {
            let steps = (position.as_dvec3() - center) / (f64::from(size) * PRECISION);
            // Adding zero turns -0 into 0.
            (steps.round() * PRECISION + 0.0).as_vec3()
        };
        let positions: Vec<_> = mesh.positions.iter().map(snap).collect();
        let (count, stride) = (positions.len(), size_of::<Vec3>());
        let mut places = vec![0; count];
        generate_position_remap(&mut places, bytemuck::cast_slice(&positions), count, stride);
        let mut uv_seams = vec![false; count];
        for uvs in &mesh.uvs {
            for (uv, &place) in uvs.iter().zip(&places) {
                uv_seams[place as usize] |= *uv != uvs[place as usize];
            }
        }
        let scaled = |offset: Vec3| (offset / size).clamp(Vec3::splat(-1e6), Vec3::splat(1e6));
        let sway = sway(mesh, bounds).into_iter().map(scaled).collect();
        Self { mesh, positions, size, places, uv_seams, sway }
    }

    /// Returns no more patches than `group` has, with about half its triangles, and how far they
    /// are from it in the mesh's units, in looks and in shape. Vertices at the places marked in
    /// `borders` stay.
    pub fn simplify(&self, group: &[&Patch], borders: &[bool]) -> Option<(Vec<Patch>, Vec2)> {
        let (vertices, indices) = localize(group);
        let gather = |values: &[Vec3]| -> Vec<_> {
            vertices.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
        };
        let (positions, sway) = (gather(&self.positions), gather(&self.sway));
        let (attributes, weights) = self.attributes(&vertices, &indices, &sway);

        // Aiming at whole clusters leaves no scrap of a few triangles.
        let (half, full) = (indices.len() / 6, MAX_CLUSTER_TRIANGLES as usize);
        let target = if half > full { (half + full / 4) / full * full } else { half };
        let attempt = |seam_flag: u8| {
            let flag = |&vertex: &u32| {
                let place = self.places[vertex as usize] as usize;
                (u8::from(borders[place]) * simplifier::SIMPLIFY_VERTEX_LOCK)
                    | (u8::from(self.uv_seams[place]) * seam_flag)
            };
            let mut kept = vec![0; indices.len()];
            let (count, error) = simplifier::simplify_with_attributes(
                &mut kept,
                &indices,
                &simplifier::VertexData {
                    positions: bytemuck::cast_slice(&positions),
                    count: positions.len(),
                    stride: size_of::<Vec3>(),
                },
                &simplifier::Attributes {
                    data: &attributes,
                    stride: size_of_val(&weights[..]),
                    weights: &weights,
                    count: weights.len(),
                },
                Some(&vertices.iter().map(flag).collect::<Vec<_>>()),
                &simplifier::SimplifyTarget {
                    target_index_count: target * 3,
                    target_error: f32::MAX,
                    options: simplifier::SIMPLIFY_ERROR_ABSOLUTE | simplifier::SIMPLIFY_PERMISSIVE,
                },
            );
            kept.truncate(count);
            (count > 0 && count as f32 <= indices.len() as f32 * MOST_KEPT).then_some((kept, error))
        };
        // Texture seams are given up only when nothing else is left.
        let (kept, estimate) =
            attempt(simplifier::SIMPLIFY_VERTEX_PROTECT).or_else(|| attempt(0))?;

        let mut patches = clusters::split(&kept, &positions);
        for vertex in patches.iter_mut().flat_map(|patch| &mut patch.vertices) {
            *vertex = vertices[*vertex as usize];
        }
        let shape = deviation(&positions, &sway, &kept, (estimate / 16.0).max(PRECISION as f32));
        let error = Vec2::new(shape.max(estimate), shape) * self.size;
        (patches.len() <= group.len() && error.is_finite()).then_some((patches, error))
    }

    /// The values to preserve, vertex by vertex, and a weight for each of a vertex's values.
    fn attributes(&self, vertices: &[u32], indices: &[u32], sway: &[Vec3]) -> (Vec<f32>, Vec<f32>) {
        let mesh = self.mesh;
        let gather = |value: &dyn Fn(usize) -> Vec3| -> Vec<_> {
            vertices.iter().map(|&vertex| value(vertex as usize)).collect()
        };
        // The simplifier multiplies a change of value by the size of the triangles. Dividing by the
        // change along an edge therefore gives the distance by which a texture slides.
        let per_edge = |values: &[Vec3]| {
            let edges = indices.as_chunks::<3>().0.iter();
            let total: f32 =
                edges.map(|&[a, b, _]| values[a as usize].distance(values[b as usize])).sum();
            let span = Extent::of(values.iter().copied()).half_size().max_element();
            0.5 / (total * 3.0 / indices.len() as f32).max(span / 32.0).max(1e-9)
        };
        let mut channels = Vec::new();
        if !mesh.normals.is_empty() {
            channels.push((gather(&|vertex| mesh.normals[vertex]), 3, NORMAL_WEIGHT));
        }
        for uvs in mesh.uvs.iter().filter(|uvs| !uvs.is_empty()) {
            // Small values keep the quadrics precise.
            let values = gather(&|vertex| (uvs[vertex] - uvs[vertices[0] as usize]).extend(0.0));
            let weight = per_edge(&values);
            channels.push((values, 2, weight));
        }
        if !mesh.colors.is_empty() {
            channels.push((gather(&|vertex| mesh.colors[vertex].truncate()), 3, COLOR_WEIGHT));
            channels.push((gather(&|vertex| Vec3::splat(mesh.colors[vertex].w)), 1, COLOR_WEIGHT));
        }
        if !sway.is_empty() {
            let weight = per_edge(&gather(&|vertex| self.positions[vertex]));
            channels.push((sway.iter().map(|&offset| offset - sway[0]).collect(), 3, weight));
        }
        let weights: Vec<_> = channels
            .iter()
            .flat_map(|&(_, width, weight)| std::iter::repeat_n(weight, width))
            .collect();
        let mut attributes = Vec::with_capacity(vertices.len() * weights.len());
        for vertex in 0..vertices.len() {
            for (values, width, _) in &channels {
                attributes.extend_from_slice(&values[vertex].to_array()[..*width]);
            }
        }
        (attributes, weights)
    }
}

/// The vertices of a group, and its triangles as indices into those.
fn localize(group: &[&Patch]) -> (Vec<u32>, Vec<u32>) {
    let all: Vec<_> = group.iter().flat_map(|patch| &patch.vertices).copied().collect();
    let (vertices, numbers) = distinct(all.into_iter());
    let (mut indices, mut numbers) = (Vec::new(), &numbers[..]);
    for patch in group {
        indices.extend(patch.triangles.as_flattened().iter().map(|&c| numbers[usize::from(c)]));
        numbers = &numbers[patch.vertices.len()..];
    }
    (vertices, indices)
}

/// How each vertex moves in a trial pose that turns every joint and applies every morph target,
/// each in a direction of its own so that they do not cancel. A simpler mesh that follows this
/// motion has kept the vertices that other poses need too. Empty for a rigid mesh.
fn sway(mesh: &MeshData, bounds: &PoseBounds) -> Vec<Vec3> {
    if mesh.influences.is_empty() && mesh.morph_targets.is_empty() {
        return Vec::new();
    }
    let turn = |index: usize| {
        let angles = Vec3::new(2.4, 1.1, 4.3) * (index + 1) as f32;
        Quat::from_euler(glam::EulerRot::XYZ, angles.x, angles.y, angles.z)
    };
    let mut hinges = vec![(Vec3A::ZERO, Vec3A::ZERO); bounds.joint_count()];
    for joint in &bounds.joints {
        hinges[joint.joint] = (joint.center, turn(joint.joint) * Vec3A::X * JOINT_TURN);
    }
    let bend = |(vertex, &position): (usize, &Vec3)| {
        let moves = mesh.joints_of(vertex).map(|(joint, weight)| {
            let (pivot, axis) = hinges[joint];
            axis.cross(Vec3A::from(position) - pivot) * weight
        });
        Vec3::from(moves.sum::<Vec3A>())
    };
    let mut sway: Vec<_> = mesh.positions.iter().enumerate().map(bend).collect();
    for (index, target) in mesh.morph_targets.iter().enumerate() {
        let turn = turn(index);
        sway.iter_mut().zip(&target.positions).for_each(|(sum, &offset)| *sum += turn * offset);
    }
    sway
}
