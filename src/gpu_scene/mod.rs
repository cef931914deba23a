//! Mirrors a [`Scene`] into GPU buffers, by planning uploads of what has changed.

mod boxes;
mod decals;
mod disturbances;
mod emitters;
mod extent;
mod fog;
mod heap;
mod instance_record;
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
mod workload;

use std::ops::Range;

pub(crate) use boxes::Boxes;
pub(crate) use disturbances::Disturbances;
pub(crate) use extent::Surroundings;
pub(crate) use fog::MediumRecord;
pub(crate) use instance_record::{
    BINS, CLUSTERS_PER_JOB, INSTANCE_CASTS_SHADOWS, INSTANCE_MOBILE, INSTANCE_SEE_THROUGH,
    INSTANCE_SHOWN, MASKED_BIN, split_position,
};
pub(crate) use lights::{LightList, PlacedLight};
pub(crate) use poses::PoseBuffers;
pub(crate) use ray_geometry::RayGeometries;
pub(crate) use sdfs::{SdfList, Volume};
pub(crate) use workload::Workload;

use crate::{
    Fog, Result, Scene,
    gpu::Capabilities,
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture},
    parallel::{GRAIN, together},
    shader_types::{ShaderStruct, StructLayout},
};

pub(crate) const STRUCTS: &[&StructLayout] = &[
    meshes::MeshRecord::LAYOUT,
    materials::SlotRecord::LAYOUT,
    layers::LayersRecord::LAYOUT,
    materials::MaterialRecord::LAYOUT,
    instance_record::Pose::LAYOUT,
    instance_record::Instance::LAYOUT,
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
    instance_record::INSTANCE_CONSTANTS,
    poses::POSE_CONSTANTS,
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
    fog_volumes: boxes::BoxList<fog::FogVolumeRecord>,
    decals: boxes::BoxList<decals::DecalRecord>,
    lines: lines::LineSets,
    disturbances: disturbances::Log,
    syncs: u64,
    /// The last sync that uploaded what had been waiting.
    caught_up_in: u64,
}

/// What one view keeps of a scene by itself, and what has happened there since its last frame.
#[derive(Default)]
pub(crate) struct SceneView {
    pub lights: LightList,
    pub sdfs: SdfList,
    pub disturbances: Disturbances,
    /// Uploads have arrived late.
    pub catching_up: bool,
    /// The syncs after that of its last frame.
    pub new_syncs: Range<u64>,
}

/// The scene's buffers and textures in one frame.
#[derive(Clone, Copy)]
pub(crate) struct SceneResources {
    pub geometry: meshes::GeometryBuffers,
    pub instances: instances::InstanceBuffers,
    pub poses: Option<PoseBuffers>,
    pub materials: Buffer,
    /// Whether any material needs the `LAYERS` flag.
    pub layered: bool,
    pub emitters: Option<Buffer>,
    pub pages: [Texture; texture_pages::PAGES],
    pub workload: Workload,
    pub fog: Option<Fog>,
    pub has_water: bool,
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
        self.syncs += 1;
        if self.waiting_uploads() > 0 {
            self.caught_up_in = self.syncs;
        }
        let mut budget = upload_kib.map_or(u64::MAX, |kib| u64::from(kib) << 10);
        let new_meshes = self.meshes.allocate(scene, &mut budget)?;
        let (pages, textures_moved) = self.pages.sync(scene, capabilities, budget, graph)?;
        let materials = self.materials.sync(scene, &self.pages, textures_moved, graph);
        let emitters = self.emitters.sync(scene, &self.pages, textures_moved, graph);
        let (poses, instances) = together(self.instances.most_changes(scene) > GRAIN, || {
            let new_poses = self.poses.follow(scene, &mut self.meshes)?;
            let (meshes, poses, sync) = (&self.meshes, &self.poses, self.syncs as u32);
            Ok((
                new_poses,
                self.instances.follow(instances::Sources { scene, meshes, poses, sync }),
            ))
        })?;
        let geometry = self.meshes.upload(scene, &new_meshes, graph);
        let poses = self.poses.upload(poses, graph);
        let mut disturbances = Disturbances::default();
        let instances = self.instances.upload(instances, &mut disturbances, graph);
        let workload = self.instances.workload;
        if self.caught_up_in == self.syncs && workload.has_masks() {
            disturbances = Disturbances::everywhere();
        }
        self.disturbances.push(self.syncs, disturbances);
        let fog = scene.fog().copied();
        let fog_volumes =
            self.fog_volumes.sync(("fog volumes", graph), (scene, &scene.fog_volumes), fog::record);
        let decals = self.decals.sync(("decals", graph), (scene, &scene.decals), decals::record);
        let lines = self.lines.sync(scene, graph)?;
        Ok(SceneResources {
            emitters,
            poses,
            has_water: scene.waters.len() > 0,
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

    pub fn surroundings(&mut self, view: &SceneView, eye: glam::DVec3) -> Surroundings {
        self.instances.extent.surroundings(eye, view.sdfs.bounds())
    }
}

impl SceneView {
    /// Call this after `GpuScene::sync`.
    pub fn follow(&mut self, scene: &Scene, gpu: &GpuScene, graph: &mut Graph) {
        let seen = self.new_syncs.end.saturating_sub(1);
        self.new_syncs = seen + 1..gpu.syncs + 1;
        self.catching_up = gpu.caught_up_in > seen;
        self.disturbances = gpu.disturbances.after(seen);
        self.sdfs.sync(scene, &mut self.disturbances.mobile, graph);
        self.lights.sync(scene);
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
