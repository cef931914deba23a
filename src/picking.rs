//! Asks a frame what some of its pixels show, and brings the answers back without waiting.

use std::{
    collections::VecDeque,
    sync::{Arc, OnceLock},
};

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2, Vec3};

use crate::{Item, NodeId, Scene, passes::outputs::picks_desc, scene::Moment};

/// Further pixels wait for the next frame.
const PICKS_PER_FRAME: usize = 256;

/// The answer to one [`Renderer::pick`](crate::Renderer::pick).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// The pixel that was asked about.
    pub pixel: UVec2,
    /// `None` for the background, for a pixel outside the picture, and for an item that has been
    /// removed since.
    pub hit: Option<Hit>,
}

/// The nearest surface in a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it belongs to.
    pub item: Item,
    /// The node that carries that.
    pub node: NodeId,
    /// In the world.
    pub position: DVec3,
    /// The shading normal, on the side that is seen.
    pub normal: Vec3,
}

/// The two texels that `wgsl/outputs/pick.wgsl` writes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Answer {
    relative_position: Vec3,
    id: u32,
    normal: Vec3,
    unused: u32,
}

/// The picks of one frame.
struct Batch {
    pixels: VecDeque<UVec2>,
    answered: usize,
    eye: DVec3,
    moment: Moment,
    answers: wgpu::Buffer,
    /// Set when mapping has ended.
    arrived: Arc<OnceLock<()>>,
}

#[derive(Default)]
pub(crate) struct Picker {
    pub asked: Vec<UVec2>,
    in_flight: VecDeque<Batch>,
}

impl Picker {
    /// The pixels that the next frame looks at.
    pub fn next_pixels(&self) -> &[UVec2] {
        &self.asked[..self.asked.len().min(PICKS_PER_FRAME)]
    }

    pub fn unanswered(&self) -> usize {
        self.asked.len() + self.in_flight.iter().map(|batch| batch.pixels.len()).sum::<usize>()
    }

    /// Where the next frame puts its answers.
    pub fn target(&self, device: &wgpu::Device) -> wgpu::Texture {
        let desc = picks_desc(self.next_pixels().len());
        device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picks"),
            size: wgpu::Extent3d { width: desc.size.x, height: 1, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: desc.format,
            usage: desc.usage | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Starts to read back what a submitted frame has put into `target`.
    pub fn fetch(
        &mut self,
        device: &wgpu::Device,
        target: &wgpu::Texture,
        (scene, eye): (&Scene, DVec3),
    ) -> wgpu::CommandBuffer {
        let pixels: VecDeque<_> = self.asked.drain(..self.next_pixels().len()).collect();
        let answers = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("picks"),
            size: (pixels.len() * size_of::<Answer>()) as u64,
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let row = wgpu::TexelCopyBufferInfo { buffer: &answers, layout: Default::default() };
        encoder.copy_texture_to_buffer(target.as_image_copy(), row, target.size());
        let arrived = Arc::new(OnceLock::new());
        let signal = arrived.clone();
        encoder.map_buffer_on_submit(&answers, wgpu::MapMode::Read, .., move |_| {
            _ = signal.set(());
        });
        let moment = scene.now();
        self.in_flight.push_back(Batch { pixels, answered: 0, eye, moment, answers, arrived });
        encoder.finish()
    }

    /// The oldest answer, if it has arrived.
    pub fn take(&mut self, device: &wgpu::Device, scene: &Scene) -> Option<Pick> {
        let batch = self.in_flight.front_mut()?;
        // A lost device ends the mapping too, and the next frame reports it.
        _ = device.poll(wgpu::PollType::Poll);
        batch.arrived.get()?;
        let pixel = batch.pixels.pop_front()?;
        let hit = batch.answers.get_mapped_range(..).ok().and_then(|bytes| {
            let bytes = bytes.chunks(size_of::<Answer>()).nth(batch.answered)?;
            let Answer { relative_position, id, normal, .. } = bytemuck::pod_read_unaligned(bytes);
            let (item, node) = scene.identify_as_of(batch.moment, id)?;
            Some(Hit { item, node, position: batch.eye + relative_position.as_dvec3(), normal })
        });
        batch.answered += 1;
        self.in_flight.pop_front_if(|batch| batch.pixels.is_empty());
        Some(Pick { pixel, hit })
    }
}
