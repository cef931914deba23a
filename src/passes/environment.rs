//! Prefilters the environment into a cube with a level for each roughness, when it has changed.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};
use half::f16;
use wgpu::TextureFormat;

use crate::{
    Environment, EnvironmentSource, Panorama, PassId,
    gpu::Capabilities,
    gpu_scene::PlacedLight,
    graph::{Bindings, Buffer, DrawTarget, Graph, NodeBuilder, Texture, TextureDesc},
    shader_types::shader_struct,
};

/// The side of the roughest level.
const SMALLEST: u32 = 16;
/// For the roughest level of a panorama. With fewer, each is so blurred that lamps shine round the
/// horizon of a matte surface. The sky has no lamps, and may be painted in every frame.
const DIFFUSE_SAMPLES: u32 = 8192;
const SKY_SIZE: u32 = 128;
/// What lights the sky of a scene without a directional light.
const UNSEEN_SUN: (Vec3, f32) = (Vec3::new(0.48, 0.64, 0.6), 16.0);
/// About the sky's mean luminance for each lux of sun.
const SKY_PER_LUX: f32 = 0.06;
/// The luminance at which the sun's disc is drawn, for each lux. The true 15,000 would flood bloom.
const DISC_PER_LUX: f32 = 100.0;

shader_struct! {
    pub(crate) struct EnvironmentRecord {
        /// Multiplies the cube.
        tint: Vec3,
        last_level: f32,
        to_sun: Vec3,
        /// The luminance of unlit white.
        white: f32,
        sun_luminance: Vec3,
        pad: f32,
        /// The cosine and sine of its rotation.
        turn: Vec2,
        pad2: Vec2,
    }

    struct SkyParams {
        to_sun: Vec3,
        pad: f32,
    }

    struct PrefilterParams {
        level: f32,
        last_level: f32,
        samples: u32,
    }
}

/// What the cube shows, up to a tint.
#[derive(Clone, PartialEq)]
enum Picture {
    White,
    Sky { to_sun: Vec3 },
    Panorama(Panorama),
}

/// The environment, resolved against the scene's strongest sun.
pub(crate) struct Surround {
    picture: Picture,
    record: EnvironmentRecord,
    pub mean_luminance: f32,
}

impl Surround {
    pub fn of(environment: &Environment, sun: Option<&PlacedLight>) -> Self {
        let mut record = EnvironmentRecord { turn: Vec2::X, ..Default::default() };
        let (picture, tint, mean_luminance) = match &environment.source {
            EnvironmentSource::Uniform(color) => (Picture::White, *color, color.max_element()),
            EnvironmentSource::Panorama(panorama) => {
                record.turn = Vec2::from_angle(environment.rotation);
                (Picture::Panorama(panorama.clone()), Vec3::splat(panorama.scale), panorama.mean)
            }
            EnvironmentSource::Sky => {
                let (to_sun, lux) = sun.map_or(UNSEEN_SUN, |sun| (sun.back, sun.strength));
                let color = sun.map_or(Vec3::ZERO, |sun| sun.light.color * sun.light.intensity);
                (record.to_sun, record.sun_luminance) =
                    (to_sun, color * DISC_PER_LUX * environment.intensity);
                (Picture::Sky { to_sun }, Vec3::splat(lux), lux * SKY_PER_LUX)
            }
        };
        record.tint = tint * environment.intensity;
        Self { picture, record, mean_luminance: mean_luminance * environment.intensity }
    }
}

#[derive(Default)]
pub(crate) struct EnvironmentCache {
    picture: Option<Picture>,
}

pub(crate) struct EnvironmentLight {
    cube: Texture,
    record: Buffer,
}

