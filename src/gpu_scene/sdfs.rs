//! One GPU record for each SDF, and the lists of those that share a function.

use glam::{Affine3A, DAffine3, Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::{
    instance_record::Pose,
    poses::{largest_scale, rows},
    records::Records,
};
use crate::{
    Bounds, Scene, Sdf, SdfId,
    graph::{Buffer, Graph},
    shader_types::shader_struct,
    shaders::UserSource,
};

shader_struct! {
    pub(crate) struct SdfRecord {
        pose: Pose,
        last_pose: Pose,
        /// The inverse of the pose, without its translation.
        inverse: [Vec4; 3],
        parameters: Vec4,
        last_parameters: Vec4,
        half_size: Vec3,
        /// The most by which a length has grown in the world.
        scale: f32,
        material: u32,
        pad: [u32; 3],
    }
}

/// An SDF that is shown.
pub(crate) struct Volume {
    /// Of its record.
    pub index: u32,
    pub bounds: Bounds,
    pub casts_shadows: bool,
}

#[derive(Default)]
pub(crate) struct SdfList {
    /// In the order of their first use.
    pub functions: Vec<(UserSource, Vec<Volume>)>,
    pub buffer: Option<Buffer>,
    shown: FxHashMap<SdfId, (Sdf, DAffine3)>,
    records: Records<SdfRecord>,
}

impl SdfList {
    /// Adds the places where shadows have changed to `disturbances`.
    pub(super) fn sync(
        &mut self,
        scene: &Scene,
        disturbances: &mut impl Extend<Bounds>,
        graph: &mut Graph,
    ) {
        let mut before = std::mem::take(&mut self.shown);
        let mut disturb = |(sdf, world): &(Sdf, DAffine3)| {
            disturbances.extend(sdf.casts_shadows.then(|| sdf.bounds(world)));
        };
        self.functions.clear();
        for (id, carried, world) in scene.shown(&scene.sdfs) {
            let (sdf, index) = (&carried.item, id.index());
            let now = (sdf.clone(), *world);
            let Some(record) = record(&now, before.get(&id).unwrap_or(&now)) else { continue };
            let last = before.remove(&id);
            if last.as_ref() != Some(&now) {
                last.iter().chain([&now]).for_each(&mut disturb);
            }
            self.records.set(index, record);
            self.shown.insert(id, now);

            let volume =
                Volume { index, bounds: sdf.bounds(world), casts_shadows: sdf.casts_shadows };
            match self.functions.iter_mut().find(|(source, _)| *source == sdf.function.0) {
                Some((_, volumes)) => volumes.push(volume),
                None => self.functions.push((sdf.function.0.clone(), vec![volume])),
            }
        }
        before.values().for_each(disturb);
        self.buffer = (!self.shown.is_empty()).then(|| self.records.flush("sdfs", graph));
        if self.buffer.is_none() {
            self.records = Records::default();
        }
    }

    pub(super) fn bounds(&self) -> impl Iterator<Item = &Bounds> + Clone {
        self.functions.iter().flat_map(|(_, volumes)| volumes).map(|volume| &volume.bounds)
    }
}

/// `None` if it is flat, or beyond any number.
fn record((sdf, world): &(Sdf, DAffine3), last: &(Sdf, DAffine3)) -> Option<SdfRecord> {
    let inverse = Affine3A::from_mat3(world.matrix3.try_inverse()?.as_mat3());
    let bounds = sdf.bounds(world);
    let sane = inverse.is_finite()
        && bounds.center().length() + bounds.radius() < crate::scene::MAX_COORDINATE;
    sane.then(|| SdfRecord {
        pose: Pose::of(world),
        last_pose: Pose::of(&last.1),
        inverse: rows(&inverse),
        parameters: sdf.parameters,
        last_parameters: last.0.parameters,
        half_size: sdf.half_size,
        scale: largest_scale(&Affine3A::from_mat3(world.matrix3.as_mat3())),
        material: sdf.material.index(),
        pad: [0; 3],
    })
}
