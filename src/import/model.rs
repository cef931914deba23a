//! A loaded file, and its copies in scenes.

use std::{collections::BTreeMap, fmt, path::Path, sync::Arc};

use super::{
    Animation, ImportError, Loader, ModelInstance,
    assets::{Assets, Look, Part, Strokes},
    clip::Clip,
    instance::{AssetIds, Names, Wardrobe},
    nodes::{Extras, ModelCamera, ModelNode, ModelSkin},
    property::Subject,
    rig::Rig,
    schema::Int,
    strokes,
};
use crate::{Error, Object, Result, Scene, Skin, SkinId, Transform, error::require};

/// One scene of a glTF file, checked and ready to add to any number of [`Scene`]s.
#[derive(Clone)]
pub struct Model {
    pub(super) assets: Assets,
    /// Each comes after its parent. Everything else refers to a node by its place here.
    pub(super) nodes: Vec<ModelNode>,
    pub(super) skins: Vec<Option<ModelSkin>>,
    pub(super) cameras: Vec<ModelCamera>,
    pub(super) clips: Vec<Arc<Clip>>,
    pub(super) names: Arc<Names>,
    pub(super) scenes: Vec<String>,
    pub(super) warnings: Vec<String>,
}

/// A copy that is being added.
struct Draft {
    assets: AssetIds,
    rig: Rig,
    skins: Vec<Option<SkinId>>,
    wardrobe: Wardrobe,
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

    /// The names of the file's scenes, which [`Loader::scene`] chooses among. They can be empty.
    pub fn scenes(&self) -> &[String] {
        &self.scenes
    }

    /// Adds the model's meshes, materials and textures, and its nodes under a new root.
    pub fn add_to(&self, scene: &mut Scene) -> Result<ModelInstance> {
        let _span = tracing::debug_span!("add_model").entered();
        let assets = self.add_assets(scene)?;
        self.instantiate(scene, assets)
    }

    /// Adds another copy, which shares the meshes, textures and materials of `original`, a copy of
    /// this model in this scene. It has its own pose and variant, and its own animated materials.
    pub fn add_copy(&self, scene: &mut Scene, original: &ModelInstance) -> Result<ModelInstance> {
        let same = Arc::ptr_eq(&self.names, &original.names);
        require(same, "copy", "the original is of another model")?;
        let mut assets = original.assets.clone();
        assets.meshes.iter().try_for_each(|&id| scene.mesh(id).map(drop))?;
        assets.materials.iter().try_for_each(|&id| scene.material(id).map(drop))?;
        assets.textures.iter().try_for_each(|&id| scene.textures.get(id).map(drop))?;
        let textures: BTreeMap<_, _> = self.assets.textures.keys().zip(&*assets.textures).collect();
        for number in self.animated_materials().into_values() {
            let material = self.assets.materials[number].with_textures(|key| *textures[&key]);
            assets.materials[number] = scene.add_material(material)?;
        }
        self.instantiate(scene, assets)
    }

    /// From their indices in the file to those among the assets.
    fn animated_materials(&self) -> BTreeMap<u32, usize> {
        let materials = (Subject::Material(0), 0)..(Subject::Material(u32::MAX), 0);
        let targets = self.clips.iter().flat_map(|clip| clip.targets.range(materials.clone()));
        let numbered = targets.filter_map(|(target, _)| match target.0 {
            Subject::Material(at) => Some((at, self.assets.material_numbers[&Some(Int(at))])),
            _ => None,
        });
        numbered.collect()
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
            textures: textures.into_values().collect(),
            users: Arc::default(),
        })
    }

    fn instantiate(&self, scene: &mut Scene, assets: AssetIds) -> Result<ModelInstance> {
        let root = scene.add_node(None, Transform::IDENTITY)?;
        assets.users().push(root);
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
        let materials = self.animated_materials().into_iter();
        let materials =
            materials.map(|(index, number)| (index, assets.materials[number])).collect();
        let rig = Rig { nodes, materials, cameras: self.cameras.clone().into(), ..Rig::default() };
        let mut draft = Draft { assets, rig, skins, wardrobe: Wardrobe::default() };
        for place in 0..self.nodes.len() as u32 {
            self.furnish(scene, place, &mut draft)?;
        }
        let Draft { assets, rig, wardrobe, .. } = draft;
        let (rig, names) = (Arc::new(rig), self.names.clone());
        let animations = self.clips.iter().map(|clip| Animation::bind(clip, &rig)).collect();
        Ok(ModelInstance { root, rig, names, assets, animations, wardrobe })
    }

    /// Adds a node's light, lines and objects.
    fn furnish(&self, scene: &mut Scene, place: u32, draft: &mut Draft) -> Result {
        let Draft { assets, rig, skins, wardrobe } = draft;
        let (node, id) = (&self.nodes[place as usize], rig.nodes[place as usize]);
        let plain = Extras::default();
        let Extras { light, skin, weights, instances, .. } =
            node.extras.as_deref().unwrap_or(&plain);
        if let &Some((index, light)) = light {
            rig.lights.entry(index).or_default().push(scene.add_light(id, light)?);
        }
        for strokes in node.mesh.iter().filter_map(|mesh| self.assets.lines.get(mesh)).flatten() {
            let mut strokes: Strokes = strokes.clone();
            if let Some(instances) = instances {
                strokes
                    .iter_mut()
                    .for_each(|(_, lines)| *lines = strokes::copies(lines, instances));
            }
            let lines = scene.add_lines(id, strokes[0].1.clone())?;
            if strokes.len() > 1 {
                wardrobe.lines.push((lines, strokes));
            }
        }
        let parts = node.mesh.iter().flat_map(|&mesh| &self.assets.parts[mesh as usize]);
        let outfit = |variant, Look { mesh, material }| {
            (variant, assets.meshes[mesh], assets.materials[material])
        };
        for Part { look, variants } in parts {
            let (shape, default @ (_, mesh, material)) =
                (&self.assets.meshes[look.mesh], outfit(None, *look));
            let skin =
                skin.and_then(|skin| skins[skin as usize]).filter(|_| shape.joint_count() > 0);
            let object = scene.add_object(Object { skin, ..Object::new(id, mesh, material) })?;
            if !variants.is_empty() {
                let others = variants.iter().map(|&(variant, look)| outfit(Some(variant), look));
                wardrobe.objects.push((object, [default].into_iter().chain(others).collect()));
            }
            if shape.morph_target_count() > 0 {
                scene.set_morph_weights(object, weights)?;
                rig.morphed.entry(place).or_default().push(object);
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

/// The index of `name`, or an error that lists the names.
pub(super) fn find_name<'a>(
    what: &'static str,
    names: impl Iterator<Item = &'a str> + Clone,
    name: &str,
) -> Result<usize> {
    names.clone().position(|known| known == name).ok_or_else(|| {
        let names: Vec<_> = names.collect();
        Error::invalid(what, format!("none is named {name:?}; the model has {names:?}"))
    })
}
