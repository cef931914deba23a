//! Fits the caller's camera to the scene and the target.

use std::ops::Range;

use glam::{Mat3, UVec2, Vec2, Vec3};

use super::{
    raster::Rasterizer,
    view::{RasterView, View},
};
use crate::{
    Camera, Projection, Settings,
    gpu::Capabilities,
    gpu_scene::Surroundings,
    graph::{Buffer, Graph},
    shader_types::shader_struct,
};

shader_struct! {
    pub(crate) struct CameraRecord {
        view: RasterView,
        right: Vec3,
        near: f32,
        up: Vec3,
        far: f32,
        half_extent: Vec2,
        /// By how much the picture is shifted in this frame, in normalised device coordinates.
        jitter: Vec2,
        /// Of the filter that one sample stands for, in square pixels.
        pixel_variance: f32,
        /// Multiplies texture footprints.
        texture_sharpness: f32,
        pad: Vec2,
    }
}

#[derive(Clone)]
pub(crate) struct FrameCamera {
    pub view: View,
    pub size: UVec2,
    pub route: Rasterizer,
    pub record: RasterView,
    pub surroundings: Surroundings,
    /// The distances at which there can be anything to see. They change in steps, and not at all
    /// when a perspective camera turns, so that what is fitted to them stays steady.
    pub distances: Range<f32>,
    pub buffer: Buffer,
}

impl FrameCamera {
    pub fn new(
        graph: &mut Graph,
        camera: &Camera,
        size: UVec2,
        surroundings: Surroundings,
        settings: &Settings,
        capabilities: &Capabilities,
    ) -> Self {
        let (view, distances) = fit(camera, size.x as f32 / size.y as f32, &surroundings);
        let route = Rasterizer::choose(settings.raster, capabilities.for_camera, capabilities)
            .for_pixels(size, capabilities);
        let lod_error = if settings.lod { settings.lod_error } else { 0.0 };
        let record = view.record(size, lod_error, route.hardware_from());
        let uniform = CameraRecord {
            view: record,
            right: view.axes.x_axis,
            near: view.near,
            up: view.axes.y_axis,
            far: view.far,
            half_extent: view.half_extent,
            pixel_variance: 0.15,
            texture_sharpness: 1.0,
            ..Default::default()
        };
        let buffer = graph.buffer_of("camera", &[uniform]);
        Self { view, size, route, record, surroundings, distances, buffer }
    }
}

fn fit(camera: &Camera, aspect: f32, surroundings: &Surroundings) -> (View, Range<f32>) {
    let (origin, axes) = (camera.position, Mat3::from_quat(camera.rotation.normalize()));
    let shape = Vec2::new(aspect, 1.0);
    match camera.projection {
        Projection::Perspective { vertical_fov, near } => {
            let half_extent = shape * (vertical_fov * 0.5).tan();
            let (nearest, farthest) = surroundings.bounds.distances(origin);
            // What is at the corner of the picture is nearer along the axis than it is to the eye.
            let distances =
                in_steps(nearest as f32 / half_extent.extend(1.0).length(), farthest as f32);
            // Reverse Z loses nothing by a very close near plane.
            let near = near.unwrap_or(power_of_two(surroundings.typical_size as f32) / 16384.0);
            (
                View { origin, axes, orthographic: false, half_extent, near, far: f32::MAX },
                distances,
            )
        }
        Projection::Orthographic { height, depth_range } => {
            let (nearest, farthest) = surroundings.bounds.span(origin, -axes.z_axis.as_dvec3());
            let margin = (surroundings.bounds.radius() * 0.01) as f32;
            let start = (nearest as f32 - margin).max(depth_range.map_or(0.0, |(near, _)| near));
            let distances = in_steps(start, (farthest as f32).max(start) + margin);
            let (near, far) = depth_range.unwrap_or((distances.start, distances.end));
            // Depth is linear here, so a far plane beyond the scene would only waste precision.
            let far = far.min(distances.end);
            (
                View {
                    origin,
                    axes,
                    orthographic: true,
                    half_extent: shape * height * 0.5,
                    near,
                    far,
                },
                distances,
            )
        }
    }
}

/// Widens a range to multiples of about an eighth of its length.
fn in_steps(start: f32, end: f32) -> Range<f32> {
    let step = power_of_two((end - start).max(end.abs() * 1e-5)) / 8.0;
    (start / step).floor() * step..((end / step).floor() + 1.0) * step
}

/// The least power of two that is not below `value`.
pub(super) fn power_of_two(value: f32) -> f32 {
    value.max(1e-30).log2().ceil().exp2()
}
