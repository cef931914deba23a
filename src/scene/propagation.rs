//! Brings what hangs on moved nodes up to date: their descendants, objects and skins. Separate
//! subtrees and skins have nothing in common, so many of them are done in parallel.

use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use super::{
    Attachment, Handle, NodeEntry, NodeId, ObjectEntry, ObjectId, Placement, Scene, SkinId,
    Transform, loan::Loan,
};
use crate::{
    Result,
    parallel::{GRAIN, in_runs, together},
};

type Roots = SmallVec<[NodeId; 1]>;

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
    /// one must be valid.
    pub(crate) fn move_nodes<T: Sync>(
        &mut self,
        moves: &[(NodeId, T)],
        transform: impl Fn(&T, &Transform) -> Transform + Sync + Send,
    ) -> Result {
        let _span = tracing::trace_span!("move_nodes").entered();
        moves.iter().try_for_each(|&(id, _)| self.nodes.check(id))?;
        let latest = latest_of(moves);
        together(latest.len() > GRAIN, || {
            let nodes = self.nodes.lend();
            in_runs(&latest, 1, |run| {
                for (id, change) in run {
                    // SAFETY: `latest` names each node once.
                    let entry = unsafe { nodes.take(*id) };
                    let transform = transform(change, &entry.node.transform);
                    entry.stale |= entry.node.transform != transform;
                    entry.node.transform = transform;
                }
            });
            self.propagate(&latest);
        });
        Ok(())
    }

    /// Updates all that depends on a node, if it is stale.
    pub(super) fn refresh(&mut self, id: NodeId) {
        self.propagate(&[&(id, ())]);
    }

    /// Updates all that depends on the stale ones among `nodes`, which must differ, each thing once.
    fn propagate<T: Sync>(&mut self, nodes: &[&(NodeId, T)]) {
        let is_stale = |node: NodeId| self.nodes[node].stale;
        let mut roots = in_runs(nodes, 1, |run| {
            let stale = run.iter().map(|&&(id, _)| id).filter(|&id| is_stale(id));
            stale.filter(|&id| !self.lineage(Some(id)).skip(1).any(is_stale)).collect::<Roots>()
        });
        let mut skins = Vec::new();
        while !roots.is_empty() {
            let mut children = Vec::new();
            for mut effects in self.descend(&std::mem::take(&mut roots)) {
                children.append(&mut effects.children);
                skins.append(&mut effects.skins);
                self.announce(effects);
            }
            if !children.is_empty() {
                roots = in_runs(&children, 1, Roots::from_slice);
            }
        }
        self.pose_skins(skins).into_iter().for_each(|effects| self.announce(effects));
    }

    /// Each run of roots goes to one thread. The roots must differ, and none be under another.
    fn descend(&mut self, runs: &[Roots]) -> SmallVec<[Effects; 1]> {
        let (nodes, placements) = (self.nodes.lend(), self.placements.lend());
        let (objects, skins) = (&self.objects, &self.skins);
        in_runs(runs, GRAIN, |runs| {
            let (mut effects, mut pending) = (Effects::default(), Vec::new());
            for &root in runs.iter().flatten() {
                let mut next = Some(root);
                while let Some(id) = next.take().or_else(|| pending.pop()) {
                    // SAFETY: the roots' subtrees have no node in common.
                    let node = unsafe { nodes.take(id) };
                    // SAFETY: a root's parent is in none of them, and any other this thread is done with.
                    node.inherit(node.node.parent.map(|parent| unsafe { nodes.peek(parent) }));
                    for &attachment in &node.attachments {
                        match attachment {
                            Attachment::Child(child) if node.attachments.len() > GRAIN => {
                                effects.children.push(child);
                            }
                            Attachment::Child(child) => pending.extend(next.replace(child)),
                            Attachment::Object(id) => {
                                let entry = &objects[id];
                                let anchor = entry.object.skin.map(|skin| skins[skin].anchor);
                                // SAFETY: an object is attached once, and to one node.
                                unsafe { effects.place(&placements, (id, entry), node, anchor) };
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

    fn pose_skins(&mut self, mut ids: Vec<SkinId>) -> SmallVec<[Effects; 1]> {
        let Some(&first) = ids.first() else { return smallvec![] };
        ids.sort_unstable_by_key(|id| id.index());
        ids.dedup();
        let joints = self.skins[first].matrices.len();
        let (skins, objects) = (self.skins.lend(), self.objects.lend());
        let (placements, nodes, meshes) = (self.placements.lend(), &self.nodes, &self.meshes);
        in_runs(&ids, joints, |run| {
            let mut effects = Effects::default();
            for &id in run {
                // SAFETY: the skins differ.
                let skin = unsafe { skins.take(id) };
                skin.follow_joints(nodes);
                for &id in &skin.objects {
                    // SAFETY: an object is listed once, and by one skin.
                    let entry = unsafe { objects.take(id) };
                    entry.fit_bounds(meshes, Some(&skin.matrices));
                    let (node, anchor) = (&nodes[entry.object.node], Some(skin.anchor));
                    // SAFETY: likewise.
                    unsafe { effects.place(&placements, (id, entry), node, anchor) };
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

/// The last entry for each node.
fn latest_of<T>(moves: &[(NodeId, T)]) -> SmallVec<[&(NodeId, T); 1]> {
    let mut latest: SmallVec<[&(NodeId, T); 1]> = moves.iter().collect();
    if !moves.is_sorted_by(|a, b| a.0.index() < b.0.index()) {
        latest.reverse();
        latest.sort_by_key(|(id, _)| id.index());
        latest.dedup_by_key(|(id, _)| *id);
    }
    latest
}

impl Effects {
    /// # Safety
    ///
    /// The object has not been placed through this loan before.
    unsafe fn place(
        &mut self,
        placements: &Loan<Placement, Placement>,
        (id, entry): (ObjectId, &ObjectEntry),
        node: &NodeEntry,
        anchor: Option<DVec3>,
    ) {
        for (copy, &handle) in entry.placements.iter().enumerate() {
            // SAFETY: a copy belongs to one object.
            *unsafe { placements.take(handle) } = entry.placement(id, copy, node, anchor);
            self.placements.push(handle);
        }
    }
}
