//! Stands where `rays` does in a build without `native_rt`. It offers no tracer, so no frame is
//! planned with structures.

use super::{StructureStats, Structures, resources::Resources};
use crate::{Result, graph::StructureUpdate, settings::Tracer};

pub(crate) const RECORD_WGSL: &str = "";
pub(super) const GEOMETRY_USAGES: wgpu::BufferUsages = wgpu::BufferUsages::empty();

pub(super) fn features(_: &wgpu::Adapter) -> wgpu::Features {
    wgpu::Features::empty()
}

pub(super) fn tracers(_: wgpu::Features, _: &wgpu::Limits) -> Vec<Tracer> {
    Vec::new()
}

#[derive(Default)]
pub(super) struct RayTracer {}

impl RayTracer {
    pub fn update(
        &mut self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: Option<&StructureUpdate>,
        _: &Resources,
    ) -> Result<Option<Structures<'_>>> {
        Ok(None)
    }

    pub fn stats(&self) -> Option<StructureStats> {
        None
    }
}
