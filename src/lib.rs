//! A portable real-time renderer on wgpu.
//!
//! Build a [`Scene`], or load one with [`import`], and give it to a [`Renderer`] along with a
//! [`Camera`] and a texture of your own. [`Settings`] say how it is drawn. [`headless`] does the
//! same without a window.

mod color;
mod continuity;
pub mod controls;
mod custom_pass;
pub mod demo;
mod error;
mod frame;
mod gpu;
mod gpu_scene;
mod graph;
#[cfg(not(target_family = "wasm"))]
pub mod headless;
#[cfg(feature = "import")]
pub mod import;
mod lut;
mod mesh;
mod parallel;
mod pass_id;
mod passes;
mod picking;
mod renderer;
mod scene;
pub mod settings;
mod shader_types;
mod shaders;
mod shared;
#[cfg(feature = "import")]
pub mod showcase;
mod targets;
#[cfg(all(feature = "testing", not(target_family = "wasm")))]
pub mod testing;

pub use custom_pass::{CustomPass, CustomPassId, PassCamera, PassFrame, PassPoint};
pub use error::{Error, Result};
pub use glam;
pub use gpu::{PassTime, StructureStats, device_descriptor};
pub use lut::Lut;
pub use mesh::*;
pub use pass_id::{PASS_COUNT, PASS_NAMES, PassId};
pub use passes::{raster::Rasterizer, reflections::ReflectionMethod};
pub use picking::{Hit, Pick};
pub use renderer::{FrameReport, Renderer};
pub use scene::*;
pub use settings::Settings;
pub use targets::{FrameView, Targets};
pub use wgpu;
