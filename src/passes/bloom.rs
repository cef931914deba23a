//! Bloom: a share of each pixel's light is taken from it and spread over ever wider surroundings.

use wgpu::TextureFormat;

use super::Context;
use crate::{
    PassId,
    graph::{Buffer, Graph, Texture, TextureDesc},
    settings::Background,
    shader_types::shader_struct,
};

/// Halving stops at this height, so the glow covers as much of the picture at any size.
const COARSEST_HEIGHT: u32 = 24;

shader_struct! {
    struct UpParams {
        /// Of the level itself, beside all the coarser ones.
        share: f32,
    }

    struct ApplyParams {
        strength: f32,
        transparent: u32,
    }
}

/// `adapted` is the exposure that `color` will be shown at.
pub(crate) fn spread(
    graph: &mut Graph,
    context: &Context,
    color: Texture,
    adapted: Buffer,
) -> Texture {
    let settings = context.settings;
    if !settings.bloom || settings.bloom_strength == 0.0 {
        return color;
    }
    let desc = |size| TextureDesc::new(size, TextureFormat::Rgba16Float);
    let mut levels: Vec<Texture> = Vec::new();
    while levels.last().is_none_or(|level| level.size.y > COARSEST_HEIGHT) {
        let finer = *levels.last().unwrap_or(&color);
        // Rounding up keeps a texel on exactly 2×2 finer ones, so that each of those counts alike.
        let level = graph.texture("bloom level", desc((finer.size + 1) / 2));
        graph
            .node(PassId::Bloom, "bloom/down")
            .flag("FIRST", levels.is_empty())
            .read("finer", finer)
            .write("level", level)
            .dispatch(level.size);
        levels.push(level);
    }
    let mut glow = levels[levels.len() - 1];
    for (coarser_levels, &level) in levels.iter().rev().enumerate().skip(1) {
        let sum = graph.texture("bloom sum", desc(level.size));
        graph
            .node(PassId::Bloom, "bloom/up")
            .params(UpParams { share: 1.0 / (coarser_levels + 1) as f32 })
            .read("level", level)
            .read("coarser", glow)
            .write("sum", sum)
            .dispatch(sum.size);
        glow = sum;
    }
    let bloomed = graph.texture("bloomed", desc(color.size));
    let transparent = (settings.background == Background::Transparent).into();
    graph
        .node(PassId::Bloom, "bloom/apply")
        .params(ApplyParams { strength: settings.bloom_strength, transparent })
        .read("color", color)
        .read("glow", glow)
        .read("exposure", context.exposure.applied)
        .read("adapted", adapted)
        .write("bloomed", bloomed)
        .dispatch(bloomed.size);
    bloomed
}
