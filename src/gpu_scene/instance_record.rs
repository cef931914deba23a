//! What the GPU knows of one drawn copy of an object.

use glam::{Affine3A, DAffine3, DVec3, IVec3, Vec3, Vec4};

use super::{
    meshes::Meshes,
    poses::{Poses, largest_scale, rows},
};
use crate::{
    Material, Scene,
    scene::Placement,
    shader_types::{flag_word, shader_constants, shader_struct},
};

shader_constants! { INSTANCE_CONSTANTS;
    /// Positions are a cell of this many metres and an offset in it. Cells subtract exactly, so
    /// camera-relative positions lose nothing far from the origin.
    CELL_SIZE = 32;
    CLUSTERS_PER_JOB = 8;
    /// The fixed-function rasteriser needs a pipeline for each of: one-sided, two-sided, masked.
    BINS = 3;
    MASKED_BIN = 2;
    /// In the visibility buffer, unlike one that is `INSTANCE_SEE_THROUGH`.
    INSTANCE_SHOWN = 1;
    INSTANCE_CASTS_SHADOWS = 1 << 1;
    INSTANCE_MIRRORED = 1 << 2;
    INSTANCE_DOUBLE_SIDED = 1 << 3;
    INSTANCE_MASKED = 1 << 4;
    INSTANCE_HAS_NORMALS = 1 << 5;
    INSTANCE_HAS_TANGENTS = 1 << 6;
    INSTANCE_HAS_SECOND_UVS = 1 << 7;
    INSTANCE_POSED = 1 << 8;
    /// Its vertices changed in the same sync as the record did.
    INSTANCE_REPOSED = 1 << 9;
    /// Angles are kept, so normal cones stay valid.
    INSTANCE_CONFORMAL = 1 << 10;
    /// The slot held another object before, so there is no last transform.
    INSTANCE_NEW = 1 << 11;
    /// Two bits.
    INSTANCE_BIN_SHIFT = 12;
    INSTANCE_SEE_THROUGH = 1 << 14;
    /// It has changed lately, so it is left out of the shadow maps of what stands still.
    INSTANCE_MOBILE = 1 << 15;
    /// From here up is the number of a posed object.
    INSTANCE_POSE_SHIFT = 16;
}

shader_struct! {
    pub(crate) struct Pose {
        /// A 3×4 matrix, whose translation is relative to `cell`.
        rows: [Vec4; 3],
        cell: IVec3,
        /// The number of the sync that wrote it.
        changed_in: u32,
    }

    pub(crate) struct Instance {
        pose: Pose,
        /// With `half_size`, the box of its vertices before `pose` is applied.
        center: Vec3,
        flags: u32,
        half_size: Vec3,
        /// The most by which a length in the mesh has grown in the world.
        scale: f32,
        mesh: u32,
        material: u32,
        vertices: u32,
        attributes: u32,
    }
}

impl Pose {
    /// For what does not tell its motion by `changed_in`.
    pub(super) fn of(world: &DAffine3) -> Self {
        let (cell, in_cell) = split_transform(world);
        Self { rows: rows(&in_cell), cell, changed_in: 0 }
    }
}

fn split_transform(world: &DAffine3) -> (IVec3, Affine3A) {
    let (cell, offset) = split_position(world.translation);
    (cell, Affine3A::from_mat3_translation(world.matrix3.as_mat3(), offset))
}

pub(crate) fn split_position(position: DVec3) -> (IVec3, Vec3) {
    let cell = (position / f64::from(CELL_SIZE)).as_ivec3();
    (cell, (position - cell.as_dvec3() * f64::from(CELL_SIZE)).as_vec3())
}

pub(super) fn bin(material: &Material) -> u32 {
    if material.has_holes() { MASKED_BIN } else { material.double_sided.into() }
}

/// `history` is any of `INSTANCE_NEW` and `INSTANCE_MOBILE`.
pub(super) fn record(
    scene: &Scene,
    placement: &Placement,
    meshes: &Meshes,
    poses: &Poses,
    sync: u32,
    history: u32,
) -> Instance {
    let (geometry, material) =
        (scene.meshes[placement.mesh].geometry(), &scene.materials[placement.material]);
    let (ranges, posed) = (meshes.ranges(placement.mesh), poses.get(placement.object));
    let (cell, world) = split_transform(&placement.world);
    let scale = largest_scale(&world);
    // Relative to the largest scale, so that it neither overflows nor vanishes.
    let volume = (world.matrix3 / scale).determinant();
    let flags = [
        (INSTANCE_SHOWN, !material.is_see_through()),
        (INSTANCE_SEE_THROUGH, material.is_see_through()),
        (INSTANCE_CASTS_SHADOWS, placement.casts_shadows),
        (INSTANCE_MIRRORED, (volume < 0.0) != posed.is_some_and(|(posed, _)| posed.mirrored)),
        (INSTANCE_DOUBLE_SIDED, material.shows_back_faces()),
        (INSTANCE_MASKED, material.has_holes()),
        (INSTANCE_HAS_NORMALS, geometry.has_normals),
        (INSTANCE_HAS_TANGENTS, geometry.has_tangents),
        (INSTANCE_HAS_SECOND_UVS, geometry.has_second_uvs),
        (INSTANCE_POSED, posed.is_some()),
        (INSTANCE_REPOSED, posed.is_some_and(|(_, changed)| changed)),
        (INSTANCE_CONFORMAL, volume.abs() > 0.9999),
    ];

    Instance {
        pose: Pose { rows: rows(&world), cell, changed_in: sync },
        center: placement.bounds.center().as_vec3(),
        flags: flag_word(flags)
            | history
            | bin(material) << INSTANCE_BIN_SHIFT
            | posed.map_or(0, |(posed, _)| posed.number << INSTANCE_POSE_SHIFT),
        half_size: placement.bounds.half_size().as_vec3(),
        scale: scale * posed.map_or(1.0, |(posed, _)| posed.scale),
        mesh: placement.mesh.index(),
        material: placement.material.index(),
        vertices: posed.map_or(ranges.vertices.start, |(posed, _)| posed.first_vertex()),
        attributes: ranges.attributes.start,
    }
}
