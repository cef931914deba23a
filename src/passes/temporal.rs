//! Temporal anti-aliasing and upscaling, which are one filter: each frame samples other places
//! within the pixels, and a history at the output size gathers the samples.

use glam::{UVec2, Vec2};
use wgpu::TextureFormat;

use super::Context;
use crate::{
    PassId, Settings,
    continuity::Age,
    graph::{Graph, Texture, TextureDesc},
    settings::{DebugView, ToneMap},
    shader_types::shader_struct,
};

/// A view counts as at rest after this many frames without a change. Until then the history is
/// still checked, which clears what the last change left behind.
const FRAMES_TO_REST: u32 = 4;
/// The first frames at rest count less, as the denoisers before this pass are still converging.
const RAMP_FRAMES: u32 = 16;

shader_struct! {
    struct ResolveParams {
        /// What the history's weight is multiplied by. 0 if there is none.
        retention: f32,
        /// Multiplies the reactive mask. 0 if there is none.
        reactivity: f32,
        shoulder: Vec2,
    }

    struct SharpenParams {
        sharpness: f32,
    }
}

/// Where and how finely a frame samples the picture.
#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub output_size: UVec2,
    pub render_size: UVec2,
    /// By how much the picture is shifted, in normalised device coordinates.
    pub jitter: Vec2,
    /// The width that one sample stands for, in rendered pixels. Textures and highlights are
    /// filtered over this, and the history does the rest.
    pub footprint: f32,
    /// For how many frames nothing has changed, if the view is at rest.
    rest: Option<u32>,
}

impl Sampling {
    pub fn new(settings: &Settings, output_size: UVec2, age: Age) -> Self {
        let render_size =
            (output_size.as_vec2() * settings.upscale).round().as_uvec2().max(UVec2::ONE);
        let plain =
            Self { output_size, render_size, jitter: Vec2::ZERO, footprint: 1.0, rest: None };
        if !settings.is_temporal() {
            return plain;
        }
        let at_rest = age.still_frames >= FRAMES_TO_REST.min(age.frames);
        // A lone first frame has no history to filter it.
        let footprint = match (age.frames, at_rest) {
            (0, _) => 1.0,
            (_, false) => 0.4 * settings.upscale,
            (_, true) => 0.25 * settings.upscale,
        };
        Self {
            jitter: jitter(age.frames) * 2.0 / render_size.as_vec2(),
            footprint,
            rest: at_rest.then_some(age.still_frames),
            ..plain
        }
    }
}

/// Halton points, wrapped so that the first is the pixel's centre. The noise of other passes
/// follows another sequence, so the two are not correlated.
fn jitter(frame: u32) -> Vec2 {
    let radical_inverse = |base: u32| {
        let (mut rest, mut place, mut sum) = (frame % 5184, 1.0, 0.0);
        while rest > 0 {
            place /= base as f32;
            sum += place * (rest % base) as f32;
            rest /= base;
        }
        sum
    };
    (Vec2::new(radical_inverse(2), radical_inverse(3)) + 0.5).fract() - 0.5
}

/// Up to what light the tone mapper is linear, and by how much more it is halfway from there to white.
fn shoulder(settings: &Settings) -> Vec2 {
    match settings.tonemap {
        _ if settings.debug_view != DebugView::Off => Vec2::new(1e30, 1.0),
        ToneMap::None => Vec2::new(1e30, 1.0),
        ToneMap::Neutral => Vec2::new(0.8, 0.24),
        ToneMap::Agx => Vec2::new(0.0, 0.69),
        ToneMap::Aces => Vec2::new(0.0, 0.43),
    }
}

/// One frame at the render size.
#[derive(Clone, Copy)]
pub(crate) struct Samples {
    pub color: Texture,
    pub depth: Texture,
    pub motion: Texture,
    /// From 0 to 1 in its first channel: how much of a pixel is something that `motion` does not
    /// describe, such as a blended surface. That much of its history is dropped.
    pub reactive: Option<Texture>,
}

/// Returns the picture at the output size.
pub(crate) fn resolve(graph: &mut Graph, context: &Context, samples: Samples) -> Texture {
    let (settings, sampling) = (context.settings, context.camera.sampling);
    if !settings.is_temporal() {
        return samples.color;
    }
    let upscales = settings.upscale < 1.0;
    let pass = if upscales { PassId::Upscale } else { PassId::TaaResolve };
    let desc = |format| TextureDesc::new(sampling.output_size, format);
    let colors = graph.history("resolved", desc(TextureFormat::Rgba16Float));
    let statistics = graph.history("resolve statistics", desc(TextureFormat::Rgba16Float));
    let fronts = graph.history("resolve fronts", desc(TextureFormat::Rg32Uint));
    let ramp = sampling.rest.filter(|&frames| frames < RAMP_FRAMES);
    let retention = ramp.map_or(1.0, |frames| frames as f32 / (frames + 1) as f32);
    graph
        .node(pass, "temporal/resolve")
        .flag("UPSCALE", upscales)
        .flag("AT_REST", sampling.rest.is_some())
        .params(ResolveParams {
            retention: retention * f32::from(colors.valid),
            reactivity: samples.reactive.is_some().into(),
            shoulder: shoulder(settings),
        })
        .with(context)
        .read("color", samples.color)
        .read("depth", samples.depth)
        .read("motion", samples.motion)
        .read("reactive", samples.reactive.unwrap_or(samples.motion))
        .read("last_colors", colors.previous)
        .read("last_statistics", statistics.previous)
        .read("last_fronts", fronts.previous)
        .write("colors", colors.current)
        .write("statistics", statistics.current)
        .write("fronts", fronts.current)
        .dispatch(sampling.output_size);
    // By the end of the ramp, nothing of a resampled history is left to sharpen.
    if settings.sharpness == 0.0 || (sampling.rest.is_some() && ramp.is_none()) {
        return colors.current;
    }
    let sharpened = graph.texture("sharpened", desc(TextureFormat::Rgba16Float));
    graph
        .node(pass, "temporal/sharpen")
        .params(SharpenParams { sharpness: settings.sharpness })
        .read("colors", colors.current)
        .read("statistics", statistics.current)
        .write("sharpened", sharpened)
        .dispatch(sampling.output_size);
    sharpened
}
