//! Punctual lights, as in `KHR_lights_punctual`.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;

use super::{Attachment, LightId, NodeId, Scene, Transform};
use crate::{Result, error::require};

/// A light at a node's origin. Directional and spot lights shine along the node's -Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Its shape.
    pub kind: LightKind,
    /// Linear; multiplies the intensity.
    pub color: Vec3,
    /// In lux for a directional light, otherwise in candela.
    pub intensity: f32,
    /// The distance at which a point or spot light has faded to nothing. `None` is no limit.
    pub range: Option<f32>,
    /// Whether it casts shadows, as far as the [budget](crate::settings::Shadows) allows.
    pub casts_shadows: bool,
}

/// The shape of a [`Light`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel rays from far away.
    Directional,
    /// Shines in all directions.
    Point,
    /// Shines in a cone.
    Spot {
        /// The angle from the axis at which it starts to fade, in radians.
        inner_angle: f32,
        /// The angle at which it has faded, at most π/2.
        outer_angle: f32,
    },
}

impl Light {
    /// A white directional light.
    pub fn directional(lux: f32) -> Self {
        Self { kind: LightKind::Directional, ..Self::point(lux) }
    }

    /// A white point light.
    pub fn point(candela: f32) -> Self {
        let kind = LightKind::Point;
        Self { kind, color: Vec3::ONE, intensity: candela, range: None, casts_shadows: true }
    }

    /// A white spot light, with angles as in [`LightKind::Spot`].
    pub fn spot(candela: f32, inner_angle: f32, outer_angle: f32) -> Self {
        Self { kind: LightKind::Spot { inner_angle, outer_angle }, ..Self::point(candela) }
    }

    pub(crate) fn validate(&self) -> Result {
        let power = self.color * self.intensity;
        let lit = power.is_finite() && power.min_element() >= 0.0;
        require(lit, "light", "the colour and intensity must be finite and not negative")?;
        require(self.range.is_none_or(|range| range > 0.0), "light", "the range must be positive")?;
        let LightKind::Spot { inner_angle, outer_angle } = self.kind else { return Ok(()) };
        let cone = (0.0..=outer_angle).contains(&inner_angle) && outer_angle <= FRAC_PI_2;
        require(cone, "light", "the cone needs 0 <= inner angle <= outer angle <= pi/2")
    }
}

impl Scene {
    /// Adds a light that follows `node`.
    pub fn add_light(&mut self, node: NodeId, light: Light) -> Result<LightId> {
        self.nodes.get(node)?;
        light.validate()?;
        let id = self.lights.insert((node, light));
        self.attach(node, Attachment::Light(id));
        Ok(id)
    }

    /// Adds a light on a new root node, and returns the node.
    pub fn spawn_light(&mut self, light: Light, transform: Transform) -> Result<NodeId> {
        light.validate()?;
        let node = self.add_node(None, transform)?;
        self.add_light(node, light)?;
        Ok(node)
    }

    /// Looks a light up.
    pub fn light(&self, id: LightId) -> Result<&Light> {
        Ok(&self.lights.get(id)?.1)
    }

    /// Every light, with the node that carries it.
    pub fn lights(&self) -> impl Iterator<Item = (LightId, NodeId, &Light)> {
        self.lights.iter().map(|(id, (node, light))| (id, *node, light))
    }

    /// Replaces a light.
    pub fn set_light(&mut self, id: LightId, light: Light) -> Result {
        self.lights.get(id)?;
        light.validate()?;
        self.lights.edit(id).1 = light;
        Ok(())
    }

    /// Removes a light and leaves its node.
    pub fn remove_light(&mut self, id: LightId) -> Result {
        let (node, _) = self.lights.remove(id)?;
        self.detach(node, Attachment::Light(id));
        Ok(())
    }
}
