//! What the tests share: devices, pictures, scenes, and answers worked out on the CPU.

mod brdf;
mod picture;
mod props;
mod studio;
#[path = "../../../native_rt/tests/gpu/validation.rs"]
mod validation;
mod world;
mod yard;

pub use brdf::*;
pub use picture::*;
pub use props::*;
pub use studio::*;
pub use validation::{missing, unwatched};
pub use world::*;
pub use yard::*;
