//! Gives a graph's resources real buffers and textures, reusing those of earlier frames.

use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::{Capabilities, rays};
use crate::{
    Error, Result,
    graph::{Graph, Key, Lifetime, Resource, Shape, TextureDesc},
};

/// Scratch memory outlives this many frames without use, as shadows are drawn only now and then.
const IDLE_FRAMES: u64 = 300;

pub(super) enum Memory {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture, TextureDesc),
}

/// A browser would otherwise hold it until garbage is collected, and resizing would fill the GPU.
#[cfg(target_family = "wasm")]
impl Drop for Memory {
    fn drop(&mut self) {
        match self {
            Self::Buffer(buffer) => buffer.destroy(),
            Self::Texture(texture, _) => texture.destroy(),
        }
    }
}

pub(super) struct Allocation {
    /// Never reused, so bind groups can be cached by it.
    pub serial: u64,
    pub memory: Memory,
    /// `None` for a pooled texture, which goes to whoever needs its shape.
    key: Option<Key>,
    lifetime: Lifetime,
    /// The frame, and the last node in it, that uses it.
    busy_until: (u64, usize),
}

#[derive(Default)]
pub(super) struct Pool {
    allocations: FxHashMap<u64, Allocation>,
    by_key: FxHashMap<Key, u64>,
    /// For each resource of the current graph, the serial of its allocation.
    serials: Vec<Option<u64>>,
    frame: u64,
    /// Moves the contents of what has grown. It must be submitted before this frame's uploads.
    pub growth: Option<wgpu::CommandEncoder>,
    /// What the latest frame has replaced, which `growth` may read.
    replaced: Vec<Allocation>,
}

impl Pool {
    /// Serves either the resources of the scene's copy or all others. Returns whether any
    /// allocation was freed.
    pub fn realize(
        &mut self,
        device: &wgpu::Device,
        limits: &Capabilities,
        graph: &Graph,
        of_scene: bool,
    ) -> Result<bool> {
        self.frame += 1;
        self.replaced.clear();
        self.serials.clear();
        self.serials.resize(graph.resources.len(), None);
        let (first_serial, count) = (new_serial(), self.allocations.len());
        let is_own = |(_, it): &(_, &Resource)| (it.lifetime == Lifetime::Scene) == of_scene;
        let mut order: Vec<_> = graph.resources.iter().enumerate().filter(is_own).collect();
        order.sort_by_key(|(_, resource)| resource.uses);
        for (id, resource) in order {
            let wanted = match resource.lifetime {
                Lifetime::Frame => resource.uses.is_some(),
                Lifetime::Kept | Lifetime::Scene => true,
                Lifetime::Target => false,
            };
            if wanted {
                check(resource, limits)?;
                self.serials[id] = Some(self.allocate(device, limits, resource));
            }
        }
        // New textures mean a new size or new settings, which have no use for the old ones.
        let reshaped = (self.allocations.values())
            .any(|allocation| allocation.key.is_none() && allocation.serial >= first_serial);
        self.allocations.retain(|_, allocation| {
            let lasts = allocation.lifetime == Lifetime::Frame && !reshaped;
            self.frame - allocation.busy_until.0 <= if lasts { IDLE_FRAMES } else { 0 }
        });
        Ok(self.allocations.keys().filter(|&&serial| serial < first_serial).count() < count)
    }

    /// What a resource of the latest graph has been given, if it is this pool's and in use.
    pub fn get(&self, id: usize) -> Option<&Allocation> {
        self.allocations.get(&self.serials[id]?)
    }

    pub fn bytes(&self) -> u64 {
        let bytes = |allocation: &Allocation| match &allocation.memory {
            Memory::Buffer(buffer) => buffer.size(),
            Memory::Texture(texture, desc) => (0..desc.levels)
                .map(|level| texture.size().mip_level_size(level, texture.dimension()))
                .map(|size| desc.format.theoretical_memory_footprint(size))
                .sum(),
        };
        self.allocations.values().map(bytes).sum()
    }

