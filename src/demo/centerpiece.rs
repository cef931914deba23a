//! What stands in and around the pool: an armillary sphere with liquid metal at its heart, and balls.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3, Vec4, vec3, vec4};

use super::{add_batch, at};
use crate::{
    DistanceFunction, Lines, Material, MaterialId, Mesh, MeshData, NodeId, Object, Result, Scene,
    Sdf, SdfId, Segment, Transform,
};

/// Drops that circle and melt into one another. The first parameter is the time.
const DROPS: &str = "
fn sdf(point: vec3f, parameters: vec4f) -> f32 {
    var distance = length(point) - 0.34;
    for (var i = 1.0; i <= 5.0; i += 1.0) {
        let center = 0.3 * sin(parameters.x * vec3f(0.5, 0.7, 0.6) + i * vec3f(1.3, 2.7, 4.1));
        let drop = length(point - center) - 0.17;
        let overlap = max(0.2 - abs(distance - drop), 0.0);
        distance = min(distance, drop) - overlap * overlap / 0.8;
    }
    return distance;
}";

pub(super) struct Centerpiece {
    /// From the outside in; each is the child of the one before.
    rings: Vec<NodeId>,
    heart: SdfId,
}

impl Centerpiece {
    pub fn add(scene: &mut Scene, stone: MaterialId) -> Result<Self> {
        add_batch(scene, MeshData::cylinder(0.85, 0.5, 96), stone, [at(0.0, -0.12, 0.0)])?;
        add_batch(scene, MeshData::cylinder(0.55, 0.2, 96), stone, [at(0.0, 0.22, 0.0)])?;
        add_balls(scene)?;

        let middle = scene.add_node(None, at(0.0, 1.85, 0.0))?;
        let silver = scene.add_material(Material::metal([0.95, 0.95, 0.97], 0.05))?;
        let heart = scene
            .add_sdf(middle, Sdf::new(DistanceFunction::new(DROPS)?, Vec3::splat(0.6), silver))?;
        let gold = scene.add_material(Material::metal([1.0, 0.72, 0.3], 0.22))?;
        let (mut parent, mut rings) = (middle, Vec::new());
        for radius in [1.35, 1.13, 0.91] {
            parent = scene.add_node(Some(parent), Transform::IDENTITY)?;
            let ring = scene.add_mesh(Mesh::new(MeshData::torus(radius, 0.05, 128))?);
            scene.add_object(Object::new(parent, ring, gold))?;
            rings.push(parent);
        }
        scene.add_lines(rings[0], dial())?;
        Ok(Self { rings, heart })
    }

    pub fn animate(&self, scene: &mut Scene, seconds: f32) -> Result {
        let turn = |(&ring, index): (&NodeId, u8)| {
            let axis = if index % 2 == 0 { Vec3::X } else { Vec3::Z };
            let angle = 0.9 + seconds * 0.2 * f32::from(index + 1);
            (ring, Transform::IDENTITY.with_rotation(Quat::from_axis_angle(axis, angle)))
        };
        scene.set_transforms(&self.rings.iter().zip(0..).map(turn).collect::<Vec<_>>())?;
        let heart = Sdf { parameters: Vec4::X * seconds, ..scene.sdf(self.heart)?.clone() };
        scene.set_sdf(self.heart, heart)
    }
}

/// A circle with a scale of ticks, around the outer ring.
fn dial() -> Lines {
    let color = vec4(1.0, 0.75, 0.35, 0.55);
    let point = |step: u32, radius: f32| {
        let place = Vec2::from_angle(TAU * step as f32 / 120.0) * radius;
        vec3(place.x, 0.0, place.y)
    };
    let lines = Lines::new((0..120).flat_map(|step| {
        let tick = if step % 10 == 0 { 1.66 } else { 1.57 };
        [(step + 1, 1.52), (step, tick)]
            .map(|(to, radius)| Segment::new(point(step, 1.52), point(to, radius), color))
    }));
    Lines { width: 1.0, ..lines }
}

fn add_balls(scene: &mut Scene) -> Result {
    let glass = |attenuation_color| Material {
        thickness: 2.0,
        attenuation_color,
        attenuation_distance: 0.6,
        ..Material::glass([1.0; 3], 0.0)
    };
    let balls = [
        (glass(vec3(0.8, 0.93, 0.98)), 3.95, 3.9, 0.5),
        (glass(vec3(0.9, 0.12, 0.08)), 3.35, 4.6, 0.2),
        (Material::metal([0.95; 3], 0.02), -1.3, 4.2, 0.48),
        (Material::dielectric([0.02, 0.1, 0.42], 0.08), -0.25, 4.8, 0.22),
    ];
    let ball = scene.add_mesh(Mesh::new(MeshData::sphere(1.0, 96))?);
    for (material, x, z, radius) in balls {
        let material = scene.add_material(material)?;
        scene.spawn(ball, material, at(x, radius, z).with_scale([radius; 3]))?;
    }
    Ok(())
}
