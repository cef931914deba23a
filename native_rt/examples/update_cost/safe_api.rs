//! The same updates through wgpu's safe API, which rebuilds in place of refitting and packs
//! instances on the CPU.

use wgpu::{AccelerationStructureFlags as Flags, AccelerationStructureUpdateMode as UpdateMode};

use crate::stopwatch::Updater;
use crate::workload::{Instance, Meshes, STRIDE, TRIANGLES, VERTICES, Workload};

const SIZE: wgpu::BlasTriangleGeometrySizeDescriptor = wgpu::BlasTriangleGeometrySizeDescriptor {
    vertex_format: wgpu::VertexFormat::Float32x3,
    vertex_count: VERTICES,
    index_format: Some(wgpu::IndexFormat::Uint32),
    index_count: Some(3 * TRIANGLES),
    flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
};

pub struct SafeUpdater<'a> {
    device: &'a wgpu::Device,
    workload: Workload,
    meshes: &'a Meshes,
    blases: Vec<wgpu::Blas>,
    tlas: wgpu::Tlas,
}

impl<'a> SafeUpdater<'a> {
    pub fn new(device: &'a wgpu::Device, workload: Workload, meshes: &'a Meshes) -> Self {
        let flags =
            if workload.deforming { Flags::PREFER_FAST_BUILD } else { Flags::PREFER_FAST_TRACE };
        let descriptor =
            wgpu::CreateBlasDescriptor { label: None, flags, update_mode: UpdateMode::Build };
        let blases = (0..workload.geometries)
            .map(|_| {
                device.create_blas(
                    &descriptor,
                    wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![SIZE] },
                )
            })
            .collect();
        let tlas = device.create_tlas(&wgpu::CreateTlasDescriptor {
            label: None,
            max_instances: workload.instances,
            flags: Flags::PREFER_FAST_TRACE,
            update_mode: UpdateMode::Build,
        });
        Self { device, workload, meshes, blases, tlas }
    }
}

impl Updater for SafeUpdater<'_> {
    fn update(&mut self, frame: u32) -> Vec<wgpu::CommandBuffer> {
        for index in self.workload.changed_instances(frame) {
            let Instance { position: [x, y, z], geometry } = self.workload.instance(index, frame);
            let transform = [1.0, 0.0, 0.0, x, 0.0, 1.0, 0.0, y, 0.0, 0.0, 1.0, z];
            let blas = &self.blases[geometry as usize];
            self.tlas[index as usize] = Some(wgpu::TlasInstance::new(
                blas,
                transform,
                index,
                0xff,
                0,
                wgpu::AccelerationStructureInstanceFlags::empty(),
            ));
        }
        let builds: Vec<_> = self
            .workload
            .changed_geometries(frame)
            .map(|slot| wgpu::BlasBuildEntry {
                blas: &self.blases[slot as usize],
                geometry: wgpu::BlasGeometries::TriangleGeometries(vec![
                    wgpu::BlasTriangleGeometry {
                        size: &SIZE,
                        vertex_buffer: &self.meshes.positions,
                        first_vertex: self.workload.geometry(slot, frame).first_vertex,
                        vertex_stride: STRIDE.into(),
                        index_buffer: Some(&self.meshes.indices),
                        first_index: Some(0),
                        transform_buffer: None,
                        transform_buffer_offset: None,
                    },
                ]),
            })
            .collect();
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.build_acceleration_structures(&builds, [&self.tlas]);
        vec![encoder.finish()]
    }
}
