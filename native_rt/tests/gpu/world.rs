//! A small program that uses the crate as a renderer does, and keeps a copy of its scene on the
//! CPU.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Quat, Vec3};
use native_rt::{
    Error, Frame, Geometry, GeometryBuffers, RayScene, RecordLayout, RtDynamicMode, Update,
};

use crate::device::Gpu;
use crate::reference::{Expected, Triangle};
use crate::tracer::{Hit, RAY_MASK, Tracer};

pub const NON_OPAQUE: u32 = 8;

/// Each geometry slot owns this many vertices and indices in the shared buffers.
const SLOT_LENGTH: u32 = 36;
const STRIDE: u32 = 16;

const POSE: &str = "
struct Pose { first_vertex: u32, bend: f32 }
@group(0) @binding(0) var<storage> poses: array<Pose>;
@group(0) @binding(1) var<storage> rest: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> posed: array<vec4<f32>>;

@compute @workgroup_size(36)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) corner: u32) {
    let pose = poses[group.x];
    let p = rest[pose.first_vertex + corner];
    posed[pose.first_vertex + corner] = p + pose.bend * vec4(p.y * p.y, 0.0, p.x, 0.0);
}";

const WRITE_RECORDS: &str = "
struct Instance { transform: mat4x4<f32>, geometry: u32, custom_index: u32, mask: u32, flags: u32 }
@group(0) @binding(0) var<storage> instances: array<Instance>;
@group(0) @binding(1) var<storage> addresses: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read_write> records: array<TlasRecord>;

@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let it = instances[id.x];
    let transform = mat4x3(it.transform[0].xyz, it.transform[1].xyz, it.transform[2].xyz, it.transform[3].xyz);
    records[id.x] = tlas_record(transform, it.custom_index, it.mask, it.flags, addresses[it.geometry]);
}";

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    pub transform: Mat4,
    pub geometry: u32,
    pub custom_index: u32,
    pub mask: u32,
    pub flags: u32,
}

struct Mesh {
    geometry: Geometry,
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    bend: f32,
}

/// Writes the records of `instances` in the given layout.
pub struct RecordWriter(wgpu::ComputePipeline);

impl RecordWriter {
    pub fn new(gpu: &Gpu, layout: RecordLayout) -> Self {
        Self(gpu.compute_pipeline(&[layout.wgsl, WRITE_RECORDS].concat()))
    }

    pub fn write(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        instances: &[Instance],
        [addresses, records]: [&wgpu::Buffer; 2],
    ) {
        let instance_buffer = gpu.storage(instances);
        let resources = [&instance_buffer, addresses, records].map(wgpu::Buffer::as_entire_binding);
        gpu.dispatch(encoder, &self.0, &resources, instances.len());
    }
}

pub struct World<'a> {
    pub scene: RayScene,
    pub instances: Vec<Instance>,
    pub mode: RtDynamicMode,
    pub rng: fastrand::Rng,
    gpu: &'a Gpu,
    meshes: BTreeMap<u32, Mesh>,
    last_instances: Vec<Instance>,
    /// Positions, posed positions and indices.
    buffers: [wgpu::Buffer; 3],
    version: u64,
    pose_pipeline: wgpu::ComputePipeline,
    record_writer: RecordWriter,
    tracer: Tracer,
}

