//! The passes. Each adds nodes to the graph; its shaders are in the `wgsl/` folder of its name.

pub(crate) mod ambient;
pub(crate) mod bloom;
pub(crate) mod camera;
pub(crate) mod composite;
pub(crate) mod cull;
pub(crate) mod custom;
pub(crate) mod debug;
pub(crate) mod decals;
pub(crate) mod environment;
pub(crate) mod exposure;
pub(crate) mod fog;
pub(crate) mod gbuffer;
pub(crate) mod hiz;
pub(crate) mod lights;
pub(crate) mod lines;
pub(crate) mod outputs;
pub(crate) mod particles;
mod posing;
pub(crate) mod raster;
pub(crate) mod raymarch;
pub(crate) mod reflections;
pub(crate) mod shading;
pub(crate) mod shadows;
pub(crate) mod temporal;
pub(crate) mod transparent;
pub(crate) mod view;

use glam::UVec4;

use crate::{
    PassId, Settings,
    gpu::Capabilities,
    gpu_scene::{SceneResources, SdfList},
    graph::{Bindings, Buffer, Graph, NodeBuilder},
    shader_types::{ShaderStruct, StructLayout, shader_struct},
};

pub(crate) const STRUCTS: &[&StructLayout] = &[
    view::RasterView::LAYOUT,
    camera::CameraRecord::LAYOUT,
    cull::Job::LAYOUT,
    cull::DrawnCluster::LAYOUT,
    cull::Tally::LAYOUT,
    raster::Tile::LAYOUT,
    particles::Particle::LAYOUT,
    particles::ParticleRun::LAYOUT,
    particles::Sprite::LAYOUT,
    shadows::ShadowView::LAYOUT,
    shadows::Receivers::LAYOUT,
    lights::Lighting::LAYOUT,
    fog::FogSlices::LAYOUT,
    fog::FogLayout::LAYOUT,
    environment::EnvironmentRecord::LAYOUT,
    exposure::ExposureRecord::LAYOUT,
    transparent::FragmentLayout::LAYOUT,
    transparent::WaterRecord::LAYOUT,
];

pub(crate) const CONSTANTS: &[&[(&str, u32)]] = &[
    ambient::AMBIENT_CONSTANTS,
    cull::CULL_CONSTANTS,
    particles::PARTICLE_CONSTANTS,
    shadows::SHADOW_CONSTANTS,
    lights::LIGHT_CONSTANTS,
    fog::FOG_CONSTANTS,
    shading::SHADING_CONSTANTS,
    reflections::RAY_CONSTANTS,
    exposure::EXPOSURE_CONSTANTS,
    composite::COMPOSITE_CONSTANTS,
    debug::DEBUG_CONSTANTS,
    transparent::WATER_CONSTANTS,
    crate::scene::ITEM_CONSTANTS,
];

/// What every pass may need to know about the frame.
pub(crate) struct Context<'a> {
    pub settings: &'a Settings,
    pub capabilities: &'a Capabilities,
    pub scene: SceneResources,
    pub sdfs: &'a SdfList,
    pub camera: camera::FrameCamera,
    pub exposure: exposure::FrameExposure,
}

impl Bindings for Context<'_> {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.with(&self.scene)
            .read("camera", self.camera.buffer)
            .read("exposure", self.exposure.applied)
            .read("last_exposure", self.exposure.other)
    }
}

shader_struct! {
    struct ClearParams {
        count: u32,
    }
}

/// A large buffer of zeros. A shader clears it, so that the time counts towards `pass`.
fn cleared_buffer(graph: &mut Graph, pass: PassId, name: &'static str, words: u64) -> Buffer {
    let count = words.div_ceil(4);
    let buffer = graph.buffer::<UVec4>(name, count);
    clear(graph, pass, buffer, count as u32);
    buffer
}

/// Zeroes the first `count` rows of four words.
fn clear(graph: &mut Graph, pass: PassId, buffer: Buffer, count: u32) {
    let node = graph.node(pass, "common/clear").params(ClearParams { count });
    node.write("cleared", buffer).dispatch_list(count);
}
