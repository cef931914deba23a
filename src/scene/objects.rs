//! Objects: a mesh and a material on a node, drawn once or as a batch of copies.

use glam::{Affine3A, DAffine3, DVec3};
use smallvec::SmallVec;

use super::{
    Attachment, Bounds, Handle, MaterialId, MeshId, NodeEntry, NodeId, ObjectId, Scene, SkinId,
    Table, Transform,
};
use crate::{Error, Mesh, Result, error::require};

/// A mesh with a material, carried by a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Object {
    /// What it follows.
    pub node: NodeId,
    /// Its shape.
    pub mesh: MeshId,
    /// Its look.
    pub material: MaterialId,
    /// With a skin, the joints place the object and, as in glTF, its node's transform is ignored.
    pub skin: Option<SkinId>,
    /// Whether it shows in shadow maps.
    pub casts_shadows: bool,
}

impl Object {
    /// A rigid object that casts shadows.
    pub fn new(node: NodeId, mesh: MeshId, material: MaterialId) -> Self {
        Self { node, mesh, material, skin: None, casts_shadows: true }
    }
}

/// Counts as changed when its vertices do: by a new mesh, pose or morph weights.
pub(crate) struct ObjectEntry {
    pub object: Object,
    /// One for each of the mesh's morph targets.
    pub weights: Vec<f32>,
    /// Of the posed vertices.
    bounds: Bounds,
    /// Each copy's own transform; empty unless the object is a batch.
    batch: Vec<Transform>,
    pub(super) placements: SmallVec<[Handle<Placement>; 1]>,
}

impl ObjectEntry {
    pub fn is_posed(&self) -> bool {
        self.object.skin.is_some() || !self.weights.is_empty()
    }

    pub(super) fn fit_bounds(&mut self, meshes: &Table<Mesh>, joints: Option<&[Affine3A]>) {
        let mesh = &meshes[self.object.mesh];
        self.weights.resize(mesh.morph_target_count(), 0.0);
        self.bounds = mesh.posed_bounds(&self.weights, joints);
    }

    /// Where a copy is, given the object's node and the anchor of its skin.
    #[inline]
    pub(super) fn placement(
        &self,
        id: ObjectId,
        copy: usize,
        node: &NodeEntry,
        anchor: Option<DVec3>,
    ) -> Placement {
        let Object { mesh, material, casts_shadows, .. } = self.object;
        let (mut world, bounds) =
            (anchor.map_or(node.world, DAffine3::from_translation), self.bounds);
        if let Some(own) = self.batch.get(copy) {
            world *= own.to_affine();
        }
        Placement { object: id, mesh, material, world, bounds, shown: node.shown, casts_shadows }
    }
}

/// One drawn copy of an object. Its index is its instance slot on the GPU.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub object: ObjectId,
    pub mesh: MeshId,
    pub material: MaterialId,
    pub world: DAffine3,
    /// Before `world` is applied.
    pub bounds: Bounds,
    pub shown: bool,
    pub casts_shadows: bool,
}

impl Placement {
    /// `None` if there is nothing to draw: it is hidden, has no size, or lies beyond any number.
    pub fn world_bounds(&self) -> Option<Bounds> {
        let bounds = self.bounds.transformed(&self.world);
        let sane =
            bounds.min.abs().max(bounds.max.abs()).cmplt(DVec3::splat(super::MAX_COORDINATE)).all();
        (self.shown && sane && bounds.min != bounds.max).then_some(bounds)
    }
}

impl Scene {
    /// Adds an object.
    pub fn add_object(&mut self, object: Object) -> Result<ObjectId> {
        self.check_object(&object)?;
        let (weights, bounds, batch, placements) = Default::default();
        let id = self.objects.insert(ObjectEntry { object, weights, bounds, batch, placements });
        self.hold(id);
        self.resize_batch(id, 1);
        self.reshape(id);
        Ok(id)
    }

    /// Adds an object on a new root node, and returns the node.
    pub fn spawn(
        &mut self,
        mesh: MeshId,
        material: MaterialId,
        transform: Transform,
    ) -> Result<NodeId> {
        self.meshes.get(mesh)?;
        self.materials.get(material)?;
        let node = self.add_node(None, transform)?;
        self.add_object(Object::new(node, mesh, material))?;
        Ok(node)
    }

    /// Looks an object up.
    pub fn object(&self, id: ObjectId) -> Result<&Object> {
        Ok(&self.objects.get(id)?.object)
    }

    /// Changes an object. It keeps its batch and its morph weights.
    pub fn set_object(&mut self, id: ObjectId, object: Object) -> Result {
        self.objects.get(id)?;
        self.check_object(&object)?;
        self.let_go(id);
        self.objects.edit_quietly(id).object = object;
        self.hold(id);
        self.reshape(id);
        Ok(())
    }

    /// Removes an object and leaves its node.
    pub fn remove_object(&mut self, id: ObjectId) -> Result {
        self.objects.get(id)?;
        self.let_go(id);
        self.resize_batch(id, 0);
        self.objects.remove(id).map(drop)
    }

