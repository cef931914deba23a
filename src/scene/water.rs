//! Bodies of water.

use glam::{Vec2, Vec3};

use super::{Attachment, Carriable, CarriedTable, Handle, NodeId, Scene};
use crate::{Result, error::require};

/// A [`Water`] in a scene.
pub type WaterId = Handle<Water>;

/// A rectangle of water in its node's XZ plane, with waves that move by themselves. Its shore is
/// wherever the scene rises out of it.
///
/// The node's scale applies to `size` and `depth`. All other lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Water {
    /// Along X and Z, centred on the node.
    pub size: Vec2,
    /// How far below the surface the water reaches, where no bed ends it sooner.
    pub depth: f32,
    /// From trough to crest, of the highest third of the waves. At 0 it is a mirror.
    pub wave_height: f32,
    /// Of the longest waves. Shorter ones, down to about a hundredth of it, ride on them.
    pub wavelength: f32,
    /// Where the waves mostly go, along X and Z.
    pub wave_direction: Vec2,
    /// Multiplies the speed that gravity gives them. At 0 they stand still.
    pub wave_speed: f32,
    /// Of the surface between the shortest waves, from 0 to 1.
    pub roughness: f32,
    /// The colour of deep water, as of a matte surface in the same light.
    pub color: Vec3,
    /// What is left of white light after `attenuation_distance` in the water.
    pub attenuation_color: Vec3,
    /// It may be infinite.
    pub attenuation_distance: f32,
    /// The depth over which the surface fades in at the shore.
    pub shore: f32,
}

impl Water {
    /// The most that a scene can hold.
    pub const MAX_COUNT: usize = 64;

    /// A clear lake in a light breeze.
    pub fn new(size: impl Into<Vec2>) -> Self {
        Self {
            size: size.into(),
            depth: 50.0,
            wave_height: 0.06,
            wavelength: 3.0,
            wave_direction: Vec2::X,
            wave_speed: 1.0,
            roughness: 0.03,
            color: Vec3::new(0.004, 0.03, 0.045),
            attenuation_color: Vec3::new(0.6, 0.86, 0.88),
            attenuation_distance: 1.0,
            shore: 0.05,
        }
    }

    fn is_moving(&self) -> bool {
        self.wave_height > 0.0 && self.wave_speed != 0.0
    }
}

impl Carriable for Water {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.waters
    }

    fn attachment(id: WaterId) -> Attachment {
        Attachment::Water(id)
    }

    fn validate(&self, _: &Scene) -> Result {
        let extents = [self.size.x, self.size.y, self.depth, self.wavelength];
        let amounts = [self.wave_height, self.roughness, self.shore];
        let finite = self.color.is_finite()
            && self.attenuation_color.is_finite()
            && self.wave_direction.extend(self.wave_speed).is_finite()
            && extents.iter().chain(&amounts).all(|value| value.is_finite());
        require(finite, "water", "a value is not finite")?;
        let positive = extents.iter().all(|&it| it > 0.0) && self.attenuation_distance > 0.0;
        require(
            positive,
            "water",
            "its size, depth, wavelength and attenuation distance must be positive",
        )?;
        require(
            amounts.iter().all(|&it| it >= 0.0),
            "water",
            "its wave height, roughness or shore is negative",
        )
    }
}

impl Scene {
    /// Adds a body of water that follows `node`.
    pub fn add_water(&mut self, node: NodeId, water: Water) -> Result<WaterId> {
        require(
            self.waters.len() < Water::MAX_COUNT,
            "water",
            "the scene holds the most that it can",
        )?;
        self.add_carried(node, water)
    }

    /// Looks a body of water up.
    pub fn water(&self, id: WaterId) -> Result<&Water> {
        Ok(&self.waters.get(id)?.item)
    }

    /// Replaces a body of water.
    pub fn set_water(&mut self, id: WaterId, water: Water) -> Result {
        self.set_carried(id, water).map(drop)
    }

    /// Removes a body of water and leaves its node.
    pub fn remove_water(&mut self, id: WaterId) -> Result {
        self.remove_carried(id).map(drop)
    }

    pub(crate) fn has_moving_waves(&self) -> bool {
        self.shown(&self.waters).any(|(_, carried, _)| carried.item.is_moving())
    }
}
