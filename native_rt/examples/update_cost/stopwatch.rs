//! Times updates on the CPU and, between two timestamps, on the GPU.

use std::time::Instant;

const WARM_UP_FRAMES: u32 = 5;
const TIMED_FRAMES: u32 = 31;

pub trait Updater {
    fn update(&mut self, frame: u32) -> Vec<wgpu::CommandBuffer>;
}

/// Shows what the measurement itself costs.
pub struct Idle;

impl Updater for Idle {
    fn update(&mut self, _frame: u32) -> Vec<wgpu::CommandBuffer> {
        Vec::new()
    }
}

pub struct Stopwatch<'a> {
    device: &'a wgpu::Device,
    queue: &'a wgpu::Queue,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: wgpu::Buffer,
}

impl<'a> Stopwatch<'a> {
    pub fn new(device: &'a wgpu::Device, queue: &'a wgpu::Queue) -> Self {
        use wgpu::BufferUsages as Usages;
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 16,
                usage,
                mapped_at_creation: false,
            })
        };
        Self {
            device,
            queue,
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: buffer(Usages::QUERY_RESOLVE | Usages::COPY_SRC),
            readback: buffer(Usages::MAP_READ | Usages::COPY_DST),
        }
    }

    /// The median CPU and GPU time of a frame, in milliseconds.
    pub fn measure(
        &self,
        updater: &mut impl Updater,
    ) -> Result<(f64, f64), Box<dyn std::error::Error>> {
        let (mut cpu, mut gpu) = (Vec::new(), Vec::new());
        for frame in 0..WARM_UP_FRAMES + TIMED_FRAMES {
            let (before, mut after) = (self.timestamp(0).finish(), self.timestamp(1));
            after.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
            after.copy_buffer_to_buffer(&self.resolved, 0, &self.readback, 0, None);
            let after = after.finish();

            let start = Instant::now();
            self.queue.submit([before].into_iter().chain(updater.update(frame)).chain([after]));
            cpu.push(start.elapsed().as_secs_f64() * 1e3);

            // A failure to map shows in `get_mapped_range`.
            self.readback.map_async(wgpu::MapMode::Read, .., drop);
            self.device.poll(wgpu::PollType::wait_indefinitely())?;
            let [first, last]: [u64; 2] =
                bytemuck::pod_read_unaligned(&self.readback.get_mapped_range(..)?);
            self.readback.unmap();
            gpu.push(
                last.saturating_sub(first) as f64 * f64::from(self.queue.get_timestamp_period())
                    / 1e6,
            );
        }
        Ok((median_after_warm_up(cpu), median_after_warm_up(gpu)))
    }

    /// An encoder with an empty pass that writes a timestamp when all earlier work has finished.
    fn timestamp(&self, index: u32) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        });
        drop(
            encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }),
        );
        encoder
    }
}

fn median_after_warm_up(mut times: Vec<f64>) -> f64 {
    let timed = &mut times[WARM_UP_FRAMES as usize..];
    timed.sort_by(f64::total_cmp);
    timed[timed.len() / 2]
}
