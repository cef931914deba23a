//! Shares the budget of shadow maps among spot and point lights.

use glam::{DVec3, Vec2, Vec3};

use super::Request;
use crate::{
    Bounds, LightKind,
    gpu_scene::{LightList, PlacedLight},
    passes::{Context, camera::power_of_two, view::View},
    scene::upright_basis,
};

/// One map would be too coarse for a spot wider than this, in radians, so it gets a cube.
const WIDEST_SPOT: f32 = 1.2;
/// A light's shadow is at full strength once it outranks the best light without one by this factor,
/// so that shadows fade, rather than pop, as the camera moves.
const CLEAR_LEAD: f32 = 1.25;
/// In the order in which shaders index them.
const CUBE_FACES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// The maps to have, and how many there could be from any point of view.
pub(super) fn choose(lights: &LightList, context: &Context) -> (Vec<Request>, u32) {
    let (settings, camera) = (&context.settings.shadows, &context.camera);
    let (mut demand, mut candidates) = (0, Vec::new());
    for (index, placed) in (0..).zip(&lights.all).skip(lights.sun_count) {
        let allowed = settings.point_lights || placed.light.kind != LightKind::Point;
        if !placed.light.casts_shadows || !allowed || map_count(placed) > settings.local_budget {
            continue;
        }
        demand += map_count(placed);
        let lit = |range: f32| Bounds::around(placed.position, DVec3::splat(range.into()));
        if placed.light.range.is_none_or(|range| camera.view.may_see(&lit(range))) {
            let distance = placed.position.distance_squared(camera.view.origin).max(1e-12) as f32;
            candidates.push((placed.strength / distance, index));
        }
    }
    let by_rank = |a: &(f32, u32), b: &(f32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let contenders = settings.local_budget as usize + 1;
    if candidates.len() > contenders {
        candidates.select_nth_unstable_by(contenders, by_rank);
        candidates.truncate(contenders);
    }
    candidates.sort_by(by_rank);

    let mut spent = 0;
    let affordable = candidates.iter().take_while(|(_, index)| {
        spent += map_count(&lights.all[*index as usize]);
        spent <= settings.local_budget
    });
    let (winners, losers) = candidates.split_at(affordable.count());
    let requests = winners.iter().flat_map(|&(score, light)| {
        let lead = losers.first().map_or(CLEAR_LEAD, |(best, _)| score / best);
        let fade = ((lead - 1.0) / (CLEAR_LEAD - 1.0)).min(1.0);
        let views = views(&lights.all[light as usize], context);
        views.into_iter().map(move |view| Request {
            light,
            view,
            ends_at: 0.0,
            fade,
            receivers: None,
        })
    });
    (requests.collect(), demand.min(settings.local_budget))
}

fn single_cone(placed: &PlacedLight) -> Option<f32> {
    match placed.light.kind {
        LightKind::Spot { outer_angle, .. } if outer_angle <= WIDEST_SPOT => Some(outer_angle),
        _ => None,
    }
}

fn map_count(placed: &PlacedLight) -> u32 {
    if single_cone(placed).is_some() { 1 } else { 6 }
}

fn views(placed: &PlacedLight, context: &Context) -> Vec<View> {
    let scene =
        power_of_two(context.camera.surroundings.bounds.distances(placed.position).1 as f32);
    let far = placed.light.range.map_or(scene, |range| range.min(scene));
    // The filter and the bias reach a few texels past the edge.
    let margin = 1.0 + 12.0 / context.settings.shadows.local_size as f32;
    let view = |back, slope: f32| View {
        origin: placed.position,
        axes: upright_basis(back),
        orthographic: false,
        half_extent: Vec2::splat(slope.max(1e-3) * margin),
        near: far * 1e-5,
        far,
    };
    match single_cone(placed) {
        Some(angle) => vec![view(placed.back, angle.tan())],
        None => CUBE_FACES.map(|forward| view(-forward, 1.0)).into(),
    }
}
