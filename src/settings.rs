//! Everything about a picture that is not in the scene or the camera.

use serde::{Deserialize, Serialize};

use crate::{Lut, Result, error::require};

/// How a [`Renderer`](crate::Renderer) draws. The default is the best picture that it can make.
///
/// In a settings file, a key that is left out keeps its default and an unknown key is an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Which rasteriser draws triangles.
    pub raster: Raster,
    /// Draws in a fixed order, so that of surfaces at the same depth the same one shows in every run.
    /// It costs a sort in each frame. Stills turn it on.
    pub repeatable: bool,
    /// Skips what is hidden behind other things. The picture stays the same.
    pub occlusion: bool,
    /// Draws meshes with as few triangles as keep them within `lod_error` of their true shape.
    pub lod: bool,
    /// In pixels.
    pub lod_error: f32,
    /// The most samples that a texture seen at a slant takes, from 1 to 16.
    pub anisotropy: u16,
    /// Spreads new meshes and textures over frames, at about this many KiB in each. Objects appear
    /// as their meshes arrive, and textures sharpen level by level. Without it, every frame is
    /// complete.
    pub upload_kib: Option<u32>,
    /// Describes surfaces and motion for the screen-space passes in one pass, not one for each.
    pub unified_gbuffer: bool,
    /// Where reflections of the scene come from.
    pub reflections: Reflections,
    /// How rays are traced. All ways give the same picture.
    pub tracer: Tracer,
    /// Ray-traced reflections.
    pub ray_tracing: RayTracing,
    /// Shadow maps.
    pub shadows: Shadows,
    /// Temporal anti-aliasing. A view at rest converges to a supersampled picture.
    pub taa: bool,
    /// The share of the output's width and height that is drawn, from 0.5 to 1. Below 1 the
    /// temporal upscaler makes up the rest, and anti-aliases whatever `taa` says.
    pub upscale: f32,
    /// How much either of them sharpens what motion has softened, from 0 to 1.
    pub sharpness: f32,
    /// A glow around bright things.
    pub bloom: bool,
    /// The share of light that goes into the glow, from 0 to 1.
    pub bloom_strength: f32,
    /// Ambient occlusion: what is on the screen blocks the environment's light.
    pub ssao: bool,
    /// Bounce light from what is on the screen. It takes the place of the environment's light that
    /// is blocked, so it brings occlusion with it.
    pub ssgi: bool,
    /// How `ssao` and `ssgi` search the screen.
    pub ambient: Ambient,
    /// Draws the scene's fog, if it has any.
    pub fog: bool,
    /// What scene light is multiplied by before tone mapping.
    pub exposure: Exposure,
    /// How automatic exposure behaves.
    pub auto_exposure: AutoExposure,
    /// How light is fitted into the display's range.
    pub tonemap: ToneMap,
    /// Colour grading.
    pub grading: Grading,
    /// Hides the steps of 8- and 10-bit targets with a little noise.
    pub dither: bool,
    /// What shows where there is no object.
    pub background: Background,
    /// Multiplies the target's colour by its alpha, as compositors expect and PNG does not.
    pub premultiplied_alpha: bool,
    /// What to show in place of the lit scene.
    pub debug_view: DebugView,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            raster: Raster::Auto,
            repeatable: false,
            upload_kib: None,
            occlusion: true,
            lod: true,
            lod_error: 0.75,
            anisotropy: 16,
            unified_gbuffer: true,
            reflections: Reflections::Auto,
            tracer: Tracer::Auto,
            ray_tracing: RayTracing::default(),
            shadows: Shadows::default(),
            taa: true,
            upscale: 1.0,
            sharpness: 0.2,
            bloom: true,
            bloom_strength: 0.03,
            ssao: true,
            ssgi: true,
            ambient: Ambient::default(),
            fog: true,
            exposure: Exposure::Auto,
            auto_exposure: AutoExposure::default(),
            tonemap: ToneMap::Neutral,
            grading: Grading::default(),
            dither: true,
            background: Background::Environment,
            premultiplied_alpha: false,
            debug_view: DebugView::Off,
        }
    }
}

/// Which rasteriser draws triangles. All give the same picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Raster {
    /// Compute for small triangles and fixed function for large ones, as suits the device.
    Auto,
    /// Compute for all, on a device with 64-bit atomics; otherwise fixed function.
    Compute,
    /// Fixed function for all.
    Hardware,
}

/// Where reflections of the scene come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reflections {
    /// Ray tracing where the device has it, and otherwise the screen.
    Auto,
    /// The screen.
    Ssr,
    /// Nowhere: surfaces reflect only the environment and the lights.
    Off,
}

/// How rays are traced. If the device lacks the chosen way, reflections come from the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracer {
    /// Queries if the device has them, and otherwise a pipeline.
    Auto,
    /// Ray queries in a compute shader.
    Query,
    /// A ray-tracing pipeline.
    Pipeline,
}

