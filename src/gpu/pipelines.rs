//! Compiles each shader variant once, before the first frame that needs it.

use rustc_hash::FxHashMap;
use wgpu::{ShaderStages, TextureFormat};

use super::{disk_cache::DiskCache, executor::catching_errors};
use crate::{
    Result,
    graph::{Node, Work},
    shaders::{self, Interface, Variant},
};

/// This many pipelines with a caller's code are kept without being used.
const IDLE_USER_PIPELINES: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
struct PipelineKey {
    shader: Variant,
    draw: Option<DrawState>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DrawState {
    color: Option<TextureFormat>,
    depth: Option<TextureFormat>,
    cull_back_faces: bool,
    overwrites: bool,
}

impl PipelineKey {
    fn of(node: &Node) -> Self {
        let draw = match &node.work {
            Work::Draw(draw) => Some(DrawState {
                color: draw.target.color.map(|texture| texture.format),
                depth: draw.target.depth.map(|texture| texture.format),
                cull_back_faces: draw.cull_back_faces,
                overwrites: draw.overwrites,
            }),
            _ => None,
        };
        Self { shader: node.shader.clone(), draw }
    }
}

pub(super) enum Compiled {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
    RayTracing(wgpu::RayTracingPipeline),
}

pub(super) struct Pipeline {
    pub compiled: Compiled,
    pub layout: wgpu::BindGroupLayout,
    pub interface: Interface,
    pub has_params: bool,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    indices: FxHashMap<PipelineKey, usize>,
    /// An index is never used again, so bind groups can be cached by it.
    pub(super) all: FxHashMap<usize, Pipeline>,
    next_index: usize,
    disk: Option<DiskCache>,
}

impl Pipelines {
    pub fn cache_in(&mut self, device: &wgpu::Device, folder: &std::path::Path) {
        self.disk = DiskCache::open(device, folder);
    }

    /// The index in `all` of the pipeline of each node that has one.
    pub(super) fn prepare(
        &mut self,
        device: &wgpu::Device,
        nodes: &[Node],
    ) -> Result<Vec<Option<usize>>> {
        let mut missing: Vec<PipelineKey> = Vec::new();
        let mut index = |node| {
            let key = PipelineKey::of(node);
            self.indices.get(&key).copied().unwrap_or_else(|| {
                let known = missing.iter().position(|other| *other == key);
                self.next_index + known.unwrap_or_else(|| (missing.len(), missing.push(key)).0)
            })
        };
        let has_shader = |node: &&Node| !matches!(node.work, Work::Copy(..));
        let indices: Vec<_> =
            nodes.iter().map(|node| Some(node).filter(has_shader).map(&mut index)).collect();
        // wgpu's objects cannot cross threads on the web.
        #[cfg(target_family = "wasm")]
        let keys = missing.iter();
        #[cfg(not(target_family = "wasm"))]
        let keys = rayon::iter::IntoParallelRefIterator::par_iter(&missing);
        #[cfg(not(target_family = "wasm"))]
        use rayon::iter::ParallelIterator;
        let cache = self.disk.as_ref().map(|disk| &disk.cache);
        let compiled = keys.map(|key| catching_errors(device, || Ok(compile(device, key, cache))));
        let compiled: Vec<_> = compiled.collect::<Result<_>>()?;
        if let Some(disk) = self.disk.as_mut().filter(|_| !missing.is_empty()) {
            disk.save();
        }
        if missing.iter().any(|key| key.shader.user.is_some()) {
            self.drop_idle_user_code(&indices);
        }
        for (key, pipeline) in missing.into_iter().zip(compiled) {
            self.indices.insert(key, self.next_index);
            self.all.insert(self.next_index, pipeline);
            self.next_index += 1;
        }
        Ok(indices)
    }

    /// A caller who keeps editing a shader would otherwise pile them up.
    fn drop_idle_user_code(&mut self, in_use: &[Option<usize>]) {
        let idle = self
            .indices
            .iter()
            .filter(|(key, it)| key.shader.user.is_some() && !in_use.contains(&Some(**it)));
        let mut idle: Vec<_> = idle.map(|(_, &index)| index).collect();
        idle.sort_unstable();
        idle.truncate(idle.len().saturating_sub(IDLE_USER_PIPELINES));
        self.indices.retain(|_, index| !idle.contains(index));
        self.all.retain(|index, _| !idle.contains(index));
    }
}

fn compile(
    device: &wgpu::Device,
    key: &PipelineKey,
    cache: Option<&wgpu::PipelineCache>,
) -> Pipeline {
    let label = Some(key.shader.module);
    let _span = tracing::debug_span!("compile", shader = key.shader.module).entered();
    let source = shaders::link(&key.shader).source;
    let interface = Interface::of(&source);
    let entries: Vec<_> = interface.slots.iter().map(|slot| slot.entry).collect();
    let layout = device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: 0,
    });
    let descriptor =
        wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(source.into()) };
    // The counter that wgpu adds to each loop keeps drivers from unrolling it.
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..Default::default() };
    // A caller's shaders come and go, and would pile up on the disk.
    let cache = cache.filter(|_| key.shader.user.is_none());
    let module = &match key.shader.user {
        Some(_) => device.create_shader_module(descriptor),
        // SAFETY: only built-in code comes here, and each of its loops counts to a bound.
        None => unsafe { device.create_shader_module_trusted(descriptor, checks) },
    };
    let options = || wgpu::PipelineCompilationOptions {
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let compiled = match key.draw {
        None if interface.stages.contains(ShaderStages::RAY_GENERATION) => {
            let stage = |name| wgpu::RayTracingStage {
                module,
                entry_point: Some(name),
                compilation_options: options(),
            };
            let hit = wgpu::RayTracingIntersectionDescriptor::Triangle {
                closest_hit: stage("on_hit"),
                any_hit: None,
            };
            Compiled::RayTracing(device.create_ray_tracing_pipeline(
                &wgpu::RayTracingPipelineDescriptor {
                    label,
                    layout: Some(&pipeline_layout),
                    ray_generation: stage("main"),
                    miss: stage("on_miss"),
                    intersections: &[hit],
                    max_recursion_depth: 1,
                    cache,
                },
            ))
        }
        None => {
            Compiled::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&pipeline_layout),
                module,
                entry_point: None,
                compilation_options: options(),
                cache,
            }))
        }
        Some(state) => {
            let targets: Vec<_> = state.color.iter().map(|&format| Some(format.into())).collect();
            let fragment = wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: options(),
                targets: &targets,
            };
            Compiled::Render(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label,
                layout: Some(&pipeline_layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: options(),
                    buffers: &[],
                },
                primitive: wgpu::PrimitiveState {
                    cull_mode: state.cull_back_faces.then_some(wgpu::Face::Back),
                    ..Default::default()
                },
                depth_stencil: state.depth.map(|format| wgpu::DepthStencilState {
                    format,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(if state.overwrites {
                        wgpu::CompareFunction::Always
                    } else {
                        wgpu::CompareFunction::Greater
                    }),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: interface.stages.contains(ShaderStages::FRAGMENT).then_some(fragment),
                multiview_mask: None,
                cache,
            }))
        }
    };
    let has_params = interface.slots.iter().any(|slot| slot.name == "params");
    Pipeline { compiled, layout, interface, has_params }
}
