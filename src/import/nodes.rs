//! Nodes and what they carry. All that a scene would refuse is refused here, where the element can
//! be named, so that adding a model never stops halfway.

use std::f32::consts::FRAC_PI_2;

use glam::{Affine3A, DMat3, DMat4, DQuat, DVec3, Mat4, Quat, Vec3};

use super::{
    assets::{Assets, morph_target_count},
    error::{Locate, Result, ensure},
    schema::{self, Attributes, Int, LightType},
    source::Source,
    strokes,
    tree::Tree,
};
use crate::{Camera, Light, LightKind, Projection, Transform};

/// Roughly what one drawn copy of a primitive takes in a scene.
const INSTANCE_BYTES: u64 = 256;

#[derive(Clone)]
pub(super) struct ModelNode {
    pub parent: Option<u32>,
    pub transform: Transform,
    /// An index into [`Assets::parts`].
    pub mesh: Option<u32>,
    /// Most nodes of a large file have none.
    pub extras: Option<Box<Extras>>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Extras {
    pub hidden: bool,
    /// With its index in the file.
    pub light: Option<(u32, Light)>,
    pub skin: Option<u32>,
    /// Empty, or one for each morph target.
    pub weights: Vec<f32>,
    pub instances: Option<Vec<Transform>>,
}

/// For each joint, its place in the tree's order and its inverse bind matrix.
pub(super) type ModelSkin = Vec<(u32, Affine3A)>;

pub(super) fn read_nodes(source: &Source, tree: &Tree, assets: &Assets) -> Result<Vec<ModelNode>> {
    let mut nodes = Vec::with_capacity(tree.order.len());
    for (place, &index) in tree.order.iter().enumerate() {
        nodes.push(source.document.nodes.read(index, |node| {
            let (parent, transform) = (tree.parent_place(index), transform(source, node)?);
            if place >= tree.in_scene {
                return Ok(ModelNode { parent, transform, mesh: None, extras: None });
            }
            let extras =
                Some(extras(source, node, assets)?).filter(|any| *any != Extras::default());
            let mesh = node.mesh.map(|mesh| mesh.0);
            Ok(ModelNode { parent, transform, mesh, extras: extras.map(Box::new) })
        })?);
    }
    Ok(nodes)
}

/// One for each of the file's skins, `None` unless a node uses it.
pub(super) fn read_skins(
    source: &Source,
    tree: &Tree,
    nodes: &[ModelNode],
) -> Result<Vec<Option<ModelSkin>>> {
    let mut used = vec![false; source.document.skins.len()];
    let users = nodes.iter().filter_map(|node| node.extras.as_ref()?.skin);
    users.for_each(|skin| used[skin as usize] = true);
    source.document.skins.read_all(|index, skin| {
        if !used[index.get()] {
            return Ok(None);
        }
        let count = skin.joints.len();
        let binds = match skin.inverse_bind_matrices {
            Some(accessor) => source.floats_in(accessor, 0..count).at("inverseBindMatrices")?,
            None => vec![Mat4::IDENTITY; count],
        };
        ensure!(binds.iter().all(Mat4::is_finite), "an inverse bind matrix is not finite");
        let places = skin.joints.iter().filter_map(|&joint| tree.place(joint));
        Ok(Some(places.zip(binds.into_iter().map(Affine3A::from_mat4)).collect()))
    })
}

#[derive(Clone)]
pub(super) struct ModelCamera {
    /// Of its node.
    pub place: u32,
    /// In the file.
    pub index: u32,
    pub lens: schema::Camera,
    pub projection: Projection,
}

impl ModelCamera {
    /// Ignores one that no camera can have.
    pub fn set_lens(&mut self, lens: schema::Camera) {
        if let Ok(projection) = projection(&lens)
            && validate(projection).is_ok()
        {
            (self.lens, self.projection) = (lens, projection);
        }
    }
}

/// In the order of the file's cameras.
pub(super) fn read_cameras(source: &Source, tree: &Tree) -> Result<Vec<ModelCamera>> {
    let mut cameras = Vec::new();
    for (place, &node) in (0..).zip(&tree.order[..tree.in_scene]) {
        let Some(Int(index)) = source.document.nodes[node.get()].camera else { continue };
        let camera =
            source.document.cameras.read(Int(index), |lens| Ok((*lens, projection(lens)?)));
        let (lens, projection) = camera.at(format_args!("nodes[{}]", node.0))?;
        match validate(projection) {
            Ok(()) => cameras.push(ModelCamera { place, index, lens, projection }),
            Err(why) => source.warn(format!("cameras[{index}] was left out: {why}")),
        }
    }
    cameras.sort_by_key(|camera| (camera.index, tree.order[camera.place as usize]));
    Ok(cameras)
}

fn validate(projection: Projection) -> crate::Result {
    Camera { projection, ..Camera::looking_at(DVec3::Z, DVec3::ZERO) }.validate()
}

fn projection(camera: &schema::Camera) -> Result<Projection> {
    match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => Ok(Projection::Perspective {
            vertical_fov: lens.yfov,
            near: Some(lens.znear).filter(|&near| near > 0.0),
        }),
        (None, Some(lens)) => Ok(Projection::Orthographic {
            height: lens.ymag.abs() * 2.0,
            depth_range: Some((lens.znear, lens.zfar)),
        }),
        (None, None) => Err("it is neither perspective nor orthographic".into()),
    }
}

fn transform(source: &Source, node: &schema::Node) -> Result<Transform> {
    let transform = match &node.matrix {
        Some(matrix) => decompose(source, &DMat4::from_cols_array(matrix)),
        None => Transform {
            translation: node.translation.into(),
            rotation: node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        },
    };
    transform.validate()?;
    Ok(transform)
}

