//! What is shown and from where. It holds no GPU object, so it outlives a lost device.

use serde_json::json;
use specula::{
    Camera, Environment, NodeId, Panorama, Projection, Scene, Settings,
    controls::Controls,
    demo::Demo,
    glam::DVec3,
    import::{self, Player},
    showcase::{self, Content},
};
use wasm_bindgen::prelude::*;

use crate::{
    Result,
    files::{self, Supply},
};

const FADE_SECONDS: f32 = 0.25;

/// A scene with its camera, its clock and its settings. A call that fails changes nothing.
#[wasm_bindgen]
pub struct Stage {
    pub(crate) scene: Scene,
    pub(crate) settings: Settings,
    pub(crate) controls: Controls,
    /// Whether time passes.
    pub playing: bool,
    content: Option<Content>,
    player: Option<Player>,
    demo_seconds: f32,
    /// The caller's, which stays from one model to the next.
    sky: Option<Panorama>,
    /// What the content has without it.
    own_sky: Environment,
    /// That of a file with no lights and no panorama.
    sun: Option<NodeId>,
}

#[wasm_bindgen]
impl Stage {
    /// An empty one.
    #[wasm_bindgen(constructor)]
    pub fn new(playing: bool) -> Self {
        let scene = Scene::new();
        Self {
            controls: Controls::new(Camera::looking_at(DVec3::Z, DVec3::ZERO), scene.bounds()),
            scene,
            settings: Settings::default(),
            playing,
            content: None,
            player: None,
            demo_seconds: 0.0,
            sky: None,
            own_sky: Environment::default(),
            sun: None,
        }
    }

    /// Replaces the settings with these, in JSON, and returns them with every key filled in.
    pub fn configure(&mut self, settings: &str) -> Result<String> {
        let mut parser = serde_json::Deserializer::from_str(settings);
        let settings: Settings = serde_path_to_error::deserialize(&mut parser)?;
        settings.validate()?;
        self.settings = settings;
        Ok(serde_json::to_string(&self.settings)?)
    }

    /// Shows the demo, and describes it in JSON. `aspect` is the picture's width over its height.
    #[wasm_bindgen(js_name = showDemo)]
    pub fn show_demo(&mut self, aspect: f32) -> Result<String> {
        let mut scene = Scene::new();
        let content = Content::Demo(Demo::add_to(&mut scene)?);
        self.show(scene, content, &[], aspect)
    }

    /// The same for a glTF file.
    #[wasm_bindgen(js_name = showModel)]
    pub fn show_model(
        &mut self,
        path: &str,
        bytes: &[u8],
        supply: &Supply,
        aspect: f32,
    ) -> Result<String> {
        let (model, mut scene) = (files::load_model(path, bytes, supply)?, Scene::new());
        let content = Content::Model(model.add_to(&mut scene)?, None);
        self.show(scene, content, model.warnings(), aspect)
    }

    /// Surrounds this scene and later ones with a panorama.
    #[wasm_bindgen(js_name = showSky)]
    pub fn show_sky(&mut self, name: &str, bytes: &[u8]) -> Result {
        self.sky = Some(import::load_panorama_bytes(name, bytes)?);
        self.light()
    }

    /// Goes back to the built-in sky.
    #[wasm_bindgen(js_name = removeSky)]
    pub fn remove_sky(&mut self) -> Result {
        self.sky = None;
        self.light()
    }

    /// Fades to one of the model's animations.
    #[wasm_bindgen(js_name = setAnimation)]
    pub fn set_animation(&mut self, name: &str) -> Result {
        let player = self.player.as_mut().ok_or_else(no_model)?;
        player.cross_fade(name, if self.playing { FADE_SECONDS } else { 0.0 })?;
        Ok(player.advance(&mut self.scene, 0.0)?)
    }

    /// Dresses the model in a material variant, or in its default materials.
    #[wasm_bindgen(js_name = setVariant)]
    pub fn set_variant(&mut self, name: Option<String>) -> Result {
        let model = self.content.as_ref().and_then(Content::model).ok_or_else(no_model)?;
        Ok(model.set_variant(&mut self.scene, name.as_deref())?)
    }

