//! Orbiting and flying a camera, from the input of any window system.
//!
//! ```
//! use specula::{Bounds, Camera, controls::Controls, glam::DVec3};
//!
//! let bounds = Bounds::around(DVec3::ZERO, DVec3::ONE);
//! let mut controls = Controls::new(Camera::looking_at([0.0, 1.0, 5.0], [0.0; 3]), bounds);
//! // As events arrive: a drag of 30 pixels in a window 720 high, and a notch of the wheel.
//! controls.orbit([30.0 / 720.0, 0.0]);
//! controls.dolly(1.0);
//! // In each frame:
//! let camera = controls.advance(1.0 / 60.0);
//! ```

#[cfg(test)]
mod tests;

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DQuat, DVec2, DVec3, EulerRot, FloatExt, Vec2, Vec3};

use crate::{Bounds, Camera, Projection};

/// A camera that orbits a pivot or flies, with +Y up. The pivot is always straight ahead, and its
/// distance sets the pace of every move, so a molecule and a city handle alike.
///
/// A drag is measured in heights of the picture, to the right and down. Input that is not finite is
/// ignored.
#[derive(Clone, Debug)]
pub struct Controls {
    /// The seconds in which the camera makes up 63% of its lag behind the input. It starts as 0.05.
    pub smoothing: f32,
    camera: Camera,
    shown: Pose,
    goal: Pose,
    /// The eye, and not the pivot, takes the straight way to the goal.
    eye_leads: bool,
    /// The least and the most that the pivot's distance can be.
    reach: (f64, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Pose {
    pivot: DVec3,
    /// Yaw, pitch and roll.
    angles: DVec3,
    distance: f64,
    /// Half the height of the view, at the pivot.
    half_height: f64,
}

impl Controls {
    /// Starts at exactly this camera. The pivot is as far ahead as the middle of `bounds`, which
    /// are those of the scene or its subject.
    pub fn new(camera: Camera, bounds: Bounds) -> Self {
        let bounds = bounds.or_unit_cube();
        let rotation = camera.rotation.as_dquat().normalize();
        let ahead = rotation * DVec3::NEG_Z;
        // From within a scene its middle may be beside or behind the camera.
        let distance = (bounds.center() - camera.position).dot(ahead).max(bounds.radius() * 0.25);
        let half_height = match camera.projection {
            Projection::Perspective { vertical_fov, .. } => {
                distance * f64::from(vertical_fov * 0.5).tan()
            }
            Projection::Orthographic { height, .. } => f64::from(height * 0.5),
        };
        let angles = rotation.to_euler(EulerRot::YXZ).into();
        let pose =
            Pose { pivot: camera.position + ahead * distance, angles, distance, half_height };
        let reach =
            (distance.min(bounds.radius()) * 1e-6, (distance * 1e3).min(1e10).max(distance));
        Self { smoothing: 0.05, camera, shown: pose, goal: pose, eye_leads: false, reach }
    }

    /// Turns the scene about the pivot, the way that the pointer goes: half a turn for one height.
    pub fn orbit(&mut self, drag: impl Into<Vec2>) {
        let angles = self.goal.turned(drag.into().as_dvec2() * PI);
        self.aim(Pose { angles, ..self.goal }, false);
    }

    /// Turns the camera where it stands, the way that the pointer goes: a quarter turn for one
    /// height.
    pub fn look(&mut self, drag: impl Into<Vec2>) {
        let angles = self.goal.turned(drag.into().as_dvec2() * FRAC_PI_2);
        self.aim(Pose { angles, ..self.goal }.seen_from(self.goal.eye()), true);
    }

    /// Slides the scene, so that what is as far away as the pivot stays under the pointer.
    pub fn pan(&mut self, drag: impl Into<Vec2>) {
        let across = drag.into().as_dvec2() * DVec2::new(-2.0, 2.0) * self.goal.half_height;
        let pivot = self.goal.pivot + self.goal.rotation() * across.extend(0.0);
        self.aim(Pose { pivot, ..self.goal }, self.eye_leads);
    }

    /// Moves towards the pivot, or away if negative. Four notches of a wheel halve the distance, so
    /// a pinch is `4.0 * ratio.log2()`.
    pub fn dolly(&mut self, notches: f32) {
        let wanted = self.goal.distance * f64::from(notches * -0.25).exp2();
        let pose = self.goal.at_distance(wanted.clamp(self.reach.0, self.reach.1));
        self.aim(pose, false);
    }

    /// Carries the camera and the pivot to its right, up the world's +Y and ahead, in units of the
    /// pivot's distance. The axes of the held keys times the frame's seconds is a good pace.
    pub fn fly(&mut self, right_up_ahead: impl Into<Vec3>) {
        let step = right_up_ahead.into().as_dvec3() * self.goal.distance;
        let step = self.goal.rotation() * DVec3::new(step.x, 0.0, -step.z) + DVec3::Y * step.y;
        self.aim(Pose { pivot: self.goal.pivot + step, ..self.goal }, self.eye_leads);
    }

    /// Makes a point the pivot. A perspective camera turns to it, and an orthographic one slides.
    pub fn focus(&mut self, point: impl Into<DVec3>) {
        let pivot = point.into();
        if let Projection::Orthographic { .. } = self.camera.projection {
            return self.aim(Pose { pivot, ..self.goal }, false);
        }
        let back = self.goal.eye() - pivot;
        let Some(unit) = back.try_normalize() else { return };
        let turn = (unit.x.atan2(unit.z) - self.goal.angles.x + PI).rem_euclid(TAU) - PI;
        let angles = DVec3::new(self.goal.angles.x + turn, -unit.y.clamp(-1.0, 1.0).asin(), 0.0);
        self.aim(Pose { pivot, angles, ..self.goal.at_distance(back.length()) }, true);
    }

    /// Brings all of `bounds` into view without turning. `aspect` is width over height.
    pub fn frame(&mut self, bounds: Bounds, aspect: f32) {
        if bounds.is_empty() || bounds.radius() <= 0.0 {
            return;
        }
        let (radius, narrow) = (bounds.radius(), f64::from(aspect).min(1.0));
        let pose = match self.camera.projection {
            Projection::Perspective { .. } => {
                let half_angle = (self.goal.half_height / self.goal.distance * narrow).atan();
                self.goal.at_distance(radius / half_angle.sin())
            }
            Projection::Orthographic { .. } => {
                Pose { distance: radius * 2.0, half_height: radius / narrow, ..self.goal }
            }
        };
        self.aim(Pose { pivot: bounds.center(), ..pose }, false);
    }

    /// Lets the camera catch up with the input, and returns it. The way that it takes does not
    /// depend on the frame rate.
    pub fn advance(&mut self, seconds: f32) -> Camera {
        if !self.is_moving() {
            return self.camera;
        }
        let lag = if self.smoothing > 0.0 { seconds.max(0.0) / self.smoothing } else { f32::MAX };
        let next = self.shown.towards(self.goal, 1.0 - f64::from(-lag).exp(), self.eye_leads);
        // It has to come to rest, or the picture would never settle.
        self.shown = if next.looks_like(self.goal) { self.goal } else { next };
        // Clip planes that were chosen for one viewpoint do not suit another.
        let projection = match self.camera.projection {
            Projection::Perspective { vertical_fov, .. } => Projection::perspective(vertical_fov),
            Projection::Orthographic { .. } => Projection::Orthographic {
                height: self.shown.half_height as f32 * 2.0,
                depth_range: None,
            },
        };
        let rotation = self.shown.rotation().as_quat();
        self.camera = Camera { position: self.shown.eye(), rotation, projection };
        self.camera
    }

    /// What [`Self::advance`] last returned.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// The point that it orbits, once it has caught up.
    pub fn pivot(&self) -> DVec3 {
        self.goal.pivot
    }

    /// Whether the camera has yet to catch up, so that another frame is needed.
    pub fn is_moving(&self) -> bool {
        self.shown != self.goal
    }

    fn aim(&mut self, goal: Pose, eye_leads: bool) {
        if goal.eye().is_finite() && goal.half_height.is_normal() {
            (self.goal, self.eye_leads) = (goal, eye_leads);
        }
    }
}

impl Pose {
    fn rotation(self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.angles.x, self.angles.y, self.angles.z)
    }

    fn eye(self) -> DVec3 {
        self.pivot + self.rotation() * DVec3::Z * self.distance
    }

    fn seen_from(self, eye: DVec3) -> Self {
        Self { pivot: eye - self.rotation() * DVec3::Z * self.distance, ..self }
    }

    fn at_distance(self, distance: f64) -> Self {
        Self { distance, half_height: self.half_height * distance / self.distance, ..self }
    }

    /// Turning levels the horizon, and stops at the poles.
    fn turned(self, by: DVec2) -> DVec3 {
        DVec3::new(self.angles.x - by.x, (self.angles.y - by.y).clamp(-FRAC_PI_2, FRAC_PI_2), 0.0)
    }

    fn towards(self, goal: Self, share: f64, eye_leads: bool) -> Self {
        let grow = |from: f64, to: f64| from.ln().lerp(to.ln(), share).exp();
        let pose = Self {
            pivot: self.pivot.lerp(goal.pivot, share),
            angles: self.angles.lerp(goal.angles, share),
            distance: grow(self.distance, goal.distance),
            half_height: grow(self.half_height, goal.half_height),
        };
        if eye_leads { pose.seen_from(self.eye().lerp(goal.eye(), share)) } else { pose }
    }

    /// To within a small part of a pixel.
    fn looks_like(self, other: Self) -> bool {
        let shift = self.pivot.distance(other.pivot) + (self.half_height - other.half_height).abs();
        shift / other.half_height + self.angles.distance(other.angles) < 2e-4
    }
}
