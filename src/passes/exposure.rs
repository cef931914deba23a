//! Exposure. Light is multiplied by the last frame's before it is stored, which keeps it in the
//! range of half floats; `Composite` makes up the difference to this frame's.

use std::f32::consts::PI;

use super::Context;
use crate::{
    PassId,
    frame::Request,
    gpu_scene::{LightList, PlacedLight, Surroundings},
    graph::{Buffer, Graph, Texture},
    settings::Exposure,
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { EXPOSURE_CONSTANTS;
    HISTOGRAM_BINS = 256;
    BINS_PER_STOP = 4;
}

shader_struct! {
    pub(crate) struct ExposureRecord {
        factor: f32,
    }

    struct AdaptParams {
        compensation: f32,
        /// The shares of the way to the wanted exposure that one frame goes.
        brightening: f32,
        darkening: f32,
        /// The exposure for a black picture, whose lights may have been culled as too faint.
        expected: f32,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FrameExposure {
    /// What this frame's light is multiplied by.
    pub applied: Buffer,
    /// What the last frame's was, until `adapt` puts the next frame's here.
    pub other: Buffer,
    /// There is nothing to adapt from.
    starts: bool,
    expected: f32,
}

impl FrameExposure {
    /// The luminance of unlit white. Were it to follow automatic exposure, each would drive the other.
    pub fn white(&self) -> f32 {
        self.expected.max(1e-30).recip()
    }
}

#[derive(Default)]
pub(crate) struct Adaptation {
    was_automatic: bool,
}

impl Adaptation {
    /// `guess` is for automatic exposure, when it has no earlier frame or no light to go by.
    pub fn begin(
        &mut self,
        graph: &mut Graph,
        request: &Request,
        guess: impl FnOnce() -> f32,
    ) -> FrameExposure {
        let exposure = request.settings.exposure;
        let continued = std::mem::replace(&mut self.was_automatic, exposure == Exposure::Auto);
        let starts = !continued || request.cut;
        let [applied, other] = graph.history_buffers::<ExposureRecord>("exposure");
        let expected = if let Exposure::Fixed(factor) = exposure { factor } else { guess() };
        if starts || exposure != Exposure::Auto {
            graph.upload(applied, 0, &[expected]);
        }
        FrameExposure { applied, other, starts, expected }
    }
}

/// Near enough to the right exposure that the first frame's light fits in half floats.
pub(crate) fn guess(lights: &LightList, environment: f32, surroundings: &Surroundings) -> f32 {
    let (suns, locals) = lights.all.split_at(lights.sun_count);
    let sun_lux: f32 = suns.iter().map(|sun| sun.strength).sum();
    let Surroundings { bounds, .. } = surroundings;
    let lux =
        |light: &PlacedLight| light.strength / bounds.distances(light.position).1.powi(2) as f32;
    let luminance = environment + (sun_lux + locals.iter().map(lux).sum::<f32>()) / PI;
    if luminance > 0.0 { luminance.recip().clamp(1e-9, 1e9) } else { 1.0 }
}

/// Returns the exposure to show `color` at.
pub(crate) fn adapt(graph: &mut Graph, context: &Context, color: Texture, seconds: f32) -> Buffer {
    let FrameExposure { applied, other: adapted, starts, expected } = context.exposure;
    if context.settings.exposure != Exposure::Auto {
        return applied;
    }
    let settings = &context.settings.auto_exposure;
    let instant = starts || settings.seconds == 0.0;
    let share =
        |speed: f32| if instant { 1.0 } else { 1.0 - (-speed * seconds / settings.seconds).exp() };
    let histogram = graph.zeroed_buffer::<u32>("histogram", HISTOGRAM_BINS.into());
    graph
        .node(PassId::AutoExposure, "exposure/histogram")
        .read("color", color)
        .read("exposure", applied)
        .write("histogram", histogram)
        .dispatch((color.size + 3) / 4);
    graph
        .node(PassId::AutoExposure, "exposure/adapt")
        .params(AdaptParams {
            compensation: settings.compensation,
            brightening: share(1.0),
            darkening: share(3.0),
            expected,
        })
        .read("histogram", histogram)
        .read("exposure", applied)
        .write("adapted", adapted)
        .dispatch_list(1);
    adapted
}
