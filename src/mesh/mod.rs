//! Triangle meshes, prepared once on the CPU for culling and drawing on the GPU.

mod bounds;
mod clusters;
mod data;
mod deviation;
pub(crate) mod geometry;
mod hierarchy;
mod pack;
mod shapes;
mod simplify;
mod tangents;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Arc};

use bounds::PoseBounds;
pub use data::{Influences, MeshData, MorphTarget};
use geometry::Geometry;
use glam::Affine3A;

use crate::{Bounds, Result};

/// A mesh ready to draw, split into clusters with levels of detail. Clones share their data.
#[derive(Clone)]
pub struct Mesh(Arc<Prepared>);

struct Prepared {
    geometry: Geometry,
    bounds: PoseBounds,
}

impl Mesh {
    /// Checks and prepares a mesh, on all cores. Equal vertices are merged, unused ones dropped,
    /// and normals and tangents that are zero or not finite are replaced.
    pub fn new(mut data: MeshData) -> Result<Self> {
        let _span = tracing::debug_span!("build_mesh").entered();
        data.validate()?;
        data.index();
        data.repair();
        data.weld();
        let bounds = PoseBounds::new(&data);
        let levels = hierarchy::build(&data, &bounds);
        Ok(Self(Arc::new(Prepared { geometry: pack::geometry(&data, &levels), bounds })))
    }

    /// At full detail.
    pub fn triangle_count(&self) -> usize {
        self.geometry().indices.len() / 3
    }

    /// After equal vertices were merged.
    pub fn vertex_count(&self) -> usize {
        self.geometry().vertices.len()
    }

    /// How many joints a skin needs for this mesh: one more than the highest that has any weight.
    pub fn joint_count(&self) -> usize {
        self.0.bounds.joint_count()
    }

    /// How many morph weights it takes.
    pub fn morph_target_count(&self) -> usize {
        self.0.bounds.morph_target_count()
    }

    /// The box around it at rest.
    pub fn bounds(&self) -> Bounds {
        self.posed_bounds(&[], None)
    }

    pub(crate) fn geometry(&self) -> &Geometry {
        &self.0.geometry
    }

    /// A box that holds every vertex after morphing and skinning.
    pub(crate) fn posed_bounds(&self, weights: &[f32], joints: Option<&[Affine3A]>) -> Bounds {
        self.0.bounds.posed(weights, joints)
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({} triangles, {} vertices)", self.triangle_count(), self.vertex_count())
    }
}
