//! Random changes to how a scene is looked at: the settings, the size and the camera.

use fastrand::Rng;
use specula::{
    Camera, Settings,
    glam::{DVec3, Quat, UVec2, vec3},
    settings::*,
};

use crate::support::{orthographic, random_offset};

fn one_of<T, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    rng.choice(choices).unwrap()
}

/// Shadow maps are small, so that a CPU can afford them.
pub fn first_settings() -> Settings {
    let shadows = Shadows { cascade_size: 128, local_size: 64, ..Shadows::default() };
    Settings { shadows, ..Settings::default() }
}

/// Changes one. Effects are more often on than off.
pub fn change_setting(rng: &mut Rng, settings: &mut Settings) {
    let on = rng.u8(..4) > 0;
    match rng.u8(..26) {
        0 => settings.raster = one_of(rng, [Raster::Auto, Raster::Compute, Raster::Hardware]),
        1 => settings.occlusion = on,
        2 => (settings.lod, settings.lod_error) = (on, 0.2 + 2.0 * rng.f32()),
        3 => settings.anisotropy = one_of(rng, [1, 4, 16]),
        4 => settings.upload_kib = (!on).then(|| rng.u32(1..64)),
        5 => settings.unified_gbuffer = on,
        6 if on => settings.reflections = one_of(rng, [Reflections::Auto, Reflections::Ssr]),
        6 => settings.reflections = Reflections::Off,
        7 => settings.tracer = one_of(rng, [Tracer::Auto, Tracer::Query, Tracer::Pipeline]),
        8 if on => settings.ray_tracing.update = RtDynamicMode::Auto,
        8 => settings.ray_tracing.update = one_of(rng, [RtDynamicMode::Off, RtDynamicMode::Always]),
        9 => (settings.ray_tracing.posed_meshes, settings.ray_tracing.bounces) = (on, rng.u32(..3)),
        10 => settings.shadows.cascades = rng.u32(..6),
        11 => settings.shadows.cascade_size = one_of(rng, [128, 200, 256]),
        12 => settings.shadows.distance = (!on).then(|| 2.0 + 20.0 * rng.f32()),
        13 => (settings.shadows.local_budget, settings.shadows.point_lights) = (rng.u32(..16), on),
        14 => settings.shadows.local_size = one_of(rng, [64, 100]),
        15 if on => settings.shadows.update = ShadowUpdate::OnChange,
        15 => settings.shadows.update = one_of(rng, [ShadowUpdate::Hybrid, ShadowUpdate::Always]),
        16 => settings.taa = on,
        17 => settings.upscale = if on { 1.0 } else { 0.5 + 0.5 * rng.f32() },
        18 => settings.bloom = on,
        19 => (settings.ssao, settings.ssgi) = (on, on && rng.bool()),
        20 => (settings.fog, settings.repeatable) = (on, rng.bool()),
        21 => {
            settings.exposure = if on { Exposure::Auto } else { Exposure::Fixed(0.3 + rng.f32()) }
        }
        22 => {
            settings.tonemap =
                one_of(rng, [ToneMap::Neutral, ToneMap::Agx, ToneMap::Aces, ToneMap::None]);
        }
        23 => {
            settings.background = if on { Background::Environment } else { Background::Transparent }
        }
        24 => settings.ambient.radius = (!on).then(|| 0.1 + rng.f32()),
        _ if on => settings.debug_view = DebugView::Off,
        _ => {
            use DebugView::*;
            settings.debug_view =
                one_of(rng, [Normals, Motion, Bounce, Reflections, Lights, Cascades]);
        }
    }
}

/// Mostly ordinary, and sometimes one pixel thin.
pub fn size(rng: &mut Rng) -> UVec2 {
    [(); 2].map(|()| if rng.u8(..16) == 0 { 1 } else { rng.u32(24..96) }).into()
}

/// Mostly a small step, and sometimes a jump to anywhere, the inside of things too.
pub fn move_camera(rng: &mut Rng, camera: Camera) -> Camera {
    if rng.u8(..32) > 0 {
        let turn = Quat::from_scaled_axis(random_offset(rng) * 0.02);
        let position = camera.position + (random_offset(rng) * 0.05).as_dvec3();
        return Camera { position, rotation: (turn * camera.rotation).normalize(), ..camera };
    }
    let eye = random_offset(rng) * vec3(8.0, 3.0, 8.0) + vec3(0.0, 2.0, 0.0);
    let camera = Camera::looking_at(eye, DVec3::ZERO);
    if rng.u8(..4) == 0 { orthographic(camera, 7.0) } else { camera }
}
