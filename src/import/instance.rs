//! One copy of a model in a scene.

use std::{
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Animation, Player, assets::Strokes, model::find_name, rig::Rig};
use crate::{
    Camera, Lines, LinesId, MaterialId, MeshId, NodeId, Object, ObjectId, Result, Scene, TextureId,
};

/// The handles of one copy of a [`Model`](super::Model) in a scene. Dropping it leaves the scene as
/// it is.
#[derive(Clone)]
pub struct ModelInstance {
    pub(super) root: NodeId,
    pub(super) rig: Arc<Rig>,
    pub(super) names: Arc<Names>,
    pub(super) assets: AssetIds,
    pub(super) animations: Vec<Animation>,
    pub(super) wardrobe: Wardrobe,
}

/// What has material variants, each with its default look first.
#[derive(Clone, Default)]
pub(super) struct Wardrobe {
    pub objects: Vec<(ObjectId, Vec<Outfit>)>,
    pub lines: Vec<(LinesId, Strokes)>,
}

/// To the places of the imported nodes that have the name, in the file's order.
pub(super) type NodeNames = FxHashMap<Box<str>, SmallVec<[u32; 1]>>;

pub(super) struct Names {
    pub nodes: NodeNames,
    pub variants: Vec<String>,
}

/// A model's assets in one scene.
#[derive(Clone)]
pub(super) struct AssetIds {
    pub meshes: Arc<[MeshId]>,
    pub materials: Vec<MaterialId>,
    pub textures: Arc<[TextureId]>,
    /// The roots of the copies that share them.
    pub users: Arc<Mutex<Vec<NodeId>>>,
}

impl AssetIds {
    pub fn users(&self) -> MutexGuard<'_, Vec<NodeId>> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A variant, and what an object is made of in it.
pub(super) type Outfit = (Option<usize>, MeshId, MaterialId);

impl ModelInstance {
    /// The node above all of the model's. Move or hide it to do so to the whole model.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// The first node in the file that has this name.
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.names.nodes.get(name).map(|places| self.rig.nodes[places[0] as usize])
    }

    /// What the file calls one of this copy's nodes, such as a picked one. This visits each name.
    pub fn node_name(&self, node: NodeId) -> Option<&str> {
        let is_it = |&place: &u32| self.rig.nodes[place as usize] == node;
        self.names.nodes.iter().find(|(_, places)| places.iter().any(is_it)).map(|it| &**it.0)
    }

    /// The file's cameras, in its order, as they are now. Removed ones are left out.
    pub fn cameras(&self, scene: &Scene) -> Vec<Camera> {
        let cameras = self.rig.cameras();
        let placed = cameras.iter().filter_map(|camera| {
            let world = scene.world_transform(self.rig.nodes[camera.place as usize]).ok()?;
            Some(Camera::at_transform(&world, camera.projection))
        });
        placed.collect()
    }

    /// The file's animations, in its order.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// A new player of this copy's animations, with none playing.
    pub fn player(&self) -> Player {
        Player::new(self.animations.clone())
    }

    /// The names of the file's material variants (`KHR_materials_variants`).
    pub fn variants(&self) -> &[String] {
        &self.names.variants
    }

    /// Dresses this copy in a variant, or in its default materials.
    pub fn set_variant(&self, scene: &mut Scene, name: Option<&str>) -> Result {
        let names = self.variants().iter().map(String::as_str);
        let variant = name.map(|name| find_name("variant", names, name)).transpose()?;
        let mut changes = Vec::new();
        for (id, outfits) in &self.wardrobe.objects {
            let Ok(&object) = scene.object(*id) else { continue };
            let outfit = outfits.iter().find(|outfit| outfit.0 == variant);
            let &(_, mesh, material) = outfit.unwrap_or(&outfits[0]);
            scene.mesh(mesh)?;
            scene.material(material)?;
            changes.push((*id, Object { mesh, material, ..object }));
        }
        for (id, strokes) in &self.wardrobe.lines {
            let Ok(lines) = scene.lines(*id) else { continue };
            let (_, chosen) = strokes.iter().find(|it| it.0 == variant).unwrap_or(&strokes[0]);
            scene.set_lines(*id, Lines { segments: chosen.segments.clone(), ..*lines })?;
        }
        changes.into_iter().try_for_each(|(id, object)| scene.set_object(id, object))
    }

    /// Removes this copy. With the last of those that share them, its meshes, materials and
    /// textures go too, unless something else uses them.
    pub fn remove_from(&self, scene: &mut Scene) -> Result {
        scene.remove_node(self.root)?;
        // The scene refuses to remove what is in use.
        self.rig.materials.values().for_each(|&own| _ = scene.remove_material(own));
        let AssetIds { meshes, materials, textures, .. } = &self.assets;
        let mut users = self.assets.users();
        while users.pop_if(|root| scene.node(*root).is_err()).is_some() {}
        if users.is_empty() {
            meshes.iter().for_each(|&mesh| _ = scene.remove_mesh(mesh));
            materials.iter().for_each(|&material| _ = scene.remove_material(material));
            textures.iter().for_each(|&texture| _ = scene.remove_texture(texture));
        }
        Ok(())
    }
}

impl fmt::Debug for ModelInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ModelInstance({} nodes under {:?})", self.rig.nodes.len(), self.root)
    }
}
