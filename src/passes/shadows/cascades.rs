//! Fits a directional light's cascades to the camera.
//!
//! Each covers a sphere around a slice of the view, so its size stays as the camera turns. It moves
//! in steps of many whole texels, so its edges do not crawl, and between steps its map is reused.

use glam::{DVec3, Vec2, Vec3};

use super::{Request, receivers};
use crate::{
    passes::{Context, camera::power_of_two, view::View},
    scene::upright_basis,
};

/// A cascade moves in steps of about this share of its width.
const STEP: u32 = 32;
/// The share of a cascade's reach over which it fades into the next.
const BLEND: f32 = 0.15;

pub(super) fn fit(light: u32, to_sun: Vec3, context: &Context) -> Vec<Request> {
    let (camera, settings) = (&context.camera, &context.settings.shadows);
    let bounds = camera.surroundings.bounds;
    let start = camera.distances.start;
    let end = camera.distances.end.min(settings.distance.unwrap_or(f32::MAX));
    let length = end - start;
    // The first cascade suits the size of objects, as far as the others can still reach the end.
    let growth = |factor: f32| factor.powi(settings.cascades as i32 - 1);
    let typical = power_of_two(8.0 * camera.surroundings.typical_size as f32);
    let first = typical.min(length / growth(2.5)).max(length / growth(6.0));
    let scene_radius = quarter_octave(bounds.radius() as f32);

    let mut requests = Vec::new();
    let mut near = start;
    for index in (0..settings.cascades).take_while(|_| length > 0.0) {
        let progress = (index as f32 / (settings.cascades as f32 - 1.0)).min(1.0);
        let reach = first * (length / first).powf(progress);
        let (mut center, mut radius) = slice_sphere(&camera.view, near, start + reach);
        let whole_scene = radius > 0.75 * scene_radius;
        if whole_scene {
            (center, radius) = (bounds.center(), scene_radius);
        }
        let view = cascade_view(center, radius, to_sun, context);
        let request = |ends_at, fade| {
            let receivers = receivers::of_slice(&view, near..ends_at, context);
            Request { light, view, ends_at, fade, receivers }
        };
        if whole_scene || index + 1 == settings.cascades {
            // Shadows fade out only if they end before the scene does.
            let ends_at = if end < camera.distances.end { end } else { end + length };
            requests.push(request(ends_at, BLEND * length));
            break;
        }
        requests.push(request(start + reach, BLEND * reach));
        near = start + reach * (1.0 - BLEND);
    }
    requests
}

/// The smallest sphere around the part of the view between two distances.
fn slice_sphere(view: &View, near: f32, far: f32) -> (DVec3, f32) {
    let corner = view.half_extent.length();
    let (distance, far_corner) = match view.orthographic {
        true => (near.midpoint(far), corner),
        false => ((near.midpoint(far) * (1.0 + corner * corner)).min(far), corner * far),
    };
    (view.origin - (view.axes.z_axis * distance).as_dvec3(), far_corner.hypot(far - distance))
}

fn cascade_view(center: DVec3, radius: f32, to_sun: Vec3, context: &Context) -> View {
    let size = context.settings.shadows.cascade_size;
    // There must be room for half a step, and for the filter and the bias.
    let half_width = radius / (1.0 - 1.0 / STEP as f32 - 12.0 / size as f32);
    let step = f64::from(2.0 * half_width / size as f32) * f64::from(size / STEP);
    let axes = upright_basis(to_sun);
    let world_from_light = axes.as_dmat3();
    let origin = world_from_light * ((world_from_light.inverse() * center / step).round() * step);
    let (_, highest) = context.camera.surroundings.bounds.span(origin, to_sun.as_dvec3());
    let near = -power_of_two((highest as f32).max(half_width) * 1.01);
    View {
        origin,
        axes,
        orthographic: true,
        half_extent: Vec2::splat(half_width),
        near,
        far: half_width,
    }
}

fn quarter_octave(value: f32) -> f32 {
    ((value.max(1e-30).log2() * 4.0).ceil() / 4.0).exp2()
}
