//! Depth pyramids. `wgsl/hiz/levels.wgsl` describes the layout.

use glam::UVec2;

use crate::{
    PassId,
    graph::{Buffer, Graph, Texture},
    shader_types::shader_struct,
};

const LEVELS_PER_DISPATCH: u32 = 6;

shader_struct! {
    struct ReduceParams {
        size: UVec2,
        first_level: u32,
        keeps_nearest: u32,
    }
}

/// The floats in the pyramid of a picture of this size.
pub(crate) fn length(size: UVec2) -> u64 {
    2 * u64::from(((size + 1) / 2).element_product()) + 64
}

/// Each texel gets the farthest depth under it, for occlusion culling.
pub(crate) fn build_farthest(graph: &mut Graph, pass: PassId, depth: Texture, pyramid: Buffer) {
    // Culling needs no level with fewer than three texels across.
    let levels = (depth.size.max_element() / 3).max(1).ilog2() + 1;
    build(graph, pass, depth, pyramid, levels, false);
}

/// Each texel gets the nearest depth under it, for tracing rays. Returns the number of levels too.
pub(crate) fn build_nearest(graph: &mut Graph, pass: PassId, depth: Texture) -> (Buffer, u32) {
    let pyramid = graph.buffer::<f32>("nearest depths", length(depth.size));
    build(graph, pass, depth, pyramid, LEVELS_PER_DISPATCH, true);
    (pyramid, LEVELS_PER_DISPATCH)
}

fn build(
    graph: &mut Graph,
    pass: PassId,
    depth: Texture,
    pyramid: Buffer,
    levels: u32,
    nearest: bool,
) {
    for first_level in (0..levels).step_by(LEVELS_PER_DISPATCH as usize) {
        graph
            .node(pass, "hiz/reduce")
            .params(ReduceParams { size: depth.size, first_level, keeps_nearest: nearest.into() })
            .read("depth", depth)
            .write("pyramid", pyramid)
            .dispatch(((depth.size - 1) >> (first_level + 2)) + 1);
    }
}
