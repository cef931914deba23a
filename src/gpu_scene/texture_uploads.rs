//! Fills the layers of texture pages: at once, or over several frames from the coarsest level up.

use std::ops::Range;

use glam::UVec2;
use image::imageops::FilterType;
use rayon::prelude::*;

use crate::{
    Scene, TextureId,
    graph::{Graph, Texture},
    scene::{Encoding, SharedBytes},
};

/// Levels up to this size never wait, so that every texture has something to show.
const FIRST_SIDE: u32 = 16;

/// A layer that lacks some levels of its texture.
pub(super) struct Delivery {
    pub texture: TextureId,
    pub layer: Texture,
    pub encoding: Encoding,
    /// Whether enlarging repeats texels instead of interpolating them.
    pub blocky: bool,
    /// How many of the finest levels it lacks.
    pub missing: u32,
}

/// Uploads the smallest missing levels that fit into `budget` bytes, and at least one.
pub(super) fn deliver(scene: &Scene, deliveries: &mut [Delivery], budget: u64, graph: &mut Graph) {
    let mut levels = Vec::new();
    for (index, &Delivery { layer, encoding, missing, .. }) in deliveries.iter().enumerate() {
        let cost = |size: UVec2| match size.max_element() {
            ..=FIRST_SIDE => 0,
            _ => encoding.bytes(size),
        };
        levels.extend((0..missing).map(|level| (cost(layer.level(level).size), index, level)));
    }
    levels.sort_by_key(|&(bytes, index, level)| (bytes, index, std::cmp::Reverse(level)));
    let mut due: Vec<_> = deliveries.iter().map(|it| it.missing..it.missing).collect();
    let mut spent = 0;
    for (bytes, index, level) in levels {
        if spent > 0 && spent + bytes > budget {
            break;
        }
        (spent, due[index].start) = (spent + bytes, level);
    }
    let prepare = |(delivery, levels): (&Delivery, &Range<u32>)| {
        contents(&scene.textures[delivery.texture], delivery, levels.clone())
    };
    let contents: Vec<_> = deliveries.par_iter().zip(&due).map(prepare).collect();
    for ((delivery, levels), contents) in deliveries.iter_mut().zip(due).zip(contents) {
        delivery.missing = levels.start;
        for (level, bytes) in levels.zip(contents) {
            graph.upload_texture(delivery.layer.level(level), bytes);
        }
    }
}

/// Levels of a page that is larger than the texture are enlarged from the nearest that it has.
fn contents(texture: &crate::Texture, delivery: &Delivery, levels: Range<u32>) -> Vec<SharedBytes> {
    let sizes: Vec<_> = texture.level_sizes().collect();
    let plan = levels.map(|level| {
        let size = delivery.layer.level(level).size;
        (size, sizes.iter().rposition(|own| own.cmpge(size).all()).unwrap_or(0))
    });
    let plan: Vec<_> = plan.collect();
    let Some((&(_, first), &(_, last))) = plan.first().zip(plan.last()) else { return Vec::new() };
    let sources = texture.levels(first as u32..last as u32 + 1, delivery.encoding);
    let fit = |&(size, own): &(UVec2, usize)| {
        let (from, source) = (sizes[own], &sources[own - first]);
        if from == size {
            return source.clone();
        }
        let picture =
            image::ImageBuffer::<image::Rgba<u8>, _>::from_raw(from.x, from.y, source.as_ref());
        let filter = if delivery.blocky { FilterType::Nearest } else { FilterType::Triangle };
        let picture = picture.expect("a level is whole");
        image::imageops::resize(&picture, size.x, size.y, filter).into_raw().into()
    };
    plan.iter().map(fit).collect()
}
