//! The point of view.

use glam::{DAffine3, DVec3, Quat};

use super::{Bounds, Transform, transform::upright_basis};
use crate::{Result, error::require};

/// Looks along its -Z with +Y up. The aspect ratio is that of the target it is drawn to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// In world space.
    pub position: DVec3,
    /// In world space.
    pub rotation: Quat,
    /// Its lens.
    pub projection: Projection,
}

/// How a [`Camera`] maps space to the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Things shrink with distance. There is no far plane.
    Perspective {
        /// In radians.
        vertical_fov: f32,
        /// The distance to the near plane. `None` suits it to the scene.
        near: Option<f32>,
    },
    /// Parallel rays.
    Orthographic {
        /// The height of the view, in metres.
        height: f32,
        /// The distances to the near and far planes. `None` fits them to what is in front.
        depth_range: Option<(f32, f32)>,
    },
}

impl Projection {
    /// A perspective lens with a vertical angle in radians.
    pub fn perspective(vertical_fov: f32) -> Self {
        Self::Perspective { vertical_fov, near: None }
    }
}

impl Default for Projection {
    /// A perspective lens of 45°.
    fn default() -> Self {
        Self::perspective(std::f32::consts::FRAC_PI_4)
    }
}

impl Camera {
    /// A camera with the default lens and a level horizon.
    pub fn looking_at(eye: impl Into<DVec3>, target: impl Into<DVec3>) -> Self {
        let Transform { translation, rotation, .. } = Transform::at(eye).looking_at(target);
        Self { position: translation, rotation, projection: Projection::default() }
    }

    /// A camera at a node's [world transform](super::Scene::world_transform), ignoring its scale.
    pub fn at_transform(world: &DAffine3, projection: Projection) -> Self {
        let back = world.matrix3.z_axis.normalize_or(DVec3::Z);
        let right = world.matrix3.y_axis.cross(back).normalize_or(back.any_orthonormal_vector());
        let rotation = glam::DQuat::from_rotation_axes(right, back.cross(right), back).as_quat();
        Self { position: world.translation, rotation, projection }
    }

    /// A perspective camera that sees all of `bounds` from the front, a little above and to the
    /// right. `aspect` is the picture's width over its height.
    pub fn framing(bounds: Bounds, vertical_fov: f32, aspect: f32) -> Self {
        let bounds = bounds.or_unit_cube();
        let axes = upright_basis(glam::vec3(0.4, 0.4, 1.0).normalize()).as_dmat3();
        let (back, margin) = (axes.z_axis, 1.1);
        let slope = f64::from(vertical_fov * 0.5).tan() / margin;
        // The eye is as close as it can be with the box inside all four side planes.
        let sides = [axes.x_axis / (slope * f64::from(aspect)), axes.y_axis / slope];
        let planes = sides.into_iter().flat_map(|side| [back + side, back - side]);
        let distance =
            planes.map(|plane| bounds.span(bounds.center(), plane).1).fold(0.0, f64::max);
        let camera = Self::looking_at(bounds.center() + back * distance, bounds.center());
        Self { projection: Projection::perspective(vertical_fov), ..camera }
    }

    pub(crate) fn validate(&self) -> Result {
        let placed = Transform::at(self.position).with_rotation(self.rotation).validate().is_ok();
        require(
            placed,
            "camera",
            "the position and rotation must be finite, and within 30 million km",
        )?;
        let positive = |value: f32| value.is_normal() && value > 0.0;
        match self.projection {
            Projection::Perspective { vertical_fov, near } => {
                let angle = positive(vertical_fov) && vertical_fov < std::f32::consts::PI;
                require(angle, "camera", "the field of view must be between 0 and 180 degrees")?;
                require(near.is_none_or(positive), "camera", "the near distance must be positive")
            }
            Projection::Orthographic { height, depth_range } => {
                require(positive(height), "camera", "the height must be positive")?;
                let ordered = depth_range.is_none_or(|(near, far)| positive(far - near));
                require(ordered, "camera", "the far plane must lie beyond the near plane")
            }
        }
    }
}
