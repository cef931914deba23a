//! The GPU's record of a decal.

use glam::{Vec2, Vec4};

use super::boxes::BoxFrame;
use crate::{Decal, shader_types::shader_struct};

shader_struct! {
    pub(crate) struct DecalRecord {
        frame: BoxFrame,
        /// Of colour, normal, roughness and emission.
        weights: Vec4,
        /// The cosines at which it has gone, and at which it starts to fade.
        fade_cosines: Vec2,
        depth_fade: f32,
        material: u32,
    }
}

pub(super) fn record(decal: &Decal, frame: BoxFrame) -> (i32, DecalRecord) {
    let [start, end] = decal.fade_angles.map(f32::cos);
    let record = DecalRecord {
        frame,
        weights: Vec4::new(decal.color, decal.normal, decal.roughness, decal.emission),
        // Rounding must not fade a surface at exactly the first angle.
        fade_cosines: Vec2::new(end - 2e-4, start - 1e-4),
        depth_fade: decal.depth_fade.max(1e-6),
        material: decal.material.index(),
    };
    (decal.order, record)
}
