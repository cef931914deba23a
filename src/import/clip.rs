//! An animation as its file has it, shared by every copy of the model.

use std::{
    collections::{BTreeMap, hash_map::Entry},
    ops::Range,
};

use rustc_hash::FxHashMap;

use super::{
    assets::Assets,
    curve::{Curve, Quantity},
    error::{Locate, Result},
    nodes::{self, ModelNode},
    property::{Aim, CAMERA, LIGHT, ROTATION, Subject, TRANSFORM, Target},
    schema::{self, Int},
    source::Source,
    tree::Tree,
};
use crate::error::require;

/// Each curve is sampled once, into a list of numbers. Its users hold ranges of that list.
#[derive(Default)]
pub(super) struct Clip {
    pub name: String,
    pub duration: f32,
    /// Each with the numbers that it writes.
    curves: Vec<(Curve, Range<usize>)>,
    /// The list before it is sampled. It holds the parts of properties that no curve writes.
    blank: Vec<f32>,
    /// Nodes are in the tree's order, which is the order in which the scene is quickest to update.
    pub targets: BTreeMap<Target, Driven>,
}

pub(super) struct Driven {
    pub numbers: Range<usize>,
    pub rest: Vec<f32>,
}

/// The parts of a file that have been read, which channels point into.
pub(super) struct Subjects<'a> {
    pub source: &'a Source<'a>,
    pub tree: &'a Tree,
    pub nodes: &'a [ModelNode],
    pub assets: &'a Assets,
}

impl Clip {
    pub fn read(subjects: &Subjects, index: Int, animation: &schema::Animation) -> Result<Self> {
        let name = animation.name.clone().filter(|name| !name.is_empty());
        let mut clip =
            Self { name: name.unwrap_or_else(|| index.0.to_string()), ..Self::default() };
        let mut sampled = FxHashMap::<_, Range<usize>>::default();
        animation.channels.read_all(|_, schema::Channel { sampler, target }| {
            let Some((subject, Aim { property, rest, lanes })) = subjects.aim(target)? else {
                return Ok(());
            };
            let quantity = match (subject, lanes.len()) {
                (Subject::Node(_), _) if property == ROTATION => Quantity::Rotation,
                (Subject::Weights(_), count) | (_, count @ 1) => Quantity::Scalars(count),
                (_, width) => Quantity::Vector(width),
            };
            let read =
                || animation.samplers.read(*sampler, |s| Curve::read(subjects.source, s, quantity));
            subjects.source.budget.spend(size_of_val(&*rest) as u64 * 2)?;
            let target = (subject, property);
            let numbers = if lanes.len() == rest.len() {
                match sampled.entry((*sampler, quantity)) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(vacancy) => {
                        let numbers = clip.reserve(&rest);
                        clip.add_curve(read()?, numbers.start);
                        vacancy.insert(numbers).clone()
                    }
                }
            } else {
                let known = clip.targets.get(&target).map(|driven| driven.numbers.clone());
                let numbers = known.unwrap_or_else(|| clip.reserve(&rest));
                clip.add_curve(read()?, numbers.start + lanes.start);
                numbers
            };
            clip.targets.insert(target, Driven { numbers, rest });
            Ok(())
        })?;
        Ok(clip)
    }

    pub fn sample(&self, seconds: f32) -> crate::Result<Vec<f32>> {
        require(!seconds.is_nan(), "animation", "the time is not a number")?;
        let mut numbers = self.blank.clone();
        for (curve, range) in &self.curves {
            curve.sample(seconds, &mut numbers[range.clone()]);
        }
        Ok(numbers)
    }

    fn reserve(&mut self, rest: &[f32]) -> Range<usize> {
        self.blank.extend(rest);
        self.blank.len() - rest.len()..self.blank.len()
    }

    fn add_curve(&mut self, curve: Curve, start: usize) {
        let numbers = start..start + curve.quantity.width();
        self.duration = self.duration.max(curve.end());
        self.curves.push((curve, numbers));
    }
}

impl Subjects<'_> {
    /// `None` for what is not in the scene, and, with a warning, for what cannot be animated.
    fn aim(&self, target: &schema::Target) -> Result<Option<(Subject, Aim)>> {
        match (target.node, target.extensions.as_ref().and_then(|all| all.pointer.as_ref())) {
            (_, Some(schema::Pointer { pointer })) => self.follow(pointer).at(pointer),
            (Some(node), None) => self.aim_at_node(node, &target.path),
            // Without a node, an unknown extension defines the target.
            (None, None) => Ok(None),
        }
    }

    fn follow(&self, pointer: &str) -> Result<Option<(Subject, Aim)>> {
        let document = &self.source.document;
        let inside = |list: &str| {
            let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
            Some((Int(index.parse().ok()?), path))
        };
        Ok(if let Some((node, path)) = inside("/nodes/") {
            self.aim_at_node(node, path)?
        } else if let Some((index, path)) = inside("/materials/") {
            let file = document.materials.find(index)?;
            let Some(&number) = self.assets.material_numbers.get(&Some(index)) else {
                return Ok(None);
            };
            let aim = Aim::at_material(path, file, &self.assets.materials[number].factors);
            self.known(Subject::Material(index.0), aim, path)
        } else if let Some((index, path)) = inside("/extensions/KHR_lights_punctual/lights/") {
            let light = document.extensions.punctual.lights.read(index, nodes::light)?;
            self.known(Subject::Light(index.0), Aim::at_field(LIGHT, path, light), path)
        } else if let Some((index, path)) = inside("/cameras/") {
            let aim = Aim::at_field(CAMERA, path, *document.cameras.find(index)?);
            self.known(Subject::Camera(index.0), aim, path)
        } else {
            self.ignore(pointer);
            None
        })
    }

    fn aim_at_node(&self, index: Int, path: &str) -> Result<Option<(Subject, Aim)>> {
        self.source.document.nodes.find(index)?;
        let Some(place) = self.tree.place(index) else { return Ok(None) };
        let ModelNode { transform, extras, .. } = &self.nodes[place as usize];
        let weights = Aim::whole(0, extras.as_ref().map_or(&[], |extras| &extras.weights));
        let (subject, aim) = if let Some(property) = TRANSFORM.iter().position(|&name| name == path)
        {
            let (translation, rotation) = (transform.translation.as_vec3(), transform.rotation);
            let rest: [&[f32]; 3] =
                [translation.as_ref(), rotation.as_ref(), transform.scale.as_ref()];
            (Subject::Node(place), Aim::whole(property, rest[property]))
        } else if path == "weights" {
            return Ok(weights.map(|aim| (Subject::Weights(place), aim)));
        } else if let Some(Ok(lane)) = path.strip_prefix("weights/").map(str::parse::<usize>) {
            let weights = weights.filter(|all| lane < all.rest.len());
            (Subject::Weights(place), weights.map(|all| Aim { lanes: lane..lane + 1, ..all }))
        } else {
            let visible = f32::from(extras.as_ref().is_none_or(|extras| !extras.hidden));
            let aim = Aim::whole(0, &[visible]);
            (
                Subject::Visibility(place),
                aim.filter(|_| path == "extensions/KHR_node_visibility/visible"),
            )
        };
        Ok(self.known(subject, aim, path))
    }

    fn known(&self, subject: Subject, aim: Option<Aim>, path: &str) -> Option<(Subject, Aim)> {
        if aim.is_none() {
            self.ignore(path);
        }
        Some((subject, aim?))
    }

    fn ignore(&self, path: &str) {
        self.source.warn(format!("animation of \"{path}\" is not supported and was ignored"));
    }
}