impl EnvironmentCache {
    pub fn update(
        &mut self,
        graph: &mut Graph,
        capabilities: &Capabilities,
        surround: Surround,
        white: f32,
    ) -> EnvironmentLight {
        let size = match &surround.picture {
            Picture::White => 1,
            Picture::Sky { .. } => SKY_SIZE,
            Picture::Panorama(panorama) => {
                (panorama.size.x / 2).next_power_of_two().clamp(SKY_SIZE, 1024)
            }
        };
        let last_level = (size / SMALLEST).max(1).ilog2();
        let desc = TextureDesc::new(UVec2::splat(size), TextureFormat::Rgba16Float).cube();
        let filtered = if size == 1 { desc.uploaded() } else { desc.levels(last_level + 1) };
        let (cube, intact) = graph.kept_texture(("environment", 0), filtered);
        if !intact || self.picture.as_ref() != Some(&surround.picture) {
            paint(graph, capabilities, &surround.picture, cube, desc, last_level);
            self.picture = Some(surround.picture);
        }
        let record = EnvironmentRecord { last_level: last_level as f32, white, ..surround.record };
        EnvironmentLight { cube, record: graph.buffer_of("environment record", &[record]) }
    }
}

fn paint(
    graph: &mut Graph,
    capabilities: &Capabilities,
    picture: &Picture,
    cube: Texture,
    desc: TextureDesc,
    last_level: u32,
) {
    let source_levels = cube.size.x.ilog2();
    let source = graph.texture("unfiltered environment", desc.levels(source_levels));
    let node = match picture {
        Picture::White => return graph.upload_texture(cube, f16::ONE.to_ne_bytes().repeat(4 * 6)),
        Picture::Sky { to_sun } => graph
            .node(PassId::Main, "environment/sky")
            .params(SkyParams { to_sun: *to_sun, pad: 0.0 }),
        Picture::Panorama(panorama) => {
            let desc = TextureDesc::new(panorama.size, TextureFormat::Rgba16Float).uploaded();
            // Kept textures are never shared, as one that is uploaded must not be.
            let (texture, _) = graph.kept_texture(("panorama", 0), desc);
            graph.upload_texture(texture, HalfTexels(panorama.texels.clone()));
            graph.node(PassId::Main, "environment/panorama").read("panorama", texture)
        }
    };
    fill(node, source.level(0));
    // A draw into a kept texture is never dropped as unused.
    let dot = TextureDesc::new(UVec2::ONE, TextureFormat::Depth32Float).attachment();
    let seams = capabilities.stale_cube_seams.then(|| graph.kept_texture(("seams", 0), dot).0);
    for level in 1..source_levels {
        join_seams(graph, seams, source.level(level - 1));
        let node =
            graph.node(PassId::Main, "environment/halve").read("finer", source.level(level - 1));
        fill(node, source.level(level));
    }
    join_seams(graph, seams, source);
    for level in 0..=last_level {
        // Each level has a quarter of the texels, and can afford more samples for its wider lobe.
        let samples = match picture {
            Picture::Panorama(_) if level == last_level => DIFFUSE_SAMPLES,
            _ => (1024 >> (last_level - level)).clamp(16, 1024 * 32 / cube.level(level).size.x),
        };
        let params =
            PrefilterParams { level: level as f32, last_level: last_level as f32, samples };
        let node =
            graph.node(PassId::Main, "environment/prefilter").params(params).read("source", source);
        fill(node, cube.level(level));
    }
    join_seams(graph, seams, cube);
}

/// Makes what has been written to a cube visible across its edges, where that needs a `target`.
fn join_seams(graph: &mut Graph, target: Option<Texture>, cube: Texture) {
    if target.is_some() {
        let node = graph.node(PassId::Main, "environment/seams").read("cube", cube);
        node.draw_full_screen(DrawTarget { color: None, depth: target });
    }
}

fn fill(node: NodeBuilder, level: Texture) {
    node.write("faces", level).dispatch_layers(level.size, 6);
}

/// Lends shared texels to an upload without copying them.
pub(super) struct HalfTexels(pub Arc<[[f16; 4]]>);

impl AsRef<[u8]> for HalfTexels {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// For `environment/sample.wgsl`.
impl Bindings for EnvironmentLight {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.read("environment_cube", self.cube).read("environment", self.record)
    }
}
