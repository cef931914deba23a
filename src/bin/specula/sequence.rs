//! Turntables and animations: the time and the camera of each picture, from its number alone.

use std::{f64::consts::TAU, ops::RangeInclusive};

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args};
use specula::{
    Bounds, Camera,
    glam::{DQuat, DVec3},
    showcase::Content,
};

use crate::{
    options::Options,
    stage::{self, Stage},
};

/// In seconds, of a sequence that no animation gives a length.
const DEFAULT_DURATION: f64 = 4.0;
/// How many poses of an animation the camera is fitted to.
const FRAMED_POSES: u32 = 32;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Sequences", group(ArgGroup::new("sequence").multiple(true)))]
pub struct Arguments {
    /// Writes a picture for each step of one turn around the scene.
    #[arg(long, group = "sequence")]
    turntable: bool,
    /// Writes a picture for each step of the animation, from --time on.
    #[arg(long, group = "sequence")]
    animate: bool,
    /// Pictures for each second.
    #[arg(long, value_name = "N", default_value_t = 30.0, value_parser = positive, requires = "sequence")]
    fps: f64,
    /// How long the sequence is. Default: as the animation that plays, else 4.
    #[arg(long, value_name = "SECONDS", value_parser = positive, requires = "sequence")]
    duration: Option<f64>,
    /// Draws only these pictures, counted from 0. They are the same as in the whole sequence.
    #[arg(long, value_name = "FIRST-LAST|N", value_parser = range, requires = "sequence")]
    range: Option<RangeInclusive<u32>>,
}

impl Arguments {
    pub fn is_sequence(&self) -> bool {
        self.turntable || self.animate
    }
}

/// The pictures of one scene. Without a turntable or an animation there is one.
pub struct Sequence<'a> {
    arguments: &'a Arguments,
    options: &'a Options,
    length: u32,
    /// Holds the scene in all its poses, and at all angles.
    bounds: Bounds,
}

impl<'a> Sequence<'a> {
    pub fn new(arguments: &'a Arguments, options: &'a Options, stage: &mut Stage) -> Result<Self> {
        let played = longest_animation(&stage.content).filter(|_| arguments.animate);
        let duration = arguments.duration.or(played).unwrap_or(DEFAULT_DURATION);
        let length =
            if arguments.is_sequence() { (duration * arguments.fps).round() as u32 } else { 1 };
        let bounds = stage.scene.bounds();
        let mut sequence = Self { arguments, options, length: length.max(1), bounds };
        if arguments.animate {
            sequence.bounds = Bounds::EMPTY;
            for number in
                (0..sequence.length).step_by(length.div_ceil(FRAMED_POSES).max(1) as usize)
            {
                stage.content.pose(&mut stage.scene, sequence.seconds(number))?;
                sequence.bounds = sequence.bounds.union(stage.scene.bounds());
            }
        }
        if arguments.turntable && !sequence.bounds.is_empty() {
            let half = sequence.bounds.half_size();
            let radius = half.x.max(half.z);
            sequence.bounds =
                Bounds::around(sequence.bounds.center(), DVec3::new(radius, half.y, radius));
        }
        Ok(sequence)
    }

    /// A range may run past the end, as a scheduler's last share does.
    pub fn numbers(&self) -> Result<RangeInclusive<u32>> {
        let (first, last) =
            self.arguments.range.clone().map_or((0, u32::MAX), |it| it.into_inner());
        let end = self.length - 1;
        ensure!(first <= end, "the range starts at {first}, but the last picture is {end}");
        Ok(first..=last.min(end))
    }

    pub fn seconds(&self, number: u32) -> f32 {
        let played =
            if self.arguments.animate { f64::from(number) / self.arguments.fps } else { 0.0 };
        (f64::from(self.options.time.unwrap_or(0.0)) + played) as f32
    }

    /// Poses the scene and the camera for one picture.
    pub fn arrange(&self, stage: &mut Stage, number: u32) -> Result<()> {
        if self.arguments.animate {
            stage.content.pose(&mut stage.scene, self.seconds(number))?;
        }
        let camera = stage::camera_for(self.options, &stage.scene, &stage.content, self.bounds)?;
        let turns =
            f64::from(self.arguments.turntable) * f64::from(number) / f64::from(self.length);
        let turn = DQuat::from_rotation_y(turns * TAU);
        let arm = camera.position - stage::target(self.options, self.bounds);
        let position = camera.position + (turn * arm - arm);
        stage.camera = Camera { position, rotation: turn.as_quat() * camera.rotation, ..camera };
        Ok(())
    }
}

fn longest_animation(content: &Content) -> Option<f64> {
    let Content::Model(model, chosen) = content else { return None };
    let playing =
        model.animations().iter().filter(|it| chosen.as_ref().is_none_or(|name| it.name() == name));
    playing.map(|it| it.duration().into()).reduce(f64::max).filter(|&seconds| seconds > 0.0)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let is_positive = |number: &f64| number.is_finite() && *number > 0.0;
    text.parse().ok().filter(is_positive).ok_or("expected a number above 0")
}

fn range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|it| !it.is_empty()).ok_or("expected a range such as 0-24, or one number")
}
