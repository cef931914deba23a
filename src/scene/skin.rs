//! Skeletons.

use glam::{Affine3A, DAffine3, DVec3};

use super::{Attachment, Node, NodeEntry, NodeId, ObjectId, Scene, SkinId, Table};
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
}

impl SkinEntry {
    pub(super) fn follow_joints(&mut self, nodes: &Table<Node, NodeEntry>) {
        self.anchor = nodes[self.skin.joints[0].0].world.translation;
        self.matrices.clear();
        self.matrices.extend(self.skin.joints.iter().map(|&(node, inverse_bind)| {
            let world = nodes[node].world;
            let relative = DAffine3 { translation: world.translation - self.anchor, ..world };
            relative.as_affine3a() * inverse_bind
        }));
    }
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
        let (anchor, matrices, objects) = Default::default();
        let id = self.skins.insert(SkinEntry { skin, anchor, matrices, objects });
        nodes.into_iter().for_each(|node| self.attach(node, Attachment::Joint(id)));
        self.skins.edit_quietly(id).follow_joints(&self.nodes);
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
}
