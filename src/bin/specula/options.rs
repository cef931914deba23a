//! The options that every command shares.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use specula::{
    glam::{DVec3, UVec2},
    headless::DeviceLimits,
};

#[derive(Args, Clone)]
pub struct Options {
    /// A .gltf or .glb file.
    pub scene: Option<PathBuf>,
    /// Lets the scene refer to files anywhere in this folder, not only in its own.
    #[arg(long, value_name = "FOLDER")]
    pub allow_folder: Option<PathBuf>,
    /// Which of the file's scenes to show, from 0. Default: the one that the file names.
    #[arg(long, value_name = "N", requires = "scene")]
    pub scene_index: Option<u32>,
    /// Shows this variant of the file's materials.
    #[arg(long, value_name = "NAME", requires = "scene")]
    pub variant: Option<String>,
    /// The picture's size.
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = size)]
    pub size: UVec2,
    /// Where the camera is. Default: the file's first camera, else one that frames the scene.
    #[arg(long, value_name = "X,Y,Z", value_parser = triple, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// What it looks at, with +Y up.
    #[arg(long, value_name = "X,Y,Z", value_parser = triple, allow_hyphen_values = true)]
    pub target: Option<DVec3>,
    /// Its vertical angle.
    #[arg(long, value_name = "DEGREES")]
    pub fov: Option<f32>,
    /// An equirectangular picture, or a uniform luminance. Default: a sky.
    #[arg(long, value_name = "FILE.hdr|R,G,B")]
    pub env: Option<PathBuf>,
    /// What shows where there is no object.
    #[arg(long, value_parser = ["env", "transparent"])]
    pub background: Option<String>,
    /// What light is multiplied by before tone mapping.
    #[arg(long, value_name = "auto|FACTOR")]
    pub exposure: Option<String>,
    /// The tone mapper.
    #[arg(long, value_parser = ["neutral", "agx", "aces", "none"])]
    pub tonemap: Option<String>,
    /// A colour look-up table, applied after tone mapping.
    #[arg(long, value_name = "FILE.cube")]
    pub lut: Option<PathBuf>,
    /// Poses the scene at this time.
    #[arg(long, value_name = "SECONDS")]
    pub time: Option<f32>,
    /// Plays only this animation.
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// What to ask of the device.
    #[arg(long, value_enum, default_value_t = Limits::Native)]
    pub limits: Limits,
    /// Keeps compiled shaders here between runs, for a driver that has no cache of its own.
    #[arg(long, value_name = "FOLDER")]
    pub shader_cache: Option<PathBuf>,
    /// Starts from one of the benchmark workloads instead of the best picture.
    #[arg(long, value_enum)]
    pub preset: Option<Preset>,
    /// Reads settings from a file.
    #[arg(long, value_name = "FILE.toml")]
    pub settings: Option<PathBuf>,
    /// Changes one setting, such as shadows.cascades=2.
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Limits {
    /// All that it has.
    Native,
    /// WebGPU's default limits, and no optional feature.
    Webgpu,
}

impl From<Limits> for DeviceLimits {
    fn from(limits: Limits) -> Self {
        match limits {
            Limits::Native => Self::Native,
            Limits::Webgpu => Self::WebGpu,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Preset {
    /// All lights, four cascades to 200 m, spot shadows and tone mapping.
    Base,
    /// The same with anti-aliasing, occlusion, screen reflections, bloom, fog and automatic exposure.
    Full,
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let parse =
        |(width, height): (&str, &str)| Some(UVec2::new(width.parse().ok()?, height.parse().ok()?));
    text.split_once(['x', 'X']).and_then(parse).ok_or("expected a size such as 1280x720")
}

pub fn triple(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    let numbers: Option<[f64; 3]> = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers
        .map(DVec3::from)
        .filter(|v| v.is_finite())
        .ok_or("expected three numbers such as 0,1.5,-4")
}