    fn allocate(
        &mut self,
        device: &wgpu::Device,
        limits: &Capabilities,
        resource: &Resource,
    ) -> u64 {
        let (first_use, last_use) = resource.uses.unwrap_or_default();
        let kept = resource.lifetime != Lifetime::Frame;
        let key = (kept || matches!(resource.shape, Shape::Buffer { .. })).then_some(resource.key);
        let suits = |allocation: &Allocation| match (&allocation.memory, resource.shape) {
            (Memory::Buffer(buffer), Shape::Buffer { size, .. }) => buffer.size() >= size,
            (Memory::Texture(_, held), Shape::Texture(desc)) => *held == desc,
            _ => false,
        };
        let now = (self.frame, first_use);
        let old = match key {
            Some(key) => self.by_key.get(&key).and_then(|serial| self.allocations.get(serial)),
            None => (self.allocations.values())
                .filter(|pooled| pooled.key.is_none() && pooled.busy_until < now && suits(pooled))
                .min_by_key(|pooled| pooled.serial),
        };
        let serial = match old {
            Some(old) if suits(old) => old.serial,
            _ => {
                let memory = create(device, limits, resource, old.is_some());
                if let Some(old) = old.filter(|_| kept) {
                    let new_encoder = || device.create_command_encoder(&Default::default());
                    carry_over(self.growth.get_or_insert_with(new_encoder), &old.memory, &memory);
                }
                let serial = new_serial();
                let replaced = key.and_then(|key| self.by_key.insert(key, serial));
                self.replaced.extend(replaced.and_then(|serial| self.allocations.remove(&serial)));
                let lifetime = resource.lifetime;
                let allocation = Allocation { serial, memory, key, lifetime, busy_until: now };
                self.allocations.insert(serial, allocation);
                serial
            }
        };
        self.allocations.entry(serial).and_modify(|it| it.busy_until = (self.frame, last_use));
        serial
    }
}

fn new_serial() -> u64 {
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    SERIALS.fetch_add(1, Ordering::Relaxed)
}

fn check(resource: &Resource, limits: &Capabilities) -> Result {
    let within = |unit: &str, needed: u64, limit: u64| {
        let what = || format!("the {unit} of \"{}\"", resource.key.0);
        (needed <= limit).then_some(()).ok_or_else(|| Error::DeviceLimit {
            what: what(),
            needed,
            limit,
        })
    };
    match resource.shape {
        Shape::Buffer { size, .. } => within("buffer", size, limits.max_buffer_size),
        Shape::Texture(desc) => {
            within("texture", desc.size.max_element().into(), limits.max_texture_size.into())?;
            within("texture array", desc.layers.into(), limits.max_texture_layers.into())
        }
    }
}

fn create(
    device: &wgpu::Device,
    limits: &Capabilities,
    resource: &Resource,
    grows: bool,
) -> Memory {
    let label = Some(resource.key.0);
    match resource.shape {
        Shape::Buffer { size, .. } => {
            Memory::Buffer(device.create_buffer(&wgpu::BufferDescriptor {
                label,
                // What has grown once will grow again.
                size: if grows {
                    ((size + size / 2) & !15).min(limits.max_buffer_size)
                } else {
                    size
                },
                usage: BufferUsages::STORAGE
                    | BufferUsages::UNIFORM
                    | BufferUsages::INDIRECT
                    | BufferUsages::COPY_SRC
                    | BufferUsages::COPY_DST
                    | if limits.tracers.is_empty() {
                        BufferUsages::empty()
                    } else {
                        rays::GEOMETRY_USAGES
                    },
                mapped_at_creation: false,
            }))
        }
        Shape::Texture(desc) => {
            let (width, height) = desc.size.into();
            let texture = device.create_texture(&wgpu::TextureDescriptor {
                label,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: desc.layers },
                mip_level_count: desc.levels,
                sample_count: 1,
                dimension: desc.dimension.compatible_texture_dimension(),
                format: desc.format,
                usage: desc.usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            Memory::Texture(texture, desc)
        }
    }
}

fn carry_over(encoder: &mut wgpu::CommandEncoder, old: &Memory, new: &Memory) {
    match (old, new) {
        (Memory::Buffer(old), Memory::Buffer(new)) => {
            encoder.copy_buffer_to_buffer(old, 0, new, 0, old.size());
        }
        (Memory::Texture(old, before), Memory::Texture(new, after))
            if before.array(after.layers) == *after
                && before.layers < after.layers
                && after.usage.contains(wgpu::TextureUsages::COPY_SRC) =>
        {
            for mip_level in 0..before.levels {
                encoder.copy_texture_to_texture(
                    wgpu::TexelCopyTextureInfo { mip_level, ..old.as_image_copy() },
                    wgpu::TexelCopyTextureInfo { mip_level, ..new.as_image_copy() },
                    old.size()
                        .mip_level_size(mip_level, old.dimension())
                        .physical_size(old.format()),
                );
            }
        }
        _ => {}
    }
}
