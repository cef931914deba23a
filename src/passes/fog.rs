//! Volumetric fog. The view is cut into froxels: columns a few pixels wide, in slices that grow
//! with distance. Each is lit, and sums along the columns give the fog in front of any point.

use glam::{UVec2, Vec2};
use wgpu::TextureFormat;

use super::{Context, camera::power_of_two, shading::Illumination};
use crate::{
    Fog, PassId,
    gpu_scene::{Boxes, MediumRecord},
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture, TextureDesc},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { FOG_CONSTANTS;
    FOG_SLICES = 64;
    /// So that a pixel's place in its column fits in the low bits of a depth.
    WIDEST_FOG_COLUMN = 32;
}

/// Along the picture's longer side, unless that makes them narrower than `NARROWEST_COLUMN` pixels.
const COLUMNS: u32 = 160;
const NARROWEST_COLUMN: u32 = 8;

shader_struct! {
    /// Slice `s` starts at the distance `start + scale × (2^(s × growth) - 1)`.
    pub(crate) struct FogSlices {
        start: f32,
        scale: f32,
        growth: f32,
        end: f32,
    }

    pub(crate) struct FogLayout {
        slices: FogSlices,
        /// Of the height fog, as are the next three.
        medium: MediumRecord,
        /// Relative to the camera.
        height: f32,
        falloff: f32,
        max_distance: f32,
        /// In pixels.
        column_width: u32,
        columns: UVec2,
        volume_count: u32,
        pad: u32,
    }

    struct LightFogParams {
        last_slices: FogSlices,
        /// From a place in the picture to one in the history, which reaches past its edges.
        last_scale: Vec2,
        has_history: u32,
        pad: u32,
    }

    struct ApplyFogParams {
        /// In pixels.
        dither: f32,
    }
}

/// The fog of one frame, if there is any.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameFog(Option<(Buffer, Texture)>);

/// Remembers how the last frame's froxels lay.
#[derive(Default)]
pub(crate) struct Froxels {
    last: (FogSlices, Vec2),
}

impl Froxels {
    /// `depth` is that of everything opaque: fog behind it is left out.
    pub fn fill(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        illumination: &Illumination,
        depth: Texture,
    ) -> FrameFog {
        let (height_fog, volumes) = (context.scene.fog, context.scene.fog_volumes);
        let height_fog = height_fog.filter(|fog| fog.medium.density > 0.0);
        if !context.settings.fog || (height_fog.is_none() && volumes.is_none()) {
            return FrameFog(None);
        }
        let record = lay_out(context, height_fog, volumes);
        let (columns, layout) = (record.columns, graph.buffer_of("fog layout", &[record]));
        let scale = context.camera.size.as_vec2() / (columns * record.column_width).as_vec2();
        let (last_slices, last_scale) = std::mem::replace(&mut self.last, (record.slices, scale));

        let flat = TextureDesc::new(columns, TextureFormat::Rg32Uint);
        let deep = |layers| TextureDesc::new(columns, TextureFormat::Rgba16Float).volume(layers);
        let [own, farthest] = ["fog depths", "fog reach"].map(|name| graph.texture(name, flat));
        let words =
            u64::from(columns.element_product()) * u64::from(record.volume_count.div_ceil(32));
        let masks = graph.buffer::<u32>("fog volume masks", words);
        let history = graph.history("fog light", deep(FOG_SLICES));
        let froxels = graph.texture("froxels", deep(FOG_SLICES));
        let sums = graph.texture("fog sums", deep(FOG_SLICES + 2));
        let list = volumes.map(|volumes| volumes.list);
        let common = Common { context, layout };

        let node = common.node(graph, "fog/depths").read("depth", depth);
        node.write("farthest", own).dispatch(columns * 8);
        let node = common.node(graph, "fog/columns").read_if("VOLUMES", "fog_volumes", list);
        node.read("own", own).write("farthest", farthest).write("masks", masks).dispatch(columns);
        let has_history = history.valid.into();
        (common.node(graph, "fog/light"))
            .params(LightFogParams { last_slices, last_scale, has_history, pad: 0 })
            .with(illumination)
            .read_if("VOLUMES", "fog_volumes", list)
            .read("masks", masks)
            .read("depth", depth)
            .read("farthest", farthest)
            .read("last_light", history.previous)
            .write("filtered_light", history.current)
            .write("froxels", froxels)
            .dispatch_layers(columns, FOG_SLICES);
        let node = common.node(graph, "fog/sum").with(illumination).read("froxels", froxels);
        node.write("sums", sums).dispatch(columns);
        FrameFog(Some((layout, sums)))
    }
}

