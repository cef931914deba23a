//! Fits the caller's camera to the scene and the target.

use std::ops::Range;

use glam::{Mat3, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{
    raster::Rasterizer,
    temporal::Sampling,
    view::{RasterView, View},
};
use crate::{
    Camera, Projection,
    continuity::Age,
    frame::Request,
    gpu_scene::Surroundings,
    graph::{Buffer, Graph},
    shader_types::shader_struct,
};

shader_struct! {
    pub(crate) struct CameraRecord {
        /// With jitter.
        view: RasterView,
        /// Without jitter.
        steady_clip_from_relative: Mat4,
        /// The last frame's camera, without jitter, for positions relative to this frame's.
        last_clip_from_relative: Mat4,
        last_distance_from_relative: Vec4,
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
        frame: u32,
        still_frames: u32,
        /// 0 in the first frame after a cut.
        has_history: u32,
        /// An instance has moved since the last frame if it changed in one of these syncs.
        first_new_sync: u32,
        new_syncs: u32,
        pad: u32,
    }
}

#[derive(Clone)]
pub(crate) struct FrameCamera {
    pub view: View,
    /// What the scene is drawn at.
    pub size: UVec2,
    pub sampling: Sampling,
    /// The frame has nothing to do with the last.
    pub is_cut: bool,
    pub route: Rasterizer,
    pub record: RasterView,
    pub surroundings: Surroundings,
    /// The distances at which there can be anything to see. They change in steps, and not at all
    /// when a perspective camera turns, so that what is fitted to them stays steady.
    pub distances: Range<f32>,
    pub buffer: Buffer,
}

/// Follows the caller's camera from frame to frame.
#[derive(Default)]
pub(crate) struct CameraTracker {
    last: Option<View>,
}

impl CameraTracker {
    pub fn follow(
        &mut self,
        graph: &mut Graph,
        request: &Request,
        surroundings: Surroundings,
        age: Age,
        new_syncs: &Range<u64>,
    ) -> FrameCamera {
        let &Request { settings, capabilities, .. } = request;
        let sampling = Sampling::new(settings, request.output.desc.size, age);
        let Sampling { render_size: size, jitter, footprint, .. } = sampling;
        let shape = sampling.output_size.as_vec2();
        let (view, distances) = fit(request.camera, shape.x / shape.y, &surroundings);
        let last = self.last.replace(view).filter(|_| age.frames > 0).unwrap_or(view);
        let last_from_relative = Mat4::from_translation((view.origin - last.origin).as_vec3());
        let route = Rasterizer::choose(settings.raster, capabilities.for_camera, capabilities)
            .for_pixels(size, capabilities);
        // The setting is in output pixels.
        let lod_error =
            if settings.lod { settings.lod_error * size.y as f32 / shape.y } else { 0.0 };
        let mut record = view.record(size, lod_error, route.hardware_from());
        record.clip_from_relative =
            Mat4::from_translation(jitter.extend(0.0)) * record.clip_from_relative;
        let uniform = CameraRecord {
            view: record,
            steady_clip_from_relative: view.clip_from_relative(),
            last_clip_from_relative: last.clip_from_relative() * last_from_relative,
            last_distance_from_relative: last_from_relative.transpose()
                * -last.axes.z_axis.extend(0.0),
            right: view.axes.x_axis,
            near: view.near,
            up: view.axes.y_axis,
            far: view.far,
            half_extent: view.half_extent,
            jitter,
            pixel_variance: 0.15 * footprint * footprint,
            texture_sharpness: footprint,
            frame: age.frames,
            still_frames: age.still_frames,
            first_new_sync: new_syncs.start as u32,
            new_syncs: (new_syncs.end - new_syncs.start) as u32,
            has_history: (age.frames > 0).into(),
            ..Default::default()
        };
        let buffer = graph.buffer_of("camera", &[uniform]);
        FrameCamera {
            view,
            size,
            sampling,
            is_cut: age.frames == 0,
            route,
            record,
            surroundings,
            distances,
            buffer,
        }
    }
}

/// How many times the depth of the rest of the scene an orthographic camera sees past it.
const ORTHOGRAPHIC_ROOM: f32 = 256.0;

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
            let near = near.unwrap_or(power_of_two(surroundings.typical_size as f32) / 1_048_576.0);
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
            // Depth is linear here, so the planes reach only as far as there is anything, and to
            // strays only while that leaves the rest enough precision.
            let (first, last) = surroundings.with_strays.span(origin, -axes.z_axis.as_dvec3());
            let room = ORTHOGRAPHIC_ROOM * (distances.end - distances.start).max(height);
            let front =
                (first as f32 - margin).max(distances.start - room).max(0.0).min(distances.start);
            let back = (last as f32 + margin).clamp(distances.end, distances.end + room);
            let (near, far) =
                depth_range.map_or((front, back), |(near, far)| (near, far.min(back)));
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
