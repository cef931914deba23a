//! Fog: one layer that thins with height, and any number of local volumes.

use glam::Vec3;

use super::{Attachment, Carriable, CarriedTable, Handle, NodeId, Scene};
use crate::{Result, error::require};

/// A [`FogVolume`] in a scene.
pub type FogVolumeId = Handle<FogVolume>;

/// What fog is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Medium {
    /// Extinction per metre: over `d` metres, `exp(-density * d)` of the light gets through.
    pub density: f32,
    /// The share of the stopped light that is scattered rather than absorbed. Smoke is dark.
    pub albedo: Vec3,
    /// From -0.95 to 0.95. Above 0 light tends to carry on, so fog glows when seen against it.
    pub anisotropy: f32,
    /// Multiplies the environment's light, which casts no shadows. Lower it indoors.
    pub ambient: f32,
    /// The luminance that it glows with where it is too thick to see through, in cd/m².
    pub emissive: Vec3,
}

impl Medium {
    /// White mist.
    pub fn new(density: f32) -> Self {
        Self { density, albedo: Vec3::ONE, anisotropy: 0.5, ambient: 1.0, emissive: Vec3::ZERO }
    }

    fn validate(&self) -> Result {
        let amounts = [self.density, self.ambient].into_iter().chain(self.emissive.to_array());
        let sound = { amounts }.all(|amount| (0.0..f32::INFINITY).contains(&amount));
        require(sound, "fog", "density, ambient and emissive must be finite and not negative")?;
        let shares = self.albedo.to_array().iter().all(|share| (0.0..=1.0).contains(share));
        require(shares, "fog", "the albedo must be from 0 to 1")?;
        require(self.anisotropy.abs() <= 0.95, "fog", "the anisotropy must be from -0.95 to 0.95")
    }
}

/// Fog that fills the whole scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// What it is like at `height` and below.
    pub medium: Medium,
    /// The world Y above which it thins.
    pub height: f64,
    /// How fast it does, per metre: the density is multiplied by `exp(-falloff * rise)`.
    pub falloff: f32,
    /// It ends this far from the camera. Without an end or a falloff, it hides the sky.
    pub max_distance: Option<f32>,
}

impl Fog {
    /// White mist of one density everywhere.
    pub fn uniform(density: f32) -> Self {
        Self { medium: Medium::new(density), height: 0.0, falloff: 0.0, max_distance: None }
    }

    /// White mist that lies on the ground at Y = 0, and thins by a factor of e in `depth` metres.
    pub fn layer(density: f32, depth: f32) -> Self {
        Self { falloff: depth.recip(), ..Self::uniform(density) }
    }

    fn validate(&self) -> Result {
        self.medium.validate()?;
        let thins = self.height.is_finite() && (0.0..f32::INFINITY).contains(&self.falloff);
        require(thins, "fog", "the height and falloff must be finite, the falloff not negative")?;
        let reaches = self.max_distance.is_none_or(|distance| distance > 0.0);
        require(reaches, "fog", "the distance must be positive")
    }
}

/// Fog inside a shape one unit wide around a node's origin. The node's scale gives it its size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FogVolume {
    /// What it is like in the middle. Where volumes overlap, they add up.
    pub medium: Medium,
    /// Its outline.
    pub shape: FogShape,
    /// The share of the way from the outline to the centre over which it thickens, from 0 to 1.
    pub softness: f32,
}

/// The outline of a [`FogVolume`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FogShape {
    /// A cube, or a box once scaled.
    Box,
    /// A sphere, or an ellipsoid once scaled.
    Sphere,
}

impl FogVolume {
    /// White mist with a soft edge.
    pub fn new(shape: FogShape, density: f32) -> Self {
        Self { medium: Medium::new(density), shape, softness: 0.5 }
    }
}

impl Carriable for FogVolume {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.fog_volumes
    }

    fn attachment(id: FogVolumeId) -> Attachment {
        Attachment::FogVolume(id)
    }

    fn validate(&self, _: &Scene) -> Result {
        self.medium.validate()?;
        require((0.0..=1.0).contains(&self.softness), "fog", "the softness must be from 0 to 1")
    }
}

impl Scene {
    /// The fog that fills the scene.
    pub fn fog(&self) -> Option<&Fog> {
        self.fog.iter().next().map(|(_, fog)| fog)
    }

    /// Fills the scene with fog, or clears it with `None`. Fog volumes stay as they are.
    pub fn set_fog(&mut self, fog: impl Into<Option<Fog>>) -> Result {
        let fog = fog.into();
        fog.as_ref().map(Fog::validate).transpose()?;
        if fog.as_ref() != self.fog() {
            let old = self.fog.iter().next().map(|(id, _)| id);
            old.map(|id| self.fog.remove(id)).transpose()?;
            _ = fog.map(|fog| self.fog.insert(fog));
        }
        Ok(())
    }

    /// Adds a volume of fog that follows `node`.
    pub fn add_fog_volume(&mut self, node: NodeId, volume: FogVolume) -> Result<FogVolumeId> {
        self.add_carried(node, volume)
    }

    /// Looks a fog volume up.
    pub fn fog_volume(&self, id: FogVolumeId) -> Result<&FogVolume> {
        Ok(&self.fog_volumes.get(id)?.item)
    }

    /// Replaces a fog volume.
    pub fn set_fog_volume(&mut self, id: FogVolumeId, volume: FogVolume) -> Result {
        self.set_carried(id, volume).map(drop)
    }

    /// Removes a fog volume and leaves its node.
    pub fn remove_fog_volume(&mut self, id: FogVolumeId) -> Result {
        self.remove_carried(id).map(drop)
    }
}
