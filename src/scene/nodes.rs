//! The tree of transforms. World transforms are brought up to date by each edit, so reading a
//! scene never has work to do.

use glam::DAffine3;
use smallvec::SmallVec;

use super::{
    DecalId, EmitterId, FogVolumeId, LightId, LinesId, NodeId, ObjectId, Scene, SdfId, SkinId,
    Transform, WaterId,
};
use crate::{Error, Result, error::require};

/// A place in a scene's tree, which carries other nodes and all that is drawn or gives light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// `None` for a root.
    pub parent: Option<NodeId>,
    /// Relative to the parent.
    pub transform: Transform,
    /// A hidden node hides all that is under it.
    pub visible: bool,
}

pub(crate) struct NodeEntry {
    pub(super) node: Node,
    pub world: DAffine3,
    /// Visible, as are all its ancestors.
    pub shown: bool,
    /// Its world transform is behind. This holds only during an edit.
    pub(super) stale: bool,
    /// Its index among its parent's attachments, so that leaving a large family is quick.
    rank: u32,
    pub(super) attachments: SmallVec<[Attachment; 2]>,
}

impl NodeEntry {
    pub(super) fn inherit(&mut self, parent: Option<&Self>) {
        (self.world, self.shown) = (self.node.transform.to_affine(), self.node.visible);
        if let Some(parent) = parent {
            (self.world, self.shown) = (parent.world * self.world, parent.shown && self.shown);
        }
        self.stale = false;
    }
}

/// Something that depends on a node's world transform.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Attachment {
    Child(NodeId),
    Object(ObjectId),
    Emitter(EmitterId),
    Sdf(SdfId),
    Light(LightId),
    FogVolume(FogVolumeId),
    Decal(DecalId),
    Lines(LinesId),
    Water(WaterId),
    Joint(SkinId),
}

impl Scene {
    /// Adds a node under `parent`, or as a root.
    pub fn add_node(&mut self, parent: Option<NodeId>, transform: Transform) -> Result<NodeId> {
        parent.map(|parent| self.nodes.get(parent)).transpose()?;
        transform.validate()?;
        let mut entry = NodeEntry {
            node: Node { parent: None, transform, visible: true },
            world: DAffine3::IDENTITY,
            shown: true,
            stale: false,
            rank: 0,
            attachments: SmallVec::new(),
        };
        entry.inherit(parent.map(|parent| &self.nodes[parent]));
        let id = self.nodes.insert(entry);
        self.link(id, parent);
        Ok(id)
    }

    /// Looks a node up.
    pub fn node(&self, id: NodeId) -> Result<&Node> {
        Ok(&self.nodes.get(id)?.node)
    }

    /// A node's transform, combined with those of its ancestors.
    pub fn world_transform(&self, id: NodeId) -> Result<DAffine3> {
        Ok(self.nodes.get(id)?.world)
    }

    /// The objects that a node itself carries.
    pub fn node_objects(&self, id: NodeId) -> Result<impl Iterator<Item = ObjectId>> {
        Ok(self.nodes.get(id)?.attachments.iter().filter_map(|attachment| match attachment {
            Attachment::Object(object) => Some(*object),
            _ => None,
        }))
    }

    /// Moves a node, and with it all that is under it.
    pub fn set_transform(&mut self, id: NodeId, transform: Transform) -> Result {
        self.set_transforms(&[(id, transform)])
    }

    /// Moves many nodes. Where they are related, as in a skeleton, this is much faster than
    /// moving one at a time.
    pub fn set_transforms(&mut self, moves: &[(NodeId, Transform)]) -> Result {
        moves.iter().try_for_each(|(_, transform)| transform.validate())?;
        self.move_nodes(moves, |&transform, _| transform)
    }

    /// Shows or hides a node and all that is under it, lights included.
    pub fn set_visible(&mut self, id: NodeId, visible: bool) -> Result {
        let changed = self.nodes.get(id)?.node.visible != visible;
        let entry = self.nodes.edit_quietly(id);
        (entry.node.visible, entry.stale) = (visible, changed);
        self.refresh(id);
        Ok(())
    }

