//! A scene made in code that uses every pass: a terrace by the sea, at sunset.

mod braziers;
mod centerpiece;
mod terrace;
mod textures;

use glam::{DVec3, Vec3, vec3};

use self::{braziers::Braziers, centerpiece::Centerpiece};
use crate::{
    Bounds, Camera, Environment, Fog, Light, MaterialId, Mesh, MeshData, Object, Projection,
    Result, Scene, Transform,
};

/// The demo scene, once it has been added to a [`Scene`].
pub struct Demo {
    centerpiece: Centerpiece,
    braziers: Braziers,
}

impl Demo {
    /// Adds its objects, lights and fog.
    pub fn add_to(scene: &mut Scene) -> Result<Self> {
        let stone = terrace::add(scene)?;
        let sun = Light { color: vec3(1.0, 0.62, 0.33), ..Light::directional(1000.0) };
        scene.spawn_light(sun, Transform::at([-1.0, 0.24, -0.42]).looking_at(DVec3::ZERO))?;
        let lamp = Light { color: vec3(1.0, 0.8, 0.58), ..Light::spot(60_000.0, 0.08, 0.2) };
        scene.spawn_light(lamp, at(-2.5, 5.5, 9.0).looking_at([0.0, 1.5, 0.0]))?;
        scene.set_environment(Environment { intensity: 1.25, ..Environment::default() })?;
        let mut haze = Fog { max_distance: Some(24.0), ..Fog::layer(0.012, 4.0) };
        (haze.medium.anisotropy, haze.medium.ambient) = (0.6, 0.1);
        scene.set_fog(haze)?;
        let demo =
            Self { centerpiece: Centerpiece::add(scene, stone)?, braziers: Braziers::add(scene)? };
        demo.animate(scene, 0.0)?;
        Ok(demo)
    }

    /// The view that it is composed for.
    pub fn camera(&self) -> Camera {
        Camera {
            projection: Projection::perspective(0.68),
            ..Camera::looking_at([3.5, 1.7, 9.2], [-0.3, 1.42, 0.0])
        }
    }

    /// A box around its centrepiece, for [a camera to orbit](crate::controls::Controls::new).
    pub fn subject(&self) -> Bounds {
        Bounds::around(DVec3::new(0.0, 1.5, 0.0), DVec3::splat(2.0))
    }

    /// Poses it at a time. Waves and sparks move by the renderer's own time step.
    pub fn animate(&self, scene: &mut Scene, seconds: f32) -> Result {
        self.centerpiece.animate(scene, seconds)?;
        self.braziers.animate(scene, seconds)
    }
}

/// Draws a shape at each of some places.
fn add_batch(
    scene: &mut Scene,
    shape: MeshData,
    material: MaterialId,
    places: impl IntoIterator<Item = Transform>,
) -> Result {
    let (node, mesh) =
        (scene.add_node(None, Transform::IDENTITY)?, scene.add_mesh(Mesh::new(shape)?));
    let object = scene.add_object(Object::new(node, mesh, material))?;
    scene.set_instances(object, &places.into_iter().collect::<Vec<_>>())
}

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::at(Vec3::new(x, y, z))
}
