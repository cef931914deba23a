//! Bins spot and point lights into cells of the view. `wgsl/lights/grid.wgsl` describes the grid.

use glam::UVec2;

use super::{Context, cleared_buffer, shadows::ShadowMaps};
use crate::{
    PassId,
    gpu_scene::LightList,
    graph::{Bindings, Buffer, Graph, NodeBuilder},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { LIGHT_CONSTANTS;
    LIGHT_SLICES = 32;
    SLICES_PER_OCTAVE = 4;
}

/// Tiles grow until the grid fits in this many words.
const GRID_BUDGET: u64 = 12 << 20;
/// The size of the binning shader's workgroups.
const THREADS_PER_LIGHT: u32 = 64;

shader_struct! {
    pub(crate) struct Lighting {
        tiles: UVec2,
        tile_size: u32,
        summary_words: u32,
        sun_count: u32,
        local_count: u32,
        slices_start: f32,
        first_slice: f32,
    }
}

pub(crate) struct Lights {
    lighting: Buffer,
    list: Buffer,
    grid: Buffer,
    pub shadows: ShadowMaps,
}

pub(crate) fn bin(
    graph: &mut Graph,
    context: &Context,
    lights: &mut LightList,
    shadows: ShadowMaps,
) -> Lights {
    let camera = &context.camera;
    let local_count = (lights.all.len() - lights.sun_count) as u32;
    let (words, summary_words) = (local_count.div_ceil(32), local_count.div_ceil(32 * 32));
    let tiles = |tile_size: u32| (camera.size + tile_size - 1) / tile_size;
    let grid_words = |tile_size| {
        u64::from(tiles(tile_size).element_product() * LIGHT_SLICES)
            * u64::from(words + summary_words)
    };
    let mut tile_size = camera.size.max_element().div_ceil(32).next_power_of_two().max(16);
    while grid_words(tile_size) > GRID_BUDGET && tiles(tile_size) != UVec2::ONE {
        tile_size *= 2;
    }
    let lighting = Lighting {
        tiles: tiles(tile_size),
        tile_size,
        summary_words,
        sun_count: lights.sun_count as u32,
        local_count,
        slices_start: camera.distances.start,
        first_slice: (camera.distances.end - camera.distances.start)
            / (1 << (LIGHT_SLICES / SLICES_PER_OCTAVE)) as f32,
    };
    let lighting = graph.buffer_of("lighting", &[lighting]);
    let list = lights.flush(&shadows.lights, graph);
    let grid = cleared_buffer(graph, PassId::LightCull, "light grid", grid_words(tile_size));
    graph
        .node(PassId::LightCull, "lights/bin")
        .with(context)
        .read("lighting", lighting)
        .read("lights", list)
        .write("light_grid", grid)
        .dispatch_list(local_count * THREADS_PER_LIGHT);
    Lights { lighting, list, grid, shadows }
}

/// For `shading/direct.wgsl`.
impl Bindings for Lights {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.with(&self.shadows)
            .read("lighting", self.lighting)
            .read("lights", self.list)
            .read("light_grid", self.grid)
    }
}
