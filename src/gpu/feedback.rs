//! Reads timestamps and the overflow words back from the GPU, some frames later, without waiting.

use std::sync::{Arc, OnceLock};

use wgpu::BufferUsages;

use crate::{CustomPassId, PassId, graph::Node};

const MAX_TIMESTAMPS: u32 = 1024;
/// With this many frames unread, further ones go unmeasured.
const MAX_IN_FLIGHT: usize = 8;
const OVERFLOW_OFFSET: u64 = MAX_TIMESTAMPS as u64 * 8;
/// `Graph::overflow` describes the words.
type OverflowWords = [u32; 3];
const OVERFLOW_SIZE: u64 = size_of::<OverflowWords>() as u64;

/// How long the GPU worked on one pass of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassTime {
    /// The pass.
    pub pass: PassId,
    /// In milliseconds.
    pub gpu_ms: f32,
}

/// What one frame reports into.
pub(super) struct Recorder {
    queries: Option<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// A pass, and the first of the two timestamps around it.
    spans: Vec<(PassId, Option<CustomPassId>, u32)>,
    watches_overflow: bool,
    /// Set when mapping has ended, to whether it succeeded.
    mapped: Arc<OnceLock<bool>>,
}

impl Recorder {
    fn new(device: &wgpu::Device) -> Self {
        let label = Some("feedback");
        let buffer = |usage| {
            let size = OVERFLOW_OFFSET + OVERFLOW_SIZE;
            device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let queries = wgpu::QuerySetDescriptor {
            label,
            ty: wgpu::QueryType::Timestamp,
            count: MAX_TIMESTAMPS,
        };
        let timed = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        Self {
            queries: timed.then(|| device.create_query_set(&queries)),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            readable: buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            spans: Vec::new(),
            watches_overflow: false,
            mapped: Arc::default(),
        }
    }

    pub fn is_timed(&self) -> bool {
        self.queries.is_some()
    }

    /// The queries to write at the start and the end of some work of the node's pass. One that
    /// `follows` the last starts with the query that ended it.
    pub fn span(&mut self, node: &Node, follows: bool) -> Option<(&wgpu::QuerySet, u32, u32)> {
        let start = self.query_count().saturating_sub(follows.into());
        let room = self.query_count() + 2 <= MAX_TIMESTAMPS;
        let queries = self.queries.as_ref().filter(|_| room)?;
        self.spans.push((node.pass, node.custom.as_ref().map(|call| call.id), start));
        Some((queries, start, start + 1))
    }

    fn query_count(&self) -> u32 {
        self.spans.last().map_or(0, |&(.., start)| start + 2)
    }

    pub fn finish(&mut self, encoder: &mut wgpu::CommandEncoder, overflow: Option<&wgpu::Buffer>) {
        if let Some(queries) = &self.queries {
            let count = self.query_count();
            encoder.resolve_query_set(queries, 0..count, &self.resolved, 0);
            encoder.copy_buffer_to_buffer(
                &self.resolved,
                0,
                &self.readable,
                0,
                u64::from(count) * 8,
            );
        }
        self.watches_overflow = overflow.is_some();
        if let Some(overflow) = overflow {
            encoder.copy_buffer_to_buffer(
                overflow,
                0,
                &self.readable,
                OVERFLOW_OFFSET,
                OVERFLOW_SIZE,
            );
        }
        self.mapped = Arc::default();
        let mapped = self.mapped.clone();
        let done = move |result: Result<_, _>| _ = mapped.set(result.is_ok());
        encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., done);
    }
}

#[derive(Default)]
pub(super) struct Feedback {
    idle: Vec<Recorder>,
    pub in_flight: std::collections::VecDeque<Recorder>,
    /// Of the latest frame that has been read.
    pub times: Vec<PassTime>,
    pub custom_times: Vec<(CustomPassId, f32)>,
    /// The length that a work list should have had, and the length that it had.
    pub overflow: Option<[u32; 2]>,
    /// The most that a frame has needed, since this was last taken.
    pub pooled_fragments: u32,
}

impl Feedback {
    pub fn recorder(&mut self, device: &wgpu::Device) -> Option<Recorder> {
        let room = self.in_flight.len() < MAX_IN_FLIGHT;
        room.then(|| self.idle.pop().unwrap_or_else(|| Recorder::new(device)))
    }

    /// Earlier frames were of another scene.
    pub fn forget_overflows(&mut self) {
        (self.overflow, self.pooled_fragments) = (None, 0);
        self.in_flight.iter_mut().for_each(|recorder| recorder.watches_overflow = false);
    }

    /// Reads the frames that have finished.
    pub fn collect(&mut self, queue: &wgpu::Queue) {
        while let Some(mut recorder) = self.in_flight.pop_front_if(|it| it.mapped.get().is_some()) {
            let Ok(bytes) = recorder.readable.get_mapped_range(..) else { continue };
            let (stamps, overflow) = bytes.split_at(OVERFLOW_OFFSET as usize);
            let [needed, had, fragments]: OverflowWords = bytemuck::pod_read_unaligned(overflow);
            if recorder.watches_overflow {
                self.overflow = (needed > 0).then_some([needed, had]).or(self.overflow);
                self.pooled_fragments = self.pooled_fragments.max(fragments);
            }
            self.times.clear();
            self.custom_times.clear();
            for (pass, custom, first) in recorder.spans.drain(..) {
                let pair = &stamps[first as usize * 8..][..16];
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
                let gpu_ms = end.saturating_sub(start) as f32 * queue.get_timestamp_period() / 1e6;
                match (custom, self.times.iter_mut().find(|time| time.pass == pass)) {
                    (Some(id), _) => self.custom_times.push((id, gpu_ms)),
                    (None, Some(time)) => time.gpu_ms += gpu_ms,
                    (None, None) => self.times.push(PassTime { pass, gpu_ms }),
                }
            }
            drop(bytes);
            recorder.readable.unmap();
            self.idle.push(recorder);
        }
    }
}
