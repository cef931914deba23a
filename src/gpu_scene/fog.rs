//! The GPU's records of fog.

use glam::Vec3;

use super::boxes::BoxFrame;
use crate::{FogShape, FogVolume, Medium, shader_types::shader_struct};

shader_struct! {
    pub(crate) struct MediumRecord {
        albedo: Vec3,
        density: f32,
        emissive: Vec3,
        anisotropy: f32,
        pad: Vec3,
        ambient: f32,
    }

    pub(crate) struct FogVolumeRecord {
        frame: BoxFrame,
        medium: MediumRecord,
        softness: f32,
        is_round: u32,
        pad: glam::UVec2,
    }
}

impl From<Medium> for MediumRecord {
    fn from(Medium { density, albedo, anisotropy, ambient, emissive }: Medium) -> Self {
        Self { albedo, density, emissive, anisotropy, ambient, pad: Vec3::ZERO }
    }
}

pub(super) fn record(volume: &FogVolume, frame: BoxFrame) -> (i32, FogVolumeRecord) {
    let FogVolume { medium, shape, softness } = *volume;
    let (medium, is_round) = (medium.into(), (shape == FogShape::Sphere).into());
    (0, FogVolumeRecord { frame, medium, softness, is_round, ..Default::default() })
}
