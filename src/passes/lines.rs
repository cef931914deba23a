//! Draws lines in compute, at the output size, into a layer that goes over the finished picture.
//! Temporal filters never see them, so they stay sharp and leave no trails.

use glam::UVec2;
use wgpu::TextureFormat;

use super::Context;
use crate::{
    Camera, PassId, Projection,
    graph::{Graph, Texture, TextureDesc},
    shader_types::shader_struct,
};

shader_struct! {
    struct StrokeParams {
        size: UVec2,
        near: f32,
        far: f32,
        set_count: u32,
        segment_count: u32,
        /// How many threads share a segment.
        lanes: u32,
        finds_fronts: u32,
    }

    struct LineLayerParams {
        /// How much of the last layer to keep where an object's outline hides a line.
        steadying: f32,
    }
}

#[derive(Default)]
pub(crate) struct LineLayer {
    last_camera: Option<(Camera, UVec2)>,
}

impl LineLayer {
    /// Premultiplied colours, as they are to be shown.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        camera: &Camera,
        depth: Texture,
    ) -> Option<Texture> {
        let lines = context.scene.lines?;
        let size = context.camera.sampling.output_size;
        let pixels = size.element_product();
        // `lines/layer` leaves them as zeros for the next frame.
        let [fronts, cores, fringes] = ["line fronts", "line cores", "line fringes"]
            .map(|name| graph.kept_buffer::<u32>(name, pixels.into()));
        // Planes that were fitted to the objects must not cut lines off.
        let (near, far) = match camera.projection {
            Projection::Perspective { .. } => (context.camera.view.near, 1e30),
            Projection::Orthographic { depth_range, .. } => depth_range.unwrap_or((0.0, 1e30)),
        };
        // Few segments may each be long; many are mostly short. Either way the GPU is kept busy.
        let lanes = (2 * pixels / lines.segment_count).min(size.max_element() / 2).max(4);
        let lanes = 1 << lanes.ilog2();
        let (set_count, segment_count) = (lines.set_count, lines.segment_count);
        for finds_fronts in [1, 0] {
            graph
                .node(PassId::Lines, "lines/stroke")
                .params(StrokeParams {
                    size,
                    near,
                    far,
                    set_count,
                    segment_count,
                    lanes,
                    finds_fronts,
                })
                .with(context)
                .read("line_sets", lines.sets)
                .read("segments", lines.segments)
                .read("depth", depth)
                .write("fronts", fronts)
                .write("cores", cores)
                .write("fringes", fringes)
                .dispatch_list(segment_count.saturating_mul(lanes));
        }

        let layer = graph.history("line layer", TextureDesc::new(size, TextureFormat::Rgba16Float));
        let same_view = self.last_camera.replace((*camera, size)) == Some((*camera, size));
        let steady = same_view && layer.valid && !lines.changed && context.settings.is_temporal();
        graph
            .node(PassId::Lines, "lines/layer")
            .params(LineLayerParams { steadying: 0.9 * f32::from(steady) })
            .with(context)
            .read("depth", depth)
            .read("last_layer", layer.previous)
            .write("fronts", fronts)
            .write("cores", cores)
            .write("fringes", fringes)
            .write("layer", layer.current)
            .dispatch(size);
        Some(layer.current)
    }
}
