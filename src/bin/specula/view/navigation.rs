//! The camera: the user's own, or one of the file's.

use specula::{Bounds, Camera, controls::Controls, glam::DVec3};

use super::input::Command;

/// However long a frame takes, a key carries the camera no farther than in this many seconds.
const LONGEST_STEP: f32 = 0.2;

#[derive(Clone)]
pub struct Navigation {
    pub flying: bool,
    /// In distances to the pivot, each second.
    pub speed: f32,
    /// The file's camera that it follows, until the user moves.
    pub riding: Option<usize>,
    controls: Controls,
    home: (Controls, Option<usize>),
    bounds: Bounds,
}

impl Navigation {
    pub fn new(camera: Camera, target: Option<DVec3>, cameras: &[Camera], bounds: Bounds) -> Self {
        let mut controls = Controls::new(camera, bounds);
        if let Some(target) = target {
            controls.focus(target);
            controls.advance(f32::MAX);
        }
        let riding = cameras.iter().position(|own| *own == camera);
        let home = (controls.clone(), riding);
        Self { flying: false, speed: 0.5, riding, controls, home, bounds }
    }

    /// Stays where `old` is, in a scene that has been loaded again.
    pub fn resume(&mut self, old: &Self) {
        *self = Self { home: self.home.clone(), bounds: self.bounds, ..old.clone() };
    }

    /// Ignores commands that are not for it.
    pub fn obey(&mut self, command: Command, seconds: f32) {
        match command {
            Command::Turn(drag) if self.flying => self.steer().look(drag),
            Command::Turn(drag) => self.steer().orbit(drag),
            Command::Pan(drag) => self.steer().pan(drag),
            Command::Wheel(notches) if self.flying => {
                self.speed = (self.speed * (notches / 4.0).exp2()).clamp(1e-3, 1e2);
            }
            Command::Wheel(notches) => self.steer().dolly(notches),
            Command::Move(way) => {
                let step = way * self.speed * seconds.min(LONGEST_STEP);
                self.steer().fly(step);
            }
            Command::SwitchMode => self.flying = !self.flying,
            Command::Home => (self.controls, self.riding) = self.home.clone(),
            _ => {}
        }
    }

    /// Takes the camera into the user's hands.
    pub fn steer(&mut self) -> &mut Controls {
        self.riding = None;
        &mut self.controls
    }

    pub fn advance(&mut self, cameras: &[Camera], seconds: f32) -> Camera {
        self.riding = self.riding.filter(|&index| index < cameras.len());
        let ridden = self.riding.map(|index| cameras[index]);
        if let Some(camera) = ridden.filter(|camera| *camera != self.controls.camera()) {
            self.controls = Controls::new(camera, self.bounds);
        }
        self.controls.advance(seconds)
    }
}
