//! Matches a node's resources to its shader's variables by name, and caches the result.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wgpu::{AddressMode, BindingResource, BindingType, FilterMode, MipmapFilterMode};

use super::{
    Structures,
    pipelines::Pipeline,
    resources::{self, Resources},
};
use crate::{
    graph::{Handle, Node, Part, StructurePart},
    shaders::Slot,
};

/// The pipeline, and the allocation and part of it in each slot.
type GroupKey = (usize, SmallVec<[(u64, Part); 32]>);

pub(super) struct BindGroups {
    cache: FxHashMap<GroupKey, wgpu::BindGroup>,
    /// Any shader may declare these, by name.
    samplers: [(&'static str, wgpu::Sampler); 3],
    pub anisotropy: u16,
}

/// Where a frame's resources are.
pub(super) struct Sources<'a> {
    pub resources: &'a Resources<'a>,
    pub params: &'a wgpu::Buffer,
    pub structures: Option<Structures<'a>>,
}

impl BindGroups {
    pub fn new(device: &wgpu::Device, anisotropy: u16) -> Self {
        let linear = wgpu::SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            mipmap_filter: MipmapFilterMode::Linear,
            ..Default::default()
        };
        let material = wgpu::SamplerDescriptor {
            address_mode_u: AddressMode::Repeat,
            address_mode_v: AddressMode::Repeat,
            anisotropy_clamp: anisotropy,
            ..linear.clone()
        };
        let samplers = [
            ("nearest_sampler", Default::default()),
            ("linear_sampler", linear),
            ("material_sampler", material),
        ];
        let samplers =
            samplers.map(|(name, descriptor)| (name, device.create_sampler(&descriptor)));
        Self { cache: FxHashMap::default(), samplers, anisotropy }
    }

    /// Cached groups keep their resources alive, so they must go when one is freed.
    pub fn forget(&mut self) {
        self.cache.clear();
    }

    pub fn get(
        &mut self,
        device: &wgpu::Device,
        node: &Node,
        (index, pipeline): (usize, &Pipeline),
        sources: &Sources,
    ) -> wgpu::BindGroup {
        let handles = pipeline.interface.slots.iter().filter_map(|slot| handle(node, slot));
        let identify = |handle: Handle| {
            match handle {
                Handle::Buffer(buffer) => {
                    Some((sources.resources.serial(buffer.id)?, Part::default()))
                }
                Handle::Texture(texture) => {
                    Some((sources.resources.serial(texture.id)?, texture.part))
                }
                // There is only one, and the cache is emptied when it is replaced.
                Handle::Structure(part) => (part == StructurePart::TopLevel).then(Default::default),
            }
        };
        // A group that holds the caller's texture is not kept, so neither is the texture.
        let key = handles.map(identify).collect::<Option<_>>().map(|parts| (index, parts));
        if let Some(group) = key.as_ref().and_then(|key| self.cache.get(key)) {
            return group.clone();
        }
        let group = self.create(device, node, pipeline, sources);
        self.cache.extend(key.map(|key| (key, group.clone())));
        group
    }

    fn create(
        &self,
        device: &wgpu::Device,
        node: &Node,
        pipeline: &Pipeline,
        sources: &Sources,
    ) -> wgpu::BindGroup {
        let slots = &pipeline.interface.slots;
        let view = |slot: &Slot| match (handle(node, slot)?, slot.entry.ty) {
            (
                Handle::Texture(texture),
                BindingType::Texture { view_dimension, .. }
                | BindingType::StorageTexture { view_dimension, .. },
            ) => {
                let whole = sources.resources.texture(texture.id);
                Some(resources::view(whole, texture.part, view_dimension))
            }
            _ => None,
        };
        let views: Vec<_> = slots.iter().map(view).collect();
        let entries = slots.iter().zip(&views).map(|(slot, view)| {
            let sampler = self.samplers.iter().find(|(name, _)| *name == slot.name);
            let resource = match (view, sampler, handle(node, slot), slot.entry.ty) {
                (Some(view), ..) => BindingResource::TextureView(view),
                (_, Some((_, sampler)), ..) => BindingResource::Sampler(sampler),
                (
                    ..,
                    BindingType::Buffer {
                        has_dynamic_offset: true, min_binding_size: size, ..
                    },
                ) => BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: sources.params,
                    offset: 0,
                    size,
                }),
                (
                    ..,
                    Some(Handle::Buffer(buffer)),
                    BindingType::Buffer { ty, min_binding_size, .. },
                ) => {
                    let size = min_binding_size.filter(|_| ty == wgpu::BufferBindingType::Uniform);
                    let buffer = sources.resources.buffer(buffer.id);
                    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
                }
                (.., Some(Handle::Structure(part)), _) => {
                    let structures = sources.structures.as_ref().expect("the graph asked for them");
                    match (part, &structures.buffers) {
                        (StructurePart::Records, Some([records, _])) => records.as_entire_binding(),
                        (StructurePart::Addresses, Some([_, addresses])) => {
                            addresses.as_entire_binding()
                        }
                        _ => structures.tlas.as_binding(),
                    }
                }
                _ => unreachable!("{} is not given `{}`", node.shader.module, slot.name),
            };
            wgpu::BindGroupEntry { binding: slot.entry.binding, resource }
        });
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(node.shader.module),
            layout: &pipeline.layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    }
}

fn handle(node: &Node, slot: &Slot) -> Option<Handle> {
    let binding = node.bindings.iter().rfind(|binding| binding.name == slot.name)?;
    debug_assert!(binding.writes || !slot.writes, "`{}` is written but not declared so", slot.name);
    Some(binding.handle)
}
