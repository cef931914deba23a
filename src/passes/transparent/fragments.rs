//! The per-pixel lists of see-through surfaces. `wgsl/transparent/fragment.wgsl` describes them.

use glam::{UVec2, UVec4};
use wgpu::TextureFormat;

use crate::{
    PassId,
    graph::{Bindings, Buffer, DrawTarget, Graph, NodeBuilder, Texture, TextureDesc},
    mesh::geometry::MAX_CLUSTER_TRIANGLES,
    passes::{
        Context, clear,
        cull::{DrawLists, Occlusion, Purpose},
    },
    shader_types::shader_struct,
};

/// A node's number shares a word with a triangle's.
const MAX_NODES: u32 = u32::MAX / MAX_CLUSTER_TRIANGLES;
/// The pool starts with a node for each pixel, and at least this many.
const LEAST_POOL: u32 = 1 << 20;

shader_struct! {
    /// Places are counted in nodes.
    pub(crate) struct FragmentLayout {
        width: u32,
        height: u32,
        first_reserved: u32,
        first_pooled: u32,
        end: u32,
    }
}

impl FragmentLayout {
    /// With `wanted` nodes in the pool, as far as `max_bytes` allow.
    fn new(size: UVec2, wanted: u32, max_bytes: u64) -> Self {
        let room = (max_bytes / size_of::<UVec4>() as u64).min(MAX_NODES.into()) as u32;
        let pixels = size.element_product();
        let first_reserved = (1 + pixels).div_ceil(4);
        // Where room is short, pixels without a surface must not hold on to it.
        let reserved = if first_reserved + 2 * pixels <= room { pixels } else { 0 };
        let first_pooled = first_reserved + reserved;
        let end = first_pooled.saturating_add(wanted.max(pixels).max(LEAST_POOL)).min(room);
        let end = end.max(first_pooled);
        Self { width: size.x, height: size.y, first_reserved, first_pooled, end }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fragments {
    buffer: Buffer,
    layout: Buffer,
    opaque_depth: Texture,
    /// How many fragments the pool holds.
    pub(super) pool: u32,
}

impl Fragments {
    pub(super) fn empty(
        graph: &mut Graph,
        context: &Context,
        opaque_depth: Texture,
        wanted: u32,
    ) -> Self {
        let layout =
            FragmentLayout::new(opaque_depth.size, wanted, context.capabilities.max_buffer_size);
        let buffer = graph.buffer::<UVec4>("fragments", layout.end.into());
        clear(graph, PassId::Transparent, buffer, layout.first_reserved);
        let pool = layout.end - layout.first_pooled;
        Self { buffer, layout: graph.buffer_of("fragment layout", &[layout]), opaque_depth, pool }
    }

    /// For `transparent/append.wgsl`.
    pub fn for_writing<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.write("fragments", self.buffer)
            .read("fragment_layout", self.layout)
            .read("opaque_depth", self.opaque_depth)
    }

    /// Culls and draws blended surfaces and glass. `pyramid` is that of this frame's depth.
    pub(super) fn add_meshes(self, graph: &mut Graph, context: &Context, pyramid: Option<Buffer>) {
        let (camera, pass) = (&context.camera, PassId::Transparent);
        let views = [camera.record; 2];
        let mut lists =
            DrawLists::new(graph, context, Purpose::SeeThrough(self), camera.route, &views);
        lists.params.has_history = 1;
        let occlusion =
            pyramid.map(|pyramid| Occlusion { pyramid, deferred: lists.deferred_buffer(graph) });
        lists.cull(graph, context, pass, occlusion);
        if camera.route.uses_compute() {
            lists.draw_in_compute(graph, context, pass, self.buffer.into());
        }
        if camera.route.uses_hardware() {
            // A draw needs a target, though nothing reads this one.
            let desc = TextureDesc::new(camera.size, TextureFormat::R32Uint).attachment();
            let target = DrawTarget { color: Some(graph.texture("drawn ids", desc)), depth: None };
            lists.draw_in_hardware(graph, context, pass, 0, target, true);
        }
    }

    /// Also tells the CPU how full the pool is.
    pub(super) fn sort(&self, graph: &mut Graph) {
        let overflow = graph.overflow();
        let node = graph.node(PassId::Transparent, "transparent/sort").flag("SORTING", true);
        self.for_writing(node).write("overflow", overflow).dispatch(self.opaque_depth.size);
    }
}

/// For `transparent/list.wgsl`.
impl Bindings for Fragments {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read("fragments", self.buffer)
            .read("fragment_layout", self.layout)
            .read("opaque_depth", self.opaque_depth)
    }
}
