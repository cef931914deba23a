//! The handles that animations drive in one copy of a model, and writing values to them.

use std::{
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::{
    nodes::ModelCamera,
    property::{self, CAMERA, LIGHT, Subject, Target},
};
use crate::{LightId, MaterialId, NodeId, ObjectId, Result, Scene, Transform, error::require};

/// Keyed as [`Subject`] is.
#[derive(Default)]
pub(super) struct Rig {
    pub nodes: Vec<NodeId>,
    pub morphed: FxHashMap<u32, Vec<ObjectId>>,
    pub materials: FxHashMap<u32, MaterialId>,
    pub lights: FxHashMap<u32, Vec<LightId>>,
    /// A scene holds no cameras, so their lenses are animated here.
    pub cameras: Mutex<Vec<ModelCamera>>,
}

/// Where the values for a rig's properties are in a list of numbers.
#[derive(Clone, Default)]
pub(super) struct Wiring {
    /// The offsets of each node's translation, rotation and scale.
    tracks: Vec<(NodeId, [Option<u32>; 3])>,
    others: Vec<(Target, Range<usize>)>,
}

impl Rig {
    pub fn cameras(&self) -> MutexGuard<'_, Vec<ModelCamera>> {
        self.cameras.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The targets must come in order.
    pub fn wire(&self, targets: impl Iterator<Item = (Target, Range<usize>)>) -> Wiring {
        let mut wiring = Wiring::default();
        for (target, numbers) in targets {
            let (Subject::Node(place), property) = target else {
                wiring.others.push((target, numbers));
                continue;
            };
            let (node, tracks) = (self.nodes[place as usize], &mut wiring.tracks);
            let mut track = tracks.pop_if(|last| last.0 == node).unwrap_or((node, [None; 3]));
            track.1[property] = Some(numbers.start as u32);
            tracks.push(track);
        }
        // The scene is quickest to take them in this order.
        wiring.tracks.sort_by_key(|(node, _)| node.index());
        wiring
    }

    /// Fails before it changes anything.
    pub fn write(&self, scene: &mut Scene, wiring: &Wiring, numbers: &[f32]) -> Result {
        require(numbers.iter().all(|number| number.is_finite()), "animation", "a value overflows")?;
        for ((subject, _), range) in &wiring.others {
            self.check(scene, *subject, &numbers[range.clone()])?;
        }
        let at = |offset: Option<u32>| offset.map(|offset| &numbers[offset as usize..]);
        scene.move_nodes(&wiring.tracks, |&[translation, rotation, scale], old| Transform {
            translation: at(translation).map_or(old.translation, |n| Vec3::from_slice(n).into()),
            rotation: at(rotation).map_or(old.rotation, Quat::from_slice),
            scale: at(scale).map_or(old.scale, Vec3::from_slice),
        })?;
        for targets in wiring.others.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let values = targets.iter().map(|(target, range)| (target.1, &numbers[range.clone()]));
            self.set(scene, targets[0].0.0, &values.collect::<smallvec::SmallVec<[_; 4]>>())?;
        }
        Ok(())
    }

    fn check(&self, scene: &Scene, subject: Subject, value: &[f32]) -> Result {
        match subject {
            Subject::Node(place) | Subject::Visibility(place) => {
                scene.node(self.nodes[place as usize]).map(drop)
            }
            Subject::Weights(place) => {
                all(&self.morphed, place).try_for_each(|id| scene.check_morph_weights(id, value))
            }
            Subject::Material(index) => scene.material(self.materials[&index]).map(drop),
            Subject::Light(index) => {
                all(&self.lights, index).try_for_each(|id| scene.light(id).map(drop))
            }
            Subject::Camera(_) => Ok(()),
        }
    }

    /// A spline can overshoot into values that a light or a material cannot have. It then stays as
    /// it was. So does one that would not change, which lets a picture at rest settle.
    fn set(&self, scene: &mut Scene, subject: Subject, values: &[(usize, &[f32])]) -> Result {
        let (first, values) = (values[0].1, || values.iter().copied());
        match subject {
            Subject::Node(_) => {}
            Subject::Visibility(place) => {
                scene.set_visible(self.nodes[place as usize], first[0] >= 0.5)?
            }
            Subject::Weights(place) => {
                all(&self.morphed, place).try_for_each(|id| scene.set_morph_weights(id, first))?;
            }
            Subject::Material(index) => {
                let id = self.materials[&index];
                let mut material = scene.material(id)?.clone();
                values().for_each(|(at, value)| property::set_material(&mut material, at, value));
                if material.validate().is_ok() && material != *scene.material(id)? {
                    scene.set_material(id, material)?;
                }
            }
            Subject::Light(index) => {
                for id in all(&self.lights, index) {
                    let mut light = *scene.light(id)?;
                    values().for_each(|(at, value)| property::set(LIGHT, &mut light, at, value));
                    if light.validate().is_ok() && light != *scene.light(id)? {
                        scene.set_light(id, light)?;
                    }
                }
            }
            Subject::Camera(index) => {
                for camera in self.cameras().iter_mut().filter(|camera| camera.index == index) {
                    let mut lens = camera.lens;
                    values().for_each(|(at, value)| property::set(CAMERA, &mut lens, at, value));
                    camera.set_lens(lens);
                }
            }
        }
        Ok(())
    }
}

fn all<T: Copy>(lists: &FxHashMap<u32, Vec<T>>, key: u32) -> impl Iterator<Item = T> {
    lists.get(&key).into_iter().flatten().copied()
}
