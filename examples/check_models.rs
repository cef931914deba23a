//! Loads, poses and draws every glTF file under some folders, on one device.
//!
//!     cargo run --example check_models -- FOLDER... [--pictures OUT] [--size 256]
//!
//! Every file must load and show something, unless a `Manifest.json` of Khronos's glTF Asset
//! Generator in its folder says otherwise. Such a manifest also places the camera.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use clap::Parser;
use serde_json::Value;
use specula::{
    Camera, Light, Scene, Transform,
    glam::DVec3,
    headless::{DeviceLimits, Gpu, Headless},
    import::Model,
    settings::{Background, Exposure, Reflections},
    wgpu::TextureFormat,
};

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Saves the pictures in this folder.
    #[arg(long)]
    pictures: Option<PathBuf>,
    /// The side of a picture.
    #[arg(long, default_value_t = 64)]
    size: u32,
    /// Where in its first animation a model is posed, from 0 to 1.
    #[arg(long, default_value_t = 0.0)]
    phase: f32,
    /// The name of a file that rightly shows nothing.
    #[arg(long)]
    empty: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
struct Case {
    /// `None` if it may either load or be refused.
    loadable: Option<bool>,
    eye: Option<DVec3>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut cases = BTreeMap::new();
    arguments.folders.iter().try_for_each(|folder| find_cases(folder, &mut cases))?;
    let gpu = Gpu::open(DeviceLimits::Native)?;
    let mut headless = Headless::new(&gpu, [arguments.size; 2], TextureFormat::Rgba8Unorm)?;
    // What is left compiles quickly on a software device.
    let settings = &mut headless.renderer.settings;
    (settings.taa, settings.bloom, settings.ssao, settings.ssgi) = (false, false, false, false);
    (settings.shadows.cascade_size, settings.shadows.local_size) = (256, 128);
    (settings.reflections, settings.background) = (Reflections::Off, Background::Transparent);
    settings.exposure = Exposure::Fixed(1.0);

    let mut failures = 0;
    for (path, &case) in &cases {
        if let Err(error) = check(path, case, &mut headless, &arguments) {
            println!("FAILED {}: {error:#}", path.display());
            failures += 1;
        }
    }
    println!("{} files, {failures} failed", cases.len());
    ensure!(failures == 0 && !cases.is_empty(), "the check failed");
    Ok(())
}

fn find_cases(folder: &Path, cases: &mut BTreeMap<PathBuf, Case>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_cases(&path, cases)?;
        } else if path.extension().is_some_and(|it| it == "gltf" || it == "glb") {
            cases.insert(path, Case { loadable: Some(true), eye: None });
        }
    }
    let Ok(manifest) = fs::read(folder.join("Manifest.json")) else { return Ok(()) };
    for group in serde_json::from_slice::<Vec<Value>>(&manifest)? {
        for model in group["models"].as_array().into_iter().flatten() {
            let names = [&group["folder"], &model["fileName"]].map(Value::as_str);
            let path = folder.join(names.into_iter().flatten().collect::<PathBuf>());
            let eye: [f64; 3] = serde_json::from_value(model["camera"]["translation"].clone())?;
            cases.insert(
                path,
                Case { loadable: model["loadable"].as_bool(), eye: Some(eye.into()) },
            );
        }
    }
    Ok(())
}

fn check(path: &Path, case: Case, headless: &mut Headless, arguments: &Arguments) -> Result<()> {
    let model = match (Model::load(path), case.loadable) {
        (Ok(_), Some(false)) => bail!("it should have been refused"),
        (Ok(model), _) => model,
        (Err(error), Some(true)) => return Err(error.into()),
        (Err(error), _) => {
            println!("refused {error}");
            return Ok(());
        }
    };
    let mut scene = Scene::new();
    let instance = model.add_to(&mut scene)?;
    if let Some(animation) = instance.animations().first() {
        animation.apply(&mut scene, animation.duration() * arguments.phase)?;
    }
    let framing = || Camera::framing(scene.bounds(), 0.8, 1.0);
    let camera = case.eye.map_or_else(framing, |eye| Camera::looking_at(eye, DVec3::ZERO));
    scene.spawn_light(
        Light::directional(2.0),
        Transform::at([1.0, 2.0, 3.0]).looking_at(DVec3::ZERO),
    )?;
    headless.render(&scene, &camera)?;
    let texels: Vec<u8> = headless.read()?;
    if let Some(folder) = &arguments.pictures {
        // Twins in different folders have the same name.
        let folder = folder.join(path.iter().rev().nth(1).unwrap_or_default());
        fs::create_dir_all(&folder)?;
        let file = folder.join(path.file_name().unwrap_or_default()).with_extension("png");
        let side = arguments.size;
        image::save_buffer(file, &texels, side, side, image::ColorType::Rgba8)?;
    }
    let shows = texels.chunks(4).any(|texel| texel[3] > 0);
    let empty = arguments.empty.iter().any(|name| path.ends_with(name));
    ensure!(
        shows != empty || case.loadable.is_none(),
        "it shows {}",
        if shows { "something" } else { "nothing" }
    );
    Ok(())
}
