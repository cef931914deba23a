//! Playing a model's animations over time.

use std::{collections::BTreeMap, ops::Range};

use glam::Quat;

use super::{
    Animation,
    model::find_name,
    property::{ROTATION, Subject, Target},
};
use crate::{Result, Scene, error::require};

/// Plays, loops, seeks and cross-fades the animations of one
/// [`ModelInstance`](super::ModelInstance). The scene changes only in [`Self::advance`].
///
/// What one animation drove and the next does not goes back to how the file has it.
#[derive(Clone, Debug)]
pub struct Player {
    /// Whether animations start again at their end, or hold their last pose. It starts as true.
    pub looping: bool,
    /// It starts as 1. At 0 animations pause, and below it they run backwards. Fades ignore it.
    pub speed: f32,
    animations: Vec<Animation>,
    /// The last is the one that is playing, or fading in.
    layers: Vec<Layer>,
    /// The seconds until the last layer has all the weight.
    fade_left: f32,
}

#[derive(Clone, Copy, Debug)]
struct Layer {
    /// `None` is the pose that the file has.
    animation: Option<usize>,
    time: f32,
    weight: f32,
}

impl Player {
    pub(super) fn new(animations: Vec<Animation>) -> Self {
        let layers = vec![Layer { animation: None, time: 0.0, weight: 1.0 }];
        Self { looping: true, speed: 1.0, animations, layers, fade_left: 0.0 }
    }

    /// Switches to the start of the first animation of this name.
    pub fn play(&mut self, name: &str) -> Result {
        self.cross_fade(name, 0.0)
    }

    /// Starts an animation, and blends into it while the old ones go on. A fade can be interrupted
    /// by another without a jump.
    pub fn cross_fade(&mut self, name: &str, seconds: f32) -> Result {
        let names = self.animations.iter().map(Animation::name);
        self.fade_to(Some(find_name("animation", names, name)?), seconds)
    }

    /// Blends back to the pose that the file has.
    pub fn stop(&mut self, seconds: f32) -> Result {
        self.fade_to(None, seconds)
    }

    /// Jumps to a time in the animation that is playing.
    pub fn seek(&mut self, seconds: f32) -> Result {
        require(seconds.is_finite(), "animation", "the time is not finite")?;
        self.move_to(self.layers.len() - 1, seconds);
        Ok(())
    }

    /// The animation that is playing, or fading in.
    pub fn playing(&self) -> Option<&Animation> {
        self.animation(self.layers.last()?)
    }

    /// How far that is from its start, in seconds.
    pub fn time(&self) -> f32 {
        self.layers.last().map_or(0.0, |layer| layer.time)
    }

    /// Whether there is nothing left to play or fade.
    pub fn is_finished(&self) -> bool {
        let end = |it: &Animation| if self.speed < 0.0 { 0.0 } else { it.duration().max(0.0) };
        self.layers.len() == 1
            && self.playing().is_none_or(|it| !self.looping && self.time() == end(it))
    }

    /// Lets time pass, and poses the model. It fails as [`Animation::apply`] does.
    pub fn advance(&mut self, scene: &mut Scene, seconds: f32) -> Result {
        let step = seconds * self.speed;
        require(
            seconds >= 0.0 && step.is_finite(),
            "animation",
            "the step is negative or not finite",
        )?;
        let last = self.layers.len() - 1;
        let kept = if seconds < self.fade_left { 1.0 - seconds / self.fade_left } else { 0.0 };
        self.fade_left = (self.fade_left - seconds).max(0.0);
        for index in 0..=last {
            self.move_to(index, self.layers[index].time + step);
            let weight = &mut self.layers[index].weight;
            *weight = *weight * kept + if index == last { 1.0 - kept } else { 0.0 };
        }
        match self.playing() {
            _ if last > 0 => self.mix(scene)?,
            Some(animation) => animation.apply(scene, self.time())?,
            None => {}
        }
        // Only now, so that what the old layers drove has been put back.
        if kept == 0.0 {
            self.layers.drain(..last);
        }
        Ok(())
    }

    fn fade_to(&mut self, animation: Option<usize>, seconds: f32) -> Result {
        let valid = seconds >= 0.0 && seconds.is_finite();
        require(valid, "animation", "the length of a fade is negative or not finite")?;
        // Fades that keep being interrupted would pile up layers that no longer show.
        let faint = |layer: &Layer| layer.weight < 1e-4;
        let mut seen = Vec::new();
        self.layers.retain(|layer| {
            let repeated = seen.contains(&layer.animation);
            seen.push(layer.animation);
            !(repeated && faint(layer))
        });
        let start = animation.filter(|_| self.speed < 0.0).map(|at| self.animations[at].duration());
        self.layers.push(Layer { animation, time: start.unwrap_or(0.0), weight: 0.0 });
        self.fade_left = seconds;
        Ok(())
    }

    fn animation(&self, layer: &Layer) -> Option<&Animation> {
        Some(&self.animations[layer.animation?])
    }

    fn move_to(&mut self, layer: usize, time: f32) {
        let duration = self.animation(&self.layers[layer]).map_or(0.0, |it| it.duration().max(0.0));
        let wraps = self.looping && duration > 0.0 && !(0.0..=duration).contains(&time);
        self.layers[layer].time =
            if wraps { time.rem_euclid(duration) } else { time.clamp(0.0, duration) };
    }

    /// Writes the weighted mean of the layers to all that any of them drives.
    fn mix(&self, scene: &mut Scene) -> Result {
        let animations = self.layers.iter().filter_map(|layer| self.animation(layer));
        let Some(any) = animations.clone().next() else { return Ok(()) };
        let mut targets = BTreeMap::<Target, (Range<usize>, &[f32])>::new();
        let mut mixed = Vec::new();
        for (&target, driven) in animations.flat_map(|animation| &animation.clip.targets) {
            targets.entry(target).or_insert_with(|| {
                mixed.extend(&driven.rest);
                (mixed.len() - driven.rest.len()..mixed.len(), &driven.rest)
            });
        }
        let mut total = 0.0;
        for layer in self.layers.iter().filter(|layer| layer.weight > 0.0) {
            total += layer.weight;
            let clip = self.animation(layer).map(|animation| &animation.clip);
            let numbers = clip.map_or(Ok(Vec::new()), |clip| clip.sample(layer.time))?;
            for (target, (range, rest)) in &targets {
                let driven = clip.and_then(|clip| clip.targets.get(target));
                let value = driven.map_or(*rest, |driven| &numbers[driven.numbers.clone()]);
                blend(*target, &mut mixed[range.clone()], value, layer.weight / total);
            }
        }
        let wiring = any.rig.wire(targets.into_iter().map(|(target, (range, _))| (target, range)));
        any.rig.write(scene, &wiring, &mixed)
    }
}

fn blend(target: Target, mixed: &mut [f32], value: &[f32], share: f32) {
    match target {
        _ if share >= 1.0 => mixed.copy_from_slice(value),
        (Subject::Node(_), ROTATION) => {
            let [from, to] = [&*mixed, value].map(|it| Quat::from_slice(it).normalize());
            from.slerp(to, share).write_to_slice(mixed);
        }
        _ => mixed
            .iter_mut()
            .zip(value)
            .for_each(|(old, new)| *old = *old * (1.0 - share) + new * share),
    }
}