struct Common<'a> {
    context: &'a Context<'a>,
    layout: Buffer,
}

impl Common<'_> {
    fn node<'g>(&self, graph: &'g mut Graph, module: &'static str) -> NodeBuilder<'g> {
        graph.node(PassId::FogFroxel, module).with(self.context).read("fog_layout", self.layout)
    }
}

fn lay_out(context: &Context, height_fog: Option<Fog>, volumes: Option<Boxes>) -> FogLayout {
    let camera = &context.camera;
    let column_width =
        camera.size.max_element().div_ceil(COLUMNS).clamp(NARROWEST_COLUMN, WIDEST_FOG_COLUMN);
    let fog = height_fog.unwrap_or(Fog::uniform(0.0));
    let max_distance = fog.max_distance.unwrap_or(f32::MAX).min(1e18);

    // Past the scene nothing casts shadows, so that height fog needs no froxels there.
    let scene_end = height_fog.map_or(0.0, |_| camera.distances.end.min(max_distance));
    let volumes_end = volumes.map_or(0.0, |it| it.bounds.distances(camera.view.origin).1 as f32);
    let end = if volumes_end > scene_end { power_of_two(volumes_end) } else { scene_end };
    let start = camera.view.near.min(0.0);
    let length = (end - start).max(1e-20);
    // Slices follow those of the light grid, but stay fine nearby in a vast scene.
    let finest = power_of_two(8.0 * camera.surroundings.typical_size as f32).max(length / 8192.0);
    let scale = if camera.view.orthographic { length } else { (length / 256.0).min(finest) };
    let growth = (length / scale).log2().max(1.0) / FOG_SLICES as f32;
    let scale = length / ((growth * FOG_SLICES as f32).exp2() - 1.0);
    FogLayout {
        slices: FogSlices { start, scale, growth, end: start + length },
        medium: fog.medium.into(),
        height: (fog.height - camera.view.origin.y) as f32,
        falloff: fog.falloff,
        max_distance,
        column_width,
        columns: (camera.size + column_width - 1) / column_width,
        volume_count: volumes.map_or(0, |volumes| volumes.count),
        pad: 0,
    }
}

impl FrameFog {
    /// The opaque scene as it looks through the fog. `color` itself stays as it is.
    pub fn apply(
        &self,
        graph: &mut Graph,
        context: &Context,
        [depth, color]: [Texture; 2],
    ) -> Texture {
        let Some((_, sums)) = self.0 else { return color };
        let fogged = graph.texture("fogged", TextureDesc::new(color.size, color.format));
        let column_width = color.size.x as f32 / sums.size.x as f32;
        graph
            .node(PassId::Fog, "fog/apply")
            .params(ApplyFogParams {
                dither: column_width * f32::from(context.settings.is_temporal()),
            })
            .with(context)
            .with(self)
            .read("depth", depth)
            .read("color", color)
            .write("output", fogged)
            .dispatch(fogged.size);
        fogged
    }
}

/// For `fog/sample.wgsl`.
impl Bindings for FrameFog {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        let Some((layout, sums)) = self.0 else { return node };
        node.flag("FOG", true).read("fog_layout", layout).read("fog_sums", sums)
    }
}
