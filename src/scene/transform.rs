//! Placement in space. Positions are `f64`, so a scene is as steady 1,000 km out as at the origin.

use glam::{DAffine3, DMat3, DVec3, Mat3, Quat, Vec3};

use crate::{Result, error::require};

/// In metres. GPU positions count cells in an `i32`, and the difference of two must fit as well.
pub(crate) const MAX_COORDINATE: f64 = 3e10;

/// Scales, then rotates, then translates. The axes are glTF's: +Y is up and -Z is forward.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// In metres, up to 3e10. What its ancestors carry farther out than that is not drawn.
    pub translation: DVec3,
    /// Need not be of unit length.
    pub rotation: Quat,
    /// A negative factor mirrors.
    pub scale: Vec3,
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A plain translation.
    pub fn at(translation: impl Into<DVec3>) -> Self {
        Self { translation: translation.into(), ..Self::IDENTITY }
    }

    /// The same transform with another rotation.
    pub fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// The same transform with another scale.
    pub fn with_scale(self, scale: impl Into<Vec3>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Turned so that -Z points at `target` and +Y is as near to up as it can be.
    pub fn looking_at(self, target: impl Into<DVec3>) -> Self {
        let back = (self.translation - target.into()).normalize_or(DVec3::Z).as_vec3();
        self.with_rotation(Quat::from_mat3(&upright_basis(back)))
    }

    /// As a matrix.
    pub fn to_affine(&self) -> DAffine3 {
        let rotation = self.rotation.as_dquat().normalize();
        DAffine3::from_scale_rotation_translation(self.scale.as_dvec3(), rotation, self.translation)
    }

    pub(crate) fn validate(&self) -> Result {
        let finite =
            self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite();
        require(finite, "transform", "a value is not finite")?;
        let near = self.translation.abs().max_element() < MAX_COORDINATE;
        require(near, "transform", "a coordinate is beyond 30 million km")?;
        require(self.rotation.length_squared() > 0.0, "transform", "the rotation is zero")
    }
}

/// An orthonormal basis with the given Z axis and a level X axis.
pub(crate) fn upright_basis(back: Vec3) -> Mat3 {
    let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
    Mat3::from_cols(right, back.cross(right), back)
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: DVec3,
    /// The highest corner.
    pub max: DVec3,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Bounds {
    /// Holds nothing; the start of a union.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The box that reaches `half_size` from `center` along each axis.
    pub fn around(center: DVec3, half_size: DVec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// Whether it holds no point.
    pub fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// The middle.
    pub fn center(&self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    /// Half the length of each side.
    pub fn half_size(&self) -> DVec3 {
        (self.max - self.min) * 0.5
    }

    /// The radius of the sphere through its corners.
    pub fn radius(&self) -> f64 {
        self.half_size().length()
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest box that holds this one after a transform.
    pub fn transformed(&self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let reach = DMat3::abs(&transform.matrix3) * self.half_size();
        Self::around(transform.transform_point3(self.center()), reach)
    }

    /// Itself, or a cube around the origin if it has no size to go by.
    pub(crate) fn or_unit_cube(self) -> Self {
        let has_size = !self.is_empty() && self.radius() > 0.0;
        if has_size { self } else { Self::around(DVec3::ZERO, DVec3::ONE) }
    }

    /// The distances from `point` to the nearest and the farthest point of the box.
    pub(crate) fn distances(&self, point: DVec3) -> (f64, f64) {
        let (offset, half) = ((point - self.center()).abs(), self.half_size());
        ((offset - half).max(DVec3::ZERO).length(), (offset + half).length())
    }

    /// The lowest and highest coordinate along `axis`, measured from `origin`.
    pub(crate) fn span(&self, origin: DVec3, axis: DVec3) -> (f64, f64) {
        let (middle, reach) =
            ((self.center() - origin).dot(axis), self.half_size().dot(axis.abs()));
        (middle - reach, middle + reach)
    }
}

impl FromIterator<DVec3> for Bounds {
    fn from_iter<I: IntoIterator<Item = DVec3>>(points: I) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }
}
