//! The scene's lights as one dense list, with the directional ones first.

use glam::{DVec3, IVec3, Vec3};

use super::{records::Records, split_position};
use crate::{
    Light, LightKind, Scene,
    graph::{Buffer, Graph},
    scene::{Cursor, MAX_COORDINATE},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { LIGHT_RECORD_CONSTANTS;
    LIGHT_CASTS_SHADOWS = 1 << 16;
    LIGHT_VIEW_MASK = LIGHT_CASTS_SHADOWS - 1;
}

shader_struct! {
    pub(crate) struct LightRecord {
        offset: Vec3,
        /// 0 for a light without a range.
        inverse_range: f32,
        cell: IVec3,
        /// `LIGHT_CASTS_SHADOWS`, plus one more than the index of its first `ShadowView` if it has one.
        shadow: u32,
        color: Vec3,
        /// With `cone_offset`, maps the cosine from the axis to a spot's falloff.
        cone_scale: f32,
        /// Against the way it shines.
        back: Vec3,
        cone_offset: f32,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlacedLight {
    pub light: Light,
    pub position: DVec3,
    pub back: Vec3,
    /// Its intensity in its brightest channel.
    pub strength: f32,
}

#[derive(Default)]
pub(crate) struct LightList {
    cursor: Cursor,
    /// The directional lights from the strongest down, then the others.
    pub all: Vec<PlacedLight>,
    pub sun_count: usize,
    records: Records<LightRecord>,
    /// The lights whose records point at shadow views.
    shadowed: Vec<u32>,
}

impl LightList {
    pub fn suns(&self) -> &[PlacedLight] {
        &self.all[..self.sun_count]
    }

    pub(super) fn sync(&mut self, scene: &Scene) {
        if std::mem::replace(&mut self.cursor, scene.lights.cursor()) == scene.lights.cursor() {
            return;
        }
        let placed = scene.lights().filter_map(|(_, node, &light)| {
            let (world, shown) = (scene.nodes[node].world, scene.nodes[node].shown);
            let back = world.matrix3.z_axis.normalize_or(DVec3::Z).as_vec3();
            let strength = light.color.max_element() * light.intensity;
            let shines =
                shown && strength > 0.0 && world.translation.length() < 2.0 * MAX_COORDINATE;
            shines.then_some(PlacedLight { light, position: world.translation, back, strength })
        });
        let (mut suns, others): (Vec<_>, Vec<_>) =
            placed.partition(|placed| placed.light.kind == LightKind::Directional);
        suns.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        self.sun_count = suns.len();
        self.all = [suns, others].concat();
        for (index, placed) in (0..).zip(&self.all) {
            self.records
                .set(index, record(placed, self.records.get(index).shadow & LIGHT_VIEW_MASK));
        }
    }

    /// Uploads the list, with each light in `shadows` pointing at its first shadow view.
    pub fn flush(&mut self, shadows: &[(u32, u32)], graph: &mut Graph) -> Buffer {
        let mut point = |light, view: u32| {
            let record = self.records.get(light);
            self.records.set(
                light,
                LightRecord { shadow: record.shadow & LIGHT_CASTS_SHADOWS | view, ..record },
            );
        };
        let lost =
            self.shadowed.drain(..).filter(|old| shadows.iter().all(|(light, _)| light != old));
        lost.for_each(|light| point(light, 0));
        for &(light, first_view) in shadows {
            point(light, first_view + 1);
            self.shadowed.push(light);
        }
        self.records.flush("lights", graph)
    }
}

fn record(placed: &PlacedLight, view: u32) -> LightRecord {
    let (cell, offset) = split_position(placed.position);
    let (cone_scale, cone_offset) = match placed.light.kind {
        LightKind::Spot { inner_angle, outer_angle } => {
            let scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(0.001);
            (scale, -outer_angle.cos() * scale)
        }
        _ => (0.0, 1.0),
    };
    LightRecord {
        offset,
        inverse_range: placed.light.range.map_or(0.0, f32::recip),
        cell,
        shadow: (LIGHT_CASTS_SHADOWS * u32::from(placed.light.casts_shadows)) | view,
        color: placed.light.color * placed.light.intensity,
        cone_scale,
        back: placed.back,
        cone_offset,
    }
}
