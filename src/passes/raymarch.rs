//! Sphere-traces distance functions into the visibility buffer and into shadow maps.

use glam::{UVec2, Vec2, Vec3};
use wgpu::TextureFormat;

use super::{
    Context,
    raster::Visibility,
    view::{RasterView, View},
};
use crate::{
    PassId,
    gpu_scene::Volume,
    graph::{Draw, DrawTarget, Graph, NodeBuilder, Texture, TextureDesc},
    shader_types::shader_struct,
    shaders::UserSource,
};

shader_struct! {
    struct MarchParams {
        view: RasterView,
        /// With `up`, from the middle of the view to its edges; in perspective, at a distance of 1.
        right: Vec3,
        near: f32,
        up: Vec3,
        far: f32,
        /// The pixels that can see a volume go from here up to `end`.
        start: UVec2,
        end: UVec2,
        jitter: Vec2,
        volume_count: u32,
        pad: u32,
    }
}

/// Some volumes that share a function, and the view that they are traced in.
pub(super) struct Batch<'a> {
    function: &'a UserSource,
    volumes: Vec<u32>,
    params: MarchParams,
}

impl<'a> Batch<'a> {
    /// `pixels` says where a volume shows, if it is wanted.
    fn all(
        context: &'a Context,
        (view, record, jitter): (&View, RasterView, Vec2),
        pixels: impl Fn(&Volume) -> Option<[UVec2; 2]>,
    ) -> impl Iterator<Item = Self> {
        let params = MarchParams {
            view: record,
            right: view.axes.x_axis * view.half_extent.x,
            near: view.near,
            up: view.axes.y_axis * view.half_extent.y,
            far: view.far,
            start: UVec2::MAX,
            jitter,
            ..MarchParams::default()
        };
        context.sdfs.functions.iter().filter_map(move |(function, volumes)| {
            let mut batch = Self { function, volumes: Vec::new(), params };
            for volume in volumes {
                let Some([start, end]) = pixels(volume) else { continue };
                batch.volumes.push(volume.index);
                batch.params.start = batch.params.start.min(start);
                batch.params.end = batch.params.end.max(end);
                batch.params.volume_count += 1;
            }
            (!batch.volumes.is_empty()).then_some(batch)
        })
    }

    /// For rays from the camera's surfaces, which can go anywhere.
    pub fn for_rays(context: &'a Context) -> impl Iterator<Item = Self> {
        let camera = &context.camera;
        let view = (&camera.view, camera.record, camera.sampling.jitter);
        Self::all(context, view, |_| Some([UVec2::ZERO, camera.size]))
    }

    /// Starts a node whose shader is built on `raymarch/march.wgsl`.
    pub fn node<'g>(
        &self,
        graph: &'g mut Graph,
        context: &Context,
        pass: PassId,
        module: &'static str,
    ) -> NodeBuilder<'g> {
        let volumes = graph.buffer_of("sdf batch", &self.volumes);
        graph
            .node(pass, module)
            .user_source(self.function)
            .params(self.params)
            .with(context)
            .read("sdfs", context.sdfs.buffer.expect("a batch has a volume"))
            .read("batch", volumes)
    }

    fn size(&self) -> UVec2 {
        self.params.end - self.params.start
    }
}

/// Puts the surfaces in front of the meshes that they hide.
pub(crate) fn draw(graph: &mut Graph, context: &Context, mut visibility: Visibility) -> Visibility {
    let camera = &context.camera;
    let view = (&camera.view, camera.record, camera.sampling.jitter);
    let desc = |format| TextureDesc::new(camera.size, format);
    for batch in Batch::all(context, view, |it| camera.view.pixels_of(&it.bounds, camera.size)) {
        let [marched, volumes] = *visibility.marched.get_or_insert_with(|| {
            [
                graph.texture("marched", desc(TextureFormat::Rgba32Uint).array(2)),
                graph.texture("marched volumes", desc(TextureFormat::R32Uint)),
            ]
        });
        batch
            .node(graph, context, PassId::Raymarch, "raymarch/camera")
            .write("depth", visibility.depth)
            .write("ids", visibility.ids)
            .write("marched", marched)
            .write("marched_volumes", volumes)
            .dispatch(batch.size());
    }
    visibility
}

/// Adds the surfaces to one shadow map, in which the meshes have been drawn.
pub(super) fn cast_shadows(
    graph: &mut Graph,
    context: &Context,
    pass: PassId,
    (view, record): (&View, RasterView),
    maps: Texture,
) {
    let pixels = |it: &Volume| view.pixels_of(&it.bounds, maps.size).filter(|_| it.casts_shadows);
    for batch in Batch::all(context, (view, record, Vec2::ZERO), pixels) {
        let node = batch.node(graph, context, pass, "raymarch/shadow");
        if maps.format == TextureFormat::R32Uint {
            node.flag("ATOMIC", true).write("shadow_maps", maps).dispatch(batch.size());
        } else {
            let target = DrawTarget { color: None, depth: Some(maps.layer(record.layer)) };
            node.draw(Draw::onto(target));
        }
    }
}