/// Builds the rotation from the longest axes, so that a flattened or mirrored matrix has one too.
fn decompose(source: &Source, matrix: &DMat4) -> Transform {
    let columns = [0, 1, 2].map(|axis| matrix.col(axis).truncate());
    let mut ranks = [0, 1, 2];
    ranks.sort_by(|&a, &b| columns[b].length().total_cmp(&columns[a].length()));
    let [long, middle, short] = ranks;
    let mut axes = [columns[long].normalize_or(DVec3::X); 3];
    let across = columns[middle].reject_from_normalized(axes[long]);
    axes[middle] = across.normalize_or(axes[long].any_orthonormal_vector());
    axes[short] = axes[(short + 1) % 3].cross(axes[(short + 2) % 3]);
    let scale = [0, 1, 2].map(|axis| columns[axis].dot(axes[axis]));
    if (0..3).any(|i| columns[i].distance(axes[i] * scale[i]) > columns[i].length() * 1e-2) {
        source.warn("the shear in node matrices, which glTF forbids, was dropped");
    }
    Transform {
        translation: matrix.w_axis.truncate(),
        rotation: DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).as_quat(),
        scale: DVec3::from(scale).as_vec3(),
    }
}

fn extras(source: &Source, node: &schema::Node, assets: &Assets) -> Result<Extras> {
    let (document, extensions) = (&source.document, node.extensions.as_deref());
    let lights = &document.extensions.punctual.lights;
    let used_light = extensions.and_then(|all| all.light.as_ref());
    let read_light =
        |used: &schema::NodeLight| lights.read(used.light, |it| Ok((used.light.0, light(it)?)));
    let mut extras = Extras {
        hidden: extensions.and_then(|all| all.visibility.as_ref()?.visible) == Some(false),
        light: used_light.map(read_light).transpose()?,
        ..Extras::default()
    };
    let Some(index) = node.mesh else { return Ok(extras) };
    let (mesh, parts) = (&document.meshes[index.get()], &assets.parts[index.get()]);

    extras.weights = node.weights.as_deref().unwrap_or(&mesh.weights).to_vec();
    ensure!(extras.weights.iter().all(|weight| weight.is_finite()), "a morph weight is not finite");
    extras.weights.resize(morph_target_count(mesh), 0.0);
    let needed =
        parts.iter().map(|part| assets.meshes[part.look.mesh].joint_count()).max().unwrap_or(0);
    if let Some(Int(skin)) = node.skin.filter(|_| needed > 0) {
        let joints = document.skins[skin as usize].joints.len();
        ensure!(needed <= joints, "its mesh needs {needed} joints, but skins[{skin}] has {joints}");
        extras.skin = Some(skin);
    }
    if let Some(instancing) = extensions.and_then(|all| all.instancing.as_ref()) {
        extras.instances =
            instances(source, &instancing.attributes).at("EXT_mesh_gpu_instancing")?;
    }
    let copies = extras.instances.as_ref().map_or(1, Vec::len) as u64;
    source.budget.spend(copies * parts.len() as u64 * INSTANCE_BYTES)?;
    for (_, lines) in assets.lines.get(&index.0).into_iter().flatten().flatten() {
        source.budget.spend(copies.saturating_mul(strokes::bytes(lines.segments.len())))?;
    }
    Ok(extras)
}

pub(super) fn light(light: &schema::Light) -> Result<Light> {
    // Exporters round a right angle up, and some give an inner cone wider than the outer.
    let outer_angle = light.spot.outer_cone_angle.min(FRAC_PI_2);
    let inner_angle = light.spot.inner_cone_angle.min(outer_angle);
    let light = Light {
        kind: match light.r#type {
            LightType::Directional => LightKind::Directional,
            LightType::Point => LightKind::Point,
            LightType::Spot => LightKind::Spot { inner_angle, outer_angle },
        },
        color: light.color.map_or(Vec3::ONE, Vec3::from),
        range: light.range.filter(|&range| range != 0.0),
        ..Light::point(light.intensity.unwrap_or(1.0))
    };
    light.validate()?;
    Ok(light)
}

fn instances(source: &Source, attributes: &Attributes) -> Result<Option<Vec<Transform>>> {
    fn column<T: bytemuck::Pod>(
        source: &Source,
        attributes: &Attributes,
        name: &str,
    ) -> Result<Vec<T>> {
        attributes.get(name).map_or(Ok(Vec::new()), |&accessor| source.floats(accessor)).at(name)
    }

    let counts = attributes.values().map(|&accessor| source.count(accessor));
    let counts = counts.collect::<Result<Vec<_>>>()?;
    let Some(&count) = counts.first() else { return Ok(None) };
    ensure!(counts.iter().all(|&other| other == count), "its attributes differ in length");
    source.budget.spend(count as u64 * size_of::<Transform>() as u64)?;
    let translations: Vec<Vec3> = column(source, attributes, "TRANSLATION")?;
    let rotations: Vec<Quat> = column(source, attributes, "ROTATION")?;
    let scales: Vec<Vec3> = column(source, attributes, "SCALE")?;
    let copy = |index: usize| {
        let transform = Transform {
            translation: translations.get(index).map_or(DVec3::ZERO, |at| at.as_dvec3()),
            rotation: rotations.get(index).copied().unwrap_or(Quat::IDENTITY),
            scale: scales.get(index).copied().unwrap_or(Vec3::ONE),
        };
        transform.validate().map(|()| transform).at(format_args!("instance {index}"))
    };
    (0..count).map(copy).collect::<Result<_>>().map(Some)
}
