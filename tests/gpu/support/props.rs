//! Small things to build scenes from.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;
use specula::{
    AlphaMode, Camera, ColorSpace, Filter, Influences, Material, Mesh, MeshData, NodeId, Object,
    Panorama, Projection, Scene, Skin, Texture, TextureSlot, Transform,
    glam::{Affine3A, DVec3, Mat3, Quat, UVec2, Vec3, Vec4, vec3},
};

use super::pixels_of;

pub fn matte(grey: f32) -> Material {
    Material::dielectric([grey; 3], 1.0)
}

/// In the dark it shows exactly this colour, from both sides.
pub fn glowing(color: impl Into<Vec3>) -> Material {
    Material { emissive: color.into(), double_sided: true, ..matte(0.0) }
}

/// It reflects nothing, so in any light it shows exactly `alpha` times this colour.
pub fn veil(color: impl Into<Vec3>, alpha: f32) -> Material {
    let base_color = Vec4::W * alpha;
    Material { base_color, ior: 1.0, alpha_mode: AlphaMode::Blend, ..glowing(color) }
}

pub fn orthographic(camera: Camera, height: f32) -> Camera {
    Camera { projection: Projection::Orthographic { height, depth_range: None }, ..camera }
}

/// An orthographic camera that looks along -Z.
pub fn front_view(height: f32) -> Camera {
    orthographic(Camera::looking_at([0.0, 0.0, 10.0], DVec3::ZERO), height)
}

/// A square that faces +Z, with its texture upright.
pub fn card(size: f32) -> MeshData {
    baked(MeshData::plane(size), Mat3::from_quat(Quat::from_rotation_x(FRAC_PI_2)))
}

/// The mesh with a transform that does not mirror applied to its vertices.
pub fn baked(mut mesh: MeshData, matrix: Mat3) -> MeshData {
    mesh.positions.iter_mut().for_each(|it| *it = matrix * *it);
    mesh.normals.iter_mut().for_each(|it| *it = matrix.inverse().transpose() * *it);
    mesh.tangents.iter_mut().for_each(|it| *it = (matrix * it.truncate()).extend(it.w));
    mesh
}

/// Each three positions are a triangle.
pub fn triangles(positions: Vec<Vec3>) -> MeshData {
    MeshData { indices: (0..positions.len() as u32).collect(), positions, ..MeshData::default() }
}

pub fn texture(size: [u32; 2], space: ColorSpace, texel: impl FnMut(UVec2) -> [u8; 4]) -> Texture {
    let texels = pixels_of(size.into()).flat_map(texel).collect();
    Texture::from_rgba8(size[0], size[1], space, texels).unwrap()
}

pub fn sharp(scene: &mut Scene, texture: Texture) -> TextureSlot {
    TextureSlot { filter: Filter::Nearest, ..scene.add_texture(texture).into() }
}

/// A board of 4×4 cells, of which those with an odd sum of coordinates are holes.
pub fn perforated(scene: &mut Scene) -> Material {
    let alpha = |texel: UVec2| {
        [255, 255, 255, if (texel / 4).element_sum().is_multiple_of(2) { 255 } else { 0 }]
    };
    Material {
        base_color_texture: Some(sharp(scene, texture([16, 16], ColorSpace::Srgb, alpha))),
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
        double_sided: true,
        ..matte(0.8)
    }
}

/// A normal map of waves, which lean differently along U and V.
pub fn wavy(scene: &mut Scene) -> Material {
    let waves = texture([64, 64], ColorSpace::Linear, |texel| {
        let phase = texel.as_vec2() / 64.0 * TAU;
        normal_texel(vec3(0.6 * (phase.x * 4.0).sin(), 0.5 * (phase.y * 3.0).cos(), 1.0))
    });
    Material {
        normal_texture: Some(scene.add_texture(waves).into()),
        ..Material::dielectric([0.8, 0.6, 0.4], 0.6)
    }
}

pub fn normal_texel(normal: Vec3) -> [u8; 4] {
    (normal.normalize() * 127.5 + 128.0).extend(255.0).to_array().map(|value| value as u8)
}

/// Mapped as [`Panorama`] documents it.
pub fn panorama(luminance: impl Fn(Vec3) -> Vec3) -> Panorama {
    let size = UVec2::new(128, 64);
    let texels = pixels_of(size).flat_map(|texel| {
        let uv = (texel.as_vec2() + 0.5) / size.as_vec2();
        let (around, down) = ((uv.x - 0.5) * TAU, uv.y * PI);
        luminance(vec3(around.cos() * down.sin(), down.cos(), around.sin() * down.sin())).to_array()
    });
    Panorama::new(size.x, size.y, texels.collect()).unwrap()
}

/// Each channel from 0 to 1.
pub fn random_color(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32())
}

/// Each coordinate from -1 to 1.
pub fn random_offset(rng: &mut Rng) -> Vec3 {
    random_color(rng) * 2.0 - 1.0
}

/// An upright ellipsoid, which follows joint 0 at the bottom and joint 1 at the top.
pub fn limb() -> MeshData {
    let mesh = baked(MeshData::sphere(0.4, 24), Mat3::from_diagonal(vec3(1.0, 2.0, 1.0)));
    let upper = mesh.positions.iter().map(|position| (position.y + 0.5).clamp(0.0, 1.0));
    let weights: Vec<_> = upper.map(|share| Vec4::new(1.0 - share, share, 0.0, 0.0)).collect();
    let joints = vec![[0, 1, 0, 0]; weights.len()];
    MeshData { influences: vec![Influences { joints, weights }], ..mesh }
}

/// Adds a mesh with a skin of two joints, a parent and its child, both bound at the origin.
pub fn add_skinned(
    scene: &mut Scene,
    parent: Option<NodeId>,
    mesh: MeshData,
    material: Material,
) -> [NodeId; 2] {
    let root = scene.add_node(parent, Transform::IDENTITY).unwrap();
    let joints = [root, scene.add_node(Some(root), Transform::IDENTITY).unwrap()];
    let skin = scene.add_skin(Skin { joints: joints.map(|it| (it, Affine3A::IDENTITY)).into() });
    let mesh = scene.add_mesh(Mesh::new(mesh).unwrap());
    let object = Object::new(root, mesh, scene.add_material(material).unwrap());
    scene.add_object(Object { skin: Some(skin.unwrap()), ..object }).unwrap();
    joints
}
