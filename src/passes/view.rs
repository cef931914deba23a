//! A frustum that geometry is drawn into: the camera's, or a shadow map's.

use glam::{DVec3, IVec3, Mat3, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4};

use crate::{Bounds, gpu_scene::split_position, shader_types::shader_struct};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    pub origin: DVec3,
    /// Right, up and back.
    pub axes: Mat3,
    pub orthographic: bool,
    /// Half the width and height; for a perspective view, at a distance of 1.
    pub half_extent: Vec2,
    pub near: f32,
    /// The far plane of an orthographic view. A perspective view has none, but skips what is
    /// farther than this from its origin.
    pub far: f32,
}

shader_struct! {
    pub(crate) struct RasterView {
        clip_from_relative: Mat4,
        cell: IVec3,
        /// Of the shadow array.
        layer: u32,
        offset: Vec3,
        /// The error that level of detail may make at a distance of 1; 0 for full detail.
        lod_scale: f32,
        back: Vec3,
        reach: f32,
        size: Vec2,
        orthographic: u32,
        /// The width in pixels from which a cluster goes to the fixed-function rasteriser.
        hardware_from: f32,
        /// The first and the last pixel that need drawing.
        window: UVec4,
    }
}

impl View {
    /// With reverse Z, which spreads a float's precision evenly over distance.
    pub fn clip_from_view(&self) -> Mat4 {
        let zoom = self.half_extent.recip();
        let (z, w) = if self.orthographic {
            let scale = 1.0 / (self.far - self.near);
            (Vec4::Z * scale, Vec4::new(0.0, 0.0, self.far * scale, 1.0))
        } else {
            (Vec4::NEG_W, Vec4::Z * self.near)
        };
        Mat4::from_cols(Vec4::X * zoom.x, Vec4::Y * zoom.y, z, w)
    }

    pub fn clip_from_relative(&self) -> Mat4 {
        self.clip_from_view() * Mat4::from_mat3(self.axes.transpose())
    }

    /// `lod_error` is in pixels.
    pub fn record(&self, size: UVec2, lod_error: f32, hardware_from: f32) -> RasterView {
        let (cell, offset) = split_position(self.origin);
        RasterView {
            clip_from_relative: self.clip_from_relative(),
            cell,
            layer: 0,
            offset,
            lod_scale: lod_error * 2.0 * self.half_extent.y / size.y as f32,
            back: self.axes.z_axis,
            reach: if self.orthographic { f32::MAX } else { self.far },
            size: size.as_vec2(),
            orthographic: self.orthographic.into(),
            hardware_from,
            window: (UVec2::ZERO, size - 1).into(),
        }
    }

    /// False only if nothing in `bounds` can be inside.
    pub fn may_see(&self, bounds: &Bounds) -> bool {
        let [right, up, back] = [0, 1, 2].map(|axis| self.axes.col(axis).as_dvec3());
        let half = self.half_extent.as_dvec2();
        let least = |axis: DVec3| bounds.span(self.origin, axis).0;
        let sides = [(right, half.x), (-right, half.x), (up, half.y), (-up, half.y)];
        if self.orthographic {
            let ends = [(back, -f64::from(self.near)), (-back, self.far.into())];
            sides.into_iter().chain(ends).all(|(axis, limit)| least(axis) <= limit)
        } else {
            sides.into_iter().all(|(axis, slope)| least(axis + back * slope) <= 0.0)
                && least(back) <= 0.0
                && bounds.distances(self.origin).0 <= self.far.into()
        }
    }

    /// The start and the end of the pixels that may see into `bounds`, with room for jitter.
    pub fn pixels_of(&self, bounds: &Bounds, size: UVec2) -> Option<[UVec2; 2]> {
        if !self.may_see(bounds) {
            return None;
        }
        let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
        for corner in 0..8 {
            let upper = glam::BVec3::from([1, 2, 4].map(|bit| corner & bit != 0));
            let position = DVec3::select(upper, bounds.max, bounds.min) - self.origin;
            let clip = self.clip_from_relative() * position.as_vec3().extend(1.0);
            if clip.w <= 0.0 {
                return Some([UVec2::ZERO, size]);
            }
            let pixel = (Vec2::new(clip.x, -clip.y) / clip.w * 0.5 + 0.5) * size.as_vec2();
            (low, high) = (low.min(pixel), high.max(pixel));
        }
        let [start, end] = [low - 1.0, high + 2.0].map(|pixel| pixel.as_uvec2().min(size));
        start.cmplt(end).all().then_some([start, end])
    }
}
