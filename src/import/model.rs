//! A loaded file, and its copies in scenes.

use std::{collections::BTreeMap, fmt, path::Path, sync::Arc};

use rustc_hash::FxHashMap;

use super::{
    Animation, ImportError, Loader,
    animation::Clip,
    assets::{Assets, Part},
    nodes::{Extras, ModelNode, ModelSkin},
    strokes,
};
use crate::{
    Camera, MaterialId, MeshId, NodeId, Object, Projection, Result, Scene, Skin, SkinId, Transform,
};

/// The default scene of a glTF file, checked and ready to add to any number of [`Scene`]s.
#[derive(Clone)]
pub struct Model {
    pub(super) assets: Assets,
    /// Each comes after its parent. Everything else refers to a node by its place here.
    pub(super) nodes: Vec<ModelNode>,
    pub(super) skins: Vec<Option<ModelSkin>>,
    pub(super) cameras: Vec<(u32, Projection)>,
    pub(super) clips: Vec<Arc<Clip>>,
    pub(super) names: Arc<FxHashMap<Box<str>, u32>>,
    pub(super) warnings: Vec<String>,
}

/// A model's [`Assets`] in one scene.
struct AssetIds {
    meshes: Vec<MeshId>,
    materials: Vec<MaterialId>,
}

impl Model {
    /// Loads a `.gltf` or `.glb` file with the defaults of [`Loader`].
    pub fn load(path: impl AsRef<Path>) -> std::result::Result<Self, ImportError> {
        Loader::new().load(path)
    }

    /// What the file asks for that will not be shown as its author meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Adds the model's meshes, materials and textures, and its nodes under a new root.
    pub fn add_to(&self, scene: &mut Scene) -> Result<ModelInstance> {
        let _span = tracing::debug_span!("add_model").entered();
        let assets = self.add_assets(scene)?;
        self.instantiate(scene, &assets)
    }

    fn add_assets(&self, scene: &mut Scene) -> Result<AssetIds> {
        let Assets { meshes, materials, textures, .. } = &self.assets;
        let textures: BTreeMap<_, _> = textures
            .iter()
            .map(|(key, texture)| (key, scene.add_texture(texture.clone())))
            .collect();
        let materials =
            materials.iter().map(|material| material.with_textures(|key| textures[&key]));
        Ok(AssetIds {
            materials: materials
                .map(|material| scene.add_material(material))
                .collect::<Result<_>>()?,
            meshes: meshes.iter().map(|mesh| scene.add_mesh(mesh.clone())).collect(),
        })
    }

    fn instantiate(&self, scene: &mut Scene, assets: &AssetIds) -> Result<ModelInstance> {
        let root = scene.add_node(None, Transform::IDENTITY)?;
        let mut nodes = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let parent = node.parent.map_or(root, |parent| nodes[parent as usize]);
            let id = scene.add_node(Some(parent), node.transform)?;
            if node.extras.as_ref().is_some_and(|extras| extras.hidden) {
                scene.set_visible(id, false)?;
            }
            nodes.push(id);
        }
        let mut add_skin = |joints: &ModelSkin| {
            let joints =
                joints.iter().map(|&(place, bind)| (nodes[place as usize], bind)).collect();
            scene.add_skin(Skin { joints })
        };
        let skins = self.skins.iter().map(|skin| skin.as_ref().map(&mut add_skin).transpose());
        let skins = skins.collect::<Result<Vec<_>>>()?;
        for (node, &id) in self.nodes.iter().zip(&nodes) {
            self.furnish(scene, node, id, assets, &skins)?;
        }
        let animations = self.clips.iter().map(|clip| Animation::bind(clip, scene, &nodes));
        let animations = animations.collect::<Result<_>>()?;
        let (cameras, names) = (self.cameras.clone(), self.names.clone());
        Ok(ModelInstance { root, nodes, names, cameras, animations })
    }

    /// Adds a node's light, lines and objects.
    fn furnish(
        &self,
        scene: &mut Scene,
        node: &ModelNode,
        id: NodeId,
        assets: &AssetIds,
        skins: &[Option<SkinId>],
    ) -> Result {
        let plain = Extras::default();
        let Extras { light, skin, weights, instances, .. } =
            node.extras.as_deref().unwrap_or(&plain);
        if let Some(light) = light {
            scene.add_light(id, *light)?;
        }
        for lines in node.mesh.iter().filter_map(|mesh| self.assets.lines.get(mesh)).flatten() {
            let copies = instances.as_ref().map(|instances| strokes::copies(lines, instances));
            scene.add_lines(id, copies.unwrap_or_else(|| lines.clone()))?;
        }
        let parts = node.mesh.iter().flat_map(|&mesh| &self.assets.parts[mesh as usize]);
        for &Part { mesh, material } in parts {
            let shape = &self.assets.meshes[mesh];
            let skin =
                skin.and_then(|skin| skins[skin as usize]).filter(|_| shape.joint_count() > 0);
            let object = Object::new(id, assets.meshes[mesh], assets.materials[material]);
            let object = scene.add_object(Object { skin, ..object })?;
            if shape.morph_target_count() > 0 {
                scene.set_morph_weights(object, weights)?;
            }
            if let Some(instances) = instances {
                scene.set_instances(object, instances)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({} nodes, {} meshes)", self.nodes.len(), self.assets.meshes.len())
    }
}

/// The handles of one copy of a [`Model`] in a scene. Dropping it leaves the scene as it is.
#[derive(Clone)]
pub struct ModelInstance {
    root: NodeId,
    nodes: Vec<NodeId>,
    names: Arc<FxHashMap<Box<str>, u32>>,
    cameras: Vec<(u32, Projection)>,
    animations: Vec<Animation>,
}

impl ModelInstance {
    /// The node above all of the model's. Move, hide or remove it to do so to the whole model.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// The first node in the file that has this name.
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.names.get(name).map(|&place| self.nodes[place as usize])
    }

    /// The file's cameras, in its order, where their nodes are now. Removed ones are left out.
    pub fn cameras(&self, scene: &Scene) -> Vec<Camera> {
        let camera = |&(place, projection): &(u32, Projection)| {
            let world = scene.world_transform(self.nodes[place as usize]).ok()?;
            Some(Camera::at_transform(&world, projection))
        };
        self.cameras.iter().filter_map(camera).collect()
    }

    /// The file's animations, in its order.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }
}

impl fmt::Debug for ModelInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ModelInstance({} nodes under {:?})", self.nodes.len(), self.root)
    }
}
