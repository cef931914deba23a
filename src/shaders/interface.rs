//! Asks naga what a shader binds, so that no layout is written by hand.

use glam::UVec3;
use naga::{
    AddressSpace, ImageClass, ImageDimension, ScalarKind, StorageAccess, TypeInner,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

/// The one sampler that does not filter, and so can gather from any format.
const NEAREST_SAMPLER: &str = "nearest_sampler";

pub(crate) struct Interface {
    pub slots: Vec<Slot>,
    pub stages: ShaderStages,
    pub workgroup_size: UVec3,
}

/// A variable that some entry point uses.
pub(crate) struct Slot {
    pub name: String,
    pub entry: wgpu::BindGroupLayoutEntry,
    pub writes: bool,
}

/// The built-in shaders are all checked by tests, so a failure here is a bug and panics.
pub(super) fn analyse(source: &str, checks: ValidationFlags) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = (Validator::new(checks, Capabilities::all()).validate(&module))
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

impl Interface {
    pub fn of(source: &str) -> Self {
        let (module, info) = analyse(source, ValidationFlags::empty());
        let entries = || {
            let entries = module.entry_points.iter().enumerate();
            entries.map(|(index, entry)| (stage(entry.stage), info.get_entry_point(index)))
        };
        let slots = module.global_variables.iter().filter_map(|(handle, variable)| {
            let binding = variable.binding.as_ref()?.binding;
            let users = entries().filter(|(_, uses)| !uses[handle].is_empty());
            let visibility = users.map(|(stage, _)| stage).reduce(|a, b| a | b)?;
            let filtered = entries().flat_map(|(_, uses)| &uses.sampling_set).any(|pair| {
                let sampler = module.global_variables[pair.sampler].name.as_deref();
                pair.image == handle && sampler != Some(NEAREST_SAMPLER)
            });
            let name = variable.name.clone()?;
            let ty = binding_type(&module, variable, &name, filtered);
            let writes = matches!(
                ty,
                BindingType::StorageTexture { .. }
                    | BindingType::Buffer {
                        ty: BufferBindingType::Storage { read_only: false },
                        ..
                    }
            );
            let entry = wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            Some(Slot { name, entry, writes })
        });
        Self {
            slots: slots.collect(),
            stages: entries().fold(ShaderStages::empty(), |all, (stage, _)| all | stage),
            workgroup_size: UVec3::from(module.entry_points[0].workgroup_size).max(UVec3::ONE),
        }
    }
}

fn stage(stage: naga::ShaderStage) -> ShaderStages {
    match stage {
        naga::ShaderStage::Vertex => ShaderStages::VERTEX,
        naga::ShaderStage::Fragment => ShaderStages::FRAGMENT,
        naga::ShaderStage::Compute => ShaderStages::COMPUTE,
        naga::ShaderStage::RayGeneration => ShaderStages::RAY_GENERATION,
        naga::ShaderStage::ClosestHit => ShaderStages::CLOSEST_HIT,
        naga::ShaderStage::Miss => ShaderStages::MISS,
        other => unreachable!("no shader has a {other:?} stage"),
    }
}

fn binding_type(
    module: &naga::Module,
    variable: &naga::GlobalVariable,
    name: &str,
    filterable: bool,
) -> BindingType {
    let inner = &module.types[variable.ty].inner;
    let buffer = |ty| BindingType::Buffer {
        ty,
        has_dynamic_offset: name == "params",
        min_binding_size: wgpu::BufferSize::new(inner.size(module.to_ctx()).into()),
    };
    match (variable.space, inner) {
        (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
        (AddressSpace::Storage { access }, _) => {
            buffer(BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) })
        }
        (_, &TypeInner::AccelerationStructure { vertex_return }) => {
            BindingType::AccelerationStructure { vertex_return }
        }
        (_, TypeInner::Sampler { .. }) => BindingType::Sampler(match name {
            NEAREST_SAMPLER => wgpu::SamplerBindingType::NonFiltering,
            _ => wgpu::SamplerBindingType::Filtering,
        }),
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            let view_dimension = match dim {
                ImageDimension::D3 => TextureViewDimension::D3,
                ImageDimension::Cube => TextureViewDimension::Cube,
                _ if arrayed => TextureViewDimension::D2Array,
                _ => TextureViewDimension::D2,
            };
            let sample_type = match class {
                ImageClass::Storage { format, access } => {
                    let access = match access {
                        _ if access.contains(StorageAccess::ATOMIC) => {
                            wgpu::StorageTextureAccess::Atomic
                        }
                        _ if access.contains(StorageAccess::LOAD) => {
                            wgpu::StorageTextureAccess::ReadWrite
                        }
                        _ => wgpu::StorageTextureAccess::WriteOnly,
                    };
                    let format = storage_format(format);
                    return BindingType::StorageTexture { access, format, view_dimension };
                }
                ImageClass::Depth { .. } => TextureSampleType::Depth,
                ImageClass::Sampled { kind: ScalarKind::Uint, .. } => TextureSampleType::Uint,
                _ => TextureSampleType::Float { filterable },
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: false }
        }
        _ => unreachable!("no shader binds anything like {name}"),
    }
}

fn storage_format(format: naga::StorageFormat) -> wgpu::TextureFormat {
    macro_rules! same_name {
        ($($name:ident),*) => {
            match format {
                $(naga::StorageFormat::$name => wgpu::TextureFormat::$name,)*
                other => unreachable!("no shader writes {other:?}"),
            }
        };
    }
    same_name!(
        R32Float,
        R32Uint,
        Rg32Float,
        Rg32Uint,
        Rgba8Unorm,
        Rgba16Float,
        Rgba32Float,
        Rgba32Uint
    )
}
