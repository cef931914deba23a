//! Surfaces that are given by a signed distance function instead of a mesh.

use glam::{DAffine3, DVec3, Vec3, Vec4};

use super::{Attachment, Bounds, Carriable, CarriedTable, Handle, MaterialId, NodeId, Scene};
use crate::{Result, error::require, shaders::UserSource};

/// An [`Sdf`] in a scene.
pub type SdfId = Handle<Sdf>;

/// Checked WGSL that says how far a point is from a surface. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DistanceFunction(pub(crate) UserSource);

impl DistanceFunction {
    /// The source defines `fn sdf(point: vec3f, parameters: vec4f) -> f32`, and any functions,
    /// constants and types that this needs, under any names.
    ///
    /// `point` is in the node's space. The result is negative inside, and should never be more than
    /// the true distance. Source that does not compile gets an [`Error::Shader`](crate::Error::Shader).
    ///
    /// ```
    /// let ball = specula::DistanceFunction::new(
    ///     "fn sdf(point: vec3f, parameters: vec4f) -> f32 { return length(point) - parameters.x; }",
    /// );
    /// assert!(ball.is_ok());
    /// ```
    pub fn new(wgsl: &str) -> Result<Self> {
        UserSource::distance_function(wgsl).map(Self)
    }
}

/// The part of a distance function's solid that lies in a box around a node's origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Sdf {
    /// Its shape. Those that share a function are drawn together.
    pub function: DistanceFunction,
    /// Passed to the function. Changing them compiles nothing.
    pub parameters: Vec4,
    /// How far the box reaches along each of the node's axes.
    pub half_size: Vec3,
    /// Its look, drawn as opaque. Textures are projected along the three axes, once per unit.
    pub material: MaterialId,
    /// Whether it shows in shadow maps.
    pub casts_shadows: bool,
}

impl Sdf {
    /// One that casts shadows, with parameters of zero.
    pub fn new(
        function: DistanceFunction,
        half_size: impl Into<Vec3>,
        material: MaterialId,
    ) -> Self {
        let half_size = half_size.into();
        Self { function, parameters: Vec4::ZERO, half_size, material, casts_shadows: true }
    }

    pub(crate) fn bounds(&self, world: &DAffine3) -> Bounds {
        Bounds::around(DVec3::ZERO, self.half_size.as_dvec3()).transformed(world)
    }
}

impl Carriable for Sdf {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.sdfs
    }

    fn attachment(id: SdfId) -> Attachment {
        Attachment::Sdf(id)
    }

    fn validate(&self, scene: &Scene) -> Result {
        scene.materials.get(self.material)?;
        require(self.parameters.is_finite(), "SDF", "a parameter is not finite")?;
        let sized = self.half_size.is_finite() && self.half_size.min_element() > 0.0;
        require(sized, "SDF", "the size of the box must be finite and positive")
    }
}

impl Scene {
    /// Adds a surface that follows `node`.
    pub fn add_sdf(&mut self, node: NodeId, sdf: Sdf) -> Result<SdfId> {
        let material = sdf.material;
        self.add_carried(node, sdf).inspect(|_| self.materials.retain(material))
    }

    /// Looks an SDF up.
    pub fn sdf(&self, id: SdfId) -> Result<&Sdf> {
        Ok(&self.sdfs.get(id)?.item)
    }

    /// Replaces an SDF.
    pub fn set_sdf(&mut self, id: SdfId, sdf: Sdf) -> Result {
        let material = sdf.material;
        let old = self.set_carried(id, sdf)?;
        self.materials.retain(material);
        self.materials.release(old.material);
        Ok(())
    }

    /// Removes an SDF and leaves its node.
    pub fn remove_sdf(&mut self, id: SdfId) -> Result {
        self.remove_carried(id).map(|old| self.materials.release(old.material))
    }
}
