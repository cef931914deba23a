//! Lines and points, with a width in pixels.

use std::sync::Arc;

use glam::{BVec3, Vec2, Vec3, Vec4};

use super::{Attachment, Bounds, Carriable, CarriedTable, Handle, NodeId, Projection, Scene};
use crate::{Result, error::require};

/// [`Lines`] in a scene.
pub type LinesId = Handle<Lines>;

/// A straight line with round ends. If they are the same point, it is a dot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    /// In the space of the node that carries it.
    pub ends: [Vec3; 2],
    /// At each end: linear, from 0 to 1, with straight alpha. They reach the target as they are,
    /// whatever the light, the exposure and the tone mapping.
    pub colors: [Vec4; 2],
}

impl Segment {
    /// A segment of one colour.
    pub fn new(from: impl Into<Vec3>, to: impl Into<Vec3>, color: impl Into<Vec4>) -> Self {
        Self { ends: [from.into(), to.into()], colors: [color.into(); 2] }
    }

    /// A dot.
    pub fn point(at: impl Into<Vec3>, color: impl Into<Vec4>) -> Self {
        let at = at.into();
        Self::new(at, at, color)
    }
}

/// Segments that are drawn alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    /// They are uploaded again only when this is another allocation.
    pub segments: Arc<[Segment]>,
    /// In pixels of the target, up to 256. Below 1, they get fainter instead of thinner.
    pub width: f32,
    /// Whether they show through what is in front of them.
    pub on_top: bool,
}

impl Lines {
    /// Lines 1.5 pixels wide, which objects hide.
    pub fn new(segments: impl IntoIterator<Item = Segment>) -> Self {
        Self { segments: segments.into_iter().collect(), width: 1.5, on_top: false }
    }

    /// A path through the points.
    pub fn strip(points: &[Vec3], color: impl Into<Vec4>) -> Self {
        let color = color.into();
        Self::new(points.windows(2).map(|pair| Segment::new(pair[0], pair[1], color)))
    }

    /// X in red, Y in green and Z in blue, from the origin.
    pub fn axes(length: f32) -> Self {
        Self::new(Vec3::AXES.map(|axis| Segment::new(Vec3::ZERO, axis * length, axis.extend(1.0))))
    }

    /// A square in the XZ plane around the origin, with this many cells along each side.
    pub fn grid(size: f32, cells: u32, color: impl Into<Vec4>) -> Self {
        let (color, cells) = (color.into(), cells.max(1));
        Self::new((0..=cells).flat_map(|index| {
            let offset = (index as f32 / cells as f32 - 0.5) * size;
            [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)].map(|(across, along)| {
                let (middle, half) = (across * offset, along * size * 0.5);
                Segment::new(middle - half, middle + half, color)
            })
        }))
    }

    /// The edges of a box.
    pub fn cuboid(min: impl Into<Vec3>, max: impl Into<Vec3>, color: impl Into<Vec4>) -> Self {
        let (min, max) = (min.into(), max.into());
        Self::edges(color.into(), |high| Vec3::select(high, max, min))
    }

    /// The edges of what a camera at the origin sees along -Z, up to the distance `far`. `aspect`
    /// is its picture's width over its height.
    pub fn frustum(projection: Projection, aspect: f32, far: f32, color: impl Into<Vec4>) -> Self {
        let (near, height, growth) = match projection {
            Projection::Perspective { vertical_fov, near } => {
                (near, 0.0, 2.0 * (vertical_fov * 0.5).tan())
            }
            Projection::Orthographic { height, depth_range } => {
                (depth_range.map(|(near, _)| near), height, 0.0)
            }
        };
        Self::edges(color.into(), |high| {
            let distance = if high.z { far } else { near.unwrap_or(0.0) };
            let corner = Vec3::from(high).truncate() - 0.5;
            (corner * Vec2::new(aspect, 1.0) * (height + growth * distance)).extend(-distance)
        })
    }

    fn edges(color: Vec4, corner: impl Fn(BVec3) -> Vec3) -> Self {
        let at = |bits: u32| corner(BVec3::from([1, 2, 4].map(|bit| bits & bit != 0)));
        let pairs = (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit)));
        let pairs = pairs.filter(|(from, to)| from != to);
        Self::new(pairs.map(|(from, to)| Segment::new(at(from), at(to), color)))
    }

    pub(crate) fn bounds(&self) -> Bounds {
        self.segments.iter().flat_map(|segment| segment.ends.map(|end| end.as_dvec3())).collect()
    }

    pub(crate) fn check(&self) -> Result {
        let fits = self.width > 0.0 && self.width <= 256.0;
        require(fits, "lines", "the width must be above 0 and at most 256")?;
        let finite = |Segment { ends, colors }: &Segment| {
            ends.iter().all(|end| end.is_finite()) && colors.iter().all(|color| color.is_finite())
        };
        require(self.segments.iter().all(finite), "lines", "a value is not finite")
    }
}

impl Carriable for Lines {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.lines
    }

    fn attachment(id: LinesId) -> Attachment {
        Attachment::Lines(id)
    }

    fn validate(&self, _: &Scene) -> Result {
        self.check()
    }
}

impl Scene {
    /// Adds lines that follow `node`. Where lines coincide, those added later show.
    pub fn add_lines(&mut self, node: NodeId, lines: Lines) -> Result<LinesId> {
        self.add_carried(node, lines)
    }

    /// Looks lines up.
    pub fn lines(&self, id: LinesId) -> Result<&Lines> {
        Ok(&self.lines.get(id)?.item)
    }

    /// All lines, with the node that carries each set.
    pub fn all_lines(&self) -> impl Iterator<Item = (LinesId, NodeId, &Lines)> {
        self.lines.iter().map(|(id, carried)| (id, carried.node, &carried.item))
    }

    /// Replaces lines.
    pub fn set_lines(&mut self, id: LinesId, lines: Lines) -> Result {
        self.set_carried(id, lines).map(drop)
    }

    /// Removes lines and leaves their node.
    pub fn remove_lines(&mut self, id: LinesId) -> Result {
        self.remove_carried(id).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_have_the_length_of_their_outlines() {
        let length = |lines: Lines| -> f32 {
            lines.segments.iter().map(|segment| segment.ends[0].distance(segment.ends[1])).sum()
        };
        let right_angle = Projection::perspective(std::f32::consts::FRAC_PI_2);
        let cases = [
            (Lines::axes(2.0), 6.0),
            (Lines::grid(3.0, 4, Vec4::ONE), 30.0),
            (Lines::cuboid([0.0; 3], [1.0, 2.0, 3.0], Vec4::ONE), 24.0),
            (Lines::frustum(right_angle, 2.0, 1.0, Vec4::ONE), 12.0 + 4.0 * 6f32.sqrt()),
        ];
        for (lines, expected) in cases {
            assert!((length(lines) - expected).abs() < 1e-4, "{expected}");
        }
    }
}
