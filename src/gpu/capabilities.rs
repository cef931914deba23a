//! What a device can do, as plain data that planning can be tested with.

use wgpu::{Backend, DeviceType, Features};

use super::rays;
use crate::{Rasterizer, scene::Encoding, settings::Tracer};

const COMPUTE_RASTER: Features = Features::SHADER_INT64
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::TEXTURE_ATOMIC);
const TIMING: Features = Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_PASSES);
/// The compute rasteriser binds this many when it tests alpha masks.
const COMPUTE_RASTER_BUFFERS: u32 = 10;

/// The best first.
const COMPRESSIONS: [(Features, Encoding); 3] = [
    (Features::TEXTURE_COMPRESSION_BC, Encoding::Bc7),
    (Features::TEXTURE_COMPRESSION_ASTC, Encoding::Astc),
    (Features::TEXTURE_COMPRESSION_ETC2, Encoding::Etc2),
];

fn compression(features: Features) -> (Features, Encoding) {
    let best = COMPRESSIONS.into_iter().find(|&(feature, _)| features.contains(feature));
    best.unwrap_or((Features::empty(), Encoding::Rgba8))
}

/// The features and limits of `adapter` that make specula faster or its pictures better.
///
/// None is required: a renderer also runs on a device opened with wgpu's defaults. Where the adapter
/// has ray tracing, this turns on wgpu's experimental features.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let ray_tracing = rays::features(adapter);
    wgpu::DeviceDescriptor {
        label: Some("specula"),
        required_features: adapter.features()
            & (COMPUTE_RASTER | TIMING | Features::PIPELINE_CACHE)
            | compression(adapter.features()).0
            | ray_tracing,
        experimental_features: match ray_tracing.is_empty() {
            true => wgpu::ExperimentalFeatures::disabled(),
            // SAFETY: wgpu does not yet vouch for ray tracing, so `native_rt` keeps the drivers'
            // rules itself, and is tested under the validation layer.
            false => unsafe { wgpu::ExperimentalFeatures::enabled() },
        },
        required_limits: adapter.limits(),
        ..Default::default()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Capabilities {
    /// The shaders run on the CPU.
    pub software: bool,
    pub compute_raster: bool,
    /// The fastest ways to draw, if `compute_raster`.
    pub for_camera: Rasterizer,
    pub for_shadows: Rasterizer,
    pub for_dense_shadows: Rasterizer,
    /// The best first.
    pub tracers: Vec<Tracer>,
    pub max_traced_instances: u32,
    pub max_storage_buffers: u32,
    pub max_anisotropy: u16,
    /// Filtering across the edges of a cube reads old texels, until a draw has bound the cube.
    pub stale_cube_seams: bool,
    pub max_buffer_size: u64,
    pub max_texture_size: u32,
    pub max_texture_layers: u32,
    pub max_texture_bytes: u64,
    /// What compressed textures are transcoded to.
    pub compression: Encoding,
}

impl Capabilities {
    pub fn of(device: &wgpu::Device) -> Self {
        let adapter = device.adapter_info();
        // Data-centre chips keep only a token of their raster units.
        let compute_chips = ["H100", "H200", "H800", "B100", "B200", "B300"];
        let mut usual = Self::new(device.features(), &device.limits());
        usual.software = adapter.device_type == DeviceType::Cpu;
        let native = if cfg!(target_vendor = "apple") { Backend::Metal } else { Backend::Vulkan };
        usual.tracers.retain(|_| adapter.backend == native);
        // With anisotropy, lavapipe ignores the gradients that a shader gives, and takes them from
        // neighbouring threads instead. In compute that aliases, and puts holes in masks.
        if adapter.name.contains("llvmpipe") {
            usual.max_anisotropy = 1;
        }
        // SwiftShader, which a browser does not name.
        usual.stale_cube_seams = usual.software && adapter.backend == Backend::BrowserWebGpu;
        let (for_camera, for_shadows, for_dense_shadows) = match adapter.device_type {
            _ if compute_chips.iter().any(|chip| adapter.name.contains(chip)) => {
                (Rasterizer::Compute, Rasterizer::Compute, Rasterizer::Compute)
            }
            // Merging two shadow maps costs a CPU more than the split saves. There, fixed function
            // pays more for a triangle, and compute more for a texel.
            DeviceType::Cpu => (Rasterizer::Split(48.0), Rasterizer::Hardware, Rasterizer::Compute),
            _ => return usual,
        };
        Self { for_camera, for_shadows, for_dense_shadows, ..usual }
    }

    pub fn shadow_rasterizer(&self, clusters_in_scene: u64) -> Rasterizer {
        const DENSE: u64 = 40_000;
        if clusters_in_scene > DENSE { self.for_dense_shadows } else { self.for_shadows }
    }

    pub fn new(features: Features, limits: &wgpu::Limits) -> Self {
        Self {
            software: false,
            compute_raster: features.contains(COMPUTE_RASTER)
                && limits.max_storage_buffers_per_shader_stage >= COMPUTE_RASTER_BUFFERS,
            for_camera: Rasterizer::Split(64.0),
            for_shadows: Rasterizer::Split(64.0),
            for_dense_shadows: Rasterizer::Split(64.0),
            max_anisotropy: 16,
            stale_cube_seams: false,
            max_buffer_size: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
                & !15,
            tracers: rays::tracers(features, limits),
            max_traced_instances: limits.max_tlas_instance_count,
            max_storage_buffers: limits.max_storage_buffers_per_shader_stage,
            max_texture_size: limits.max_texture_dimension_2d,
            max_texture_layers: limits.max_texture_array_layers,
            // wgpu does not report the largest allocation. It is at least the largest buffer, and
            // in practice 2 GiB. Drivers add padding.
            max_texture_bytes: limits.max_buffer_size.max(2 << 30) / 8 * 7,
            compression: compression(features).1,
        }
    }
}
