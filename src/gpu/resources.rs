//! Where the resources of one frame are.

use wgpu::TextureViewDimension;

use super::pool::{Allocation, Memory, Pool};
use crate::{
    graph::{Graph, Part},
    targets::TargetList,
};

enum Place<'a> {
    Pooled(&'a Allocation),
    /// The number in its key, which for one of the caller's textures is a `TargetSlot`.
    Elsewhere(u32),
}

pub(super) struct Resources<'a> {
    places: Vec<Place<'a>>,
    targets: &'a TargetList<'a>,
}

impl<'a> Resources<'a> {
    pub fn new(graph: &Graph, pools: [&'a Pool; 2], targets: &'a TargetList<'a>) -> Self {
        let places = graph.resources.iter().enumerate().map(|(id, resource)| {
            let pooled = pools.into_iter().find_map(|pool| pool.get(id));
            pooled.map_or(Place::Elsewhere(resource.key.1), Place::Pooled)
        });
        Self { places: places.collect(), targets }
    }

    /// `None` for a target, and for what no node uses.
    pub fn serial(&self, id: usize) -> Option<u64> {
        if let Place::Pooled(allocation) = self.places[id] { Some(allocation.serial) } else { None }
    }

    pub fn buffer(&self, id: usize) -> &'a wgpu::Buffer {
        match self.places[id] {
            Place::Pooled(Allocation { memory: Memory::Buffer(buffer), .. }) => buffer,
            _ => unreachable!("a buffer in use is allocated"),
        }
    }

    pub fn texture(&self, id: usize) -> &'a wgpu::Texture {
        match self.places[id] {
            Place::Pooled(Allocation { memory: Memory::Texture(texture, _), .. }) => texture,
            Place::Elsewhere(slot) if let Some(target) = self.targets[slot as usize] => target,
            _ => unreachable!("a texture in use is allocated, or is one of the planned targets"),
        }
    }
}

pub(super) fn view(
    texture: &wgpu::Texture,
    part: Part,
    dimension: TextureViewDimension,
) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        base_mip_level: part.level.unwrap_or(0).into(),
        mip_level_count: part.level.map(|_| 1),
        base_array_layer: part.layer.unwrap_or(0).into(),
        array_layer_count: part.layer.map(|_| 1),
        ..Default::default()
    })
}
