//! The scenes that are timed.

use std::ops::Range;

use native_rt::Geometry;
use wgpu::util::{BufferInitDescriptor, DeviceExt as _};

pub const STRIDE: u32 = 16;

/// Each geometry is a wavy grid of this many quads a side.
const SIDE: u32 = 48;
pub const VERTICES: u32 = (SIDE + 1) * (SIDE + 1);
pub const TRIANGLES: u32 = 2 * SIDE * SIDE;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Instance {
    pub position: [f32; 3],
    pub geometry: u32,
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub geometries: u32,
    pub instances: u32,
    moving: u32,
    pub deforming: bool,
}

impl Workload {
    pub fn city(divisor: u32) -> Self {
        Self {
            geometries: 16,
            instances: 100_000u32.div_ceil(divisor),
            moving: 5000u32.div_ceil(divisor),
            deforming: false,
        }
    }

    pub fn crowd(divisor: u32) -> Self {
        let count = 1000u32.div_ceil(divisor);
        Self { geometries: count, instances: count, moving: 0, deforming: true }
    }

    pub fn changed_geometries(self, frame: u32) -> Range<u32> {
        0..if frame == 0 || self.deforming { self.geometries } else { 0 }
    }

    pub fn changed_instances(self, frame: u32) -> Range<u32> {
        0..if frame == 0 { self.instances } else { self.moving }
    }

    /// A deforming geometry alternates between two poses, which are both in the buffer.
    pub fn geometry(self, slot: u32, frame: u32) -> Geometry {
        Geometry {
            first_vertex: (2 * slot + frame % 2) * VERTICES,
            vertex_count: VERTICES,
            first_index: 0,
            triangle_count: TRIANGLES,
            generation: 0,
            pose: self.deforming.then_some(frame.into()),
        }
    }

    pub fn instance(self, index: u32, frame: u32) -> Instance {
        let row_length = self.instances.isqrt();
        let position = [
            2.0 * (index % row_length) as f32,
            0.01 * frame as f32,
            2.0 * (index / row_length) as f32,
        ];
        Instance { position, geometry: index % self.geometries }
    }
}

impl std::fmt::Display for Workload {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.deforming {
            write!(formatter, "{} deforming meshes of {TRIANGLES} triangles", self.geometries)
        } else {
            write!(formatter, "{} instances, of which {} move", self.instances, self.moving)
        }
    }
}

pub struct Meshes {
    pub positions: wgpu::Buffer,
    pub indices: wgpu::Buffer,
}

impl Meshes {
    pub fn new(device: &wgpu::Device, workload: Workload) -> Self {
        let positions: Vec<_> = (0..2 * workload.geometries * VERTICES)
            .map(|vertex| {
                let (pose, corner) = (vertex / VERTICES, vertex % VERTICES);
                let [x, z] = [corner % (SIDE + 1), corner / (SIDE + 1)]
                    .map(|step| step as f32 / SIDE as f32);
                [x, 0.2 * (6.0 * (x + z) + pose as f32).sin(), z, 0.0]
            })
            .collect();
        let indices: Vec<_> = (0..SIDE * SIDE)
            .flat_map(|quad| {
                [0, SIDE + 1, 1, 1, SIDE + 1, SIDE + 2].map(|corner| quad + quad / SIDE + corner)
            })
            .collect();
        let upload = |contents: &[u8]| {
            device.create_buffer_init(&BufferInitDescriptor {
                label: None,
                contents,
                usage: native_rt::GEOMETRY_USAGES,
            })
        };
        Self {
            positions: upload(bytemuck::cast_slice(&positions)),
            indices: upload(bytemuck::cast_slice(&indices)),
        }
    }
}
