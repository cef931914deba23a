//! The instance records that a TLAS is built from.

/// How a backend lays out an instance record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordLayout {
    /// The bytes from one record to the next.
    pub size: u32,
    /// WGSL without bindings or entry points. It declares `TlasRecord`, the `TLAS_*` flags, and:
    ///
    /// ```wgsl
    /// fn tlas_record(
    ///     world_from_object: mat4x3<f32>,
    ///     custom_index: u32,
    ///     mask: u32,
    ///     flags: u32,
    ///     blas: vec2<u32>,
    /// ) -> TlasRecord
    /// fn tlas_inactive_record() -> TlasRecord
    /// ```
    pub wgsl: &'static str,
}

impl RecordLayout {
    /// Vulkan's layout.
    pub const VULKAN: Self = Self {
        size: 64,
        wgsl: concat!(
            include_str!("../wgsl/record_vulkan.wgsl"),
            include_str!("../wgsl/record.wgsl")
        ),
    };

    /// Metal's layout.
    pub const METAL: Self = Self {
        size: 72,
        wgsl: concat!(
            include_str!("../wgsl/record_metal.wgsl"),
            include_str!("../wgsl/record.wgsl")
        ),
    };

    /// The layout on this platform: Metal's on Apple's systems, and Vulkan's elsewhere.
    pub const NATIVE: Self = <crate::backend::Native as crate::backend::Backend>::RECORD;
}