    /// Makes an object a batch, drawn once for each transform, relative to its node. The copies
    /// share one pose. Only those that differ from before are uploaded again.
    pub fn set_instances(&mut self, id: ObjectId, transforms: &[Transform]) -> Result {
        self.objects.get(id)?;
        transforms.iter().try_for_each(Transform::validate)?;
        self.resize_batch(id, transforms.len());
        let old = std::mem::replace(&mut self.objects.edit_quietly(id).batch, transforms.to_vec());
        let changed = (0..transforms.len()).filter(|&copy| old.get(copy) != transforms.get(copy));
        self.place_copies(id, changed);
        Ok(())
    }

    /// Moves one copy in a batch made by [`Self::set_instances`].
    pub fn set_instance(&mut self, id: ObjectId, copy: usize, transform: Transform) -> Result {
        let exists = copy < self.objects.get(id)?.batch.len();
        require(exists, "instance", "the batch has no copy with that index")?;
        transform.validate()?;
        self.objects.edit_quietly(id).batch[copy] = transform;
        self.place_copies(id, [copy]);
        Ok(())
    }

    /// A box in the world around an object in its current pose, which is empty while it is hidden.
    /// `copy` is its index in a batch, and otherwise 0.
    pub fn object_bounds(&self, id: ObjectId, copy: usize) -> Result<Bounds> {
        let placement = self.objects.get(id)?.placements.get(copy);
        let missing = || Error::invalid("instance", "the object has no copy with that index");
        Ok(self.placements[*placement.ok_or_else(missing)?].world_bounds().unwrap_or_default())
    }

    /// Sets how much of each of its mesh's morph targets an object shows.
    pub fn set_morph_weights(&mut self, id: ObjectId, weights: &[f32]) -> Result {
        self.check_morph_weights(id, weights)?;
        if weights != self.objects[id].weights {
            self.objects.edit_quietly(id).weights.copy_from_slice(weights);
            self.reshape(id);
        }
        Ok(())
    }

    pub(crate) fn check_morph_weights(&self, id: ObjectId, weights: &[f32]) -> Result {
        let targets = self.objects.get(id)?.weights.len();
        require(weights.len() == targets, "morph weights", "there must be one per target")?;
        require(weights.iter().all(|w| w.is_finite()), "morph weights", "one is not finite")
    }

    pub(super) fn objects_where(&self, test: impl Fn(&Object) -> bool) -> Vec<ObjectId> {
        self.objects.iter().filter(|(_, entry)| test(&entry.object)).map(|(id, _)| id).collect()
    }

    /// Brings an object up to date after its vertices have changed.
    pub(super) fn reshape(&mut self, id: ObjectId) {
        let entry = self.objects.edit(id);
        let joints = entry.object.skin.map(|skin| self.skins[skin].matrices.as_slice());
        entry.fit_bounds(&self.meshes, joints);
        self.place(id);
    }

    /// Brings an object up to date after it has moved.
    pub(super) fn place(&mut self, id: ObjectId) {
        self.place_copies(id, 0..self.objects[id].placements.len());
    }

    fn place_copies(&mut self, id: ObjectId, copies: impl IntoIterator<Item = usize>) {
        for copy in copies {
            *self.placements.edit(self.objects[id].placements[copy]) = self.placement(id, copy);
        }
    }

    fn placement(&self, id: ObjectId, copy: usize) -> Placement {
        let entry = &self.objects[id];
        let anchor = entry.object.skin.map(|skin| self.skins[skin].anchor);
        entry.placement(id, copy, &self.nodes[entry.object.node], anchor)
    }

    fn resize_batch(&mut self, id: ObjectId, count: usize) {
        let placement = self.placement(id, 0);
        let placements = &mut self.objects.edit_quietly(id).placements;
        for surplus in placements.drain(count.min(placements.len())..) {
            self.placements.remove(surplus).expect("the object owns its placements");
        }
        placements.resize_with(count, || self.placements.insert(placement));
    }

    fn check_object(&self, object: &Object) -> Result {
        self.nodes.get(object.node)?;
        self.materials.get(object.material)?;
        self.check_skin(object.skin, self.meshes.get(object.mesh)?)
    }

    fn hold(&mut self, id: ObjectId) {
        let object = self.objects[id].object;
        self.attach(object.node, Attachment::Object(id));
        self.meshes.retain(object.mesh);
        self.materials.retain(object.material);
        if let Some(skin) = object.skin {
            self.skins.retain(skin);
            self.skins.edit_quietly(skin).objects.push(id);
        }
    }

    fn let_go(&mut self, id: ObjectId) {
        let object = self.objects[id].object;
        self.detach(object.node, Attachment::Object(id));
        self.meshes.release(object.mesh);
        self.materials.release(object.material);
        if let Some(skin) = object.skin {
            self.skins.release(skin);
            self.skins.edit_quietly(skin).objects.retain(|&user| user != id);
        }
    }
}
