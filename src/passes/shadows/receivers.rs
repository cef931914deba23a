//! Where a cascade is looked up. A map that will be drawn again in the next frame anyway needs only
//! the casters whose shadows fall there.

use std::ops::Range;

use glam::{DVec3, Vec4};

use super::RECEIVER_PLANES;
use crate::{
    passes::{Context, reflections::ReflectionMethod, view::View},
    shader_types::shader_struct,
};

/// Fog's cells and a jittered picture reach a little past the sides of the view.
const OVERHANG: f64 = 1.05;
/// The filter and the bias reach no farther than this many texels.
const FILTER_REACH: f64 = 8.0;

shader_struct! {
    /// A convex space, relative to the cascade's origin. A plane of zeros leaves out nothing.
    pub(crate) struct Receivers {
        planes: [Vec4; RECEIVER_PLANES as usize],
    }
}

/// The slice of the camera's view between two distances. `None` if the cascade is looked up
/// outside it too: by rays, at the centres of particles, or on the water over a diver's head.
pub(super) fn of_slice(cascade: &View, slice: Range<f32>, context: &Context) -> Option<Receivers> {
    let (camera, scene) = (&context.camera.view, &context.scene);
    let traces_rays = ReflectionMethod::choose(context).traces_rays();
    if traces_rays || scene.emitters.is_some() || scene.has_water {
        return None;
    }
    let [right, up, back] = [0, 1, 2].map(|axis| camera.axes.col(axis).as_dvec3());
    let half = camera.half_extent.as_dvec2() * OVERHANG;
    let sides = [(right, half.x), (-right, half.x), (up, half.y), (-up, half.y)];
    // Each is an inward normal and a point.
    let sides = sides.map(|(axis, half)| match camera.orthographic {
        true => (-axis, camera.origin + axis * half),
        false => ((-axis - back * half).normalize(), camera.origin),
    });
    let at = |distance: f32| camera.origin - back * f64::from(distance);
    let bounds = context.camera.surroundings.with_strays;
    let walls = DVec3::AXES.into_iter().flat_map(|axis| [(axis, bounds.min), (-axis, bounds.max)]);
    // Fog reaches past the objects, and in front of the first slice it uses any cascade that covers it.
    let is_clear = scene.fog.is_none() && scene.fog_volumes.is_none();
    let around_objects = walls.chain([(-back, at(slice.start))]).filter(|_| is_clear);

    let texel = 2.0 * cascade.half_extent.x / context.settings.shadows.cascade_size as f32;
    let drawn_error = context.camera.record.lod_scale * slice.end.max(1.0);
    let margin = FILTER_REACH * f64::from(texel) + f64::from(drawn_error);
    let mut receivers = Receivers::default();
    let planes = sides.into_iter().chain([(back, at(slice.end))]).chain(around_objects);
    for (plane, (normal, point)) in receivers.planes.iter_mut().zip(planes) {
        *plane = normal.extend(normal.dot(cascade.origin - point) + margin).as_vec4();
    }
    Some(receivers)
}
