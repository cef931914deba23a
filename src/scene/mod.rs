//! The scene: plain retained data that holds no GPU object.

mod assets;
#[cfg(feature = "basisu")]
pub(crate) mod basis;
mod camera;
mod carried;
mod decal;
mod emitter;
mod environment;
mod fog;
mod items;
mod layers;
mod light;
mod lines;
mod loan;
mod material;
mod nodes;
mod objects;
mod propagation;
mod sdf;
mod skin;
mod table;
mod texture;
mod transform;
#[cfg(feature = "basisu")]
mod uastc;
mod water;

use std::sync::atomic::{AtomicU32, Ordering};

pub use camera::{Camera, Projection};
use carried::Carriable;
pub(crate) use carried::CarriedTable;
pub use decal::{Decal, DecalId};
pub(crate) use emitter::MAX_KEYS;
pub use emitter::{Burst, Collision, Emitter, EmitterId, EmitterShape, Forces, ParticleLook};
pub use environment::{Environment, EnvironmentSource, Panorama};
pub use fog::{Fog, FogShape, FogVolume, FogVolumeId, Medium};
pub use items::Item;
pub(crate) use items::{ITEM_CONSTANTS, Moment};
pub use layers::{Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, Sheen, Specular};
pub use light::{Light, LightKind};
pub use lines::{Lines, LinesId, Segment};
pub(crate) use material::extinction;
pub use material::{AlphaMode, Filter, Material, TextureSlot, UvSet, Wrap};
pub use nodes::Node;
use nodes::{Attachment, NodeEntry};
pub use objects::Object;
pub(crate) use objects::{ObjectEntry, Placement};
pub use sdf::{DistanceFunction, Sdf, SdfId};
pub use skin::Skin;
use skin::SkinEntry;
pub use table::Handle;
pub(crate) use table::{Cursor, Table};
pub use texture::{ColorSpace, Texture};
pub(crate) use texture::{Encoding, SharedBytes};
pub use transform::{Bounds, Transform};
pub(crate) use transform::{MAX_COORDINATE, upright_basis};
pub use water::{Water, WaterId};

use crate::{Mesh, Result};

/// A [`Mesh`] in a scene.
pub type MeshId = Handle<Mesh>;
/// A [`Material`] in a scene.
pub type MaterialId = Handle<Material>;
/// A [`Texture`] in a scene.
pub type TextureId = Handle<Texture>;
/// A [`Node`] in a scene.
pub type NodeId = Handle<Node>;
/// An [`Object`] in a scene.
pub type ObjectId = Handle<Object>;
/// A [`Light`] in a scene.
pub type LightId = Handle<Light>;
/// A [`Skin`] in a scene.
pub type SkinId = Handle<Skin>;

/// Everything that can be drawn: a tree of nodes that carry objects and lights, and the meshes,
/// materials and textures that they share.
///
/// A scene can be built on any thread, shown by several renderers, and outlives a lost device. It
/// tracks its changes, so a frame uploads only those. An edit that fails changes nothing.
pub struct Scene {
    pub(crate) id: u32,
    pub(crate) meshes: Table<Mesh>,
    pub(crate) materials: Table<Material>,
    pub(crate) textures: Table<Texture>,
    pub(crate) objects: Table<Object, ObjectEntry>,
    pub(crate) placements: Table<Placement>,
    pub(crate) emitters: CarriedTable<Emitter>,
    pub(crate) sdfs: CarriedTable<Sdf>,
    pub(crate) lights: Table<Light, (NodeId, Light)>,
    pub(crate) skins: Table<Skin, SkinEntry>,
    pub(crate) nodes: Table<Node, NodeEntry>,
    /// Holds one at most.
    fog: Table<Fog>,
    pub(crate) fog_volumes: CarriedTable<FogVolume>,
    pub(crate) waters: CarriedTable<Water>,
    pub(crate) decals: CarriedTable<Decal>,
    pub(crate) lines: CarriedTable<Lines>,
    environment: Environment,
}

/// Differs after any edit that could show, but for one of the environment, or of lines, which are
/// drawn after all that accumulates.
pub(crate) type Revision = [Cursor; 11];

/// How many of each thing a [`Scene`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field counts what it is named after")]
pub struct Statistics {
    pub nodes: usize,
    pub objects: usize,
    /// Objects, with a batch counted once for each of its copies.
    pub instances: usize,
    /// Of all instances, at full detail.
    pub triangles: u64,
    pub meshes: usize,
    pub materials: usize,
    pub textures: usize,
    pub lights: usize,
    pub directional_lights: usize,
    pub skins: usize,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene under the built-in sky.
    pub fn new() -> Self {
        static SCENES: AtomicU32 = AtomicU32::new(0);
        let id = SCENES.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            meshes: Table::new("mesh", id),
            materials: Table::new("material", id),
            textures: Table::new("texture", id),
            objects: Table::new("object", id),
            placements: Table::new("instance", id),
            emitters: Table::new("emitter", id),
            sdfs: Table::new("SDF", id),
            lights: Table::new("light", id),
            skins: Table::new("skin", id),
            nodes: Table::new("node", id),
            fog: Table::new("fog", id),
            fog_volumes: Table::new("fog volume", id),
            decals: Table::new("decal", id),
            lines: Table::new("set of lines", id),
            waters: Table::new("water", id),
            environment: Environment::default(),
        }
    }

    /// What surrounds the scene.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Replaces what surrounds the scene.
    pub fn set_environment(&mut self, environment: impl Into<Environment>) -> Result {
        let environment = environment.into();
        environment.validate()?;
        self.environment = environment;
        Ok(())
    }

    /// A box around all visible objects in their current pose, lines and SDFs. This visits each.
    pub fn bounds(&self) -> Bounds {
        let all = self.placements.iter().filter_map(|(_, placement)| placement.world_bounds());
        let lines =
            self.shown(&self.lines).map(|(_, lines, world)| lines.item.bounds().transformed(world));
        let sdfs = self.shown(&self.sdfs).map(|(_, sdf, world)| sdf.item.bounds(world));
        all.chain(lines).chain(sdfs).fold(Bounds::EMPTY, Bounds::union)
    }

    pub(crate) fn moves_by_itself(&self) -> bool {
        self.has_moving_waves() || self.shown(&self.emitters).next().is_some()
    }

    pub(crate) fn revision(&self) -> Revision {
        let Self { meshes, materials, textures, placements, lights, .. } = self;
        [
            meshes.cursor(),
            materials.cursor(),
            textures.cursor(),
            placements.cursor(),
            self.sdfs.cursor(),
            self.emitters.cursor(),
            lights.cursor(),
            self.waters.cursor(),
            self.fog.cursor(),
            self.fog_volumes.cursor(),
            self.decals.cursor(),
        ]
    }

    /// Counts what the scene holds. This visits each object.
    pub fn statistics(&self) -> Statistics {
        let triangles = |placement: &Placement| self.meshes[placement.mesh].triangle_count() as u64;
        let suns = self.lights().filter(|(.., light)| light.kind == LightKind::Directional);
        Statistics {
            nodes: self.nodes.len(),
            objects: self.objects.len(),
            instances: self.placements.len(),
            triangles: self.placements.iter().map(|(_, placement)| triangles(placement)).sum(),
            meshes: self.meshes.len(),
            materials: self.materials.len(),
            textures: self.textures.len(),
            lights: self.lights.len(),
            directional_lights: suns.count(),
            skins: self.skins.len(),
        }
    }
}
