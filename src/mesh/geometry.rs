//! A mesh in the form that the GPU reads.

use glam::{Vec2, Vec3, Vec4};

use crate::shader_types::{shader_constants, shader_struct};

shader_constants! { GEOMETRY_CONSTANTS;
    MAX_CLUSTER_TRIANGLES = 128;
    MAX_CLUSTER_VERTICES = 128;
    MAX_LEVELS = 20;
    /// The words in `Geometry::deformation` for four joints of one vertex.
    INFLUENCE_WORDS = 4;
    /// The words in `Geometry::deformation` for one morph target of one vertex.
    MORPH_WORDS = 6;
}

shader_struct! {
    pub(crate) struct Vertex {
        position: Vec3,
        /// Octahedral, as two snorm16.
        normal: u32,
    }

    pub(crate) struct Attributes {
        uv: Vec2,
        /// Octahedral, as two snorm16; the lowest bit is set where the handedness is -1.
        tangent: u32,
        /// Four unorm8. RGB are square roots, which keeps dark colours smooth.
        color: u32,
    }

    /// Up to 128 neighbouring triangles of one level of detail.
    ///
    /// It is drawn when its own error is too small to see and its parent's is not. Clusters that
    /// were simplified together share their parent's sphere and error, and both only grow towards
    /// the root, so every choice of view gives a surface without cracks or overlaps.
    pub(crate) struct Cluster {
        center: Vec3,
        /// The index of its header in `Geometry::topology`.
        topology: u32,
        half_size: Vec3,
        /// Axis and cutoff of its normal cone as four snorm8; a cutoff of 1 never culls.
        cone: u32,
        lod_sphere: Vec4,
        parent_sphere: Vec4,
        /// In the mesh's units; 0 at full detail. X counts changes of shading too, and Y only those
        /// of shape, which is all that a shadow shows.
        error: Vec2,
        /// `f32::MAX` where there is nothing coarser.
        parent_error: Vec2,
    }

    /// The clusters of one depth in the hierarchy, so that culling can skip them all at once.
    pub(crate) struct Level {
        first_cluster: u32,
        end_cluster: u32,
        least_error: Vec2,
        most_parent_error: Vec2,
        /// It and the coarser levels use no vertex past this many.
        vertex_count: u32,
        pad: u32,
    }
}

#[derive(Default)]
pub(crate) struct Geometry {
    pub vertices: Vec<Vertex>,
    /// One for each vertex, or two if `has_second_uvs`; the second holds only its `uv`.
    pub attributes: Vec<Attributes>,
    /// The triangles at full detail.
    pub indices: Vec<u32>,
    /// Level by level, from full detail to the coarsest.
    pub clusters: Vec<Cluster>,
    pub levels: Vec<Level>,
    /// Holds the `lod_sphere` and `parent_sphere` of every cluster.
    pub lod_sphere: Vec4,
    /// For each cluster: its vertex indices in reverse; a header, which is the triangle count plus
    /// the vertex count times 256; then a word for each triangle, of three bytes that count back
    /// from the header (byte `b` means the word at `header - 1 - b`). So the header's index is all
    /// that shading needs to find a triangle.
    pub topology: Vec<u32>,
    /// First `influence_sets` groups for each vertex: four u16 joints, then four unorm16 weights
    /// that add up to 1 over the vertex. Then target by target, for each vertex: the position
    /// offset as three f32, and the normal and tangent offsets as six f16.
    pub deformation: Vec<u32>,
    pub influence_sets: u32,
    /// Without normals, faces are flat.
    pub has_normals: bool,
    pub has_tangents: bool,
    pub has_second_uvs: bool,
}
