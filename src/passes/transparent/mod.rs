//! Blended surfaces, glass and water. The rasterisers list them in each pixel, and a compute shader
//! sorts and lights them.

mod fragments;
mod water;

pub(crate) use fragments::{FragmentLayout, Fragments};
pub(crate) use water::{WATER_CONSTANTS, WaterRecord};
use wgpu::TextureFormat;

use super::{
    Context,
    fog::FrameFog,
    gbuffer::Surfaces,
    reflections::FrameReflections,
    shading::{Illumination, Shaded},
    temporal::Samples,
};
use crate::{
    PassId,
    frame::Request,
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture, TextureDesc},
    settings::Background,
    shader_types::shader_struct,
};

const PASS: PassId = PassId::Transparent;

shader_struct! {
    struct ShadeParams {
        shows_environment: u32,
        is_temporal: u32,
    }

    struct DescribeParams {
        waves_move: u32,
    }
}

#[derive(Default)]
pub(crate) struct Transparency {
    /// The time of the waves.
    seconds: f64,
    /// How many fragments the pool should hold.
    wanted: u32,
    /// How many it did hold in the last frame.
    pool: u32,
    has_warned: bool,
}

/// One frame's sorted see-through surfaces.
pub(crate) struct Layers {
    fragments: Fragments,
    waters: Option<Buffer>,
    waves_move: bool,
    /// `wgsl/transparent/front.wgsl` describes the contents.
    fronts: Texture,
}

/// What the see-through surfaces are lit by, seen through and reflect.
pub(crate) struct LayerInputs<'a> {
    pub illumination: &'a Illumination,
    pub fog: &'a FrameFog,
    pub reflections: &'a FrameReflections,
    /// The opaque ones, if reflections are on.
    pub surfaces: Option<&'a Surfaces>,
}

impl Transparency {
    /// Takes note of how many fragments a finished frame had to pool. The pool grows before it is full.
    pub fn make_room(&mut self, pooled: u32) {
        if pooled > self.pool
            && self.wanted > self.pool
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!(
                pooled,
                room = self.pool,
                "too many see-through surfaces for this device"
            );
        }
        if pooled > self.wanted.max(self.pool) / 4 * 3 {
            self.wanted = pooled.saturating_mul(2);
        }
    }

    /// Lists the see-through surfaces in front of `depth`, if the scene has any.
    pub fn gather(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        request: &Request,
        depth: Texture,
        pyramid: Option<Buffer>,
    ) -> Option<Layers> {
        self.seconds += f64::from(request.seconds);
        let waters = water::records(request.scene, context.camera.view.origin, self.seconds);
        let has_meshes = context.scene.workload.see_through_clusters > 0;
        if !has_meshes && waters.is_empty() {
            self.wanted = 0;
            return None;
        }
        let fragments = Fragments::empty(graph, context, depth, self.wanted);
        self.pool = fragments.pool;
        // Water goes first, so that it has the pixel's reserved node.
        let waters = (!waters.is_empty()).then(|| water::add(graph, context, &fragments, &waters));
        if has_meshes {
            fragments.add_meshes(graph, context, pyramid);
        }
        fragments.sort(graph);
        Some(Layers {
            fragments,
            waters,
            waves_move: request.seconds > 0.0 && request.scene.has_moving_waves(),
            fronts: graph
                .texture("fronts", TextureDesc::new(depth.size, TextureFormat::Rgba32Uint)),
        })
    }
}

/// For `transparent/layer.wgsl`.
impl Bindings for Layers {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.with(&self.fragments).read_if("WATER", "waters", self.waters)
    }
}

