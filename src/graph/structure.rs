//! What a frame asks of the acceleration structures.

use super::Buffer;
use crate::settings::RtDynamicMode;

/// What a shader can be given of them. The builds follow the node that writes `Records`, and that
/// node is dropped when there is nothing to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StructurePart {
    TopLevel,
    Records,
    Addresses,
}

/// The triangles of one bottom-level structure.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(ray_tracing), expect(dead_code, reason = "only `native_rt` reads it"))]
pub(crate) struct RayGeometry {
    pub first_vertex: u32,
    pub vertex_count: u32,
    pub first_index: u32,
    pub triangle_count: u32,
    pub generation: u32,
    /// Changes with the vertices of a posed mesh.
    pub pose: Option<u64>,
}

#[cfg_attr(not(ray_tracing), expect(dead_code, reason = "only `native_rt` reads it"))]
pub(crate) struct StructureUpdate {
    /// Whatever earlier frames have built is to be dropped.
    pub starts: bool,
    /// The geometry slots that have changed.
    pub geometries: Vec<(u32, Option<RayGeometry>)>,
    pub vertices: Buffer,
    pub indices: Buffer,
    pub instance_count: u32,
    pub instances_changed: bool,
    pub mode: RtDynamicMode,
}
