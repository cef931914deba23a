//! What a program needs to show any file well: light, a first view and a pose.
//!
//! ```no_run
//! use specula::{Scene, import::Model, showcase::{self, Content}};
//!
//! let mut scene = Scene::new();
//! let content = Content::Model(Model::load("fox.glb")?.add_to(&mut scene)?, None);
//! showcase::light_if_unlit(&mut scene)?;
//! let camera = content.opening_camera(&scene, None, 16.0 / 9.0);
//! content.pose(&mut scene, 0.5)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use glam::DVec3;

use crate::{
    Bounds, Camera, Environment, Light, LightKind, NodeId, Projection, Result, Scene, Transform,
    demo::Demo, error::require, import::ModelInstance,
};

/// What has been added to a scene to be shown.
pub enum Content {
    /// The built-in demo.
    Demo(Demo),
    /// A file, with the name of the one animation to play, if not all.
    Model(ModelInstance, Option<String>),
}

impl Content {
    /// Poses it at a time. Animations loop. Where several move the same thing, the file's first wins.
    pub fn pose(&self, scene: &mut Scene, seconds: f32) -> Result {
        require(seconds.is_finite() && seconds >= 0.0, "pose", "the time must be zero or more")?;
        let (model, chosen) = match self {
            Self::Demo(demo) => return demo.animate(scene, seconds),
            Self::Model(model, chosen) => (model, chosen.as_deref()),
        };
        let playing =
            model.animations().iter().filter(|it| chosen.is_none_or(|name| it.name() == name));
        for animation in playing.rev() {
            let looped = seconds > animation.duration() && animation.duration() > 0.0;
            animation
                .apply(scene, if looped { seconds % animation.duration() } else { seconds })?;
        }
        Ok(())
    }

    /// The file's copy in the scene, unless this is the demo.
    pub fn model(&self) -> Option<&ModelInstance> {
        match self {
            Self::Demo(_) => None,
            Self::Model(model, _) => Some(model),
        }
    }

    /// The names of the file's animations.
    pub fn animation_names(&self) -> Vec<&str> {
        self.model().iter().flat_map(|model| model.animations()).map(|it| it.name()).collect()
    }

    /// The names of the file's material variants.
    pub fn variants(&self) -> &[String] {
        self.model().map_or(&[], ModelInstance::variants)
    }

    /// Its own cameras, as they are now.
    pub fn cameras(&self, scene: &Scene) -> Vec<Camera> {
        match self {
            Self::Demo(demo) => vec![demo.camera()],
            Self::Model(model, _) => model.cameras(scene),
        }
    }

    /// What [a camera should orbit](crate::controls::Controls::new).
    pub fn subject(&self, scene: &Scene) -> Bounds {
        match self {
            Self::Demo(demo) => demo.subject(),
            Self::Model(..) => scene.bounds(),
        }
    }

    /// Its first camera, or else one that frames the scene in a picture whose width over its height
    /// is `aspect`. A `vertical_fov`, in radians, replaces the lens of either.
    pub fn opening_camera(&self, scene: &Scene, vertical_fov: Option<f32>, aspect: f32) -> Camera {
        self.camera_framing(scene, scene.bounds(), vertical_fov, aspect)
    }

    /// The same with other bounds to frame, such as those of a whole animation.
    pub fn camera_framing(
        &self,
        scene: &Scene,
        bounds: Bounds,
        vertical_fov: Option<f32>,
        aspect: f32,
    ) -> Camera {
        let Some(&camera) = self.cameras(scene).first() else {
            let vertical_fov = vertical_fov.unwrap_or(std::f32::consts::FRAC_PI_4);
            return Camera::framing(bounds, vertical_fov, aspect);
        };
        let projection = vertical_fov.map_or(camera.projection, Projection::perspective);
        Camera { projection, ..camera }
    }
}

/// Gives a scene that has no light the built-in sky, and a sun so that things cast shadows. Returns
/// the sun's node, to be removed when a panorama, which has its own sun, replaces the sky.
pub fn light_if_unlit(scene: &mut Scene) -> Result<Option<NodeId>> {
    if scene.lights().next().is_some() {
        return Ok(None);
    }
    scene.set_environment(Environment { intensity: 1.8, ..Environment::default() })?;
    let sun = Light { color: [1.0, 0.96, 0.9].into(), ..Light::directional(3.0) };
    let from_the_left = Transform::at([-0.5, 0.75, 0.6]).looking_at(DVec3::ZERO);
    scene.spawn_light(sun, from_the_left).map(Some)
}

/// What to multiply a panorama by, so that it does not look like night beside the scene's own sun.
pub fn panorama_intensity(scene: &Scene) -> f32 {
    /// The sunlight that goes with a panorama's usual brightness.
    const USUAL_LUX: f32 = 3.0;
    let suns = scene.lights().filter(|(.., it)| it.kind == LightKind::Directional);
    suns.map(|(.., sun)| sun.intensity).fold(USUAL_LUX, f32::max) / USUAL_LUX
}
