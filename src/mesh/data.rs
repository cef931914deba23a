//! A mesh as its author gives it, and the checks and clean-up before it is clustered.

use std::hash::{Hash, Hasher};

use glam::{Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;

use crate::{Error, Result, error::require};

/// The triangles and vertices from which a [`Mesh`](super::Mesh) is made.
///
/// Each list of vertex values is either as long as `positions`, or empty where it is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MeshData {
    /// In metres.
    pub positions: Vec<Vec3>,
    /// Three for each triangle, anticlockwise from the front. If empty, each three consecutive
    /// vertices are a triangle.
    pub indices: Vec<u32>,
    /// Without them, faces are flat.
    pub normals: Vec<Vec3>,
    /// XYZ points towards increasing U. W is 1 or -1, such that `cross(normal, tangent) * w` points
    /// towards decreasing V. They are ignored without normals.
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates, with (0, 0) at the top left.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear RGBA from 0 to 1, which multiplies the base colour.
    pub colors: Vec<Vec4>,
    /// One set for each four joints that can move a vertex.
    pub influences: Vec<Influences>,
    /// Shapes that can be blended in.
    pub morph_targets: Vec<MorphTarget>,
}

/// Four joints for each vertex, and how much each moves it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Influences {
    /// Indices into [`Skin::joints`](crate::Skin::joints).
    pub joints: Vec<[u16; 4]>,
    /// They are scaled to add up to 1 over all sets. A vertex with no weight follows joint 0.
    pub weights: Vec<Vec4>,
}

/// What is added to each vertex at a morph weight of 1. An empty list adds nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents.
    pub tangents: Vec<Vec3>,
}

/// Squared lengths must fit in an `f32`.
const MAX_COORDINATE: f32 = 1e18;

/// A list with a value for each vertex, whatever their type.
trait Stream {
    fn bytes(&self) -> &[u8];
    fn count(&self) -> usize;
    fn select(&mut self, vertices: &[u32]);
}

impl<T: bytemuck::Pod> Stream for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn select(&mut self, vertices: &[u32]) {
        *self = vertices.iter().map(|&vertex| self[vertex as usize]).collect();
    }
}

impl MeshData {
    /// The lists that are present, with their names.
    fn streams(&mut self) -> Vec<(&'static str, &mut dyn Stream)> {
        let [first_uvs, second_uvs] = &mut self.uvs;
        let mut streams: Vec<(_, &mut dyn Stream)> = vec![
            ("positions", &mut self.positions),
            ("normals", &mut self.normals),
            ("tangents", &mut self.tangents),
            ("texture coordinates", first_uvs),
            ("second texture coordinates", second_uvs),
            ("colours", &mut self.colors),
        ];
        for set in &mut self.influences {
            streams.push(("sets of joints", &mut set.joints));
            streams.push(("sets of weights", &mut set.weights));
        }
        for target in &mut self.morph_targets {
            streams.push(("morph positions", &mut target.positions));
            streams.push(("morph normals", &mut target.normals));
            streams.push(("morph tangents", &mut target.tangents));
        }
        streams.retain(|(_, stream)| stream.count() > 0);
        streams
    }

    pub(super) fn validate(&mut self) -> Result {
        let fail = |why| Err(Error::invalid("mesh", why));
        let vertices = self.positions.len();
        let corners = if self.indices.is_empty() { vertices } else { self.indices.len() };
        require(corners > 0, "mesh", "it has no triangles")?;
        require(corners.max(vertices) < 1 << 30, "mesh", "it has over 2^30 vertices or indices")?;
        if !corners.is_multiple_of(3) {
            return fail(format!("{corners} corners do not make whole triangles"));
        }
        if let Some(index) = self.indices.iter().find(|&&index| index as usize >= vertices) {
            return fail(format!("index {index} is out of range for {vertices} vertices"));
        }
        if let Some((name, odd)) = self.streams().iter().find(|(_, s)| s.count() != vertices) {
            return fail(format!("it has {vertices} positions but {} {name}", odd.count()));
        }
        let paired = self.influences.iter().all(|set| set.joints.len() == set.weights.len());
        require(paired, "mesh", "joints and weights must come together")?;

        let usable = |name: &str, values: &[f32], width: usize| {
            let bad =
                values.iter().position(|value| value.is_nan() || value.abs() > MAX_COORDINATE);
            bad.map_or(Ok(()), |at| {
                fail(format!("the {name} of vertex {} holds {:e}", at / width, values[at]))
            })
        };
        usable("position", bytemuck::cast_slice(&self.positions), 3)?;
        usable("colour", bytemuck::cast_slice(&self.colors), 4)?;
        for uvs in &self.uvs {
            usable("texture coordinate", bytemuck::cast_slice(uvs), 2)?;
        }
        for set in &self.influences {
            usable("joint weight", bytemuck::cast_slice(&set.weights), 4)?;
        }
        for target in &self.morph_targets {
            usable("morph offset", bytemuck::cast_slice(&target.positions), 3)?;
        }
        Ok(())
    }

    /// Spells out the indices of consecutive triples.
    pub(super) fn index(&mut self) {
        if self.indices.is_empty() {
            self.indices = (0..self.positions.len() as u32).collect();
        }
    }

