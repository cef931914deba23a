//! Animation clips, and posing a scene by them.

use std::{
    collections::{BTreeMap, hash_map::Entry},
    fmt,
    ops::Range,
    sync::Arc,
};

use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use super::{
    assets::morph_target_count,
    curve::{Curve, Quantity},
    error::Result,
    schema,
    source::Source,
    tree::Tree,
};
use crate::{NodeId, ObjectId, Scene, Transform, error::require};

/// An animation as its file has it, shared by every copy of the model.
///
/// Each curve is sampled once, into a list of numbers. Its users hold offsets into that list.
#[derive(Default)]
pub(super) struct Clip {
    name: String,
    duration: f32,
    /// Each with the numbers that it writes.
    curves: Vec<(Curve, Range<usize>)>,
    /// By place in the tree's order, which is the order in which the scene is quickest to update.
    tracks: BTreeMap<u32, Track>,
    morphs: Vec<(u32, Range<usize>)>,
}

#[derive(Clone, Copy, Default)]
struct Track {
    translation: Option<u32>,
    rotation: Option<u32>,
    scale: Option<u32>,
}

impl Clip {
    pub fn read(source: &Source, tree: &Tree, animation: &schema::Animation) -> Result<Self> {
        let mut clip = Self { name: animation.name.clone().unwrap_or_default(), ..Self::default() };
        let mut sampled = FxHashMap::default();
        animation.channels.read_all(|_, schema::Channel { sampler, target }| {
            // Without a node, an extension defines the target.
            let Some(node) = target.node else { return Ok(()) };
            let mesh = source.document.nodes.find(node)?.mesh;
            let Some(place) = tree.place(node) else { return Ok(()) };
            let mut numbers = |quantity| -> Result<Range<usize>> {
                let curve = match sampled.entry((*sampler, quantity)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(vacancy) => {
                        let curve = animation
                            .samplers
                            .read(*sampler, |s| Curve::read(source, s, quantity))?;
                        *vacancy.insert(clip.add_curve(curve))
                    }
                };
                Ok(clip.curves[curve].1.clone())
            };
            let (quantity, field): (_, fn(&mut Track) -> &mut _) = match target.path.as_str() {
                "translation" => (Quantity::Vector, |track| &mut track.translation),
                "rotation" => (Quantity::Rotation, |track| &mut track.rotation),
                "scale" => (Quantity::Vector, |track| &mut track.scale),
                "weights" => {
                    let mesh = mesh.map(|mesh| source.document.meshes.find(mesh)).transpose()?;
                    if let Some(count @ 1..) = mesh.map(morph_target_count) {
                        let weights = numbers(Quantity::Weights(count))?;
                        clip.morphs.push((place, weights));
                    }
                    return Ok(());
                }
                other => {
                    source
                        .warn(format!("animation of \"{other}\" is not supported and was ignored"));
                    return Ok(());
                }
            };
            let offset = numbers(quantity)?.start as u32;
            *field(clip.tracks.entry(place).or_default()) = Some(offset);
            Ok(())
        })?;
        Ok(clip)
    }

    fn add_curve(&mut self, curve: Curve) -> usize {
        let numbers = self.number_count()..self.number_count() + curve.quantity.width();
        self.duration = self.duration.max(curve.end());
        self.curves.push((curve, numbers));
        self.curves.len() - 1
    }

    fn number_count(&self) -> usize {
        self.curves.last().map_or(0, |(_, numbers)| numbers.end)
    }
}

/// An animation of one [`ModelInstance`](super::ModelInstance).
#[derive(Clone)]
pub struct Animation {
    clip: Arc<Clip>,
    tracks: Vec<(NodeId, Track)>,
    morphs: Vec<(ObjectId, Range<usize>)>,
}

impl Animation {
    /// `nodes` are those of a model that has just been added to `scene`.
    pub(super) fn bind(clip: &Arc<Clip>, scene: &Scene, nodes: &[NodeId]) -> crate::Result<Self> {
        let tracks = clip.tracks.iter().map(|(&place, &track)| (nodes[place as usize], track));
        let mut morphs = Vec::new();
        for (place, weights) in &clip.morphs {
            let objects = scene.node_objects(nodes[*place as usize])?;
            let morphed = objects.filter(|&object| !scene.objects[object].weights.is_empty());
            morphs.extend(morphed.map(|object| (object, weights.clone())));
        }
        Ok(Self { clip: clip.clone(), tracks: tracks.collect(), morphs })
    }

    /// Its name in the file, which is empty if it has none.
    pub fn name(&self) -> &str {
        &self.clip.name
    }

    /// The time of its last keyframe, in seconds.
    pub fn duration(&self) -> f32 {
        self.clip.duration
    }

    /// Poses the model as it is at a time. The first and last poses hold before and after.
    ///
    /// What the animation does not drive stays as it is, so several can be applied in turn. It
    /// fails, and changes nothing, if a node or object that it drives has been removed.
    pub fn apply(&self, scene: &mut Scene, seconds: f32) -> crate::Result {
        let _span = tracing::trace_span!("apply_animation").entered();
        require(!seconds.is_nan(), "animation", "the time is not a number")?;
        let mut numbers = vec![0.0; self.clip.number_count()];
        for (curve, range) in &self.clip.curves {
            curve.sample(seconds, &mut numbers[range.clone()]);
        }
        require(numbers.iter().all(|number| number.is_finite()), "animation", "a value overflows")?;
        for (object, weights) in &self.morphs {
            scene.check_morph_weights(*object, &numbers[weights.clone()])?;
        }
        let at = |offset: Option<u32>| offset.map(|offset| &numbers[offset as usize..]);
        scene.move_nodes(&self.tracks, |track, old| Transform {
            translation: at(track.translation)
                .map_or(old.translation, |n| Vec3::from_slice(n).into()),
            rotation: at(track.rotation).map_or(old.rotation, Quat::from_slice),
            scale: at(track.scale).map_or(old.scale, Vec3::from_slice),
        })?;
        let mut morphs = self.morphs.iter().cloned();
        morphs.try_for_each(|(object, weights)| scene.set_morph_weights(object, &numbers[weights]))
    }
}

impl fmt::Debug for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Animation({:?}, {} s)", self.name(), self.duration())
    }
}
