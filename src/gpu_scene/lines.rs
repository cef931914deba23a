//! The scene's line segments, and a dense list of the sets of them that are shown.

use std::{ops::Range, sync::Arc};

use glam::{Vec3, Vec4};

use super::{
    heap::Heap,
    instance_record::Pose,
    records::{Records, slot},
};
use crate::{
    Error, Result, Scene, Segment,
    color::srgb_from_linear,
    graph::{Buffer, Graph},
    scene::Cursor,
    shader_types::shader_struct,
};

shader_struct! {
    /// Colours are sRGB bytes.
    pub(crate) struct SegmentRecord {
        start: Vec3,
        start_color: u32,
        end: Vec3,
        end_color: u32,
    }

    pub(crate) struct LineSet {
        pose: Pose,
        /// How many segments the sets before it have.
        after: u32,
        first_segment: u32,
        width: f32,
        on_top: u32,
    }
}

/// The lines of one frame. There is at least one segment.
#[derive(Clone, Copy)]
pub(crate) struct LineBuffers {
    pub segments: Buffer,
    pub sets: Buffer,
    pub set_count: u32,
    pub segment_count: u32,
    /// They differ from the last frame's.
    pub changed: bool,
}

/// Segments, and where they are in the heap.
type Uploaded = (Arc<[Segment]>, Range<u32>);

#[derive(Default)]
pub(super) struct LineSets {
    cursor: Cursor,
    heap: Heap<SegmentRecord>,
    uploaded: Vec<Option<Uploaded>>,
    sets: Records<LineSet>,
    set_count: u32,
    segment_count: u32,
}

impl LineSets {
    pub fn sync(&mut self, scene: &Scene, graph: &mut Graph) -> Result<Option<LineBuffers>> {
        if scene.lines.len() == 0 {
            *self = Self::default();
            return Ok(None);
        }
        let changed = self.cursor != scene.lines.cursor();
        let mut arrivals = Vec::new();
        for (index, carried) in scene.lines.changes(&mut self.cursor) {
            let held = slot(&mut self.uploaded, index, || None);
            let wanted = carried.map(|carried| &carried.item.segments);
            let outdated = held.take_if(|(old, _)| wanted.is_none_or(|new| !Arc::ptr_eq(old, new)));
            if let Some((_, range)) = outdated {
                self.heap.free(range);
            }
            if let Some(segments) = wanted.filter(|_| held.is_none()) {
                let range = self.heap.allocate(segments.len())?;
                arrivals.push((range.start, segments));
                *held = Some((segments.clone(), range));
            }
        }
        let segments = self.heap.buffer("line segments", graph);
        for (first, arrival) in arrivals {
            graph.upload(segments, first, &records(arrival));
        }
        if changed {
            self.list_sets(scene)?;
        }
        let sets = self.sets.flush("line sets", graph);
        let Self { set_count, segment_count, .. } = *self;
        Ok((segment_count > 0).then_some(LineBuffers {
            segments,
            sets,
            set_count,
            segment_count,
            changed,
        }))
    }

    fn list_sets(&mut self, scene: &Scene) -> Result {
        let mut shown: Vec<_> = scene.shown(&scene.lines).collect();
        shown.sort_by_key(|(_, carried, _)| carried.added);
        (self.set_count, self.segment_count) = (0, 0);
        for (id, carried, world) in shown {
            let (_, range) = self.uploaded[id.index() as usize].as_ref().expect("it was uploaded");

            let set = LineSet {
                pose: Pose::of(world),
                after: self.segment_count,
                first_segment: range.start,
                width: carried.item.width,
                on_top: carried.item.on_top.into(),
            };
            self.sets.set(self.set_count, set);
            self.set_count += 1;
            self.segment_count =
                self.segment_count.checked_add(range.len() as u32).ok_or(Error::OutOfMemory)?;
        }
        Ok(())
    }
}

fn records(segments: &[Segment]) -> Vec<SegmentRecord> {
    // Neighbours mostly share their colour, and encoding one takes longer than all the rest.
    let mut last = (Vec4::ZERO, 0);
    let mut pack = |color: Vec4| {
        if color != last.0 {
            let [r, g, b, a] = color.clamp(Vec4::ZERO, Vec4::ONE).to_array();
            let [r, g, b] = [r, g, b].map(srgb_from_linear);
            last = (color, u32::from_le_bytes([r, g, b, a].map(|it| (it * 255.0 + 0.5) as u8)));
        }
        last.1
    };
    let record = |&Segment { ends: [start, end], colors }: &Segment| {
        let [start_color, end_color] = colors.map(&mut pack);
        SegmentRecord { start, start_color, end, end_color }
    };
    segments.iter().map(record).collect()
}
