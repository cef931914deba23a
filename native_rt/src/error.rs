//! What can go wrong.

/// Why a scene could not be created, edited or updated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device is neither Vulkan nor Metal, or lacks what [`crate::features`] and
    /// [`crate::limits`] ask for.
    #[error(
        "the device is not a Vulkan or Metal device with ray-tracing features and limits enabled"
    )]
    Unsupported,
    /// A geometry slot is not below [`crate::MAX_GEOMETRY_SLOTS`].
    #[error("geometry slot {slot} is not below {}", crate::MAX_GEOMETRY_SLOTS)]
    SlotOutOfRange {
        /// The slot that was refused.
        slot: u32,
    },
    /// A geometry has no vertices or no triangles.
    #[error("geometry {slot} has no vertices or no triangles")]
    EmptyGeometry {
        /// The geometry's slot.
        slot: u32,
    },
    /// A geometry has more triangles than one BLAS can hold, or its indices end beyond 4 GiB.
    #[error("geometry {slot} exceeds the device's triangle limit, or its indices end beyond 4 GiB")]
    GeometryTooLarge {
        /// The geometry's slot.
        slot: u32,
    },
    /// A geometry's vertices or indices end beyond their buffer.
    #[error("geometry {slot} ends beyond its vertex or index buffer")]
    GeometryOutOfBounds {
        /// The geometry's slot.
        slot: u32,
    },
    /// The vertex stride cannot hold aligned `float32x3` positions.
    #[error("the vertex stride is {stride}, but must be a multiple of 4 and at least 12")]
    VertexStride {
        /// The stride that was refused.
        stride: u32,
    },
    /// A geometry buffer is empty or destroyed, or lacks [`crate::GEOMETRY_USAGES`].
    #[error("a geometry buffer is empty or destroyed, or lacks the BLAS_INPUT usage")]
    UnusableBuffer,
    /// There are more instance slots than a TLAS, or one storage binding of records, can hold.
    #[error("{count} instances exceed the device's limit of {limit}")]
    TooManyInstances {
        /// The number asked for.
        count: u32,
        /// The most that the device allows.
        limit: u32,
    },
    /// GPU memory ran out.
    #[error("out of GPU memory")]
    OutOfMemory,
    /// The device was lost or destroyed.
    #[error("the device was lost")]
    DeviceLost,
    /// wgpu refused a call, with this message.
    #[error("wgpu refused the update: {0}")]
    Rejected(String),
}

impl Error {
    pub(crate) fn from_hal(error: wgpu::hal::DeviceError) -> Self {
        match error {
            wgpu::hal::DeviceError::OutOfMemory => Self::OutOfMemory,
            _ => Self::DeviceLost,
        }
    }
}

/// Runs wgpu calls, and returns their error in place of sending it to the device's handler, which
/// panics by default.
pub(crate) fn catch<T>(device: &wgpu::Device, calls: impl FnOnce() -> T) -> Result<T, Error> {
    let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let validation = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let value = calls();
    match (pop(validation), pop(memory)) {
        (_, Some(_)) => Err(Error::OutOfMemory),
        (Some(error), None) => Err(Error::Rejected(error.to_string())),
        (None, None) => Ok(value),
    }
}

/// On native backends a scope's result is ready at once.
fn pop(scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
    use std::task::{Context, Poll, Waker};
    match std::pin::pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(error) => error,
        Poll::Pending => None,
    }
}
