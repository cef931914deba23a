//! Sets up what the options ask for: a scene in its pose, a camera, and a renderer on a device.

use std::{path::Path, thread};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use specula::{
    Bounds, Camera, Environment, Fog, Light, Medium, NodeId, Projection, Scene,
    demo::Demo,
    glam::{DVec3, Vec3},
    headless::{Gpu, Headless},
    import::{self, Loader, Model},
    showcase::{self, Content},
    wgpu::TextureFormat,
};

use crate::{
    options::{self, Options, Preset},
    settings,
};

pub struct Stage {
    pub scene: Scene,
    pub camera: Camera,
    pub gpu: Gpu,
    pub headless: Headless,
    pub content: Content,
}

pub struct Loaded {
    pub scene: Scene,
    pub content: Content,
    pub warnings: Vec<String>,
    /// The sun that a file without lights has been given.
    #[cfg_attr(not(feature = "view"), expect(dead_code, reason = "only the window changes skies"))]
    pub default_sun: Option<NodeId>,
}

impl Stage {
    pub fn new(options: &Options, format: TextureFormat) -> Result<Self> {
        let settings = settings::resolve(options)?;
        let limits = options.limits.into();
        // Drivers take a while to start, and so do large files.
        let opening = thread::spawn(move || Gpu::open(limits));
        let loaded = arrange(options);
        let gpu = opening.join().expect("opening a device does not panic");
        let ((scene, content, camera), gpu) = (loaded?, gpu?);
        let mut headless = Headless::new(&gpu, options.size, format)?;
        headless.renderer.settings = settings;
        options.shader_cache.iter().for_each(|folder| headless.renderer.cache_shaders_in(folder));
        Ok(Self { scene, camera, gpu, headless, content })
    }

    /// Replaces the scene and the camera.
    pub fn show(&mut self, options: &Options) -> Result<()> {
        // The last scene's memory is given back before the next one's is needed.
        self.scene = Scene::new();
        (self.scene, self.content, self.camera) = arrange(options)?;
        Ok(())
    }
}

fn arrange(options: &Options) -> Result<(Scene, Content, Camera)> {
    let bar = progress_bar("loading", 1);
    let loader = Loader::new().on_progress(move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    let Loaded { mut scene, content, warnings, .. } = load(options, loader)?;
    for warning in warnings {
        eprintln!("specula: warning: {warning}");
    }
    if options.time.is_some() || options.animation.is_some() {
        content.pose(&mut scene, options.time.unwrap_or(0.0))?;
    }
    let camera = camera_for(options, &scene, &content, scene.bounds())?;
    Ok((scene, content, camera))
}

/// Shows only on a terminal.
pub fn progress_bar(task: &'static str, length: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg:9} {wide_bar} {pos}/{len}").expect("it is well formed");
    ProgressBar::new(length)
        .with_style(style)
        .with_message(task)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// `loader` brings the caller's way of reporting progress.
pub fn load(options: &Options, loader: Loader) -> Result<Loaded> {
    let (mut scene, mut warnings) = (Scene::new(), Vec::new());
    let content = match &options.scene {
        Some(path) => {
            let model = load_model(path, options, loader)?;
            warnings = model.warnings().to_vec();
            let instance = model.add_to(&mut scene).with_context(|| path.display().to_string())?;
            instance.set_variant(&mut scene, options.variant.as_deref())?;
            Content::Model(instance, options.animation.clone())
        }
        None => Content::Demo(Demo::add_to(&mut scene)?),
    };
    let names = content.animation_names();
    if let Some(name) = options.animation.as_deref().filter(|name| !names.contains(name)) {
        bail!("there is no animation named {name:?}; the scene has {names:?}");
    }
    if matches!(options.preset, Some(Preset::Full)) && scene.fog().is_none() {
        let medium = Medium { albedo: Vec3::splat(0.5), ..Medium::new(0.004) };
        scene.set_fog(Fog { medium, max_distance: Some(200.0), ..Fog::uniform(0.0) })?;
    }
    let default_sun = match &options.env {
        Some(env) => scene.set_environment(environment(env)?).map(|()| None)?,
        None => showcase::light_if_unlit(&mut scene)?,
    };
    // That preset's exposure is fixed, for daylight.
    if default_sun.is_some() && matches!(options.preset, Some(Preset::Base)) {
        let (id, _, &sun) = scene.lights().next().expect("it has just been added");
        scene.set_light(id, Light { intensity: 3000.0, ..sun })?;
    }
    Ok(Loaded { scene, content, warnings, default_sun })
}

/// What `--env` names.
pub fn environment(env: &Path) -> Result<Environment> {
    Ok(match env.to_str().map(options::triple) {
        Some(Ok(luminance)) => Environment::uniform(luminance.as_vec3()),
        _ => import::load_panorama(env)?.into(),
    })
}

fn load_model(path: &Path, options: &Options, mut loader: Loader) -> Result<Model> {
    if let Some(folder) = &options.allow_folder {
        loader = loader.allow_folder(folder);
    }
    if let Some(index) = options.scene_index {
        loader = loader.scene(index);
    }
    Ok(loader.load(path)?)
}

/// The one that the options ask for, else the file's first, else one that frames `bounds`.
pub fn camera_for(
    options: &Options,
    scene: &Scene,
    content: &Content,
    bounds: Bounds,
) -> Result<Camera> {
    let fov = options.fov.map(f32::to_radians);
    let aspect = options.size.x as f32 / options.size.y.max(1) as f32;
    let mut camera = content.camera_framing(scene, bounds, fov, aspect);
    if options.eye.is_some() || options.target.is_some() {
        let (eye, target) = (options.eye.unwrap_or(camera.position), target(options, bounds));
        ensure!(eye != target, "the eye and the target are the same point");
        camera = Camera::looking_at(eye, target);
    }
    Ok(Camera { projection: fov.map_or(camera.projection, Projection::perspective), ..camera })
}

pub fn target(options: &Options, bounds: Bounds) -> DVec3 {
    let center = Some(bounds.center()).filter(|center| center.is_finite());
    options.target.or(center).unwrap_or(DVec3::ZERO)
}