/// Ray-traced reflections.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RayTracing {
    /// When the acceleration structures follow the scene.
    pub update: RtDynamicMode,
    /// Whether skinned and morphed meshes show in reflections. Each new pose costs a refit.
    pub posed_meshes: bool,
    /// How many more times, up to 8, a strong reflection's light may bounce. This gives what a
    /// mirror shows its ambient occlusion, its bounce light and its own reflections.
    pub bounces: u32,
}

impl Default for RayTracing {
    fn default() -> Self {
        Self { update: RtDynamicMode::Auto, posed_meshes: true, bounces: 2 }
    }
}

/// When the acceleration structures follow the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RtDynamicMode {
    /// When something has changed.
    Auto,
    /// Never, once they exist. For a scene that stays as it is: changes show wrongly in reflections.
    Off,
    /// In every frame.
    Always,
}

/// Shadow maps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shadows {
    /// The cascades of each directional light, up to 8. With 0 they cast no shadows.
    pub cascades: u32,
    /// A cascade's side in texels.
    pub cascade_size: u32,
    /// How far from the camera cascades reach, in metres. `None` is the whole scene.
    pub distance: Option<f32>,
    /// The maps that spot and point lights share, up to 192. A spot takes one and a point light
    /// six. They go to the lights that are brightest at the camera.
    pub local_budget: u32,
    /// The side of each of those maps in texels.
    pub local_size: u32,
    /// Whether point lights cast shadows at all.
    pub point_lights: bool,
    /// When a map is drawn again.
    pub update: ShadowUpdate,
}

impl Default for Shadows {
    fn default() -> Self {
        Self {
            cascades: 4,
            cascade_size: 2048,
            distance: None,
            local_budget: 32,
            local_size: 1024,
            point_lights: true,
            update: ShadowUpdate::OnChange,
        }
    }
}

/// When a shadow map is drawn again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShadowUpdate {
    /// When anything in it has changed.
    OnChange,
    /// The same, but among the maps of lights that stand still, only one spot or point map in each
    /// frame. Their shadows can lag.
    Hybrid,
    /// In every frame, which shows the cost of a scene where everything moves.
    Always,
}

/// How ambient occlusion and bounce light search the screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ambient {
    /// Things farther away than about this many metres neither block nor bounce light. `None` is
    /// the whole screen.
    pub radius: Option<f32>,
    /// How deep objects are taken to be, as a multiple of how wide they look.
    pub thickness: f32,
    /// The directions searched from a pixel in each frame, from 2 to 32. More cost time in
    /// proportion, and give less noise in motion.
    pub directions: u32,
    /// Multiplies bounce light, from 0 to the physical 1.
    pub bounce_intensity: f32,
}

impl Default for Ambient {
    fn default() -> Self {
        Self { radius: None, thickness: 1.0, directions: 3, bounce_intensity: 1.0 }
    }
}

/// What scene light is multiplied by before tone mapping. In a file: `"auto"` or a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "expected \"auto\" or a number without quotes")]
pub enum Exposure {
    /// Follows the picture's brightness.
    Auto,
    /// At 1, a luminance of 1 cd/m² enters the tone mapper as 1.
    #[serde(untagged)]
    Fixed(f32),
}

impl Exposure {
    /// That of a camera at this exposure value and ISO 100: about 15 in sunlight and 7 indoors.
    pub fn from_ev100(ev100: f32) -> Self {
        Self::Fixed(1.0 / (1.2 * ev100.exp2()))
    }
}

/// How [`Exposure::Auto`] behaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutoExposure {
    /// Makes the picture brighter by this many stops.
    pub compensation: f32,
    /// The time in which it makes up 63% of a fall in light. It follows a rise three times as fast.
    pub seconds: f32,
}

impl Default for AutoExposure {
    fn default() -> Self {
        Self { compensation: 0.0, seconds: 1.0 }
    }
}

/// How light is fitted into the display's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToneMap {
    /// Khronos PBR Neutral, which keeps base colours true.
    Neutral,
    /// AgX, a soft film look that handles strong coloured light well.
    Agx,
    /// The ACES fit that three.js and the glTF fidelity suite use.
    Aces,
    /// None: an integer target clips at 1, and a float target keeps all.
    None,
}

/// Colour grading. The default changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grading {
    /// The colour temperature of the light that should look white, from 1,700 to 25,000 kelvin.
    pub temperature: f32,
    /// From -1, which makes the picture greener, to 1, which makes it more magenta.
    pub tint: f32,
    /// An exponent on light, about middle grey.
    pub contrast: f32,
    /// 0 is grey.
    pub saturation: f32,
    /// Applied last, to the sRGB-encoded result of tone mapping.
    #[serde(skip)]
    pub lut: Option<Lut>,
}

