//! Traces a fixed set of rays, by a ray query or by a ray-tracing pipeline.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use native_rt::Route;

use crate::device::Gpu;

/// Rays see only instances that have this bit in their mask.
pub const RAY_MASK: u32 = 0x10;

const RAY_COUNT: usize = 256;

const COMMON: &str = "
struct Ray { origin: vec3<f32>, mask: u32, direction: vec3<f32>, flags: u32 }
struct Hit { distance: f32, instance: u32, custom_index: u32, triangle: u32 }
@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var<storage> rays: array<Ray>;
@group(0) @binding(2) var<storage, read_write> hits: array<Hit>;

fn describe(ray: Ray) -> RayDesc {
    return RayDesc(ray.flags, ray.mask, 0.0, 1000.0, ray.origin, ray.direction);
}";

const QUERY: &str = "enable wgpu_ray_query;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var query: ray_query;
    rayQueryInitialize(&query, scene, describe(rays[id.x]));
    while rayQueryProceed(&query) {}
    let found = rayQueryGetCommittedIntersection(&query);
    hits[id.x] = Hit();
    if found.kind != RAY_QUERY_INTERSECTION_NONE {
        hits[id.x] = Hit(found.t, found.instance_index, found.instance_custom_data, found.primitive_index);
    }
}";

const PIPELINE: &str = "enable wgpu_ray_tracing_pipeline;
enable primitive_index;
var<ray_payload> outgoing: Hit;
var<incoming_ray_payload> incoming: Hit;

@ray_generation
fn generate(@builtin(ray_invocation_id) id: vec3<u32>) {
    traceRay(scene, describe(rays[id.x]), &outgoing);
    hits[id.x] = outgoing;
}

@closest_hit @incoming_payload(incoming)
fn closest(
    @builtin(ray_t_current_max) distance: f32,
    @builtin(instance_index) instance: u32,
    @builtin(instance_custom_data) custom_index: u32,
    @builtin(primitive_index) triangle: u32,
) {
    incoming = Hit(distance, instance, custom_index, triangle);
}

@miss @incoming_payload(incoming)
fn miss() {
    incoming = Hit();
}";

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Ray {
    pub origin: Vec3,
    mask: u32,
    pub direction: Vec3,
    flags: u32,
}

/// All zeros for a miss.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Hit {
    pub distance: f32,
    pub instance: u32,
    pub custom_index: u32,
    pub triangle: u32,
}

enum Pipeline {
    Query(wgpu::ComputePipeline),
    RayTracing(wgpu::RayTracingPipeline),
}

pub struct Tracer {
    pub rays: Vec<Ray>,
    ray_buffer: wgpu::Buffer,
    pipeline: Pipeline,
}

impl Tracer {
    /// The rays look down the Z axis at the square from -2 to 2, and pass through non-opaque
    /// instances.
    pub fn new(gpu: &Gpu) -> Self {
        const CULL_NON_OPAQUE: u32 = 0x80;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = |z| Vec3::new(4.0 * rng.f32() - 2.0, 4.0 * rng.f32() - 2.0, z);
        let rays: Vec<_> = (0..RAY_COUNT)
            .map(|_| {
                let origin = point(10.0);
                Ray {
                    origin,
                    mask: RAY_MASK,
                    direction: (point(0.0) - origin).normalize(),
                    flags: CULL_NON_OPAQUE,
                }
            })
            .collect();
        let pipeline = match gpu.route {
            Route::Query => Pipeline::Query(gpu.compute_pipeline(&format!("{QUERY}{COMMON}"))),
            Route::Pipeline => Pipeline::RayTracing(ray_tracing_pipeline(gpu)),
        };
        Self { ray_buffer: gpu.storage(&rays), rays, pipeline }
    }

    /// Returns the buffer that the hits will be in.
    pub fn trace(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        tlas: &wgpu::Tlas,
    ) -> wgpu::Buffer {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let hits = gpu.buffer((RAY_COUNT * size_of::<Hit>()) as u64, usage);
        let resources =
            [tlas.as_binding(), self.ray_buffer.as_entire_binding(), hits.as_entire_binding()];
        match &self.pipeline {
            Pipeline::Query(pipeline) => {
                gpu.dispatch(encoder, pipeline, &resources, RAY_COUNT / 64)
            }
            Pipeline::RayTracing(pipeline) => {
                let mut pass =
                    encoder.begin_ray_tracing_pass(&wgpu::RayTracingPassDescriptor { label: None });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(
                    0,
                    &gpu.bind(&pipeline.get_bind_group_layout(0), &resources),
                    &[],
                );
                pass.trace_rays(RAY_COUNT as u32, 1, 1);
            }
        }
        hits
    }
}

fn ray_tracing_pipeline(gpu: &Gpu) -> wgpu::RayTracingPipeline {
    let module = gpu.shader(&format!("{PIPELINE}{COMMON}"));
    let stage = |name| wgpu::RayTracingStage {
        module: &module,
        entry_point: Some(name),
        compilation_options: Default::default(),
    };
    gpu.device.create_ray_tracing_pipeline(&wgpu::RayTracingPipelineDescriptor {
        label: None,
        layout: None,
        ray_generation: stage("generate"),
        miss: stage("miss"),
        intersections: &[wgpu::RayTracingIntersectionDescriptor::Triangle {
            closest_hit: stage("closest"),
            any_hit: None,
        }],
        max_recursion_depth: 1,
        cache: None,
    })
}
