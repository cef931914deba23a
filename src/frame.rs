//! The frame, from top to bottom. Planning touches no GPU: it only fills a graph.

use glam::UVec2;

use crate::{
    Camera, CustomPass, CustomPassId, FrameView, PassPoint, Result, Scene, Settings,
    continuity::Continuity,
    gpu::Capabilities,
    gpu_scene::{GpuScene, SceneView},
    graph::{Carryover, Graph},
    passes::{
        Context, ambient, bloom,
        camera::CameraTracker,
        composite::{Compositor, Output},
        custom::CustomPasses,
        debug, decals,
        environment::{EnvironmentCache, Surround},
        exposure::{self, Adaptation},
        fog::Froxels,
        gbuffer::{self, Needs},
        lights,
        lines::LineLayer,
        outputs::{self, Outputs},
        particles::ParticleSystem,
        raster::{MainView, Rasterizer},
        raymarch,
        reflections::{ReflectionMethod, Reflector, SharedRays},
        shading::{self, Illumination, LitColor},
        shadows::Shadows,
        temporal::{self, Samples},
        transparent::{LayerInputs, Transparency},
    },
    targets::Wanted,
};

/// What a frame is planned from.
pub(crate) struct Request<'a> {
    pub scene: &'a Scene,
    pub camera: &'a Camera,
    pub settings: &'a Settings,
    pub capabilities: &'a Capabilities,
    pub output: Output,
    pub wanted: Wanted,
    pub picks: &'a [UVec2],
    pub custom_passes: &'a [(CustomPassId, CustomPass)],
    /// Since the last frame.
    pub seconds: f32,
    /// The picture has nothing to do with the last one.
    pub cut: bool,
}

pub(crate) struct Plan {
    pub graph: Graph,
    pub view: FrameView,
    pub rasterizer: Rasterizer,
    pub reflections: ReflectionMethod,
    pub shadow_maps_drawn: usize,
    pub waiting_uploads: usize,
}

/// What planning remembers about the GPU's copy of a scene, which all its views share.
#[derive(Default)]
pub(crate) struct SceneCopy {
    gpu: GpuScene,
    rays: SharedRays,
}

/// What planning remembers about one view.
#[derive(Default)]
pub(crate) struct Planner {
    carryover: Carryover,
    scene: SceneView,
    continuity: Continuity,
    camera: CameraTracker,
    main_view: MainView,
    shadows: Shadows,
    environment: EnvironmentCache,
    reflector: Reflector,
    froxels: Froxels,
    lines: LineLayer,
    pub transparency: Transparency,
    particles: ParticleSystem,
    compositor: Compositor,
    adaptation: Adaptation,
    outputs: Outputs,
}