    /// Hangs a node under another, or makes it a root. Its own transform stays as it is.
    pub fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) -> Result {
        self.nodes.get(id)?;
        parent.map(|parent| self.nodes.get(parent)).transpose()?;
        let cycle = self.lineage(parent).any(|ancestor| ancestor == id);
        require(!cycle, "parent", "a node cannot be its own ancestor")?;
        self.link(id, parent);
        self.nodes.edit_quietly(id).stale = true;
        self.refresh(id);
        Ok(())
    }

    /// Removes a node with all that is under it, and the skins that those nodes are joints of. Fails
    /// if an object elsewhere uses such a skin.
    pub fn remove_node(&mut self, id: NodeId) -> Result {
        self.nodes.get(id)?;
        let mut doomed = vec![Attachment::Child(id)];
        let mut next = 0;
        while let Some(&attachment) = doomed.get(next) {
            if let Attachment::Child(node) = attachment {
                doomed.extend_from_slice(&self.nodes[node].attachments);
            }
            next += 1;
        }
        let skins: rustc_hash::FxHashSet<SkinId> = (doomed.iter())
            .filter_map(|item| if let Attachment::Joint(skin) = item { Some(*skin) } else { None })
            .collect();
        let mut skinned = skins.iter().flat_map(|&skin| &self.skins[skin].objects);
        let inside = |node| self.lineage(Some(node)).any(|ancestor| ancestor == id);
        if skinned.any(|&object| !inside(self.objects[object].object.node)) {
            return Err(Error::InUse("node"));
        }
        for &attachment in &doomed {
            match attachment {
                Attachment::Object(object) => self.remove_object(object)?,
                Attachment::Emitter(emitter) => self.remove_emitter(emitter)?,
                Attachment::Sdf(sdf) => self.remove_sdf(sdf)?,
                Attachment::Light(light) => self.remove_light(light)?,
                Attachment::FogVolume(volume) => self.remove_fog_volume(volume)?,
                Attachment::Decal(decal) => self.remove_decal(decal)?,
                Attachment::Lines(lines) => self.remove_lines(lines)?,
                Attachment::Water(water) => self.remove_water(water)?,
                Attachment::Child(_) | Attachment::Joint(_) => {}
            }
        }
        skins.into_iter().try_for_each(|skin| self.remove_skin(skin))?;
        self.link(id, None);
        for attachment in doomed {
            if let Attachment::Child(node) = attachment {
                self.nodes.remove(node)?;
            }
        }
        Ok(())
    }

    pub(super) fn attach(&mut self, node: NodeId, attachment: Attachment) {
        let attachments = &mut self.nodes.edit_quietly(node).attachments;
        let rank = attachments.len() as u32;
        attachments.push(attachment);
        self.set_rank(attachment, rank);
    }

    pub(super) fn detach(&mut self, node: NodeId, attachment: Attachment) {
        let rank = match attachment {
            Attachment::Child(child) => Some(self.nodes[child].rank as usize),
            _ => self.nodes[node].attachments.iter().position(|other| *other == attachment),
        };
        let rank = rank.expect("it was attached");
        let attachments = &mut self.nodes.edit_quietly(node).attachments;
        attachments.swap_remove(rank);
        if let Some(&moved) = attachments.get(rank) {
            self.set_rank(moved, rank as u32);
        }
    }

    fn set_rank(&mut self, attachment: Attachment, rank: u32) {
        if let Attachment::Child(child) = attachment {
            self.nodes.edit_quietly(child).rank = rank;
        }
    }

    fn link(&mut self, id: NodeId, parent: Option<NodeId>) {
        if let Some(old) = std::mem::replace(&mut self.nodes.edit_quietly(id).node.parent, parent) {
            self.detach(old, Attachment::Child(id));
        }
        if let Some(parent) = parent {
            self.attach(parent, Attachment::Child(id));
        }
    }

    /// A node, its parent, and so on.
    pub(super) fn lineage(&self, node: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        std::iter::successors(node, |&node| self.nodes[node].node.parent)
    }
}
