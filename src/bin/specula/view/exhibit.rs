//! A loaded scene, and what the user has made of it: pose, variant, sky, camera and selection.

use std::path::PathBuf;

use anyhow::Result;
use specula::{
    Bounds, Camera, Environment, Hit, Item, Lines, LinesId, NodeId, Scene, Statistics, Transform,
    glam::{UVec2, Vec4},
    showcase::{self, Content},
};

use super::{
    files::{Sky, display_name},
    navigation::Navigation,
    playback::{Clip, Playback, Transport},
};
use crate::{
    options::Options,
    stage::{self, Loaded},
};

const OUTLINE_COLOR: Vec4 = Vec4::new(1.0, 0.45, 0.0, 1.0);

pub struct Exhibit {
    /// `None` for the demo.
    pub path: Option<PathBuf>,
    pub scene: Scene,
    pub content: Content,
    pub warnings: Vec<String>,
    pub statistics: Statistics,
    pub playback: Playback,
    pub navigation: Navigation,
    pub variant: Option<String>,
    pub selection: Option<Selection>,
    /// Set it on editing the scene.
    pub changed: bool,
    own_environment: Environment,
    /// The sun that a file without lights was given.
    default_sun: Option<NodeId>,
    outline: (NodeId, LinesId),
    outlined: Bounds,
}

pub struct Selection {
    pub hit: Hit,
    pub name: String,
}

impl Exhibit {
    /// `size` is the picture's.
    pub fn new(loaded: Loaded, options: Options, size: UVec2) -> Result<Self> {
        let Loaded { mut scene, content, mut warnings, default_sun } = loaded;
        let clip = options.animation.clone().map_or(Clip::All, Clip::Named);
        let (playing, time) = (options.time.is_none(), options.time.unwrap_or(0.0));
        let transport = Transport { clip: clip.clone(), playing, looping: true, speed: 1.0, time };
        let mut playback = Playback::new(&content, transport);
        if let Some(name) = options.animation.as_ref().filter(|_| playback.transport.clip != clip) {
            warnings.push(format!("there is no animation named {name:?}"));
        }
        playback.advance(&content, &mut scene, 0.0)?;

        let bounds = scene.bounds();
        let camera =
            stage::camera_for(&Options { size, ..options.clone() }, &scene, &content, bounds)?;
        let cameras = content.cameras(&scene);
        let navigation = Navigation::new(camera, options.target, &cameras, content.subject(&scene));

        let mut statistics = scene.statistics();
        statistics.lights -= usize::from(default_sun.is_some());
        let node = scene.add_node(None, Transform::IDENTITY)?;
        let mut exhibit = Self {
            path: options.scene,
            own_environment: scene.environment().clone(),
            outline: (node, scene.add_lines(node, Lines::new([]))?),
            outlined: Bounds::EMPTY,
            scene,
            content,
            warnings,
            statistics,
            playback,
            navigation,
            variant: None,
            selection: None,
            changed: true,
            default_sun,
        };
        if let Err(missing) = exhibit.set_variant(options.variant) {
            exhibit.warnings.push(missing.to_string());
        }
        Ok(exhibit)
    }

    /// Carries on where an earlier load of the same file is.
    pub fn resume(&mut self, old: &Self) -> Result<()> {
        self.navigation.resume(&old.navigation);
        if old.playback.has_clips {
            self.playback.resume(&self.content, old.playback.transport.clone());
        }
        self.set_variant(old.variant.clone().filter(|it| self.content.variants().contains(it)))?;
        let Environment { intensity, rotation, .. } = *old.scene.environment();
        let source = self.scene.environment().source.clone();
        Ok(self.scene.set_environment(Environment { source, intensity, rotation })?)
    }

    pub fn name(&self) -> String {
        display_name(self.path.as_deref())
    }

    pub fn set_variant(&mut self, variant: Option<String>) -> Result<()> {
        if let Some(model) = self.content.model() {
            model.set_variant(&mut self.scene, variant.as_deref())?;
        }
        (self.variant, self.changed) = (variant, true);
        Ok(())
    }

    /// A panorama brings its own sun. `None` goes back to how the scene began.
    pub fn set_sky(&mut self, sky: Option<&Sky>) -> Result<()> {
        let mut environment = sky.map_or(&self.own_environment, |sky| &sky.environment).clone();
        if let Some(sun) = self.default_sun {
            self.scene.set_visible(sun, sky.is_none())?;
        } else if sky.is_some_and(|sky| sky.matches_sun) {
            environment.intensity *= showcase::panorama_intensity(&self.scene);
        }
        self.changed = true;
        Ok(self.scene.set_environment(environment)?)
    }

    /// Focuses on what has been picked. The background only ends the selection.
    pub fn select(&mut self, hit: Option<Hit>) {
        self.selection = hit.map(|hit| {
            self.navigation.steer().focus(hit.position);
            let parent = |&node: &NodeId| self.scene.node(node).ok()?.parent;
            let name = std::iter::successors(Some(hit.node), parent)
                .find_map(|node| self.content.model()?.node_name(node));
            let kind = match hit.item {
                Item::Sdf(_) => "Raymarched shape",
                Item::Water(_) => "Water",
                _ => "Unnamed object",
            };
            Selection { hit, name: name.unwrap_or(kind).into() }
        });
    }

    pub fn selected_bounds(&self) -> Option<Bounds> {
        let Item::Object(object, copy) = self.selection.as_ref()?.hit.item else { return None };
        self.scene.object_bounds(object, copy).ok().filter(|bounds| !bounds.is_empty())
    }

    pub fn frame(&mut self, aspect: f32) {
        let bounds = self.selected_bounds().unwrap_or_else(|| self.scene.bounds());
        self.navigation.steer().frame(bounds, aspect);
    }

    /// Moves everything on, and returns the camera.
    pub fn advance(&mut self, seconds: f32, with_outline: bool) -> specula::Result<Camera> {
        self.changed |= self.playback.advance(&self.content, &mut self.scene, seconds)?;
        let bounds = self.selected_bounds().filter(|_| with_outline).unwrap_or_default();
        if std::mem::replace(&mut self.outlined, bounds) != bounds {
            self.changed = true;
            self.draw_outline(bounds)?;
        }
        Ok(self.navigation.advance(&self.content.cameras(&self.scene), seconds))
    }

    fn draw_outline(&mut self, bounds: Bounds) -> specula::Result {
        let (node, lines) = self.outline;
        if bounds.is_empty() {
            return self.scene.set_lines(lines, Lines::new([]));
        }
        let half = bounds.half_size().as_vec3();
        self.scene.set_transform(node, Transform::at(bounds.center()))?;
        self.scene
            .set_lines(lines, Lines { on_top: true, ..Lines::cuboid(-half, half, OUTLINE_COLOR) })
    }
}
