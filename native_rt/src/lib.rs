#![doc = include_str!("../README.md")]

mod address_table;
mod backend;
mod blas_set;
mod encode;
mod error;
mod geometry;
mod in_flight;
mod placeholder;
mod plan;
mod record;
mod resources;
mod scene;
mod support;
mod top_level;

pub use error::Error;
pub use geometry::{GEOMETRY_USAGES, Geometry, GeometryBuffers, MAX_GEOMETRY_SLOTS};
pub use plan::REBUILD_PERIOD;
pub use record::RecordLayout;
pub use scene::{Frame, RayScene, RtDynamicMode, Stats, Update};
pub use support::{Route, features, limits};
