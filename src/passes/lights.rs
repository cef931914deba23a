//! Bins spot and point lights into cells. `wgsl/lights/grid.wgsl` describes the grids.

use glam::UVec2;

use super::{Context, cleared_buffer, shadows::ShadowMaps};
use crate::{
    PassId,
    gpu_scene::{Boxes, LightList},
    graph::{Bindings, Buffer, Graph, NodeBuilder},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { LIGHT_CONSTANTS;
    LIGHT_SLICES = 32;
    SLICES_PER_OCTAVE = 4;
    /// Cells around the camera double in size this many times on the way out.
    WORLD_OCTAVES = 6;
    THREADS_PER_LIGHT = 256;
}

/// Cells grow until a grid fits in this many words.
const GRID_BUDGET: u64 = 12 << 20;

shader_struct! {
    pub(crate) struct Lighting {
        tiles: UVec2,
        /// In pixels; 0 for a grid around the camera.
        tile_size: u32,
        summary_words: u32,
        sun_count: u32,
        local_count: u32,
        slices_start: f32,
        first_slice: f32,
    }
}

impl Lighting {
    fn grid_words(&self) -> u64 {
        let cells = self.tiles.element_product() * LIGHT_SLICES;
        u64::from(cells) * u64::from(self.local_count.div_ceil(32) + self.summary_words)
    }

    fn with_fewer_tiles_if_needed(mut self) -> Self {
        while self.grid_words() > GRID_BUDGET && self.tiles != UVec2::ONE {
            (self.tiles, self.tile_size) = ((self.tiles + 1) / 2, self.tile_size * 2);
        }
        self
    }
}

pub(crate) struct Grid {
    layout: Lighting,
    lighting: Buffer,
    cells: Buffer,
}

pub(crate) struct Lights {
    list: Buffer,
    in_view: Grid,
    pub shadows: ShadowMaps,
}

pub(crate) fn bin(
    graph: &mut Graph,
    context: &Context,
    lights: &mut LightList,
    shadows: ShadowMaps,
) -> Lights {
    let local_count = (lights.all.len() - lights.sun_count) as u32;
    let layout =
        Lighting { sun_count: lights.sun_count as u32, ..in_view(context, 32, local_count) };
    let list = lights.flush(&shadows.lights, graph);
    Lights { list, in_view: Grid::fill(graph, context, layout, Binned::Lights(list)), shadows }
}

/// A grid of the same kind, with decals in place of lights. They are smaller, and so are its tiles.
pub(crate) fn bin_decals(graph: &mut Graph, context: &Context, decals: Boxes) -> Grid {
    Grid::fill(graph, context, in_view(context, 64, decals.count), Binned::Decals(decals.list))
}

fn in_view(context: &Context, tiles_across: u32, local_count: u32) -> Lighting {
    let camera = &context.camera;
    let tile_size = camera.size.max_element().div_ceil(tiles_across).next_power_of_two().max(16);
    let octaves = LIGHT_SLICES / SLICES_PER_OCTAVE;
    Lighting {
        tiles: (camera.size + tile_size - 1) / tile_size,
        tile_size,
        summary_words: local_count.div_ceil(32 * 32),
        sun_count: 0,
        local_count,
        slices_start: camera.distances.start,
        first_slice: (camera.distances.end - camera.distances.start) / (1 << octaves) as f32,
    }
}

/// A second grid, for rays, which can hit things outside the view.
pub(crate) fn bin_around_camera(graph: &mut Graph, context: &Context, lights: &Lights) -> Grid {
    let (_, reach) = context.camera.surroundings.bounds.distances(context.camera.view.origin);
    let first_slice = reach as f32 / (1 << WORLD_OCTAVES) as f32;
    let layout =
        Lighting { tiles: UVec2::new(32, 16), tile_size: 0, first_slice, ..lights.in_view.layout };
    Grid::fill(graph, context, layout, Binned::Lights(lights.list))
}

enum Binned {
    Lights(Buffer),
    Decals(Buffer),
}

impl Grid {
    fn fill(graph: &mut Graph, context: &Context, layout: Lighting, binned: Binned) -> Self {
        let (pass, name, list) = match binned {
            Binned::Lights(list) => (PassId::LightCull, "lights", list),
            Binned::Decals(list) => (PassId::Decals, "decals", list),
        };
        let layout = layout.with_fewer_tiles_if_needed();
        let lighting = graph.buffer_of("lighting", &[layout]);
        let cells = cleared_buffer(graph, pass, "light grid", layout.grid_words());
        graph
            .node(pass, "lights/bin")
            .flag("DECALS", pass == PassId::Decals)
            .flag("AROUND_CAMERA", layout.tile_size == 0)
            .with(context)
            .read("lighting", lighting)
            .read(name, list)
            .write("light_grid", cells)
            .dispatch_list(layout.local_count * THREADS_PER_LIGHT);
        Self { layout, lighting, cells }
    }
}

impl Bindings for Grid {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read("lighting", self.lighting).read("light_grid", self.cells)
    }
}

/// For `shading/direct.wgsl`.
impl Bindings for Lights {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.with(&self.shadows).with(&self.in_view).read("lights", self.list)
    }
}