impl Default for Grading {
    fn default() -> Self {
        Self { temperature: 6500.0, tint: 0.0, contrast: 1.0, saturation: 1.0, lut: None }
    }
}

/// What shows where there is no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Background {
    /// The environment.
    #[serde(rename = "env")]
    Environment,
    /// Nothing: alpha is 0. The environment still lights the scene.
    Transparent,
}

/// One of the renderer's inner quantities, for opaque surfaces. It is not graded or tone mapped, so
/// a float target gets the very numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DebugView {
    /// The lit scene.
    Off,
    /// The shading normal in world space, with -1 to 1 as 0 to 1.
    Normals,
    /// Perceptual roughness, with what is added against sparkle.
    Roughness,
    /// Distance along the camera's axis, from 0 at the front of the scene to 1 at its back.
    Depth,
    /// Red is motion to the right and green upwards: 0.5 at rest, 0 and 1 at 16 pixels a frame.
    Motion,
    /// The share of the hemisphere that is open to the environment.
    Occlusion,
    /// The light from the rest of the hemisphere, as a white surface would show it.
    Bounce,
    /// Specular light from the environment and the scene, without the highlights of lights.
    Reflections,
    /// A colour for each cluster of triangles.
    Clusters,
    /// The spot and point lights in the pixel's cell: blue for 1, green for 8, red for 64 or more.
    Lights,
    /// The strongest sun's cascades: red, green, blue and yellow, then darker ones.
    Cascades,
}

impl Settings {
    /// After this many frames of a still view, more would not change the picture.
    pub fn frames_to_settle(&self) -> u32 {
        if self.ssao || self.ssgi || self.reflections != Reflections::Off || self.is_temporal() {
            // Traced light has one sample for four pixels. Upscaling has fewer at a smaller scale.
            let frames =
                if self.ssgi || self.reflections != Reflections::Off { 64.0 } else { 32.0 };
            return (frames / self.upscale.powi(2)).ceil() as u32;
        }
        // The second frame is metered at the exposure that the first one found.
        if self.exposure == Exposure::Auto { 2 } else { 1 }
    }

    /// After this long in a still view, exposure has made up 99% of a change.
    pub fn seconds_to_settle(&self) -> f32 {
        if self.exposure == Exposure::Auto { self.auto_exposure.seconds * 100f32.ln() } else { 0.0 }
    }

    /// Whether frames are jittered and gathered in a history.
    pub(crate) fn is_temporal(&self) -> bool {
        self.taa || self.upscale < 1.0
    }

    /// Checks that every value is in its range, as each frame does.
    pub fn validate(&self) -> Result {
        let Self { shadows, grading, auto_exposure, .. } = self;
        let factor = if let Exposure::Fixed(factor) = self.exposure { factor } else { 1.0 };
        let ranges = [
            ("lod_error", self.lod_error, 0.01, 64.0),
            ("anisotropy", self.anisotropy.into(), 1.0, 16.0),
            ("ray_tracing.bounces", self.ray_tracing.bounces as f32, 0.0, 8.0),
            ("shadows.cascades", shadows.cascades as f32, 0.0, 8.0),
            ("shadows.cascade_size", shadows.cascade_size as f32, 128.0, 16384.0),
            ("shadows.distance", shadows.distance.unwrap_or(1.0), 1e-9, 1e12),
            ("shadows.local_budget", shadows.local_budget as f32, 0.0, 192.0),
            ("shadows.local_size", shadows.local_size as f32, 64.0, 16384.0),
            ("upscale", self.upscale, 0.5, 1.0),
            ("sharpness", self.sharpness, 0.0, 1.0),
            ("bloom_strength", self.bloom_strength, 0.0, 1.0),
            ("ambient.radius", self.ambient.radius.unwrap_or(1.0), 1e-9, 1e12),
            ("ambient.thickness", self.ambient.thickness, 0.01, 16.0),
            ("ambient.directions", self.ambient.directions as f32, 2.0, 32.0),
            ("ambient.bounce_intensity", self.ambient.bounce_intensity, 0.0, 1.0),
            ("exposure", factor, 1e-12, 1e12),
            ("auto_exposure.compensation", auto_exposure.compensation, -12.0, 12.0),
            ("auto_exposure.seconds", auto_exposure.seconds, 0.0, 1e6),
            ("grading.temperature", grading.temperature, 1700.0, 25000.0),
            ("grading.tint", grading.tint, -1.0, 1.0),
            ("grading.contrast", grading.contrast, 0.1, 4.0),
            ("grading.saturation", grading.saturation, 0.0, 4.0),
        ];
        let outside = ranges.iter().find(|(_, value, low, high)| !(low..=high).contains(&value));
        let why = outside.map(|(key, value, low, high)| {
            format!("{key} is {value:?}, outside {low:?} to {high:?}")
        });
        require(why.is_none(), "setting", &why.unwrap_or_default())
    }
}