    /// Places the camera. The vertical angle is in degrees.
    #[wasm_bindgen(js_name = lookAt)]
    pub fn look_at(&mut self, eye: &[f64], target: &[f64], fov: f32) -> Result {
        let (eye, target) = (point(eye)?, point(target)?);
        if eye == target || !(fov > 0.0 && fov < 180.0) {
            return Err(JsError::new("the eye must be off the target, and fov from 0 to 180"));
        }
        let projection = Projection::perspective(fov.to_radians());
        let camera = Camera { projection, ..Camera::looking_at(eye, target) };
        self.controls = Controls::new(camera, self.scene.bounds());
        self.controls.focus(target);
        self.controls.advance(f32::MAX);
        Ok(())
    }

    /// Turns to a point, and orbits it from now on.
    pub fn focus(&mut self, target: &[f64]) -> Result {
        self.controls.focus(point(target)?);
        Ok(())
    }

    /// Brings the whole scene into view.
    #[wasm_bindgen(js_name = frameAll)]
    pub fn frame_all(&mut self, aspect: f32) {
        self.controls.frame(self.scene.bounds(), aspect);
    }

    /// See [`Controls::orbit`].
    pub fn orbit(&mut self, right: f32, down: f32) {
        self.controls.orbit([right, down]);
    }

    /// See [`Controls::look`].
    pub fn look(&mut self, right: f32, down: f32) {
        self.controls.look([right, down]);
    }

    /// See [`Controls::pan`].
    pub fn pan(&mut self, right: f32, down: f32) {
        self.controls.pan([right, down]);
    }

    /// See [`Controls::dolly`].
    pub fn dolly(&mut self, notches: f32) {
        self.controls.dolly(notches);
    }

    /// See [`Controls::fly`].
    pub fn fly(&mut self, right: f32, up: f32, ahead: f32) {
        self.controls.fly([right, up, ahead]);
    }
}

impl Stage {
    /// Lets time pass, and says whether anything has moved.
    pub(crate) fn advance(&mut self, seconds: f32) -> Result<bool> {
        let camera_moves = self.controls.is_moving();
        self.controls.advance(seconds);
        match (&self.content, &mut self.player) {
            _ if !self.playing => return Ok(camera_moves),
            (_, Some(player)) if !player.is_finished() => {
                player.advance(&mut self.scene, seconds)?;
            }
            (Some(demo @ Content::Demo(_)), _) => {
                self.demo_seconds += seconds;
                demo.pose(&mut self.scene, self.demo_seconds)?;
            }
            _ => return Ok(camera_moves),
        }
        Ok(true)
    }

    fn show(
        &mut self,
        scene: Scene,
        content: Content,
        warnings: &[String],
        aspect: f32,
    ) -> Result<String> {
        let animations = content.animation_names();
        let mut player = content.model().map(|model| model.player());
        if let Some((player, first)) = player.as_mut().zip(animations.first()) {
            player.play(first)?;
        }
        let description = json!({ "animations": animations, "variants": content.variants(), "warnings": warnings });
        self.controls =
            Controls::new(content.opening_camera(&scene, None, aspect), content.subject(&scene));
        (self.own_sky, self.sun) = (scene.environment().clone(), None);
        (self.scene, self.content) = (scene, Some(content));
        (self.player, self.demo_seconds) = (player, 0.0);
        self.light()?;
        Ok(description.to_string())
    }

    fn light(&mut self) -> Result {
        if let Some(sun) = self.sun.take() {
            self.scene.remove_node(sun)?;
        }
        let Some(sky) = self.sky.clone() else {
            self.scene.set_environment(self.own_sky.clone())?;
            self.sun = showcase::light_if_unlit(&mut self.scene)?;
            return Ok(());
        };
        let intensity = showcase::panorama_intensity(&self.scene);
        Ok(self.scene.set_environment(Environment { intensity, ..sky.into() })?)
    }
}

fn point(numbers: &[f64]) -> Result<DVec3> {
    let point = numbers.try_into().ok().map(DVec3::from_array).filter(|it| it.is_finite());
    point.ok_or_else(|| JsError::new("a point must be three finite numbers"))
}

fn no_model() -> JsError {
    JsError::new("no model is loaded")
}