impl Planner {
    pub fn plan(&mut self, request: &Request, copy: &mut SceneCopy) -> Result<Plan> {
        let _span = tracing::trace_span!("plan").entered();
        let &Request { settings, capabilities, output, .. } = request;
        let mut whole = Graph::after(std::mem::take(&mut self.carryover));
        let graph = &mut whole;

        // What has changed, and where it is seen from.
        let scene = graph.for_scene(|graph| {
            copy.gpu.sync(request.scene, capabilities, settings.upload_kib, graph)
        })?;
        self.scene.follow(request.scene, &copy.gpu, graph);
        let surroundings = copy.gpu.surroundings(&self.scene, request.camera.position);
        let surround = Surround::of(request.scene.environment(), self.scene.lights.suns().first());
        let guess = || exposure::guess(&self.scene.lights, surround.mean_luminance, &surroundings);
        let exposure = self.adaptation.begin(graph, request, guess);
        let age = self.continuity.advance(request, self.scene.catching_up);
        let camera = self.camera.follow(graph, request, surroundings, age, &self.scene.new_syncs);
        let sdfs = &self.scene.sdfs;
        let context = &Context { settings, capabilities, scene, sdfs, camera, exposure };

        // Which surface each pixel shows.
        let visibility = self.main_view.draw(graph, context);
        let visibility = raymarch::draw(graph, context, visibility);
        let visibility = decals::project(graph, context, visibility);
        let custom = CustomPasses { passes: request.custom_passes, context, visibility };

        // The light in the scene.
        let shadows =
            self.shadows.update(graph, context, &self.scene.lights, &self.scene.disturbances);
        let lights = lights::bin(graph, context, &mut self.scene.lights, shadows);
        let environment = self.environment.update(graph, capabilities, surround, exposure.white());
        let illumination = Illumination::new(graph, context, lights, environment);

        // Opaque surfaces, with their ambient light and reflections.
        let reflections =
            self.reflector.prepare(graph, context, (request.scene, &copy.gpu), &mut copy.rays)?;
        let needs =
            Needs { occlusion: settings.ssao || settings.ssgi, reflections: reflections.are_on() };
        let gbuffer = gbuffer::prepass(graph, context, &visibility, &illumination, needs);
        let LitColor { color, last_color } = LitColor::new(graph, context);
        let ambient = ambient::gather(
            graph,
            context,
            &visibility,
            gbuffer.for_occlusion,
            &illumination,
            last_color,
        );
        let shaded = reflections.shading_targets(graph, color);
        shading::light_opaque(graph, context, &visibility, &illumination, ambient, shaded);
        let (surfaces, depth) = (gbuffer.for_reflections.as_ref(), visibility.depth);
        let motion =
            reflections.add(graph, context, surfaces, &illumination, shaded, [depth, color]);
        let color = custom.run(graph, PassPoint::AfterOpaque, color);

        // What lies between them and the camera.
        let fog = self.froxels.fill(graph, context, &illumination, depth);
        let layers =
            self.transparency.gather(graph, context, request, depth, self.main_view.pyramid());
        let particles = self.particles.simulate(graph, context, request, depth)?;
        let lines = self.lines.draw(graph, context, request.camera, depth);

        // All of it together, or a debug view in its place, on the way to the target.
        let samples = Samples { color, depth, motion: gbuffer.motion, reactive: None };
        if let Some(view) =
            debug::paint(graph, context, &visibility, &illumination, ambient, &samples)
        {
            let view = temporal::resolve(graph, context, Samples { color: view, ..samples });
            exposure::adapt(graph, context, color, request.seconds);
            self.compositor.composite(graph, context, (view, lines), exposure.applied, output);
        } else {
            let color = fog.apply(graph, context, [depth, color]);
            let samples = Samples { color, motion: motion.unwrap_or(gbuffer.motion), ..samples };
            let inputs = LayerInputs {
                illumination: &illumination,
                fog: &fog,
                reflections: &reflections,
                surfaces,
            };
            let samples =
                layers.as_ref().map_or(samples, |it| it.draw(graph, context, &inputs, samples));
            let samples = particles
                .map_or(samples, |it| it.draw(graph, context, &illumination, &fog, samples));
            let color = custom.run(graph, PassPoint::AfterTransparent, samples.color);
            let color = temporal::resolve(graph, context, Samples { color, ..samples });
            let color = custom.run(graph, PassPoint::AfterAntiAliasing, color);
            let adapted = exposure::adapt(graph, context, color, request.seconds);
            let color = bloom::spread(graph, context, color, adapted);
            self.compositor.composite(graph, context, (color, lines), adapted, output);
        }

        // What else the caller has asked for.
        outputs::pick(graph, context, request, &visibility, layers.as_ref());
        self.outputs.write(graph, context, request, visibility);
        self.main_view.remember(graph, context, visibility.depth);

        self.carryover = graph.finish();
        Ok(Plan {
            waiting_uploads: copy.gpu.waiting_uploads(),
            graph: whole,
            view: FrameView { view: context.camera.view, size: output.desc.size },
            rasterizer: context.camera.route,
            reflections: reflections.method,
            shadow_maps_drawn: illumination.lights.shadows.drawn,
        })
    }
}
