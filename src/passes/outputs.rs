//! What a frame tells its caller beside the colour: depth, normals, ids and picked pixels.

use glam::{UVec2, Vec2};
use wgpu::TextureFormat;

use super::{
    Context,
    camera::CameraTracker,
    decals,
    raster::{MainView, Visibility},
    raymarch,
    transparent::Layers,
};
use crate::{
    PassId, Settings, Targets,
    continuity::Age,
    frame::Request,
    graph::{DrawTarget, Graph, TextureDesc},
    shader_types::shader_struct,
    targets::{TargetSlot, Wanted},
};

const PASS: PassId = PassId::Composite;

shader_struct! {
    struct PickParams {
        /// The pixel's centre.
        uv: Vec2,
        /// Of its first texel.
        column: u32,
        pad: u32,
    }
}

/// Two texels for each answer.
pub(crate) fn picks_desc(count: usize) -> TextureDesc {
    TextureDesc::new(UVec2::new(2 * count as u32, 1), TextureFormat::Rgba32Uint)
}

/// Looks the pixels up in what the frame has drawn anyway.
pub(crate) fn pick(
    graph: &mut Graph,
    context: &Context,
    request: &Request,
    visibility: &Visibility,
    layers: Option<&Layers>,
) {
    if request.picks.is_empty() {
        return;
    }
    let answers = graph.target(TargetSlot::Picks, picks_desc(request.picks.len()));
    for (index, pixel) in (0..).zip(request.picks) {
        let uv = (pixel.as_vec2() + 0.5) / request.output.desc.size.as_vec2();
        let node = graph
            .node(PASS, "outputs/pick")
            .params(PickParams { uv, column: 2 * index, pad: 0 })
            .with(context)
            .with(visibility)
            .write("answers", answers);
        match layers {
            Some(layers) => node.flag("SEE_THROUGH", true).with(layers).dispatch_list(1),
            None => node.dispatch_list(1),
        }
    }
}

/// Fills the optional [`Targets`].
#[derive(Default)]
pub(crate) struct Outputs {
    steady_view: MainView,
}

impl Outputs {
    /// It must come after all that reads `visibility`, whose list of clusters it may fill anew.
    pub fn write(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        request: &Request,
        visibility: Visibility,
    ) {
        let mut view = std::mem::take(&mut self.steady_view);
        if request.wanted == Wanted::default() {
            return;
        }
        if !context.settings.is_temporal() {
            return copy_out(graph, context, request.wanted, &visibility);
        }
        // No filter can take the jitter out of an outline, so the geometry is drawn again without.
        let settings = &Settings { taa: false, upscale: 1.0, ..context.settings.clone() };
        let (request, surroundings) =
            (&Request { settings, ..*request }, context.camera.surroundings);
        let camera =
            CameraTracker::default().follow(graph, request, surroundings, Age::default(), &(0..0));
        let context = &Context { settings, camera, ..*context };
        graph.within(PASS, |graph| {
            let visibility = view.draw(graph, context);
            let visibility = raymarch::draw(graph, context, visibility);
            let visibility = decals::project(graph, context, visibility);
            copy_out(graph, context, request.wanted, &visibility);
            view.remember(graph, context, visibility.depth);
        });
        self.steady_view = view;
    }
}

fn copy_out(graph: &mut Graph, context: &Context, wanted: Wanted, visibility: &Visibility) {
    let targets = [
        (wanted.depth, "DEPTH", TargetSlot::Depth, Targets::DEPTH_FORMAT),
        (wanted.normals, "NORMALS", TargetSlot::Normals, Targets::NORMALS_FORMAT),
        (wanted.ids, "IDS", TargetSlot::Ids, Targets::IDS_FORMAT),
    ];
    for (_, flag, slot, format) in targets.into_iter().filter(|(is_wanted, ..)| *is_wanted) {
        let target = Some(graph.target(slot, TextureDesc::new(context.camera.size, format)));
        let (color, depth) =
            if format.has_depth_aspect() { (None, target) } else { (target, None) };
        graph
            .node(PASS, "outputs/copy")
            .flag(flag, true)
            .with(context)
            .with(visibility)
            .read("depth", visibility.depth)
            .draw_full_screen(DrawTarget { color, depth });
    }
}
