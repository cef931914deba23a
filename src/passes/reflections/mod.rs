//! Reflections: rays through the acceleration structure or the depth buffer, and one denoiser for both.

mod denoise;
mod samples;
mod screen;
mod traced;

use std::{fmt, sync::Arc};

use samples::RaySamples;
pub(crate) use traced::RAY_CONSTANTS;
use traced::{RayScene, Traceable};

use super::{
    Context,
    gbuffer::Surfaces,
    shading::{Illumination, Shaded},
};
use crate::{
    Result, Scene,
    gpu_scene::GpuScene,
    graph::{Graph, Texture, TextureDesc},
    settings::{Reflections, Tracer},
};

/// Hit shading binds more than WebGPU's defaults allow.
const TRACING_BUFFERS: u32 = 11;

/// How a frame's reflections were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReflectionMethod {
    /// From the environment alone.
    Off,
    /// From what is on the screen, for the given reason.
    ScreenSpace(&'static str),
    /// Ray traced, by ray queries.
    RayQueries,
    /// Ray traced, by a ray-tracing pipeline.
    RayPipeline,
}

impl fmt::Display for ReflectionMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => {
                f.write_str("off, as they are switched off or there is nothing to reflect")
            }
            Self::ScreenSpace(reason) => write!(f, "in screen space, as {reason}"),
            Self::RayQueries => f.write_str("ray traced, as the device has ray queries"),
            Self::RayPipeline => f.write_str("ray traced, as the device has ray-tracing pipelines"),
        }
    }
}

impl ReflectionMethod {
    pub(crate) fn traces_rays(self) -> bool {
        matches!(self, Self::RayQueries | Self::RayPipeline)
    }

    pub(crate) fn choose(context: &Context) -> Self {
        let Context { settings, capabilities, scene, sdfs, .. } = context;
        let wanted = |tracer: &&Tracer| [Tracer::Auto, **tracer].contains(&settings.tracer);
        Self::ScreenSpace(match (settings.reflections, capabilities.tracers.iter().find(wanted)) {
            _ if scene.workload.jobs == 0 && sdfs.buffer.is_none() => return Self::Off,
            (Reflections::Off, _) => return Self::Off,
            (Reflections::Ssr, _) => "the settings ask for it",
            _ if scene.workload.jobs == 0 => "the scene has no meshes to trace",
            _ if !cfg!(ray_tracing) => "this build has no ray tracing",
            _ if capabilities.tracers.is_empty() => "the device has no ray tracing",
            (_, None) => "the device lacks the tracer that the settings ask for",
            _ if capabilities.max_storage_buffers < TRACING_BUFFERS => {
                "the device's limits are too low to shade hits"
            }
            _ if scene.workload.instance_slots > capabilities.max_traced_instances => {
                "the scene has more instances than the device can trace"
            }
            (_, Some(Tracer::Pipeline)) => return Self::RayPipeline,
            (_, Some(_)) => return Self::RayQueries,
        })
    }
}

/// What planning remembers of a scene's acceleration structures, which all its views share.
#[derive(Default)]
pub(crate) struct SharedRays {
    scene: Option<RayScene>,
    /// Each view whose latest frame traced rays holds a clone.
    users: Arc<()>,
}

#[derive(Default)]
pub(crate) struct Reflector {
    claim: Option<Arc<()>>,
}

/// The reflections of one frame.
pub(crate) struct FrameReflections {
    pub method: ReflectionMethod,
    traceable: Option<Traceable>,
}

impl Reflector {
    /// Chooses the method, and updates the acceleration structures if it needs them.
    pub fn prepare(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        (scene, gpu): (&Scene, &GpuScene),
        rays: &mut SharedRays,
    ) -> Result<FrameReflections> {
        let method = ReflectionMethod::choose(context);
        self.claim = None;
        let others_trace = Arc::strong_count(&rays.users) > 1;
        rays.scene.take_if(|it| {
            if method.traces_rays() { !it.suits(context, others_trace) } else { !others_trace }
        });
        let traceable = if method.traces_rays() {
            self.claim = Some(rays.users.clone());
            Some(RayScene::update(&mut rays.scene, graph, context, scene, gpu)?)
        } else {
            rays.scene.iter_mut().for_each(|scene| scene.hold(graph));
            None
        };
        Ok(FrameReflections { method, traceable })
    }
}

impl FrameReflections {
    pub fn are_on(&self) -> bool {
        self.method != ReflectionMethod::Off
    }

    /// Where opaque shading must write, for the light to end up in `lit`.
    pub fn shading_targets(&self, graph: &mut Graph, lit: Texture) -> Shaded {
        let mut texture = |name| {
            self.are_on().then(|| graph.texture(name, TextureDesc::new(lit.size, lit.format)))
        };
        Shaded {
            color: texture("color without reflections").unwrap_or(lit),
            specular_weights: texture("specular weights"),
        }
    }

    /// Completes `lit`. Returns the motion of what each pixel mostly shows, which may be a reflection.
    pub fn add(
        &self,
        graph: &mut Graph,
        context: &Context,
        surfaces: Option<&Surfaces>,
        illumination: &Illumination,
        shaded: Shaded,
        [depth, lit]: [Texture; 2],
    ) -> Option<Texture> {
        let (surfaces, color, weights) = (surfaces?, shaded.color, shaded.specular_weights?);
        let samples = match &self.traceable {
            Some(scene) => {
                scene.trace(graph, context, self.method, surfaces, illumination, weights)
            }
            None => screen::trace(graph, context, surfaces, illumination, [depth, color, weights]),
        };
        Some(denoise::composite(
            graph,
            context,
            surfaces,
            illumination,
            &samples,
            [color, weights, lit],
        ))
    }
}
