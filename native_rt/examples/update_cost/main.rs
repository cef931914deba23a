//! Prints the CPU and GPU time of one frame's update, through this crate and through wgpu's safe
//! API.
//!
//! `cargo run --release -p native_rt --example update_cost [DIVISOR]`, where DIVISOR shrinks the
//! scenes.

mod safe_api;
mod stopwatch;
mod workload;

use native_rt::{Frame, GeometryBuffers, RayScene, RecordLayout, RtDynamicMode};
use stopwatch::{Stopwatch, Updater};
use workload::{Meshes, STRIDE, Workload};

const WRITE_RECORDS: &str = "
struct Instance { position: vec3<f32>, geometry: u32 }
@group(0) @binding(0) var<storage> instances: array<Instance>;
@group(0) @binding(1) var<storage> addresses: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> records: array<TlasRecord>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&instances) {
        let instance = instances[id.x];
        let transform = mat4x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), instance.position);
        records[id.x] = tlas_record(transform, id.x, 0xffu, TLAS_FORCE_OPAQUE, addresses[instance.geometry]);
    }
}";

struct NativeUpdater<'a> {
    device: &'a wgpu::Device,
    queue: &'a wgpu::Queue,
    workload: Workload,
    meshes: &'a Meshes,
    scene: RayScene,
    instances: wgpu::Buffer,
    pipeline: wgpu::ComputePipeline,
}

impl<'a> NativeUpdater<'a> {
    fn new(
        device: &'a wgpu::Device,
        queue: &'a wgpu::Queue,
        workload: Workload,
        meshes: &'a Meshes,
    ) -> Self {
        let source = wgpu::ShaderSource::Wgsl(
            format!("{}{WRITE_RECORDS}", RecordLayout::NATIVE.wgsl).into(),
        );
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let instances = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(workload.instances) * size_of::<workload::Instance>() as u64,
            usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let scene = RayScene::new(device, queue).expect("the device has ray tracing");
        Self { device, queue, workload, meshes, scene, instances, pipeline }
    }
}

impl Updater for NativeUpdater<'_> {
    fn update(&mut self, frame: u32) -> Vec<wgpu::CommandBuffer> {
        for slot in self.workload.changed_geometries(frame) {
            self.scene
                .set_geometry(slot, self.workload.geometry(slot, frame))
                .expect("the geometry is valid");
        }
        let moved: Vec<_> = self
            .workload
            .changed_instances(frame)
            .map(|index| self.workload.instance(index, frame))
            .collect();
        self.queue.write_buffer(&self.instances, 0, bytemuck::cast_slice(&moved));

        let Meshes { positions, indices } = self.meshes;
        let input = Frame {
            buffers: GeometryBuffers {
                positions,
                posed_positions: positions,
                vertex_stride: STRIDE,
                indices,
            },
            instance_count: self.workload.instances,
            instances_changed: !moved.is_empty(),
            mode: RtDynamicMode::Auto,
        };
        // SAFETY: indices are in range, the pass below writes every record, and the stopwatch
        // submits all of it.
        let Some(update) = unsafe { self.scene.update(&input) }.expect("the update succeeds")
        else {
            return Vec::new();
        };

        let entries: Vec<_> = (0..)
            .zip([&self.instances, &update.blas_addresses, &update.records])
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(self.workload.instances.div_ceil(64), 1, 1);
        drop(pass);
        [encoder.finish()].into_iter().chain(update.commands).collect()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let divisor: std::num::NonZeroU32 =
        std::env::args().nth(1).as_deref().unwrap_or("1").parse()?;
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN | wgpu::Backends::METAL,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))?;
    if native_rt::features(&adapter).is_empty() {
        return Err(native_rt::Error::Unsupported.into());
    }
    let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: native_rt::features(&adapter) | wgpu::Features::TIMESTAMP_QUERY,
        required_limits: native_rt::limits(&adapter, wgpu::Limits::default()),
        // SAFETY: accepts that wgpu's ray tracing is experimental.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    }))?;

    println!(
        "{}: medians in ms; CPU time runs to the end of the submission",
        adapter.get_info().name
    );
    let stopwatch = Stopwatch::new(&device, &queue);
    let (cpu, gpu) = stopwatch.measure(&mut stopwatch::Idle)?;
    println!("an empty frame\n  stopwatch  CPU {cpu:8.3}  GPU {gpu:8.3}");
    for workload in [Workload::city(divisor.get()), Workload::crowd(divisor.get())] {
        println!("{workload}");
        let meshes = Meshes::new(&device, workload);
        let (cpu, gpu) =
            stopwatch.measure(&mut NativeUpdater::new(&device, &queue, workload, &meshes))?;
        println!("  native_rt  CPU {cpu:8.3}  GPU {gpu:8.3}");
        let (cpu, gpu) =
            stopwatch.measure(&mut safe_api::SafeUpdater::new(&device, workload, &meshes))?;
        println!("  safe API   CPU {cpu:8.3}  GPU {gpu:8.3}");
    }
    Ok(())
}
