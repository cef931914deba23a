//! What can go wrong while editing a scene or drawing it.

/// The result of an edit or a frame.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why an edit was refused or a frame was not drawn.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The item behind a handle has been removed.
    #[error("the {0} has been removed from the scene")]
    StaleHandle(&'static str),
    /// The handle was made by another scene.
    #[error("the {0} belongs to another scene")]
    ForeignHandle(&'static str),
    /// The item cannot be removed while others refer to it.
    #[error("the {0} is still in use")]
    InUse(&'static str),
    /// A value is out of range, not finite, or does not agree with another.
    #[error("invalid {what}: {why}")]
    Invalid {
        /// The kind of value.
        what: &'static str,
        /// What is wrong with it.
        why: String,
    },
    /// A caller's WGSL does not compile.
    #[error("line {line}, column {column} of the shader: {message}")]
    Shader {
        /// In the caller's source, from 1.
        line: u32,
        /// From 1.
        column: u32,
        /// What is wrong there.
        message: String,
    },
    /// The scene or the picture needs more than the device's limits allow.
    #[error("{what} needs {needed}, but the device allows {limit}")]
    DeviceLimit {
        /// The resource that is too large.
        what: String,
        /// Its size, in bytes for a buffer and in texels or layers for a texture.
        needed: u64,
        /// The device's limit, in the same unit.
        limit: u64,
    },
    /// The device has no memory left. The scene is unharmed.
    #[error("the GPU is out of memory")]
    OutOfMemory,
    /// The device has been lost or destroyed. The same scene draws on a new device.
    #[error("the GPU device was lost")]
    DeviceLost,
    /// No device could be opened, or wgpu refused a command.
    #[error("{0}")]
    Gpu(String),
}

impl Error {
    pub(crate) fn invalid(what: &'static str, why: impl Into<String>) -> Self {
        Self::Invalid { what, why: why.into() }
    }
}

/// Fails with [`Error::Invalid`] unless `holds`.
pub(crate) fn require(holds: bool, what: &'static str, why: &str) -> Result {
    if holds { Ok(()) } else { Err(Error::invalid(what, why)) }
}
