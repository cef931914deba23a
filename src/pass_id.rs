//! The names under which a frame's GPU work is grouped and timed.

use std::ops::{Index, IndexMut};

/// The number of [`PassId`]s.
pub const PASS_COUNT: usize = 32;

macro_rules! passes {
    ($($(#[$doc:meta])* $name:ident = $value:literal,)*) => {
        /// One of the frame's passes. The values are fixed, and are not the order of drawing.
        #[repr(u32)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum PassId {
            $($(#[$doc])* $name = $value,)*
        }

        /// The name of each [`PassId`], by value.
        pub const PASS_NAMES: [&str; PASS_COUNT] = [$(stringify!($name)),*];

        impl PassId {
            /// Every pass, by value.
            pub const ALL: [Self; PASS_COUNT] = [$(Self::$name),*];
        }
    };
}

passes! {
    /// Culls by the frustum and the last frame's depth, and skins and morphs what is left.
    Cull = 0,
    /// Draws the cascades of directional lights.
    Shadow = 1,
    /// Depth, normal and roughness for reflections, when the G-buffer is not unified.
    SsrPrepass = 2,
    /// Depth and normal for ambient occlusion, when the G-buffer is not unified.
    SsaoPrepass = 3,
    /// Gathers ambient occlusion.
    SsaoKernel = 4,
    /// Filters ambient occlusion.
    SsaoBlur = 5,
    /// Draws what `Cull` passed and, after `Main2`, lights every opaque pixel.
    Main = 6,
    /// Measures the picture's brightness and adapts to it.
    AutoExposure = 7,
    /// Projects decals.
    Decals = 8,
    /// Applies the fog volume.
    Fog = 9,
    /// Emits and moves particles.
    ParticlesSim = 10,
    /// Draws particles.
    ParticlesDraw = 11,
    /// Traces reflections in screen space.
    SsrResolve = 12,
    /// Motion vectors, when the G-buffer is not unified.
    Velocity = 13,
    /// Temporal anti-aliasing.
    TaaResolve = 14,
    /// Spreads bright light.
    Bloom = 15,
    /// Grades, tone maps and writes the target. Debug views, picks and the other targets count here.
    Composite = 16,
    /// Fills the fog volume with scattered light.
    FogFroxel = 17,
    /// Temporal upscaling from a smaller render size.
    Upscale = 18,
    /// Blended surfaces, glass and water.
    Transparent = 19,
    /// Sphere-traces distance functions.
    Raymarch = 20,
    /// Builds a depth pyramid from what `Main` drew.
    HizBuild = 21,
    /// Tests again, against that pyramid, what `Cull` found occluded.
    Cull2 = 22,
    /// Draws what `Cull2` found visible.
    Main2 = 23,
    /// Screen-space bounce light.
    Ssgi = 24,
    /// Traces reflections against the acceleration structure.
    RtReflections = 25,
    /// Normal, depth, roughness and motion at once.
    GBufferPrepass = 26,
    /// Denoises traced reflections and adds them to the scene.
    ReflectionComposite = 27,
    /// Bins local lights into screen tiles and depth slices.
    LightCull = 28,
    /// Draws the shadow maps of spot and point lights.
    SpotShadow = 29,
    /// Draws world-space lines.
    Lines = 30,
    /// Builds the depth pyramid of the finished frame, for the next `Cull`.
    HizFinal = 31,
}

impl PassId {
    /// The name of the variant.
    pub const fn name(self) -> &'static str {
        PASS_NAMES[self as usize]
    }
}

impl<T> Index<PassId> for [T; PASS_COUNT] {
    type Output = T;

    fn index(&self, pass: PassId) -> &T {
        &self[pass as usize]
    }
}

impl<T> IndexMut<PassId> for [T; PASS_COUNT] {
    fn index_mut(&mut self, pass: PassId) -> &mut T {
        &mut self[pass as usize]
    }
}
