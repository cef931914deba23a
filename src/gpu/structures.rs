//! What the rest of the executor sees of ray tracing.

/// The work that a renderer's acceleration structures have taken since ray tracing was turned on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StructureStats {
    /// Bottom-level structures built for new or replaced meshes.
    pub blas_builds: u64,
    /// Those brought to a new pose. Now and then that is a rebuild, which undoes their drift.
    pub blas_refits: u64,
    /// Builds of the top-level structure.
    pub tlas_builds: u64,
    /// Bottom-level structures yet to be compacted, which rebuilds the top level even in a still scene.
    pub pending_compactions: u64,
    /// The GPU memory that they hold.
    pub bytes: u64,
}

/// The structures of one frame.
pub(super) struct Structures<'a> {
    pub tlas: &'a wgpu::Tlas,
    /// Changes when the top-level structure is replaced.
    pub serial: u64,
    /// If there is anything to build: the records to write, and the addresses to put in them.
    pub buffers: Option<[wgpu::Buffer; 2]>,
    /// The builds, which go after that and before the traces.
    pub commands: Option<Vec<wgpu::CommandBuffer>>,
}
