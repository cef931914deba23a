//! One GPU record for each emitter.

use std::{f32::consts::TAU, ops::RangeInclusive};

use glam::{UVec2, UVec4, Vec2, Vec3, Vec4};

use super::{
    materials::{SlotRecord, slot_record},
    records::Records,
    texture_pages::TexturePages,
};
use crate::{
    Collision, Emitter, EmitterShape, Scene, TextureSlot, Wrap,
    graph::{Buffer, Graph},
    scene::{Cursor, MAX_KEYS},
    shader_types::{flag_word, shader_constants, shader_struct},
};

shader_constants! { EMITTER_CONSTANTS;
    EMITTER_BALL = 1;
    EMITTER_DISC = 1 << 1;
    EMITTER_COLLIDES = 1 << 2;
    EMITTER_BOUNCES = 1 << 3;
    /// Its motion has no closed form.
    EMITTER_STEPPED = 1 << 4;
    EMITTER_LIT = 1 << 5;
    EMITTER_ADDITIVE = 1 << 6;
    EMITTER_TEXTURED = 1 << 7;
    EMITTER_SPINS = 1 << 8;
}

shader_struct! {
    pub(crate) struct EmitterRecord {
        half_size: Vec3,
        flags: u32,
        gravity: Vec3,
        drag: f32,
        wind: Vec3,
        turbulence: f32,
        lifetime: Vec2,
        speed: Vec2,
        spin: Vec2,
        flipbook: UVec2,
        spread_cosine: f32,
        /// In radians per metre.
        eddy_frequency: f32,
        attraction: f32,
        swirl: f32,
        restitution: f32,
        friction: f32,
        stretch: f32,
        softness: f32,
        size_variation: f32,
        pad: [u32; 3],
        /// The index of the last key of the colours, the emission and the sizes.
        last_keys: UVec4,
        texture: SlotRecord,
        colors: [Vec4; MAX_KEYS],
        /// With the sizes in W.
        emissive: [Vec4; MAX_KEYS],
    }
}

#[derive(Default)]
pub(super) struct Emitters {
    cursor: Cursor,
    records: Records<EmitterRecord>,
}

impl Emitters {
    pub fn sync(
        &mut self,
        scene: &Scene,
        pages: &TexturePages,
        textures_moved: bool,
        graph: &mut Graph,
    ) -> Option<Buffer> {
        if scene.emitters.len() == 0 {
            *self = Self::default();
            return None;
        }
        if textures_moved {
            self.cursor = Cursor::default();
        }
        for (index, entry) in scene.emitters.changes(&mut self.cursor) {
            if let Some(entry) = entry {
                self.records.set(index, record(scene, &entry.item, pages));
            }
        }
        Some(self.records.flush("emitters", graph))
    }
}

fn record(scene: &Scene, emitter: &Emitter, pages: &TexturePages) -> EmitterRecord {
    let Emitter { shape, forces, collision, look, .. } = emitter;
    let ends = |range: &RangeInclusive<f32>| Vec2::new(*range.start(), *range.end());
    let bounce = match *collision {
        Some(Collision::Bounce { restitution, friction }) => Some((restitution, friction)),
        _ => None,
    };
    let uneven = [forces.turbulence, forces.attraction, forces.swirl] != [0.0; 3];
    let flags = [
        (EMITTER_BALL, matches!(shape, EmitterShape::Sphere(_))),
        (EMITTER_DISC, matches!(shape, EmitterShape::Disc(_))),
        (EMITTER_COLLIDES, collision.is_some()),
        (EMITTER_BOUNCES, bounce.is_some()),
        (EMITTER_STEPPED, uneven || collision.is_some()),
        (EMITTER_LIT, look.is_lit()),
        (EMITTER_ADDITIVE, look.additive),
        (EMITTER_TEXTURED, look.texture.is_some()),
        (EMITTER_SPINS, look.spin.is_some()),
    ];
    let slot = look.texture.map(|it| TextureSlot { wrap: [Wrap::Clamp; 2], ..it.into() });
    let (restitution, friction) = bounce.unwrap_or_default();
    let lengths = [look.colors.len(), look.emissive.len(), look.sizes.len(), 1];
    EmitterRecord {
        half_size: shape.half_size(),
        flags: flag_word(flags),
        gravity: forces.gravity,
        drag: forces.drag,
        wind: forces.wind,
        turbulence: forces.turbulence,
        lifetime: ends(&emitter.lifetime),
        speed: ends(&emitter.speed),
        spin: look.spin.as_ref().map_or(Vec2::ZERO, ends),
        flipbook: look.flipbook,
        spread_cosine: emitter.spread.cos(),
        eddy_frequency: TAU / (2.0 * forces.eddy_size),
        attraction: forces.attraction,
        swirl: forces.swirl,
        restitution,
        friction,
        stretch: look.stretch,
        softness: look.softness,
        size_variation: look.size_variation,
        pad: [0; 3],
        last_keys: lengths.map(|length| length as u32 - 1).into(),
        texture: slot.map(|slot| slot_record(scene, &slot, pages)).unwrap_or_default(),
        colors: std::array::from_fn(|index| key(&look.colors, index)),
        emissive: std::array::from_fn(|index| {
            key(&look.emissive, index).extend(key(&look.sizes, index))
        }),
    }
}

/// The last key stands in for those after it.
fn key<T: Copy>(keys: &[T], index: usize) -> T {
    keys[index.min(keys.len() - 1)]
}
