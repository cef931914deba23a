//! How the caller describes triangles.

use crate::Error;

/// The usage that every buffer in [`GeometryBuffers`] needs.
pub const GEOMETRY_USAGES: wgpu::BufferUsages = wgpu::BufferUsages::BLAS_INPUT;

/// Geometry slots are below this number. They index a table, so keep them dense.
pub const MAX_GEOMETRY_SLOTS: u32 = 1 << 22;

const POSITION_SIZE: u32 = 12;
pub(crate) const INDEX_SIZE: u32 = 4;

/// An indexed triangle list in the caller's [`GeometryBuffers`]. It gets one BLAS, shared by all
/// its instances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// The vertex that index 0 names: its byte offset divided by the stride.
    pub first_vertex: u32,
    /// The number of vertices. Every index is below it.
    pub vertex_count: u32,
    /// The first index: its byte offset divided by 4.
    pub first_index: u32,
    /// The number of triangles, of three indices each.
    pub triangle_count: u32,
    /// Change this when the data is rewritten in place or the slot passes to another mesh, and the
    /// BLAS is built anew.
    pub generation: u64,
    /// `None` for a rigid geometry, whose BLAS is compacted. A deforming geometry is read from
    /// [`GeometryBuffers::posed_positions`], and is refitted when this number or `first_vertex`
    /// changes.
    pub pose: Option<u64>,
}

impl Geometry {
    /// Checks what does not depend on the buffers.
    pub(crate) fn check(&self, slot: u32, max_triangles: u32) -> Result<(), Error> {
        if slot >= MAX_GEOMETRY_SLOTS {
            Err(Error::SlotOutOfRange { slot })
        } else if self.vertex_count == 0 || self.triangle_count == 0 {
            Err(Error::EmptyGeometry { slot })
        } else if self.triangle_count > max_triangles || u32::try_from(self.index_end()).is_err() {
            // hal takes the byte offset of the indices as a u32.
            Err(Error::GeometryTooLarge { slot })
        } else {
            Ok(())
        }
    }

    fn index_end(&self) -> u64 {
        (u64::from(self.first_index) + 3 * u64::from(self.triangle_count)) * u64::from(INDEX_SIZE)
    }
}

/// The caller's shared buffers, which may all be the same one.
///
/// A built BLAS does not refer to them, so they can be replaced by larger copies between frames at
/// no cost.
#[derive(Clone, Copy, Debug)]
pub struct GeometryBuffers<'a> {
    /// The vertices of rigid geometries. Each starts with a `float32x3` position.
    pub positions: &'a wgpu::Buffer,
    /// The vertices of deforming geometries, laid out likewise.
    pub posed_positions: &'a wgpu::Buffer,
    /// The bytes from one vertex to the next: a multiple of 4, and at least 12.
    pub vertex_stride: u32,
    /// `u32` indices, counted from each geometry's first vertex.
    pub indices: &'a wgpu::Buffer,
}

impl<'a> GeometryBuffers<'a> {
    pub(crate) fn all(&self) -> [&'a wgpu::Buffer; 3] {
        [self.positions, self.posed_positions, self.indices]
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.vertex_stride < POSITION_SIZE || !self.vertex_stride.is_multiple_of(4) {
            Err(Error::VertexStride { stride: self.vertex_stride })
        } else if self
            .all()
            .iter()
            .any(|buffer| buffer.size() == 0 || !buffer.usage().contains(GEOMETRY_USAGES))
        {
            Err(Error::UnusableBuffer)
        } else {
            Ok(())
        }
    }

    pub(crate) fn check_bounds(&self, slot: u32, geometry: &Geometry) -> Result<(), Error> {
        let vertices = if geometry.pose.is_some() { self.posed_positions } else { self.positions };
        let vertex_end = u64::from(geometry.first_vertex) + u64::from(geometry.vertex_count);
        if vertex_end > vertices.size() / u64::from(self.vertex_stride)
            || geometry.index_end() > self.indices.size()
        {
            return Err(Error::GeometryOutOfBounds { slot });
        }
        Ok(())
    }
}
