//! Keeps the acceleration structures in line with what the graph asks for, through `native_rt`.

use native_rt::{Frame, Geometry, GeometryBuffers, RayScene, Route};

use super::{StructureStats, Structures, resources::Resources};
use crate::{
    Error, Result,
    graph::StructureUpdate,
    mesh::geometry::Vertex,
    settings::{RtDynamicMode, Tracer},
};

pub(crate) const RECORD_WGSL: &str = native_rt::RecordLayout::NATIVE.wgsl;
pub(super) use native_rt::{GEOMETRY_USAGES, features};

/// The ways in which a device can trace rays, the best first.
pub(super) fn tracers(features: wgpu::Features, limits: &wgpu::Limits) -> Vec<Tracer> {
    let routes = Route::available(features).filter(|_| limits.max_tlas_instance_count > 0);
    let usable = routes.filter_map(|route| match route {
        Route::Query => Some(Tracer::Query),
        Route::Pipeline => (limits.max_ray_recursion_depth > 0).then_some(Tracer::Pipeline),
    });
    usable.collect()
}

#[derive(Default)]
pub(super) struct RayTracer {
    scene: Option<RayScene>,
}

impl RayTracer {
    /// A frame that gets `Structures` must submit their commands, if at all, before the next call.
    pub fn update(
        &mut self,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        update: Option<&StructureUpdate>,
        resources: &Resources,
    ) -> Result<Option<Structures<'_>>> {
        let Some(update) = update else { return Ok(None) };
        let _span = tracing::trace_span!("structures").entered();
        let scene = match &mut self.scene {
            Some(scene) => scene,
            none => none.insert(RayScene::new(device, queue).map_err(convert)?),
        };
        for &(slot, geometry) in &update.geometries {
            match geometry {
                None => scene.remove_geometry(slot),
                Some(it) => {
                    let geometry = Geometry {
                        first_vertex: it.first_vertex,
                        vertex_count: it.vertex_count,
                        first_index: it.first_index,
                        triangle_count: it.triangle_count,
                        generation: it.generation.into(),
                        pose: it.pose,
                    };
                    scene.set_geometry(slot, geometry).map_err(convert)?;
                }
            }
        }
        let vertices = resources.buffer(update.vertices.id);
        let frame = Frame {
            buffers: GeometryBuffers {
                positions: vertices,
                posed_positions: vertices,
                vertex_stride: size_of::<Vertex>() as u32,
                indices: resources.buffer(update.indices.id),
            },
            instance_count: update.instance_count,
            instances_changed: update.instances_changed,
            mode: match update.mode {
                RtDynamicMode::Auto => native_rt::RtDynamicMode::Auto,
                RtDynamicMode::Off => native_rt::RtDynamicMode::Off,
                RtDynamicMode::Always => native_rt::RtDynamicMode::Always,
            },
        };
        // SAFETY: `Mesh::new` has checked the indices, and poses stay finite. The graph's
        // records node writes every record, and the executor submits it, then the commands, then the
        // traces, in one submission. Only the executor can reach these buffers.
        let work = match unsafe { scene.update(&frame) } {
            Ok(work) => work,
            // The last good structure will do, and `native_rt` has logged why.
            Err(_) if scene.tlas().is_some() => None,
            Err(error) => return Err(convert(error)),
        };
        let (buffers, commands) =
            work.map(|it| ([it.records, it.blas_addresses], it.commands)).unzip();
        let tlas = scene.tlas().ok_or_else(|| Error::Gpu("there is nothing to trace".into()))?;
        Ok(Some(Structures { tlas, serial: scene.stats().tlas_allocations, buffers, commands }))
    }

    pub fn stats(&self) -> Option<StructureStats> {
        let stats = self.scene.as_ref()?.stats();
        Some(StructureStats {
            blas_builds: stats.blas_builds,
            blas_refits: stats.blas_refits + stats.blas_rebuilds,
            tlas_builds: stats.tlas_builds,
            pending_compactions: stats.pending_compactions,
            bytes: stats.bytes_held,
        })
    }
}

fn convert(error: native_rt::Error) -> Error {
    match error {
        native_rt::Error::OutOfMemory => Error::OutOfMemory,
        native_rt::Error::DeviceLost => Error::DeviceLost,
        other => Error::Gpu(other.to_string()),
    }
}
