//! Ray-traced reflections, and the structures that they are traced in.

use glam::{DVec3, IVec3, Vec3};

use super::{RaySamples, ReflectionMethod};
use crate::{
    PassId, Result, Scene,
    gpu_scene::{GpuScene, RayGeometries, split_position},
    graph::{Buffer, Graph, StructurePart, StructureUpdate, Texture},
    passes::{Context, gbuffer::Surfaces, lights, posing, raymarch::Batch, shading::Illumination},
    settings::RtDynamicMode,
    shader_types::{flag_word, shader_constants, shader_struct},
};

shader_constants! { RAY_CONSTANTS;
    /// The bits of an instance's mask.
    RAY_VISIBLE = 1;
    RAY_OPAQUE_CASTER = 2;
    RAY_MASKED_CASTER = 4;
    SHADOWS_OF_SUNS = 1;
    SHADOWS_OF_SPOTS = 2;
    SHADOWS_OF_POINTS = 4;
}

/// The structure is built anew around the camera once that is this many objects' widths from its
/// origin, as it holds single-precision positions.
const ROAMING: f64 = 256.0;

shader_struct! {
    struct RecordParams {
        cell: IVec3,
        count: u32,
        offset: Vec3,
        with_posed: u32,
    }

    struct TraceParams {
        /// The camera, in the structure.
        eye: Vec3,
        least_lift: f32,
        bounces: u32,
        shadowed_kinds: u32,
        pad: glam::UVec2,
    }
}

/// What planning remembers of the structures.
pub(super) struct RayScene {
    geometries: RayGeometries,
    origin: DVec3,
    /// Whether posed meshes have bottom-level structures.
    follows_poses: bool,
    /// Whether they are in the top-level one.
    shows_poses: bool,
}

/// The structures in one frame.
pub(super) struct Traceable {
    eye: Vec3,
    indices: Buffer,
    first_indices: Buffer,
}

impl RayScene {
    /// Structures with more than this view needs are kept if others use them.
    pub fn suits(&self, context: &Context, shared: bool) -> bool {
        self.follows_poses == context.settings.ray_tracing.posed_meshes
            || self.follows_poses && shared
    }

    pub fn hold(&mut self, graph: &mut Graph) {
        graph.keeps_structures = true;
        graph.for_scene(|graph| self.geometries.hold(graph));
    }

    pub fn update(
        state: &mut Option<Self>,
        graph: &mut Graph,
        context: &Context,
        scene: &Scene,
        gpu: &GpuScene,
    ) -> Result<Traceable> {
        let (settings, eye) = (&context.settings.ray_tracing, context.camera.view.origin);
        let with_posed = settings.posed_meshes;
        let starts = state.is_none();
        let state = state.get_or_insert_with(|| Self {
            geometries: RayGeometries::default(),
            origin: eye,
            follows_poses: with_posed,
            shows_poses: with_posed,
        });
        let strayed =
            eye.distance(state.origin) > ROAMING * context.camera.surroundings.typical_size;
        // Rounding follows the origin, and noise follows rounding, so a cut starts from the eye too.
        let starts_over = context.camera.is_cut && eye != state.origin;
        let moves = (strayed || starts_over) && settings.update != RtDynamicMode::Off;
        if moves {
            state.origin = eye;
        }

        let switches = std::mem::replace(&mut state.shows_poses, with_posed) != with_posed;
        let changes = graph
            .for_scene(|graph| state.geometries.sync(scene, gpu, state.follows_poses, graph))?;
        posing::complete(graph, context, PassId::RtReflections, changes.reposed);
        let count = context.scene.workload.instance_slots;
        graph.structures = Some(StructureUpdate {
            starts,
            geometries: changes.geometries,
            vertices: context.scene.geometry.vertices,
            indices: changes.indices,
            instance_count: count,
            instances_changed: changes.instances_changed || moves || switches,
            mode: settings.update,
        });
        let (cell, offset) = split_position(state.origin);
        graph
            .node(PassId::RtReflections, "rays/records")
            .params(RecordParams { cell, count, offset, with_posed: with_posed.into() })
            .with(&context.scene)
            .read("blas_addresses", StructurePart::Addresses)
            .write("records", StructurePart::Records)
            .dispatch_list(count);
        let eye = (eye - state.origin).as_vec3();
        Ok(Traceable { eye, indices: changes.indices, first_indices: changes.first_indices })
    }
}

impl Traceable {
    pub fn trace(
        &self,
        graph: &mut Graph,
        context: &Context,
        method: ReflectionMethod,
        surfaces: &Surfaces,
        illumination: &Illumination,
        weights: Texture,
    ) -> RaySamples {
        let shadows = &context.settings.shadows;
        let kinds = [
            (SHADOWS_OF_SUNS, shadows.cascades > 0),
            (SHADOWS_OF_SPOTS, shadows.local_budget > 0),
            (SHADOWS_OF_POINTS, shadows.local_budget > 0 && shadows.point_lights),
        ];
        let params = TraceParams {
            eye: self.eye,
            least_lift: 2e-5 * context.camera.surroundings.typical_size as f32,
            bounces: context.settings.ray_tracing.bounces,
            shadowed_kinds: flag_word(kinds),
            ..Default::default()
        };
        let around = lights::bin_around_camera(graph, context, &illumination.lights);
        let samples = RaySamples::choose(graph, context, PassId::RtReflections, surfaces, weights);
        let is_pipeline = method == ReflectionMethod::RayPipeline;
        let node = graph
            .node(PassId::RtReflections, "reflections/traced")
            .flag("PIPELINE", is_pipeline)
            .flag("MASKS", context.scene.workload.has_masks())
            .flag("GLASS", context.scene.workload.glass_clusters > 0)
            .params(params)
            .with(context)
            .with(surfaces)
            .with(illumination)
            .with(&around)
            .read("structure", StructurePart::TopLevel)
            .read("mesh_indices", self.indices)
            .read("first_indices", self.first_indices);
        samples.fill(node, is_pipeline);
        Batch::for_rays(context).fold(samples, |samples, batch| {
            let revised = samples.blank_copy(graph);
            batch
                .node(graph, context, PassId::RtReflections, "raymarch/reflect")
                .with(surfaces)
                .with(illumination)
                .with(&around)
                .read("traced_lights", samples.lights)
                .read("traced_details", samples.details)
                .write("sample_lights", revised.lights)
                .write("sample_details", revised.details)
                .dispatch(weights.size);
            revised
        })
    }
}
