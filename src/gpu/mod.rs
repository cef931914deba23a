//! Everything that touches wgpu: it carries out a planned [`Graph`](crate::graph::Graph).

mod bind_groups;
mod capabilities;
mod executor;
mod feedback;
mod pipelines;
mod resources;

pub(crate) use capabilities::Capabilities;
pub use capabilities::device_descriptor;
pub(crate) use executor::{Executor, catching_errors};
pub use feedback::PassTime;
