//! A small scene made in code: a terrace at the end of an afternoon.

use std::f32::consts::TAU;

use glam::{Affine2, DVec3, Quat, Vec2, Vec3, vec3};

use crate::{
    Camera, ColorSpace, Light, Material, MaterialId, Mesh, MeshData, NodeId, Object, Projection,
    Result, Scene, Texture, TextureSlot, Transform,
};

const FLOOR_SIZE: f32 = 40.0;

/// The demo scene, once it has been added to a [`Scene`].
pub struct Demo {
    rings: Vec<NodeId>,
}

impl Demo {
    /// Adds its objects and lights.
    pub fn add_to(scene: &mut Scene) -> Result<Self> {
        let stone = scene.add_material(Material::dielectric([0.72, 0.66, 0.57], 0.8))?;
        add_floor(scene)?;
        add_colonnade(scene, stone)?;
        add_spheres(scene)?;
        add_lamps(scene)?;
        let sun = Light { color: vec3(1.0, 0.84, 0.66), ..Light::directional(1000.0) };
        scene.spawn_light(sun, Transform::at([-1.0, 0.46, 0.25]).looking_at(DVec3::ZERO))?;
        let demo = Self { rings: add_armillary(scene, stone)? };
        demo.animate(scene, 0.0)?;
        Ok(demo)
    }

    /// The view that it is composed for.
    pub fn camera(&self) -> Camera {
        Camera {
            projection: Projection::perspective(0.68),
            ..Camera::looking_at([2.6, 1.7, 8.2], [0.0, 1.55, 0.0])
        }
    }

    /// Poses it at a time.
    pub fn animate(&self, scene: &mut Scene, seconds: f32) -> Result {
        let turn = |(&ring, index): (&NodeId, u8)| {
            let angle = 0.9 + seconds * 0.25 * f32::from(index + 1);
            let axis = if index % 2 == 0 { Vec3::X } else { Vec3::Z };
            (ring, Transform::IDENTITY.with_rotation(Quat::from_axis_angle(axis, angle)))
        };
        scene.set_transforms(&self.rings.iter().zip(0..).map(turn).collect::<Vec<_>>())
    }
}

fn add_batch(
    scene: &mut Scene,
    shape: MeshData,
    material: MaterialId,
    places: impl IntoIterator<Item = Vec3>,
) -> Result {
    let (node, mesh) =
        (scene.add_node(None, Transform::IDENTITY)?, scene.add_mesh(Mesh::new(shape)?));
    let object = scene.add_object(Object::new(node, mesh, material))?;
    scene.set_instances(object, &places.into_iter().map(Transform::at).collect::<Vec<_>>())
}

