//! Grades and tone maps the picture into the caller's texture.

use glam::{Mat3, Mat4, UVec2, Vec2, Vec3};
use wgpu::{TextureFormat, TextureUsages};

use super::{Context, environment::HalfTexels};
use crate::{
    Error, Lut, PassId, Result,
    graph::{Buffer, DrawTarget, Graph, Texture, TextureDesc},
    settings::{DebugView, Grading, ToneMap},
    shader_types::{shader_constants, shader_struct},
    targets::TargetSlot,
};

shader_constants! { COMPOSITE_CONSTANTS;
    TONE_NONE = 0;
    TONE_NEUTRAL = 1;
    TONE_AGX = 2;
    TONE_ACES = 3;
    ENCODE_LINEAR = 0;
    ENCODE_IN_SHADER = 1;
    ENCODE_IN_HARDWARE = 2;
}

shader_struct! {
    struct CompositeParams {
        white_balance: Mat4,
        lut_start: Vec3,
        contrast: f32,
        lut_scale: Vec3,
        saturation: f32,
        tone_curve: u32,
        encoding: u32,
        /// One step of the target, or 0.
        dither: f32,
        premultiplies: u32,
    }
}

/// How to write a target.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub desc: TextureDesc,
    encoding: u32,
    step: f32,
    /// The shader's flag for storing to it. Without one it is drawn to, which is slower on some GPUs.
    storage: Option<&'static str>,
}

impl Output {
    pub fn new(size: UVec2, format: TextureFormat, usage: TextureUsages) -> Result<Self> {
        use TextureFormat::*;
        let (encoding, step, storage) = match format {
            Rgba8Unorm => (ENCODE_IN_SHADER, 1.0 / 255.0, Some("RGBA8")),
            Bgra8Unorm => (ENCODE_IN_SHADER, 1.0 / 255.0, None),
            Rgb10a2Unorm => (ENCODE_IN_SHADER, 1.0 / 1023.0, None),
            Rgba8UnormSrgb | Bgra8UnormSrgb => (ENCODE_IN_HARDWARE, 1.0 / 255.0, None),
            Rgba16Float => (ENCODE_LINEAR, 0.0, Some("RGBA16F")),
            Rgba32Float => (ENCODE_LINEAR, 0.0, Some("RGBA32F")),
            Rg11b10Ufloat => (ENCODE_LINEAR, 0.0, None),
            _ => {
                return Err(Error::invalid(
                    "target",
                    format!("{format:?} is not a supported format"),
                ));
            }
        };
        let storage = storage.filter(|_| usage.contains(TextureUsages::STORAGE_BINDING));
        if storage.is_none() && !usage.contains(TextureUsages::RENDER_ATTACHMENT) {
            return Err(Error::invalid("target", "it needs the RENDER_ATTACHMENT usage"));
        }
        Ok(Self {
            desc: TextureDesc { usage, ..TextureDesc::new(size, format) },
            encoding,
            step,
            storage,
        })
    }
}

#[derive(Default)]
pub(crate) struct Compositor {
    uploaded: Option<Lut>,
}

impl Compositor {
    /// `lines` go over the picture as they are, after tone mapping.
    pub fn composite(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        (color, lines): (Texture, Option<Texture>),
        adapted: Buffer,
        output: Output,
    ) {
        let (settings, neutral) = (context.settings, Grading::default());
        let (grading, tonemap) = match settings.debug_view {
            DebugView::Off => (&settings.grading, settings.tonemap),
            _ => (&neutral, ToneMap::None),
        };
        let [lut_start, lut_end] =
            grading.lut.as_ref().map_or([Vec3::ZERO, Vec3::ONE], |lut| lut.domain);
        let params = CompositeParams {
            white_balance: Mat4::from_mat3(white_balance(grading)),
            lut_start,
            contrast: grading.contrast,
            lut_scale: (lut_end - lut_start).recip(),
            saturation: grading.saturation,
            tone_curve: match tonemap {
                ToneMap::None => TONE_NONE,
                ToneMap::Neutral => TONE_NEUTRAL,
                ToneMap::Agx => TONE_AGX,
                ToneMap::Aces => TONE_ACES,
            },
            encoding: output.encoding,
            dither: output.step * f32::from(settings.dither),
            premultiplies: settings.premultiplied_alpha.into(),
        };
        let lut = grading.lut.as_ref().map(|lut| self.upload(graph, lut));
        let target = graph.target(TargetSlot::Color, output.desc);
        let node = graph
            .node(PassId::Composite, "composite/composite")
            .params(params)
            .read("color", color)
            .read("exposure", context.exposure.applied)
            .read("adapted", adapted)
            .read_if("LINES", "lines", lines)
            .read_if("LUT", "lut", lut);
        match output.storage {
            Some(format) => {
                node.flag(format, true).write("output", target.level(0)).dispatch(target.size)
            }
            None => node
                .flag("DRAW", true)
                .draw_full_screen(DrawTarget { color: Some(target), depth: None }),
        }
    }

    fn upload(&mut self, graph: &mut Graph, lut: &Lut) -> Texture {
        let desc = TextureDesc::new(UVec2::splat(lut.side), TextureFormat::Rgba16Float);
        let (texture, intact) = graph.kept_texture(("lut", 0), desc.volume(lut.side).uploaded());
        if self.uploaded.replace(lut.clone()).as_ref() != Some(lut) || !intact {
            graph.upload_texture(texture, HalfTexels(lut.entries.clone()));
        }
        texture
    }
}

/// Scales cone responses (Bradford) so that light of the given temperature comes out white.
fn white_balance(grading: &Grading) -> Mat3 {
    let rows = |rows: [[f32; 3]; 3]| Mat3::from_cols_array_2d(&rows).transpose();
    let xyz_from_rgb =
        rows([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]);
    let cones_from_xyz =
        rows([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]);
    let cones = |xy: Vec2| cones_from_xyz * (xy.extend(1.0 - xy.x - xy.y) / xy.y);
    let light = black_body(grading.temperature) + Vec2::Y * 0.05 * grading.tint;
    let gain =
        cones(black_body(Grading::default().temperature)) / cones(light).max(Vec3::splat(0.01));
    let cones_from_rgb = cones_from_xyz * xyz_from_rgb;
    cones_from_rgb.inverse() * Mat3::from_diagonal(gain) * cones_from_rgb
}

/// CIE xy, by Krystek's fit of the Planckian locus in the 1960 uv plane.
fn black_body(kelvin: f32) -> Vec2 {
    let quadratic = |[a, b, c]: [f32; 3]| a + kelvin * (b + kelvin * c);
    let u = quadratic([0.860_117_8, 1.541_182_5e-4, 1.286_412e-7])
        / quadratic([1.0, 8.424_202e-4, 7.081_452e-7]);
    let v = quadratic([0.317_398_7, 4.228_062_4e-5, 4.204_817e-8])
        / quadratic([1.0, -2.897_418e-5, 1.614_560_5e-7]);
    Vec2::new(3.0 * u, 2.0 * v) / (2.0 * u - 8.0 * v + 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tungsten_light_is_balanced_to_white() {
        // CIE illuminant A is a black body at 2856 K.
        assert!(black_body(2856.0).abs_diff_eq(Vec2::new(0.4476, 0.4074), 1e-3));
        let balanced = white_balance(&Grading { temperature: 2856.0, ..Grading::default() })
            * Vec3::new(1.845, 0.826, 0.233);
        assert!(balanced.abs_diff_eq(Vec3::ONE, 0.05), "{balanced}");
        assert!(white_balance(&Grading::default()).abs_diff_eq(Mat3::IDENTITY, 1e-5));
    }
}
