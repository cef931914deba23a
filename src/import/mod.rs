//! Reads glTF 2.0 files and HDR panoramas.
//!
//! ```no_run
//! let model = specula::import::Model::load("fox.glb")?;
//! let mut scene = specula::Scene::new();
//! let fox = model.add_to(&mut scene)?;
//! fox.animations()[0].apply(&mut scene, 0.5)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accessor;
mod animation;
mod assets;
mod container;
mod curve;
mod error;
mod images;
mod loader;
mod materials;
mod model;
mod nodes;
mod primitives;
mod schema;
mod source;
mod strokes;
#[cfg(test)]
mod tests;
mod tree;
mod uri;

pub use animation::Animation;
pub use error::ImportError;
pub use images::load_panorama;
pub use loader::Loader;
pub use model::{Model, ModelInstance};
