//! Bodies of water, as the camera sees them at one moment.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec2, DVec3, Vec2, Vec3, Vec4};

use super::Fragments;
use crate::{
    PassId, Scene, Water,
    graph::{Buffer, Graph},
    passes::Context,
    scene::extinction,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { WATER_CONSTANTS;
    MAX_WATERS = Water::MAX_COUNT as u32;
    WAVES = 32;
    /// The longest waves raise the surface. The others only tilt it.
    RAISED_WAVES = 8;
}

/// Each wave is this much shorter and lower than the one before, so all are as steep.
const WAVE_RATIO: f64 = 0.86;
const GRAVITY: f64 = 9.81;

shader_struct! {
    pub(crate) struct WaterRecord {
        right: Vec3,
        half_width: f32,
        up: Vec3,
        /// The waves stay within this height of the plane.
        crest: f32,
        back: Vec3,
        half_length: f32,
        /// The camera, along those axes.
        eye: Vec3,
        depth: f32,
        extinction: Vec3,
        roughness: f32,
        color: Vec3,
        shore: f32,
        pad: Vec2,
        /// In the scene's table.
        slot: u32,
        /// A slope that the raised waves seldom exceed.
        steepness: f32,
        /// The wave vector, the phase under the camera, and the amplitude.
        waves: [Vec4; WAVES as usize],
    }

    struct WaterParams {
        count: u32,
    }
}

/// One record for each body of water that is shown. `seconds` is the time of the waves.
pub(super) fn records(scene: &Scene, eye: DVec3, seconds: f64) -> Vec<WaterRecord> {
    let shown = scene.shown(&scene.waters);
    shown
        .filter_map(|(id, carried, world)| {
            Some(WaterRecord { slot: id.index(), ..record(&carried.item, world, eye, seconds)? })
        })
        .collect()
}

/// `None` if its node squashes it to a line.
fn record(water: &Water, world: &DAffine3, eye: DVec3, seconds: f64) -> Option<WaterRecord> {
    let [x, y, z] = [0, 1, 2].map(|axis| world.matrix3.col(axis));
    let (right, normal) = (x.try_normalize()?, z.cross(x).try_normalize()?);
    let up = if normal.dot(y) < 0.0 { -normal } else { normal };
    let back = right.cross(up) * right.cross(up).dot(z).signum();
    let eye = DVec3::from([right, up, back].map(|axis| axis.dot(eye - world.translation)));
    let waves: [Vec4; WAVES as usize] =
        std::array::from_fn(|index| wave(water, index as f64, DVec2::new(eye.x, eye.z), seconds));
    let raised = &waves[..RAISED_WAVES as usize];
    Some(WaterRecord {
        right: right.as_vec3(),
        half_width: 0.5 * water.size.x * x.length() as f32,
        up: up.as_vec3(),
        crest: raised.iter().map(|wave| wave.w).sum(),
        back: back.as_vec3(),
        half_length: 0.5 * water.size.y * z.dot(back) as f32,
        eye: eye.as_vec3(),
        depth: (water.depth * y.dot(up) as f32).max(1e-20),
        extinction: extinction(water.attenuation_color, water.attenuation_distance),
        roughness: water.roughness.min(1.0),
        color: water.color.clamp(Vec3::ZERO, Vec3::ONE),
        shore: water.shore.max(1e-9),
        pad: Vec2::ZERO,
        slot: 0,
        steepness: raised.iter().map(|wave| 0.3 * wave.w * wave.x.hypot(wave.y)).sum(),
        waves,
    })
}

/// Phases are worked out in double precision, so waves stay smooth at any time and place.
fn wave(water: &Water, index: f64, eye: DVec2, seconds: f64) -> Vec4 {
    let scale = WAVE_RATIO.powf(index);
    let wavenumber = TAU / (f64::from(water.wavelength) * scale);
    // The golden ratio spreads them evenly about the wind, and shorter ones stray farther from it.
    let stray = ((index * 0.618_034 + 0.5).fract() - 0.5) * (4.5 - 2.7 * scale);
    let vector = DVec2::from_angle(water.wave_direction.as_dvec2().to_angle() + stray) * wavenumber;
    let frequency = (GRAVITY * wavenumber).sqrt() * f64::from(water.wave_speed);
    let phase = (vector.dot(eye) - frequency * seconds + index * index * 2.4).rem_euclid(TAU);
    // The significant wave height is four standard deviations of the surface.
    let first = f64::from(water.wave_height) / 4.0 * (2.0 * (1.0 - WAVE_RATIO.powi(2))).sqrt();
    vector.extend(phase).extend(first * scale).as_vec4()
}

/// Adds their surfaces to the lists, and returns the buffer of records.
pub(super) fn add(
    graph: &mut Graph,
    context: &Context,
    fragments: &Fragments,
    records: &[WaterRecord],
) -> Buffer {
    let waters = graph.array_of("waters", MAX_WATERS, records);
    let node = graph
        .node(PassId::Transparent, "transparent/water")
        .params(WaterParams { count: records.len() as u32 })
        .with(context)
        .read("waters", waters);
    fragments.for_writing(node).dispatch(context.camera.size);
    waters
}
