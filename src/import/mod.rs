//! Reads glTF 2.0 files and HDR panoramas.
//!
//! ```no_run
//! let model = specula::import::Model::load("fox.glb")?;
//! let mut scene = specula::Scene::new();
//! let fox = model.add_to(&mut scene)?;
//! let mut player = fox.player();
//! player.play("Walk")?;
//! player.advance(&mut scene, 1.0 / 60.0)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accessor;
mod animation;
mod assets;
mod clip;
mod container;
mod curve;
#[cfg(feature = "draco")]
mod draco;
mod error;
mod images;
mod instance;
mod layers;
mod loader;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod model;
mod nodes;
mod player;
mod primitives;
mod property;
mod rig;
mod schema;
mod slots;
mod source;
mod strokes;
#[cfg(test)]
mod tests;
mod tree;
mod uri;

pub use animation::Animation;
pub use error::ImportError;
pub use images::{load_panorama, load_panorama_bytes};
pub use instance::ModelInstance;
pub use loader::{Loader, linked_files};
pub use model::Model;
pub use player::Player;
