//! From a glTF primitive of points or lines to [`Lines`].

use glam::Vec4;

use super::{
    error::{Locate, Result},
    primitives::{Reader, corners},
    schema::Primitive,
    source::Source,
};
use crate::{AlphaMode, Lines, Material, Segment, Transform};

/// In pixels. A dot as narrow as a line would be hard to see.
const POINT_WIDTH: f32 = 3.0;

/// `None` for any other kind of primitive. As glTF recommends, they are unlit, and show the sum of
/// their base colour and their emission.
pub(super) fn read(
    source: &Source,
    primitive: &Primitive,
    material: &Material,
) -> Result<Option<Lines>> {
    let Primitive { attributes, indices, mode, .. } = primitive;
    let Some(mode @ 0..=3) = mode.map(|mode| mode.0) else { return Ok(None) };
    let count = attributes.get("POSITION").map_or(Ok(0), |&at| source.count(at))?;
    if count == 0 || indices.map_or(Ok(count), |at| source.count(at))? == 0 {
        return Ok(Some(Lines::new([])));
    }
    if !primitive.targets.is_empty() || attributes.contains_key("JOINTS_0") {
        source.warn("points and lines are drawn without their skins and morph targets");
    }
    let (order, range) = corners(source, *indices, count).at("indices")?;
    let vertices = Reader { source, attributes, range: &range, count };
    let (positions, colors) = (vertices.floats("POSITION")?, vertices.colors()?);
    let order = order.unwrap_or_else(|| (0..count as u32).collect());
    source.budget.spend(bytes(order.len()))?;

    let length = order.len();
    let (segments, stride, step) = match mode {
        0 => (length, 1, 0),
        1 => (length / 2, 2, 1),
        2 => (length, 1, 1),
        _ => (length - 1, 1, 1),
    };
    let color = |vertex: usize| {
        let base = material.base_color * colors.get(vertex).copied().unwrap_or(Vec4::ONE);
        let alpha = match material.alpha_mode.cutoff() {
            Some(cutoff) => f32::from(base.w >= cutoff),
            None if material.alpha_mode == AlphaMode::Opaque => 1.0,
            None => base.w,
        };
        (base.truncate() + material.emissive).extend(alpha)
    };
    let lines = Lines::new((0..segments).map(|index| {
        let ends = [0, step].map(|end| order[(index * stride + end) % length] as usize);
        Segment { ends: ends.map(|vertex| positions[vertex]), colors: ends.map(color) }
    }));
    lines.check()?;
    Ok(Some(Lines { width: if mode == 0 { POINT_WIDTH } else { lines.width }, ..lines }))
}

/// What this many segments take in memory.
pub(super) fn bytes(segments: usize) -> u64 {
    (segments * size_of::<Segment>()) as u64
}

/// The lines once for each transform.
pub(super) fn copies(lines: &Lines, transforms: &[Transform]) -> Lines {
    let copies = transforms.iter().map(Transform::to_affine).flat_map(|matrix| {
        lines.segments.iter().map(move |segment| Segment {
            ends: segment.ends.map(|end| matrix.transform_point3(end.as_dvec3()).as_vec3()),
            ..*segment
        })
    });
    let finite = copies.filter(|segment| segment.ends.iter().all(|end| end.is_finite()));
    Lines { segments: finite.collect(), ..*lines }
}
