//! Decals: a material projected onto whatever is inside a box.

use std::f32::consts::PI;

use super::{Attachment, Carriable, CarriedTable, Handle, MaterialId, NodeId, Scene};
use crate::{Result, error::require};

/// A [`Decal`] in a scene.
pub type DecalId = Handle<Decal>;

/// Paints the opaque surfaces inside a cube one unit wide around a node's origin. The node's scale
/// gives it its size. It is projected along -Z, as a spot light shines, with +Y up in its textures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decal {
    /// What it paints. The alpha of the base colour says where, whatever the alpha mode.
    pub material: MaterialId,
    /// How far its base colour and metalness replace the surface's, from 0 to 1.
    pub color: f32,
    /// The same for its normals. Without a normal texture, it smooths the surface's bumps away.
    pub normal: f32,
    /// The same for its roughness.
    pub roughness: f32,
    /// The same for its emission.
    pub emission: f32,
    /// It starts to fade, and has gone, where a surface is turned this far from it, in radians.
    pub fade_angles: [f32; 2],
    /// The share of the way from the box's front and back to its middle over which it fades in.
    pub depth_fade: f32,
    /// A higher order lies on top. Among equals, the one that was added later does.
    pub order: i32,
}

impl Decal {
    /// A decal that replaces everything but the surface's normals.
    pub fn new(material: MaterialId) -> Self {
        Self {
            material,
            color: 1.0,
            normal: 0.0,
            roughness: 1.0,
            emission: 1.0,
            fade_angles: [60.0, 80.0].map(f32::to_radians),
            depth_fade: 0.2,
            order: 0,
        }
    }
}

impl Carriable for Decal {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.decals
    }

    fn attachment(id: DecalId) -> Attachment {
        Attachment::Decal(id)
    }

    fn validate(&self, scene: &Scene) -> Result {
        scene.materials.get(self.material)?;
        let shares = [self.color, self.normal, self.roughness, self.emission, self.depth_fade];
        let sound = shares.iter().all(|share| (0.0..=1.0).contains(share));
        require(sound, "decal", "its weights and depth fade must be from 0 to 1")?;
        let [start, end] = self.fade_angles;
        let fades = (0.0..=end).contains(&start) && end <= PI;
        require(fades, "decal", "the fade angles need 0 <= start <= end <= pi")
    }
}

impl Scene {
    /// Adds a decal that follows `node`.
    pub fn add_decal(&mut self, node: NodeId, decal: Decal) -> Result<DecalId> {
        self.add_carried(node, decal).inspect(|_| self.materials.retain(decal.material))
    }

    /// Looks a decal up.
    pub fn decal(&self, id: DecalId) -> Result<&Decal> {
        Ok(&self.decals.get(id)?.item)
    }

    /// Replaces a decal.
    pub fn set_decal(&mut self, id: DecalId, decal: Decal) -> Result {
        let old = self.set_carried(id, decal)?;
        self.materials.retain(decal.material);
        self.materials.release(old.material);
        Ok(())
    }

    /// Removes a decal and leaves its node.
    pub fn remove_decal(&mut self, id: DecalId) -> Result {
        self.remove_carried(id).map(|old| self.materials.release(old.material))
    }
}
