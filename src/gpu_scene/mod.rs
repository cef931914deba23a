//! Mirrors a [`Scene`] into GPU buffers, by planning uploads of what has changed.

mod boxes;
mod decals;
mod emitters;
mod extent;
mod fog;
mod heap;
mod instances;
mod layers;
mod lights;
mod lines;
mod materials;
mod meshes;
mod poses;
mod ray_geometry;
mod records;
mod sdfs;
mod texture_pages;
mod texture_uploads;

pub(crate) use boxes::Boxes;
pub(crate) use extent::Surroundings;
pub(crate) use fog::MediumRecord;
pub(crate) use instances::{
    BINS, CLUSTERS_PER_JOB, INSTANCE_CASTS_SHADOWS, INSTANCE_SEE_THROUGH, INSTANCE_SHOWN, Workload,
    split_position,
};
pub(crate) use lights::{LightList, PlacedLight};
pub(crate) use ray_geometry::RayGeometries;
pub(crate) use sdfs::{SdfList, Volume};

use crate::{
    Bounds, Fog, Result, Scene,
    gpu::Capabilities,
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture},
    shader_types::{ShaderStruct, StructLayout},
};

pub(crate) const STRUCTS: &[&StructLayout] = &[
    meshes::MeshRecord::LAYOUT,
    materials::SlotRecord::LAYOUT,
    layers::LayersRecord::LAYOUT,
    materials::MaterialRecord::LAYOUT,
    instances::Pose::LAYOUT,
    instances::Instance::LAYOUT,
    emitters::EmitterRecord::LAYOUT,
    sdfs::SdfRecord::LAYOUT,
    poses::PoseJob::LAYOUT,
    lights::LightRecord::LAYOUT,
    boxes::BoxFrame::LAYOUT,
    fog::MediumRecord::LAYOUT,
    fog::FogVolumeRecord::LAYOUT,
    decals::DecalRecord::LAYOUT,
    lines::SegmentRecord::LAYOUT,
    lines::LineSet::LAYOUT,
];

pub(crate) const CONSTANTS: &[&[(&str, u32)]] = &[
    emitters::EMITTER_CONSTANTS,
    instances::INSTANCE_CONSTANTS,
    layers::LAYER_CONSTANTS,
    materials::MATERIAL_CONSTANTS,
    lights::LIGHT_RECORD_CONSTANTS,
];

#[derive(Default)]
pub(crate) struct GpuScene {
    meshes: meshes::Meshes,
    poses: poses::Poses,
    emitters: emitters::Emitters,
    pages: texture_pages::TexturePages,
    materials: materials::Materials,
    instances: instances::Instances,
    pub lights: LightList,
    pub sdfs: SdfList,
    fog_volumes: boxes::BoxList<fog::FogVolumeRecord>,
    decals: boxes::BoxList<decals::DecalRecord>,
    lines: lines::LineSets,
    /// The latest sync uploaded what had been waiting.
    pub catching_up: bool,
}

/// The scene's buffers and textures in one frame.
#[derive(Clone, Copy)]
pub(crate) struct SceneResources {
    pub geometry: meshes::GeometryBuffers,
    pub instances: instances::InstanceBuffers,
    pub materials: Buffer,
    /// Whether any material needs the `LAYERS` flag.
    pub layered: bool,
    pub emitters: Option<Buffer>,
    pub pages: [Texture; texture_pages::PAGES],
    pub workload: Workload,
    pub fog: Option<Fog>,
    pub fog_volumes: Option<Boxes>,
    pub decals: Option<Boxes>,
    pub lines: Option<lines::LineBuffers>,
}

impl GpuScene {
    pub fn sync(
        &mut self,
        scene: &Scene,
        capabilities: &Capabilities,
        upload_kib: Option<u32>,
        graph: &mut Graph,
    ) -> Result<SceneResources> {
        let _span = tracing::trace_span!("sync").entered();
        self.catching_up = self.waiting_uploads() > 0;
        let mut budget = upload_kib.map_or(u64::MAX, |kib| u64::from(kib) << 10);
        let new_meshes = self.meshes.allocate(scene, &mut budget)?;
        let (pages, textures_moved) = self.pages.sync(scene, capabilities, budget, graph)?;
        let materials = self.materials.sync(scene, &self.pages, textures_moved, graph);
        let emitters = self.emitters.sync(scene, &self.pages, textures_moved, graph);
        let pose_work = self.poses.allocate(scene, &mut self.meshes)?;
        let geometry = self.meshes.upload(scene, &new_meshes, graph);
        pose_work.plan(&geometry, graph);
        let instances = self.instances.sync(scene, &self.meshes, &self.poses, graph);
        self.sdfs.sync(scene, &mut self.instances.disturbances, graph);
        if self.catching_up && self.instances.workload().has_masks() {
            self.instances.disturbances.push(scene.bounds());
        }
        self.lights.sync(scene);
        let workload = self.instances.workload();
        let fog = scene.fog().copied();
        let fog_volumes =
            self.fog_volumes.sync(("fog volumes", graph), (scene, &scene.fog_volumes), fog::record);
        let decals = self.decals.sync(("decals", graph), (scene, &scene.decals), decals::record);
        let lines = self.lines.sync(scene, graph)?;
        Ok(SceneResources {
            emitters,
            geometry,
            instances,
            materials,
            layered: self.materials.have_layers(),
            pages,
            workload,
            fog,
            fog_volumes,
            decals,
            lines,
        })
    }

    pub fn waiting_uploads(&self) -> usize {
        self.meshes.waiting.len() + self.pages.waiting()
    }

    /// Where shadow casters have appeared, vanished or moved in the latest sync.
    pub fn disturbances(&self) -> &[Bounds] {
        &self.instances.disturbances
    }

    pub fn surroundings(&mut self, eye: glam::DVec3) -> Surroundings {
        self.instances.extent.surroundings(eye, self.sdfs.bounds())
    }
}

/// For `scene/geometry.wgsl` and `scene/textures.wgsl`.
impl Bindings for SceneResources {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        let node = node
            .read("instances", self.instances.current)
            .read("meshes", self.geometry.meshes)
            .read("clusters", self.geometry.clusters)
            .read("topology", self.geometry.topology)
            .read("vertices", self.geometry.vertices)
            .read("attributes", self.geometry.attributes)
            .read("materials", self.materials);
        let pages = texture_pages::PAGE_NAMES.into_iter().zip(self.pages);
        pages.fold(node, |node, (name, page)| node.read(name, page))
    }
}
