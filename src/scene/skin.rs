//! Skeletons.

use glam::{Affine3A, DAffine3, DVec3};

use super::{Attachment, NodeId, ObjectId, Scene, SkinId};
use crate::{Mesh, Result, error::require};

/// The joints that bend a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    /// For each joint, its node and the inverse of that node's world transform in the bind pose.
    pub joints: Vec<(NodeId, Affine3A)>,
}

pub(crate) struct SkinEntry {
    skin: Skin,
    /// Where the first joint is. Posed vertices are relative to it, so they stay small.
    pub anchor: DVec3,
    /// For each joint, from the bind pose to the current one, less the anchor.
    pub matrices: Vec<Affine3A>,
    pub(super) objects: Vec<ObjectId>,
    pub(super) stale: bool,
}

impl Scene {
    /// Adds a skin, for use in [`Object::skin`](super::Object::skin).
    pub fn add_skin(&mut self, skin: Skin) -> Result<SkinId> {
        require(!skin.joints.is_empty(), "skin", "it has no joints")?;
        for (node, inverse_bind) in &skin.joints {
            self.nodes.get(*node)?;
            require(inverse_bind.is_finite(), "skin", "an inverse bind matrix is not finite")?;
        }
        let nodes: Vec<_> = skin.joints.iter().map(|&(node, _)| node).collect();
        let (anchor, matrices, objects, stale) = Default::default();
        let id = self.skins.insert(SkinEntry { skin, anchor, matrices, objects, stale });
        nodes.into_iter().for_each(|node| self.attach(node, Attachment::Joint(id)));
        self.pose_skin(id);
        Ok(id)
    }

    /// Removes a skin that no object uses, and leaves its joints.
    pub fn remove_skin(&mut self, id: SkinId) -> Result {
        for (node, _) in self.skins.remove(id)?.skin.joints {
            self.detach(node, Attachment::Joint(id));
        }
        Ok(())
    }

    pub(super) fn check_skin(&self, skin: Option<SkinId>, mesh: &Mesh) -> Result {
        let Some(skin) = skin else { return Ok(()) };
        let joints = self.skins.get(skin)?.skin.joints.len();
        require(mesh.joint_count() > 0, "skin", "the mesh has no joint weights")?;
        require(mesh.joint_count() <= joints, "skin", "the mesh uses a joint that the skin lacks")
    }

    pub(super) fn pose_skin(&mut self, id: SkinId) {
        let entry = self.skins.edit_quietly(id);
        entry.stale = false;
        entry.anchor = self.nodes[entry.skin.joints[0].0].world.translation;
        entry.matrices.clear();
        entry.matrices.extend(entry.skin.joints.iter().map(|&(node, inverse_bind)| {
            let world = self.nodes[node].world;
            let relative = DAffine3 { translation: world.translation - entry.anchor, ..world };
            relative.as_affine3a() * inverse_bind
        }));
        for index in 0..entry.objects.len() {
            self.reshape(self.skins[id].objects[index]);
        }
    }
}
