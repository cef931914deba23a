//! Gives each of the caller's passes its inputs, and a copy of the picture to work on.

use wgpu::TextureUsages;

use super::{Context, raster::Visibility};
use crate::{
    CustomPass, CustomPassId, PassCamera, PassFrame, PassId, PassPoint,
    graph::{CustomCall, Graph, Texture, TextureDesc},
};

pub(crate) struct CustomPasses<'a> {
    pub passes: &'a [(CustomPassId, CustomPass)],
    pub context: &'a Context<'a>,
    pub visibility: Visibility,
}

impl CustomPasses<'_> {
    /// Returns the picture after the passes at `point`.
    pub fn run(&self, graph: &mut Graph, point: PassPoint, mut color: Texture) -> Texture {
        let (camera, depth) = (&self.context.camera, self.visibility.depth);
        let camera = PassCamera {
            position: camera.view.origin,
            clip_from_relative: camera.record.clip_from_relative,
            render_size: camera.size,
        };
        for &(id, pass) in self.passes.iter().filter(|(_, pass)| pass.point == point) {
            let desc = |size| TextureDesc::new(size, PassFrame::COLOR_FORMAT);
            let usage = desc(color.size).usage | TextureUsages::RENDER_ATTACHMENT;
            let output = graph.texture("custom output", TextureDesc { usage, ..desc(color.size) });
            let normals = pass.needs_normals.then(|| graph.texture("normals", desc(depth.size)));
            graph
                .node(PassId::Composite, "custom/prepare")
                .with(self.context)
                .with(&self.visibility)
                .read("color", color)
                .read("depth", depth)
                .write("output", output)
                .write_if("NORMALS", "normals", normals)
                .then_call(CustomCall { id, color, output, depth, normals, camera })
                .dispatch(color.size);
            color = output;
        }
        color
    }
}