impl Layers {
    /// The frame with these surfaces over `opaque`.
    pub fn draw(
        &self,
        graph: &mut Graph,
        context: &Context,
        inputs: &LayerInputs,
        opaque: Samples,
    ) -> Samples {
        let desc = |format| TextureDesc::new(opaque.color.size, format);
        let color = graph.texture("blended color", desc(TextureFormat::Rgba16Float));
        let shaded = inputs.reflections.shading_targets(graph, color);
        self.shade(graph, context, inputs, opaque.color, shaded);
        if let Some(surfaces) = inputs.surfaces {
            let (depth, mirrors) = self.mirrors(graph, context, surfaces);
            graph.within(PASS, |graph| {
                let LayerInputs { reflections, illumination, .. } = inputs;
                reflections.add(
                    graph,
                    context,
                    Some(&mirrors),
                    illumination,
                    shaded,
                    [depth, color],
                )
            });
        }
        let reactive = graph.texture("reactive", desc(TextureFormat::R32Float));
        let (node, [depth, motion]) = self.describe(graph, context, opaque.motion);
        node.write("reactive", reactive).dispatch(color.size);
        Samples { color, depth, motion, reactive: Some(reactive) }
    }

    fn shade(
        &self,
        graph: &mut Graph,
        context: &Context,
        inputs: &LayerInputs,
        opaque: Texture,
        shaded: Shaded,
    ) {
        let refracts = context.scene.workload.glass_clusters > 0 || self.waters.is_some();
        let blurred = refracts.then(|| blur(graph, opaque));
        let shows_environment = (context.settings.background == Background::Environment).into();
        graph
            .node(PASS, "transparent/shade")
            .params(ShadeParams {
                shows_environment,
                is_temporal: context.settings.is_temporal().into(),
            })
            .with(context)
            .with(&self.fragments)
            .with(inputs.illumination)
            .with(inputs.fog)
            .read("opaque_color", opaque)
            .read_if("REFRACTION", "blurred", blurred)
            .read_if("WATER", "waters", self.waters)
            .write("color", shaded.color)
            .write("fronts", self.fronts)
            .write_if("REFLECTIONS", "specular_weights", shaded.specular_weights)
            .dispatch(opaque.size);
    }

    /// The depth and surfaces that the reflection passes see: opaque ones where nothing mirrors.
    fn mirrors(
        &self,
        graph: &mut Graph,
        context: &Context,
        opaque: &Surfaces,
    ) -> (Texture, Surfaces) {
        let mut history =
            |name, like: Texture| graph.history(name, TextureDesc::new(like.size, like.format));
        let distances = history("mirror distances", opaque.distances.current);
        let facings = history("mirror facings", opaque.facings.current);
        let (node, [depth, motion]) = self.describe(graph, context, opaque.motion);
        node.flag("SURFACES", true)
            .read("opaque_distances", opaque.distances.current)
            .read("opaque_facings", opaque.facings.current)
            .write("distances", distances.current)
            .write("facings", facings.current)
            .dispatch(depth.size);
        (depth, Surfaces { distances, facings, motion })
    }

    /// Starts a node that writes a depth and a motion.
    fn describe<'g>(
        &self,
        graph: &'g mut Graph,
        context: &Context,
        opaque_motion: Texture,
    ) -> (NodeBuilder<'g>, [Texture; 2]) {
        let desc = |format| TextureDesc::new(opaque_motion.size, format);
        let depth = graph.texture("front depth", desc(TextureFormat::R32Float));
        let motion = graph.texture("front motion", desc(TextureFormat::Rgba16Float));
        let instances = context.scene.instances;
        let node = graph
            .node(PASS, "transparent/describe")
            .params(DescribeParams { waves_move: self.waves_move.into() })
            .with(context)
            .with(&self.fragments)
            .read("last_poses", instances.previous)
            .read("fronts", self.fronts)
            .read("opaque_motion", opaque_motion)
            .write("depth", depth)
            .write("motion", motion);
        (node, [depth, motion])
    }
}

/// Ever more blurred levels of `color`, from half its size down to a few texels.
fn blur(graph: &mut Graph, color: Texture) -> Texture {
    let size = (color.size + 1) / 2;
    let levels = size.min_element().ilog2().saturating_sub(1).max(1);
    let blurred = graph.texture("blurred", TextureDesc::new(size, color.format).levels(levels));
    let mut finer = color;
    for level in (0..levels).map(|level| blurred.level(level)) {
        graph
            .node(PASS, "transparent/blur")
            .read("finer", finer)
            .write("level", level)
            .dispatch(level.size);
        finer = level;
    }
    blurred
}