/// Polished tiles of two stones, with matte joints.
fn add_floor(scene: &mut Scene) -> Result {
    const SIDE: u32 = 512;
    let mut texture = |color_space, texel: fn(bool, bool, f32) -> Vec3| {
        let texels = (0..SIDE * SIDE).flat_map(|index| {
            let at = (Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
            let joint = ((at * 2.0).fract() - 0.5).abs().max_element() > 0.492;
            let (x, y) = (at * TAU).into();
            let vein =
                (2.0 * x + 3.0 * y + 1.7 * (3.0 * x - y).sin() + 0.6 * (7.0 * y + 2.0 * x).sin())
                    .sin();
            let value = texel((at.x < 0.5) == (at.y < 0.5), joint, vein.abs().sqrt());
            (value.extend(1.0) * 255.0).to_array().map(|channel| channel as u8)
        });
        let texture =
            scene.add_texture(Texture::from_rgba8(SIDE, SIDE, color_space, texels.collect())?);
        Result::Ok(Some(TextureSlot {
            transform: Affine2::from_scale(Vec2::splat(FLOOR_SIZE / 2.5)),
            ..texture.into()
        }))
    };
    let base_color_texture =
        texture(ColorSpace::Srgb, |light, joint, vein| match (joint, light) {
            (true, _) => Vec3::splat(0.3),
            (_, true) => vec3(0.74, 0.71, 0.66) * (0.9 + 0.1 * vein),
            _ => vec3(0.25, 0.28, 0.31) * (1.25 - 0.25 * vein),
        })?;
    let metallic_roughness_texture = texture(ColorSpace::Linear, |_, joint, vein| {
        Vec3::Y * if joint { 0.9 } else { 0.16 - 0.06 * vein }
    })?;
    let tiles = Material {
        base_color_texture,
        metallic_roughness_texture,
        roughness: 1.0,
        ..Material::default()
    };
    let tiles = scene.add_material(tiles)?;
    add_batch(scene, MeshData::plane(FLOOR_SIZE), tiles, [Vec3::ZERO])
}

fn add_colonnade(scene: &mut Scene, stone: MaterialId) -> Result {
    let row = |height: f32| (-5..=5).map(move |step| vec3(step as f32 * 2.5, height, -5.0));
    let side = |height: f32| (0..4).map(move |step| vec3(-7.5, height, step as f32 * 2.5 - 2.5));
    let both = |height| row(height).chain(side(height));
    add_batch(scene, MeshData::cylinder(0.28, 4.0, 48), stone, both(2.0))?;
    add_batch(scene, MeshData::torus(0.29, 0.07, 48), stone, both(0.25).chain(both(3.77)))?;
    add_batch(scene, MeshData::cuboid(vec3(0.8, 0.18, 0.8)), stone, both(0.09).chain(both(3.93)))?;
    add_batch(scene, MeshData::cuboid(vec3(26.0, 0.5, 0.7)), stone, [vec3(0.0, 4.27, -5.0)])?;
    add_batch(scene, MeshData::cuboid(vec3(0.7, 0.5, 10.15)), stone, [vec3(-7.5, 4.27, 0.425)])?;
    let plaster = scene.add_material(Material::dielectric([0.62, 0.2, 0.1], 0.9))?;
    add_batch(scene, MeshData::cuboid(vec3(30.0, 2.6, 0.4)), plaster, [vec3(0.0, 1.3, -7.5)])
}

fn add_spheres(scene: &mut Scene) -> Result {
    let ball = scene.add_mesh(Mesh::new(MeshData::sphere(1.0, 96))?);
    let balls = [
        (Material::metal([0.95, 0.95, 0.95], 0.02), -2.6, 1.2, 0.75),
        (Material::metal([0.95, 0.54, 0.38], 0.3), 3.0, 0.2, 0.6),
        (Material::dielectric([0.02, 0.16, 0.5], 0.08), 2.2, 2.7, 0.36),
        (Material::dielectric([0.7, 0.03, 0.03], 0.35), -0.7, 3.0, 0.3),
        (Material::dielectric([0.85, 0.85, 0.8], 0.9), 0.75, 3.4, 0.18),
    ];
    for (material, x, z, radius) in balls {
        let material = scene.add_material(material)?;
        scene.spawn(ball, material, Transform::at(vec3(x, radius, z)).with_scale([radius; 3]))?;
    }
    Ok(())
}

fn add_lamps(scene: &mut Scene) -> Result {
    let glow = vec3(1.0, 0.55, 0.2);
    let material =
        scene.add_material(Material { emissive: glow * 1500.0, ..Material::default() })?;
    let globe = scene.add_mesh(Mesh::new(MeshData::sphere(0.11, 32))?);
    for step in -2..=1 {
        let node =
            scene.add_node(None, Transform::at(vec3(step as f32 * 5.0 + 1.25, 1.9, -7.0)))?;
        scene.add_object(Object { casts_shadows: false, ..Object::new(node, globe, material) })?;
        scene.add_light(node, Light { color: glow, range: Some(8.0), ..Light::point(120.0) })?;
    }
    Ok(())
}

/// Nested golden rings over a plinth. Returns their nodes, from the outside in.
fn add_armillary(scene: &mut Scene, stone: MaterialId) -> Result<Vec<NodeId>> {
    add_batch(scene, MeshData::cylinder(1.25, 0.2, 96), stone, [Vec3::Y * 0.1])?;
    add_batch(scene, MeshData::cylinder(0.9, 0.2, 96), stone, [Vec3::Y * 0.3])?;
    let gold = scene.add_material(Material::metal([1.0, 0.74, 0.3], 0.2))?;
    let jade = scene.add_material(Material::dielectric([0.02, 0.3, 0.22], 0.1))?;
    let core = scene.add_mesh(Mesh::new(MeshData::sphere(0.5, 96))?);
    let mut parent = scene.spawn(core, jade, Transform::at([0.0, 1.9, 0.0]))?;
    let mut rings = Vec::new();
    for radius in [1.35, 1.14, 0.93, 0.72] {
        parent = scene.add_node(Some(parent), Transform::IDENTITY)?;
        let ring = scene.add_mesh(Mesh::new(MeshData::torus(radius, 0.065, 128))?);
        scene.add_object(Object::new(parent, ring, gold))?;
        rings.push(parent);
    }
    Ok(rings)
}