    /// Makes directions unit vectors and weights add up to 1.
    pub(super) fn repair(&mut self) {
        self.repair_normals();
        if self.normals.is_empty() {
            self.tangents.clear();
        }
        for (tangent, normal) in self.tangents.iter_mut().zip(&self.normals) {
            // One along the normal would leave the shader with no bitangent.
            let direction = tangent.truncate().try_normalize();
            let direction = direction.filter(|along| along.cross(*normal).length_squared() > 1e-6);
            let handedness = if tangent.w < 0.0 { -1.0 } else { 1.0 };
            *tangent = direction.unwrap_or(normal.any_orthonormal_vector()).extend(handedness);
        }
        for target in &mut self.morph_targets {
            let offsets = target.normals.iter_mut().chain(&mut target.tangents);
            offsets.filter(|offset| !offset.is_finite()).for_each(|offset| *offset = Vec3::ZERO);
        }
        self.colors.iter_mut().for_each(|color| *color = color.clamp(Vec4::ZERO, Vec4::ONE));
        self.repair_influences();
    }

    /// An unusable normal becomes the mean of the faces around its vertex.
    pub(super) fn repair_normals(&mut self) {
        self.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        if !self.normals.contains(&Vec3::ZERO) {
            return;
        }
        let mut sums = vec![glam::DVec3::ZERO; self.positions.len()];
        for triangle in self.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize].as_dvec3());
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
        }
        for (normal, sum) in self.normals.iter_mut().zip(sums).filter(|(n, _)| **n == Vec3::ZERO) {
            *normal = sum.normalize_or(glam::DVec3::Y).as_vec3();
        }
    }

    /// Also points joints without weight at joint 0, which every skin has.
    fn repair_influences(&mut self) {
        let sets = &mut self.influences;
        sets.retain(|set| !set.weights.is_empty());
        for vertex in 0..sets.first().map_or(0, |set| set.weights.len()) {
            let weights = |set: &Influences| set.weights[vertex].max(Vec4::ZERO);
            let total: f32 = sets.iter().map(|set| weights(set).element_sum()).sum();
            for set in sets.iter_mut() {
                set.weights[vertex] = if total > 0.0 { weights(set) / total } else { Vec4::ZERO };
                let slots = set.joints[vertex].iter_mut().zip(set.weights[vertex].to_array());
                slots.filter(|(_, weight)| *weight == 0.0).for_each(|(joint, _)| *joint = 0);
            }
            if total == 0.0 {
                sets[0].weights[vertex] = Vec4::X;
            }
        }
    }

    /// The joints that move a vertex, with their weights.
    pub(super) fn joints_of(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let slots = self.influences.iter().flat_map(move |set| {
            set.joints[vertex].map(usize::from).into_iter().zip(set.weights[vertex].to_array())
        });
        slots.filter(|&(_, weight)| weight > 0.0)
    }

    /// Merges vertices that are equal in every respect, and drops those that no triangle uses.
    pub(super) fn weld(&mut self) {
        let mut indices = std::mem::take(&mut self.indices);
        let used = renumber(&mut indices, self.positions.len());
        let streams = self.streams();
        let streams: Vec<_> =
            streams.iter().map(|(_, s)| (s.bytes(), s.bytes().len() / s.count())).collect();
        let (kept, merged) =
            distinct(used.iter().map(|&index| Values { streams: &streams, index }));
        let kept: Vec<_> = kept.iter().map(|values| values.index).collect();
        self.select(&kept);
        indices.iter_mut().for_each(|index| *index = merged[*index as usize]);
        self.indices = indices;
    }

    /// Replaces the vertices by the listed ones. The indices are left to the caller.
    pub(super) fn select(&mut self, vertices: &[u32]) {
        self.streams().into_iter().for_each(|(_, stream)| stream.select(vertices));
    }
}

/// Numbers vertices in the order of their first use, and returns their old numbers.
pub(super) fn renumber(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    let (mut old, mut new) = (Vec::new(), vec![u32::MAX; vertex_count]);
    for index in indices {
        let number = &mut new[*index as usize];
        if *number == u32::MAX {
            *number = old.len() as u32;
            old.push(*index);
        }
        *index = *number;
    }
    old
}

/// The distinct items in the order of their first appearance, and each item's index among those.
pub(super) fn distinct<T: Copy + Hash + Eq>(items: impl Iterator<Item = T>) -> (Vec<T>, Vec<u32>) {
    let mut firsts = Vec::new();
    let mut numbers = FxHashMap::with_capacity_and_hasher(items.size_hint().0, Default::default());
    let number = |item| {
        *numbers.entry(item).or_insert_with(|| {
            firsts.push(item);
            firsts.len() as u32 - 1
        })
    };
    let numbered = items.map(number).collect();
    (firsts, numbered)
}

/// Compares one vertex by the bytes of all its values.
#[derive(Clone, Copy)]
struct Values<'a> {
    /// The bytes of each list, and how many belong to a vertex.
    streams: &'a [(&'a [u8], usize)],
    index: u32,
}

impl Values<'_> {
    fn parts(&self) -> impl Iterator<Item = &[u8]> {
        self.streams.iter().map(|&(bytes, size)| &bytes[self.index as usize * size..][..size])
    }
}

impl Hash for Values<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().for_each(|part| state.write(part));
    }
}

impl PartialEq for Values<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.parts().eq(other.parts())
    }
}

impl Eq for Values<'_> {}
