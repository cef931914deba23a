//! The architecture: a tiled floor around a pool, two arcades, and the sea.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Quat, Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::{add_batch, at, textures};
use crate::{Decal, Material, MaterialId, MeshData, Result, Scene, Transform, Water};

/// Half the pool's length and width.
const POOL: Vec2 = vec2(3.0, 3.0);
/// The floor reaches from here to as far on the other side, and further towards the camera.
const CORNER: Vec2 = vec2(-8.1, -6.6);
const BAY: f32 = 2.5;
const COLUMN_HEIGHT: f32 = 3.0;

/// Returns its stone.
pub(super) fn add(scene: &mut Scene) -> Result<MaterialId> {
    let stone = scene.add_material(Material::dielectric([0.74, 0.62, 0.48], 0.75))?;
    add_floor(scene)?;
    add_pool(scene, stone)?;
    add_arcades(scene, stone)?;
    let sea = scene.add_node(None, at(0.0, -1.6, 0.0))?;
    scene.add_water(
        sea,
        Water {
            wave_height: 0.6,
            wavelength: 14.0,
            color: vec3(0.01, 0.09, 0.14),
            ..Water::new([8000.0; 2])
        },
    )?;
    Ok(stone)
}

/// A box between two corners, with a texture that repeats every `tile` metres seen from above.
fn block(low: Vec3, high: Vec3, tile: f32) -> MeshData {
    let mut block = MeshData::cuboid(high - low);
    block.positions.iter_mut().for_each(|position| *position += low.midpoint(high));
    block.uvs[0] = block.positions.iter().map(|position| position.xz() / tile).collect();
    block
}

fn add_floor(scene: &mut Scene) -> Result {
    let [base_color_texture, metallic_roughness_texture] = textures::marble_tiles(scene)?.map(Some);
    let tiles = Material {
        base_color_texture,
        metallic_roughness_texture,
        roughness: 1.0,
        ..Material::default()
    };
    let tiles = scene.add_material(tiles)?;
    let far = vec2(14.0, 14.0);
    let slabs = [
        (CORNER, vec2(far.x, -POOL.y)),
        (vec2(CORNER.x, POOL.y), far),
        (vec2(CORNER.x, -POOL.y), vec2(-POOL.x, POOL.y)),
        (vec2(POOL.x, -POOL.y), vec2(far.x, POOL.y)),
    ];
    for (low, high) in slabs {
        let slab = block(vec3(low.x, -3.0, low.y), vec3(high.x, 0.0, high.y), 2.0);
        add_batch(scene, slab, tiles, [Transform::IDENTITY])?;
    }
    let base_color_texture = Some(textures::compass_rose(scene)?);
    let inlay = scene
        .add_material(Material { base_color_texture, ..Material::metal([1.0, 0.7, 0.3], 0.3) })?;
    let place = at(1.7, 0.0, 4.3)
        .with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
        .with_scale([1.9, 1.9, 0.05]);
    let node = scene.add_node(None, place)?;
    scene.add_decal(node, Decal::new(inlay)).map(drop)
}

fn add_pool(scene: &mut Scene, stone: MaterialId) -> Result {
    let base_color_texture = Some(textures::mosaic(scene)?);
    let mosaic = scene.add_material(Material {
        base_color_texture,
        roughness: 0.6,
        ..Material::default()
    })?;
    let bed = block(vec3(-POOL.x, -3.0, -POOL.y), vec3(POOL.x, -0.35, POOL.y), 1.5);
    add_batch(scene, bed, mosaic, [Transform::IDENTITY])?;
    let rim = block(
        vec3(-POOL.x + 0.1, -0.4, POOL.y - 0.1),
        vec3(POOL.x + 0.25, 0.05, POOL.y + 0.25),
        1.0,
    );
    let sides = (0..4).map(|side| {
        Transform::IDENTITY.with_rotation(Quat::from_rotation_y(side as f32 * FRAC_PI_2))
    });
    add_batch(scene, rim, stone, sides)?;
    let surface = scene.add_node(None, at(0.0, -0.03, 0.0))?;
    let ripples = Water {
        wave_height: 0.004,
        wavelength: 0.9,
        depth: 0.5,
        shore: 0.01,
        ..Water::new(POOL * 2.0)
    };
    scene.add_water(surface, ripples).map(drop)
}

/// One bay of wall over a round opening, centred on X, from the top of its columns up.
fn arch() -> MeshData {
    const STEPS: u32 = 40;
    let (radius, top, half_depth) = (BAY / 2.0 - 0.3, 1.45, 0.3);
    let curve =
        (0..=STEPS).map(|step| -Vec2::from_angle(-PI * step as f32 / STEPS as f32) * radius);
    let outline: Vec<_> =
        [vec2(-BAY / 2.0, 0.0)].into_iter().chain(curve).chain([vec2(BAY / 2.0, 0.0)]).collect();
    let mut positions = Vec::new();
    for pair in outline.windows(2) {
        let [left, right] = [pair[0], pair[1]];
        let front = [left, right, right.with_y(top), left.with_y(top)]
            .map(|point| point.extend(half_depth));
        let back = front.map(|point| point.with_z(-half_depth));
        let quads =
            [front, [back[1], back[0], back[3], back[2]], [back[0], back[1], front[1], front[0]]];
        positions
            .extend(quads.iter().flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| quad[corner])));
    }
    MeshData { positions, ..MeshData::default() }
}

fn add_arcades(scene: &mut Scene, stone: MaterialId) -> Result {
    let start = CORNER + 0.6;
    // Along X at the back, and along Z at the side; `shift` is in bays.
    let along = |bays: std::ops::Range<u32>, shift: f32, height: f32| {
        let back =
            bays.clone().map(move |bay| at(start.x + (bay as f32 + shift) * BAY, height, start.y));
        let side = bays.map(move |bay| at(start.x, height, start.y + (bay as f32 + shift) * BAY));
        back.chain(side.map(|place| place.with_rotation(Quat::from_rotation_y(FRAC_PI_2))))
    };
    // The corner's column is in both rows.
    let columns = |height| along(0..9, 0.0, height).skip(1);
    let top = COLUMN_HEIGHT;
    add_batch(scene, MeshData::cylinder(0.2, top, 48), stone, columns(top / 2.0))?;
    add_batch(
        scene,
        MeshData::torus(0.21, 0.06, 48),
        stone,
        columns(0.26).chain(columns(top - 0.26)),
    )?;
    add_batch(
        scene,
        MeshData::cuboid(vec3(0.66, 0.2, 0.66)),
        stone,
        columns(0.1).chain(columns(top - 0.1)),
    )?;
    let plaster = scene.add_material(Material::dielectric([0.8, 0.4, 0.24], 0.9))?;
    add_batch(scene, arch(), plaster, along(0..8, 0.5, top))?;
    add_batch(scene, MeshData::cuboid(vec3(BAY, 0.2, 0.85)), stone, along(0..8, 0.5, top + 1.55))
}
