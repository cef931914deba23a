//! Boxes and spheres around parts of a mesh, and around the whole in any pose.

use glam::{Affine3A, Vec3, Vec3A, Vec4};

use super::MeshData;
use crate::Bounds;

/// Makes up for the rounding of a few `f32` operations.
const ROUNDING: f32 = 1.0 + 4.0 * f32::EPSILON;

/// A box in single precision, for speed.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Extent {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };
    const ORIGIN: Self = Self { min: Vec3A::ZERO, max: Vec3A::ZERO };

    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |extent, point| extent.including(point.into()))
    }

    fn including(self, point: Vec3A) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    pub fn center(self) -> Vec3A {
        (self.min + self.max) * 0.5
    }

    /// Reaches both ends from the rounded centre.
    pub fn half_size(self) -> Vec3A {
        (self.max - self.center()).max(self.center() - self.min) * ROUNDING
    }

    pub fn distance_squared(self, point: Vec3A) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3A::ZERO).length_squared()
    }
}

/// A sphere around other spheres, each given as its centre and radius.
pub(super) fn enclose(spheres: impl Iterator<Item = Vec4> + Clone) -> Vec4 {
    let corners = spheres.clone().flat_map(|s| [s.truncate() - s.w, s.truncate() + s.w]);
    let center = Extent::of(corners).center();
    let reach = |sphere: Vec4| Vec3A::from_vec4(sphere).distance(center) + sphere.w;
    center.extend(spheres.map(reach).fold(0.0, f32::max) * ROUNDING)
}

/// What bounds a mesh in any pose without visiting its vertices.
pub(super) struct PoseBounds {
    pub rest: Extent,
    /// For each joint that moves any vertex, in order, the box around those vertices.
    pub joints: Vec<JointBox>,
    /// For each morph target, the box around its offsets.
    offsets: Vec<Extent>,
}

pub(super) struct JointBox {
    pub joint: usize,
    pub center: Vec3A,
    half_size: Vec3A,
}

impl PoseBounds {
    pub fn new(mesh: &MeshData) -> Self {
        let mut extents = Vec::new();
        for (vertex, &position) in mesh.positions.iter().enumerate() {
            for (joint, _) in mesh.joints_of(vertex) {
                extents.resize(extents.len().max(joint + 1), Extent::EMPTY);
                extents[joint] = extents[joint].including(position.into());
            }
        }
        let used = extents.iter().enumerate().filter(|(_, extent)| extent.min.is_finite());
        let joints =
            used.map(|(joint, e)| JointBox { joint, center: e.center(), half_size: e.half_size() });
        let offsets = mesh.morph_targets.iter().map(|target| match &target.positions[..] {
            [] => Extent::ORIGIN,
            offsets => Extent::of(offsets.iter().copied()),
        });
        let rest = Extent::of(mesh.positions.iter().copied());
        Self { rest, joints: joints.collect(), offsets: offsets.collect() }
    }

    pub fn joint_count(&self) -> usize {
        self.joints.last().map_or(0, |last| last.joint + 1)
    }

    pub fn morph_target_count(&self) -> usize {
        self.offsets.len()
    }

    /// A skinned vertex is a weighted mean of where each of its joints takes it, and each of those
    /// places is in that joint's moved box. So it lies in the box around all the moved boxes.
    pub fn posed(&self, weights: &[f32], matrices: Option<&[Affine3A]>) -> Bounds {
        let morph =
            self.offsets.iter().zip(weights).fold(Extent::ORIGIN, |sum, (offsets, &weight)| {
                let (a, b) = (offsets.min * weight, offsets.max * weight);
                Extent { min: sum.min + a.min(b), max: sum.max + a.max(b) }
            });
        let posed = match matrices {
            None => Extent { min: self.rest.min + morph.min, max: self.rest.max + morph.max },
            Some(matrices) => {
                let (shift, growth) = (morph.center(), morph.half_size());
                self.joints.iter().fold(Extent::EMPTY, |all, joint| {
                    let matrix = &matrices[joint.joint];
                    let center = matrix.transform_point3a(joint.center + shift);
                    let reach = matrix.matrix3.abs() * (joint.half_size + growth);
                    Extent { min: all.min.min(center - reach), max: all.max.max(center + reach) }
                })
            }
        };
        Bounds { min: posed.min.as_dvec3(), max: posed.max.as_dvec3() }
    }
}
