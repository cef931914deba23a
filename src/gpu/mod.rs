//! Everything that touches wgpu: it carries out a planned [`Graph`](crate::graph::Graph).

mod bind_groups;
mod capabilities;
mod executor;
mod feedback;
mod pipelines;
#[cfg_attr(not(ray_tracing), path = "no_rays.rs")]
mod rays;
mod recording;
mod resources;
mod structures;

pub(crate) use capabilities::Capabilities;
pub use capabilities::device_descriptor;
pub(crate) use executor::Executor;
pub(crate) use executor::catching_errors;
#[cfg(not(target_family = "wasm"))]
pub(crate) use executor::check_alive;
pub use feedback::PassTime;
pub(crate) use rays::RECORD_WGSL;
pub use structures::StructureStats;
use structures::Structures;