impl<'a> World<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self {
            scene: RayScene::new(&gpu.device, &gpu.queue).unwrap(),
            instances: Vec::new(),
            mode: RtDynamicMode::Auto,
            rng: fastrand::Rng::with_seed(2),
            gpu,
            meshes: BTreeMap::new(),
            last_instances: Vec::new(),
            buffers: shared_buffers(gpu, 1),
            version: 0,
            pose_pipeline: gpu.compute_pipeline(POSE),
            record_writer: RecordWriter::new(gpu, RecordLayout::NATIVE),
            tracer: Tracer::new(gpu),
        }
    }

    /// Rigid meshes in slots 0 and 1 and a deforming one in slot 2, with two instances of each.
    pub fn furnished(gpu: &'a Gpu) -> Self {
        let mut world = Self::new(gpu);
        for slot in 0..3 {
            world.write_mesh(slot, slot == 2);
            world.add_instance(slot);
            world.add_instance(slot);
        }
        world
    }

    fn random_point(&mut self) -> Vec3 {
        Vec3::new(self.rng.f32(), self.rng.f32(), self.rng.f32()) * 2.0 - 1.0
    }

    /// Scaled unevenly, turned, and mirrored half of the time.
    pub fn random_transform(&mut self) -> Mat4 {
        let scale = (1.0 + 0.3 * self.random_point()) * if self.rng.bool() { 1.0 } else { -1.0 };
        let rotation = Quat::from_scaled_axis(3.0 * self.random_point());
        Mat4::from_scale_rotation_translation(scale, rotation, 1.5 * self.random_point())
    }

    pub fn add_instance(&mut self, geometry: u32) {
        let (transform, custom_index) = (self.random_transform(), self.rng.u32(..1 << 24));
        self.instances.push(Instance {
            transform,
            geometry,
            custom_index,
            mask: RAY_MASK,
            flags: 0,
        });
    }

    /// Fills a slot with new random triangles, in the same place and number as before.
    pub fn write_mesh(&mut self, slot: u32, deforming: bool) {
        self.grow_buffers(slot + 1);
        self.version += 1;
        let first = slot * SLOT_LENGTH;
        let geometry = Geometry {
            first_vertex: first,
            vertex_count: SLOT_LENGTH,
            first_index: first,
            triangle_count: SLOT_LENGTH / 3 - slot % 4,
            generation: self.version,
            pose: deforming.then_some(0),
        };
        let positions: Vec<_> = (0..SLOT_LENGTH).map(|_| self.random_point()).collect();
        let mut indices: Vec<_> = (0..SLOT_LENGTH).collect();
        self.rng.shuffle(&mut indices);
        let padded: Vec<_> = positions.iter().map(|position| position.extend(f32::NAN)).collect();
        self.gpu.queue.write_buffer(
            &self.buffers[0],
            (first * STRIDE).into(),
            bytemuck::cast_slice(&padded),
        );
        self.gpu.queue.write_buffer(
            &self.buffers[2],
            (first * 4).into(),
            bytemuck::cast_slice(&indices),
        );
        self.scene.set_geometry(slot, geometry).unwrap();
        self.meshes.insert(slot, Mesh { geometry, positions, indices, bend: 0.0 });
    }

    pub fn remove_mesh(&mut self, slot: u32) {
        self.meshes.remove(&slot);
        self.scene.remove_geometry(slot);
    }

    /// Gives every deforming mesh a new pose.
    pub fn pose_meshes(&mut self) {
        self.version += 1;
        for (&slot, mesh) in self.meshes.iter_mut().filter(|(_, mesh)| mesh.geometry.pose.is_some())
        {
            mesh.bend = 2.0 * self.rng.f32() - 1.0;
            mesh.geometry.pose = Some(self.version);
            self.scene.set_geometry(slot, mesh.geometry).unwrap();
        }
    }

    fn grow_buffers(&mut self, slot_count: u32) {
        if self.buffers[0].size() < (slot_count * SLOT_LENGTH * STRIDE).into() {
            let larger = shared_buffers(self.gpu, slot_count);
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            for (old, new) in self.buffers.iter().zip(&larger) {
                encoder.copy_buffer_to_buffer(old, 0, new, 0, old.size());
            }
            self.gpu.queue.submit([encoder.finish()]);
            std::mem::replace(&mut self.buffers, larger).iter().for_each(wgpu::Buffer::destroy);
        }
    }

    /// Updates the scene with this frame's input, after `tamper` has altered that.
    pub fn update_with<'b>(
        &'b mut self,
        tamper: impl FnOnce(&mut Frame<'b>),
    ) -> Result<Option<Update>, Error> {
        let [positions, posed_positions, indices] = &self.buffers;
        let mut frame = Frame {
            buffers: GeometryBuffers { positions, posed_positions, vertex_stride: STRIDE, indices },
            instance_count: self.instances.len() as u32,
            instances_changed: self.instances != self.last_instances,
            mode: self.mode,
        };
        self.last_instances.clone_from(&self.instances);
        tamper(&mut frame);
        // SAFETY: indices are in range, and `submit` writes every record before the commands run.
        unsafe { self.scene.update(&frame) }
    }

    /// Poses, writes records, builds and traces in one submission. Returns the hits' buffer if
    /// there is a TLAS.
    pub fn submit(&self, update: Option<Update>) -> Option<wgpu::Buffer> {
        let gpu = self.gpu;
        let mut commands = Vec::new();
        if let Some(update) = update {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let deforming = self.meshes.values().filter(|mesh| mesh.geometry.pose.is_some());
            let poses: Vec<_> =
                deforming.map(|mesh| [mesh.geometry.first_vertex, mesh.bend.to_bits()]).collect();
            if !poses.is_empty() {
                let pose_buffer = gpu.storage(&poses);
                let resources = [&pose_buffer, &self.buffers[0], &self.buffers[1]]
                    .map(wgpu::Buffer::as_entire_binding);
                gpu.dispatch(&mut encoder, &self.pose_pipeline, &resources, poses.len());
            }
            self.record_writer.write(
                gpu,
                &mut encoder,
                &self.instances,
                [&update.blas_addresses, &update.records],
            );
            commands.push(encoder.finish());
            commands.extend(update.commands);
        }
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let hits = self.scene.tlas().map(|tlas| self.tracer.trace(gpu, &mut encoder, tlas));
        commands.push(encoder.finish());
        gpu.queue.submit(commands);
        hits
    }

    /// Submits a frame without waiting for it.
    pub fn frame(&mut self) -> Option<wgpu::Buffer> {
        let update = self.update_with(|_| {}).unwrap();
        self.submit(update)
    }

    /// Submits a frame, and checks its hits against the scene as it is now.
    #[track_caller]
    pub fn check_frame(&mut self) {
        let hits = self.frame().expect("there is a TLAS");
        assert!(self.expected().compare(&self.gpu.read(&hits)) > 0, "no ray hit anything");
    }

    /// Checks frames until no compaction is left.
    pub fn settle(&mut self) {
        self.check_frame();
        for _ in 0..self.scene.stats().pending_compactions.min(4) {
            self.check_frame();
        }
        assert_eq!(self.scene.stats().pending_compactions, 0);
    }

    pub fn expected(&self) -> Expected {
        let mut triangles: Vec<Triangle> = Vec::new();
        for (index, instance) in (0..).zip(&self.instances) {
            let is_seen = instance.mask & RAY_MASK != 0 && instance.flags & NON_OPAQUE == 0;
            let is_invertible =
                instance.transform.is_finite() && instance.transform.determinant() != 0.0;
            let Some(mesh) =
                self.meshes.get(&instance.geometry).filter(|_| is_seen && is_invertible)
            else {
                continue;
            };
            for triangle in 0..mesh.geometry.triangle_count {
                let corners = [0, 1, 2].map(|corner| {
                    let p = mesh.positions[mesh.indices[3 * triangle as usize + corner] as usize];
                    instance
                        .transform
                        .transform_point3(p + mesh.bend * Vec3::new(p.y * p.y, 0.0, p.x))
                        .as_dvec3()
                });
                triangles.push((
                    corners,
                    Hit {
                        distance: 0.0,
                        instance: index,
                        custom_index: instance.custom_index,
                        triangle,
                    },
                ));
            }
        }
        Expected::new(&self.tracer.rays, &triangles)
    }
}

fn shared_buffers(gpu: &Gpu, slot_count: u32) -> [wgpu::Buffer; 3] {
    use wgpu::BufferUsages as Usages;
    let usage = native_rt::GEOMETRY_USAGES | Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
    [STRIDE, STRIDE, 4].map(|size| gpu.buffer((slot_count * SLOT_LENGTH * size).into(), usage))
}
