//! Draws particles in compute: lists each sprite under the screen cells that it touches, sorts the
//! list by cell and distance, and blends each pixel's sprites from front to back.

use glam::{UVec2, Vec2, Vec4};
use wgpu::TextureFormat;

use super::Particles;
use crate::{
    PassId,
    graph::{Buffer, Graph, NodeBuilder, TextureDesc},
    passes::{Context, fog::FrameFog, shading::Illumination, temporal::Samples},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { PARTICLE_CONSTANTS;
    /// The side in pixels of a tile, which is the smallest cell.
    SPRITE_TILE = 16;
    /// The size of a workgroup, the pixels in a tile, and the number of digits in sorting.
    SPRITE_GROUP = SPRITE_TILE * SPRITE_TILE;
    /// Cells can double this many times, less one, which is enough for one to cover any picture.
    SPRITE_LEVELS = 13;
}

const PASS: PassId = PassId::ParticlesDraw;
/// The list has room for this many entries for each sprite and for each tile. If that is too few,
/// the GPU chooses larger cells.
const ROOM_PER_SPRITE: u64 = 3;
const ROOM_PER_TILE: u64 = 128;
/// Sorting splits the list among at most this many workgroups.
const MAX_BLOCKS: u32 = 1024;

shader_struct! {
    /// A particle as the camera sees it.
    pub(crate) struct Sprite {
        /// The first and the last pixel, each as two u16. All ones if it is not seen.
        pixels: UVec2,
        distance: f32,
        emitter: u32,
        center: Vec2,
        /// Four f16: exposed light and opacity.
        color: UVec2,
        /// The rows of the matrix from pixels to its own square, which reaches from -1 to 1.
        axes: Vec4,
        /// Four bytes: how bright each quarter is, where 64 is the mean.
        shading: u32,
        /// The share of its life that has passed.
        life: f32,
        /// One over the distance within which it fades.
        hardness: f32,
        /// The fog's light in front of it, as three floats with one exponent.
        haze: u32,
    }

    struct SpriteParams {
        tiles: UVec2,
        sprite_count: u32,
        capacity: u32,
        /// The number of counts in each row.
        columns: u32,
        /// The lowest bit of the digit that is sorted by.
        shift: u32,
        /// Multiplies the reactive mask so far. 0 if there is none.
        reactivity: f32,
        pad: u32,
    }
}

/// Pairs of a key and a sprite's index.
struct List {
    params: SpriteParams,
    entries: Buffer,
    /// What `particles/cells.wgsl` calls a `Binning`.
    binning: Buffer,
}

impl Particles {
    pub fn draw(
        &self,
        graph: &mut Graph,
        context: &Context,
        illumination: &Illumination,
        fog: &FrameFog,
        below: Samples,
    ) -> Samples {
        let (size, count) = (context.camera.size, self.params.count);
        let tiles = (size + SPRITE_TILE - 1) / SPRITE_TILE;
        let (sprite_count, tile_count) = (u64::from(count), u64::from(tiles.element_product()));
        let capacity = (ROOM_PER_SPRITE * sprite_count + ROOM_PER_TILE * tile_count)
            .min(sprite_count * tile_count)
            .min(context.capabilities.max_buffer_size / size_of::<UVec2>() as u64)
            .min(1 << 30) as u32;
        let columns = count.div_ceil(SPRITE_GROUP);
        let reactivity = below.reactive.is_some().into();
        let params = SpriteParams {
            tiles,
            sprite_count: count,
            capacity,
            columns,
            shift: 0,
            reactivity,
            pad: 0,
        };

        let sprites = graph.buffer::<Sprite>("sprites", sprite_count);
        let counts = graph.buffer::<u32>("sprite counts", (SPRITE_LEVELS * columns).into());
        let depth_range = graph.zeroed_buffer::<u32>("sprite depths", 2);
        graph
            .node(PASS, "particles/project")
            .flag("LIT", self.any_lit)
            .with(context)
            .with(illumination)
            .with(fog)
            .with(self)
            .read("particles", self.list)
            .write("sprites", sprites)
            .write("counts", counts)
            .write("depth_range", depth_range)
            .dispatch_list(count);
        let totals = scan(graph, params, counts, SPRITE_LEVELS);
        let list = List {
            params,
            entries: graph.buffer::<UVec2>("sprite list", capacity.into()),
            binning: graph.buffer::<u32>("sprite binning", 3),
        };
        graph
            .node(PASS, "particles/list")
            .params(params)
            .read("sprites", sprites)
            .read("counts", counts)
            .read("totals", totals)
            .read("depth_range", depth_range)
            .write("entries", list.entries)
            .write("binning", list.binning)
            .dispatch_list(count);
        let spans = list.sort(graph);

        let color = graph.texture("with particles", TextureDesc::new(size, below.color.format));
        let reactive = graph.texture("reactive", TextureDesc::new(size, TextureFormat::R32Float));
        list.node(graph, "particles/blend", params)
            .flag("TEXTURED", self.any_textured)
            .with(context)
            .read("emitters", self.emitters)
            .read("sprites", sprites)
            .read("entries", list.entries)
            .read("spans", spans)
            .read("depth", below.depth)
            .read("below", below.color)
            .read("reactive_below", below.reactive.unwrap_or(below.depth))
            .write("color", color)
            .write("reactive", reactive)
            .dispatch(size);
        Samples { color, reactive: Some(reactive), ..below }
    }
}

impl List {
    fn node<'g>(
        &self,
        graph: &'g mut Graph,
        module: &'static str,
        params: SpriteParams,
    ) -> NodeBuilder<'g> {
        graph.node(PASS, module).params(params).read("binning", self.binning)
    }

    /// A stable radix sort, a byte at a time. Returns where each cell's entries start and end.
    fn sort(&self, graph: &mut Graph) -> Buffer {
        let SpriteParams { capacity, tiles, .. } = self.params;
        let columns = capacity.div_ceil(8 * SPRITE_GROUP).min(MAX_BLOCKS);
        let (params, threads) = (SpriteParams { columns, ..self.params }, columns * SPRITE_GROUP);
        let counts = graph.buffer::<u32>("digit counts", threads.into());
        let (mut from, mut to) = (self.entries, graph.buffer::<UVec2>("sorting", capacity.into()));
        for shift in [0, 8, 16, 24] {
            let params = SpriteParams { shift, ..params };
            self.node(graph, "particles/count_digits", params)
                .read("entries", from)
                .write("counts", counts)
                .dispatch_list(threads);
            let totals = scan(graph, params, counts, SPRITE_GROUP);
            self.node(graph, "particles/scatter", params)
                .read("entries", from)
                .read("counts", counts)
                .read("totals", totals)
                .write("sorted", to)
                .dispatch_list(threads);
            (from, to) = (to, from);
        }
        let spans = graph.zeroed_buffer::<UVec2>("sprite spans", tiles.element_product().into());
        self.node(graph, "particles/spans", params)
            .read("entries", self.entries)
            .write("spans", spans)
            .dispatch_list(threads);
        spans
    }
}

/// Replaces each count by the sum of those before it in its row. Returns the sums of the rows.
fn scan(graph: &mut Graph, params: SpriteParams, counts: Buffer, rows: u32) -> Buffer {
    let totals = graph.buffer::<u32>("row totals", rows.into());
    let node = graph.node(PASS, "particles/scan").params(params);
    node.write("counts", counts).write("totals", totals).dispatch_list(rows * SPRITE_GROUP);
    totals
}
