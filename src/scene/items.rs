//! From the numbers that shaders give to what they draw, back to handles.

use super::{Cursor, NodeId, ObjectId, Scene, SdfId, WaterId};
use crate::shader_types::shader_constants;

shader_constants! { ITEM_CONSTANTS;
    /// An id is one of these plus a slot. 0 is nothing.
    FIRST_OBJECT_ID = 1;
    FIRST_SDF_ID = 1 << 30;
    FIRST_WATER_ID = 1 << 31;
}

/// Something that a pixel can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Item {
    /// An object, and which copy it is in a [batch](Scene::set_instances); otherwise 0.
    Object(ObjectId, usize),
    /// A raymarched shape.
    Sdf(SdfId),
    /// A body of water.
    Water(WaterId),
}

/// A moment in a scene's life. Ids that were drawn then cannot mean what has been added since.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    scene: u32,
    cursors: [Cursor; 3],
}

impl Scene {
    /// What a texel of the [ids target](crate::Targets::ids) stands for. An item keeps its id for as
    /// long as it is in the scene; after that, another may get it.
    pub fn identify(&self, id: u32) -> Option<Item> {
        self.identify_as_of(self.now(), id).map(|(item, _)| item)
    }

    pub(crate) fn now(&self) -> Moment {
        let cursors = [self.placements.cursor(), self.sdfs.cursor(), self.waters.cursor()];
        Moment { scene: self.id, cursors }
    }

    /// The item and its node, unless it has been removed since.
    pub(crate) fn identify_as_of(&self, moment: Moment, id: u32) -> Option<(Item, NodeId)> {
        let [placements, sdfs, waters] = (moment.scene == self.id).then_some(moment.cursors)?;
        match id {
            FIRST_WATER_ID.. => {
                let water = self.waters.held_since(waters, id - FIRST_WATER_ID)?;
                Some((Item::Water(water), self.waters[water].node))
            }
            FIRST_SDF_ID.. => {
                let sdf = self.sdfs.held_since(sdfs, id - FIRST_SDF_ID)?;
                Some((Item::Sdf(sdf), self.sdfs[sdf].node))
            }
            FIRST_OBJECT_ID.. => {
                let placement = self.placements.held_since(placements, id - FIRST_OBJECT_ID)?;
                let object = self.placements[placement].object;
                let entry = &self.objects[object];
                let copy = entry.placements.iter().position(|&other| other == placement)?;
                Some((Item::Object(object, copy), entry.object.node))
            }
            0 => None,
        }
    }
}
