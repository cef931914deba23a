//! Totals over the scene's instances, which work lists are sized by.

use super::instance_record::{BINS, CLUSTERS_PER_JOB, bin};
use crate::{ObjectId, Scene, scene::Placement};

/// The most work that one view can have. Lists of this size cannot overflow.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Workload {
    pub instance_slots: u32,
    pub jobs: u64,
    pub clusters: [u64; BINS as usize],
    /// Those of the masked clusters that are blended or glass.
    pub see_through_clusters: u64,
    /// Those of them that are glass.
    pub glass_clusters: u64,
    /// Of the shadow casters that stand still.
    pub still_clusters: u64,
    /// Of those that are `INSTANCE_MOBILE`.
    pub mobile_clusters: u64,
}

/// What a slot adds to the totals.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub object: ObjectId,
    jobs: u32,
    clusters: u32,
    bin: u8,
    pub casts_shadows: bool,
    pub mobile: bool,
    see_through: bool,
    transmits: bool,
}

impl Share {
    pub fn of(scene: &Scene, placement: &Placement, mobile: bool) -> Self {
        let geometry = scene.meshes[placement.mesh].geometry();
        let material = &scene.materials[placement.material];
        Self {
            object: placement.object,
            jobs: (geometry.clusters.len() as u32).div_ceil(CLUSTERS_PER_JOB),
            // No choice of detail has more clusters than full detail has.
            clusters: geometry.levels[0].end_cluster,
            bin: bin(material) as u8,
            see_through: material.is_see_through(),
            transmits: material.transmits(),
            casts_shadows: placement.casts_shadows,
            mobile,
        }
    }
}

impl Workload {
    pub fn has_masks(&self) -> bool {
        self.clusters[super::MASKED_BIN as usize] > 0
    }

    /// The totals wrap around, so that one which only counts changes can go below zero.
    pub(super) fn count(&mut self, share: &Share, sign: i64) {
        let if_so = |counts: bool| share.clusters * u32::from(counts);
        for (total, amount) in [
            (&mut self.jobs, share.jobs),
            (&mut self.clusters[usize::from(share.bin)], share.clusters),
            (&mut self.see_through_clusters, if_so(share.see_through)),
            (&mut self.glass_clusters, if_so(share.transmits)),
            (&mut self.still_clusters, if_so(share.casts_shadows && !share.mobile)),
            (&mut self.mobile_clusters, if_so(share.casts_shadows && share.mobile)),
        ] {
            *total = total.wrapping_add_signed(sign * i64::from(amount));
        }
    }

    pub(super) fn add(&mut self, growth: &Self) {
        let totals = [
            (&mut self.jobs, growth.jobs),
            (&mut self.see_through_clusters, growth.see_through_clusters),
            (&mut self.glass_clusters, growth.glass_clusters),
            (&mut self.still_clusters, growth.still_clusters),
            (&mut self.mobile_clusters, growth.mobile_clusters),
        ];
        for (total, amount) in self.clusters.iter_mut().zip(growth.clusters).chain(totals) {
            *total = total.wrapping_add(amount);
        }
    }
}
