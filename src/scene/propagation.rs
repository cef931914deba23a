//! Brings what hangs on moved nodes up to date: their descendants, objects and skins. Separate
//! subtrees and skins have nothing in common, so many of them are done in parallel.

use glam::DAffine3;
use smallvec::{SmallVec, smallvec};

use super::{Attachment, Handle, NodeEntry, NodeId, ObjectId, Placement, Scene, SkinId, Transform};
use crate::{
    Result,
    parallel::{GRAIN, in_runs, together},
};

/// What a node hands down: its world transform, and whether it is shown.
pub(super) type Heritage = Option<(DAffine3, bool)>;

/// What a thread has changed, or has left for a later step.
#[derive(Default)]
struct Effects {
    placements: SmallVec<[Handle<Placement>; 2]>,
    objects: Vec<ObjectId>,
    skins: Vec<SkinId>,
    others: Vec<Attachment>,
    /// Of a family large enough to be shared among threads.
    children: Vec<NodeId>,
}

impl Scene {
    /// Gives each node a transform made from its entry in `moves` and its old transform. The new
    /// one must be valid, and stay as it is if the entry is applied again.
    pub(crate) fn move_nodes<T: Sync>(
        &mut self,
        moves: &[(NodeId, T)],
        transform: impl Fn(&T, &Transform) -> Transform + Sync + Send,
    ) -> Result {
        let _span = tracing::trace_span!("move_nodes").entered();
        moves.iter().try_for_each(|&(id, _)| self.nodes.check(id))?;
        let write = |entry: &mut NodeEntry, change: &T| {
            let transform = transform(change, &entry.node.transform);
            entry.stale |= entry.node.transform != transform;
            entry.node.transform = transform;
        };
        together(moves.len() > GRAIN, || {
            let nodes = self.nodes.lend();
            let distinct = in_runs(moves, 1, |run| {
                run.iter().all(|(id, change)| nodes.take(*id).map(|it| write(it, change)).is_some())
            });
            // Where a node is named twice, the order matters.
            if distinct.contains(&false) {
                moves.iter().for_each(|(id, change)| write(self.nodes.edit_quietly(*id), change));
            }
            self.propagate(moves);
        });
        Ok(())
    }

    /// Updates all that depends on the stale ones among `nodes`, each thing once.
    pub(super) fn propagate<T: Sync>(&mut self, nodes: &[(NodeId, T)]) {
        let is_stale = |node: NodeId| self.nodes[node].stale;
        let topmost = in_runs(nodes, 1, |run| {
            let stale = run.iter().map(|&(id, _)| id).filter(|&id| is_stale(id));
            let topmost = stale.filter(|&id| !self.lineage(Some(id)).skip(1).any(is_stale));
            topmost.collect::<SmallVec<[_; 1]>>()
        });
        let mut roots: SmallVec<[_; 1]> = topmost.into_iter().flatten().collect();
        let mut skins = Vec::new();
        let mut weight = nodes.len().div_ceil(roots.len().max(1));
        while !roots.is_empty() {
            for mut effects in self.descend(&std::mem::take(&mut roots), weight) {
                roots.extend_from_slice(&effects.children);
                skins.append(&mut effects.skins);
                self.announce(effects);
            }
            weight = 1;
        }
        self.pose_skins(&skins).into_iter().for_each(|effects| self.announce(effects));
    }

    pub(super) fn heritage(&self, id: NodeId) -> Heritage {
        self.nodes[id]
            .node
            .parent
            .map(|parent| (self.nodes[parent].world, self.nodes[parent].shown))
    }

    /// No root may be under another.
    fn descend(&mut self, roots: &[NodeId], weight: usize) -> SmallVec<[Effects; 1]> {
        let runs = in_runs(roots, weight, |run| {
            run.iter().map(|&id| (id, self.heritage(id))).collect::<SmallVec<[_; 1]>>()
        });
        let (nodes, placements) = (self.nodes.lend(), self.placements.lend());
        let (objects, skins) = (&self.objects, &self.skins);
        in_runs(&runs, if runs.len() > 1 { GRAIN } else { 0 }, |runs| {
            let (mut effects, mut pending) = (Effects::default(), Vec::new());
            for &root in runs.iter().flatten() {
                let mut next = Some(root);
                while let Some((id, heritage)) = next.take().or_else(|| pending.pop()) {
                    let Some(node) = nodes.take(id) else { continue };
                    node.inherit(heritage);
                    for &attachment in &node.attachments {
                        match attachment {
                            Attachment::Child(child) if node.attachments.len() > GRAIN => {
                                effects.children.push(child);
                            }
                            Attachment::Child(child) => {
                                pending.push((child, Some((node.world, node.shown))));
                            }
                            Attachment::Object(id) => {
                                let entry = &objects[id];
                                let anchor = entry.object.skin.map(|skin| skins[skin].anchor);
                                effects.place(&placements, entry.copies(id, node, anchor));
                            }
                            Attachment::Joint(skin) if effects.skins.last() == Some(&skin) => {}
                            Attachment::Joint(skin) => effects.skins.push(skin),
                            other => effects.others.push(other),
                        }
                    }
                }
            }
            effects
        })
    }

    fn pose_skins(&mut self, ids: &[SkinId]) -> SmallVec<[Effects; 1]> {
        let Some(&first) = ids.first() else { return smallvec![] };
        let joints = self.skins[first].matrices.len();
        let (skins, objects) = (self.skins.lend(), self.objects.lend());
        let (placements, nodes, meshes) = (self.placements.lend(), &self.nodes, &self.meshes);
        in_runs(ids, joints, |run| {
            let mut effects = Effects::default();
            for skin in run.iter().filter_map(|&id| skins.take(id)) {
                skin.follow_joints(nodes);
                for &id in &skin.objects {
                    let entry = objects.take(id).expect("an object has one skin");
                    entry.fit_bounds(meshes, Some(&skin.matrices));
                    let node = &nodes[entry.object.node];
                    effects.place(&placements, entry.copies(id, node, Some(skin.anchor)));
                    effects.objects.push(id);
                }
            }
            effects
        })
    }

    /// Tells the tables' readers.
    fn announce(&mut self, effects: Effects) {
        effects.placements.into_iter().for_each(|id| self.placements.touch(id));
        effects.objects.into_iter().for_each(|id| self.objects.touch(id));
        for attachment in effects.others {
            match attachment {
                Attachment::Emitter(emitter) => self.emitters.touch(emitter),
                Attachment::Sdf(sdf) => self.sdfs.touch(sdf),
                Attachment::Light(light) => self.lights.touch(light),
                Attachment::FogVolume(volume) => self.fog_volumes.touch(volume),
                Attachment::Decal(decal) => self.decals.touch(decal),
                Attachment::Lines(lines) => self.lines.touch(lines),
                Attachment::Water(water) => self.waters.touch(water),
                Attachment::Child(_) | Attachment::Object(_) | Attachment::Joint(_) => {}
            }
        }
    }
}

impl Effects {
    fn place(
        &mut self,
        placements: &super::loan::Loan<Placement, Placement>,
        copies: impl Iterator<Item = (Handle<Placement>, Placement)>,
    ) {
        for (id, placement) in copies {
            *placements.take(id).expect("a copy belongs to one object") = placement;
            self.placements.push(id);
        }
    }
}
