//! The executor: it carries out, through wgpu, a planned [`Graph`](crate::graph::Graph).

mod bind_groups;
mod capabilities;
mod disk_cache;
mod executor;
mod feedback;
mod pipelines;
mod pool;
#[cfg_attr(not(ray_tracing), path = "no_rays.rs")]
mod rays;
mod recording;
mod resources;
mod structures;
mod uploads;

pub(crate) use capabilities::Capabilities;
pub use capabilities::device_descriptor;
pub(crate) use executor::catching_errors;
#[cfg(not(target_family = "wasm"))]
pub(crate) use executor::check_alive;
pub(crate) use executor::{Executor, SceneMemory};
pub use feedback::PassTime;
pub(crate) use pipelines::Pipelines;
pub(crate) use rays::RECORD_WGSL;
pub use structures::StructureStats;
use structures::Structures;
