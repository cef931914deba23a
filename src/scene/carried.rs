//! What emitters, SDFs, fog volumes, decals, lines and water have in common: a node carries them.

use super::{Attachment, Cursor, Handle, NodeId, Scene, Table};
use crate::Result;

pub(crate) struct Carried<T> {
    pub node: NodeId,
    pub item: T,
    /// Greater for what was added later, which a slot's index is not. Replaying an emitter renews it.
    pub added: Cursor,
}

pub(crate) type CarriedTable<T> = Table<T, Carried<T>>;

pub(super) trait Carriable: Sized {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self>;
    fn attachment(id: Handle<Self>) -> Attachment;
    fn validate(&self, scene: &Scene) -> Result;
}

impl Scene {
    pub(super) fn add_carried<T: Carriable>(&mut self, node: NodeId, item: T) -> Result<Handle<T>> {
        self.nodes.get(node)?;
        item.validate(self)?;
        let table = T::table(self);
        let id = table.insert(Carried { node, item, added: table.cursor() });
        self.attach(node, T::attachment(id));
        Ok(id)
    }

    /// Returns the old item.
    pub(super) fn set_carried<T: Carriable>(&mut self, id: Handle<T>, item: T) -> Result<T> {
        T::table(self).get(id)?;
        item.validate(self)?;
        Ok(std::mem::replace(&mut T::table(self).edit(id).item, item))
    }

    pub(super) fn remove_carried<T: Carriable>(&mut self, id: Handle<T>) -> Result<T> {
        let Carried { node, item, .. } = T::table(self).remove(id)?;
        self.detach(node, T::attachment(id));
        Ok(item)
    }

    /// The items on nodes that are shown, each with its node's world transform.
    pub(crate) fn shown<'a, T>(
        &'a self,
        table: &'a CarriedTable<T>,
    ) -> impl Iterator<Item = (Handle<T>, &'a Carried<T>, &'a glam::DAffine3)> {
        table.iter().filter_map(|(id, carried)| {
            let node = &self.nodes[carried.node];
            (node.shown && node.world.is_finite()).then_some((id, carried, &node.world))
        })
    }
}
