//! The decisions of an update, as pure functions.

use crate::Geometry;

/// A deforming BLAS is rebuilt in place of being refitted once in this many poses, which bounds how
/// far its tree drifts from the shape that it holds.
pub const REBUILD_PERIOD: u32 = 64;

/// Builds are batched until their scratch ranges add up to this.
const SCRATCH_BUDGET: u64 = 64 << 20;

/// The largest scratch alignment that Vulkan lets a device ask for.
const SCRATCH_ALIGNMENT: u64 = 256;

/// What a BLAS holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Contents {
    pub geometry: Geometry,
    refits_left: u32,
}

impl Contents {
    /// `ordinal` counts the deforming BLASes made before this one, so that a crowd's rebuilds fall
    /// on different frames.
    pub fn new(geometry: Geometry, ordinal: u64) -> Self {
        Self { geometry, refits_left: 1 + (ordinal % u64::from(REBUILD_PERIOD)) as u32 }
    }
}

/// What happens to the BLAS of one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Nothing.
    Reuse,
    /// A new BLAS replaces the old one, if there is one.
    Build(Geometry),
    /// The BLAS is refitted to these contents.
    Refit(Contents),
    /// The BLAS is built again in its own memory.
    Rebuild(Contents),
    /// The BLAS is freed.
    Retire,
}

/// The cheapest step from what a slot holds to what the caller wants in it.
pub(crate) fn step(held: Option<&Contents>, wanted: Option<Geometry>) -> Step {
    match (held, wanted) {
        (None, None) => Step::Reuse,
        (Some(_), None) => Step::Retire,
        (Some(held), Some(geometry)) if held.geometry == geometry => Step::Reuse,
        (Some(held), Some(geometry)) if differ_only_in_pose(held.geometry, geometry) => {
            match held.refits_left.checked_sub(1) {
                Some(refits_left) => Step::Refit(Contents { geometry, refits_left }),
                None => Step::Rebuild(Contents { geometry, refits_left: REBUILD_PERIOD - 1 }),
            }
        }
        (_, Some(geometry)) => Step::Build(geometry),
    }
}

/// The vertices may have moved too: renderers alternate between two ranges to keep the last pose.
fn differ_only_in_pose(old: Geometry, new: Geometry) -> bool {
    old.pose.is_some()
        && new.pose.is_some()
        && Geometry { pose: new.pose, first_vertex: new.first_vertex, ..old } == new
}

/// Gives builds disjoint scratch ranges. An offset of zero starts a new batch, which must wait for
/// the one before.
#[derive(Default)]
pub(crate) struct ScratchPacker {
    end: u64,
    peak: u64,
}

impl ScratchPacker {
    /// The offset for a build that needs `size` bytes.
    pub fn place(&mut self, size: u64) -> u64 {
        // A refit may need no scratch at all, but still must not look like the start of a batch to
        // the next one.
        let size = size.max(1).next_multiple_of(SCRATCH_ALIGNMENT);
        let offset = if self.end + size > SCRATCH_BUDGET { 0 } else { self.end };
        self.end = offset + size;
        self.peak = self.peak.max(self.end);
        offset
    }

    /// The bytes that the largest batch needs.
    pub fn peak(&self) -> u64 {
        self.peak
    }
}

/// The size of a new scratch buffer, if the `current` one is too small or was made for a rare huge
/// build.
pub(crate) fn resize_scratch(current: u64, needed: u64) -> Option<u64> {
    let wasteful = current > SCRATCH_BUDGET && needed < current / 4;
    let size =
        if needed <= SCRATCH_BUDGET { needed.next_power_of_two() } else { needed + needed / 8 };
    (needed > current || wasteful).then_some(size)
}

/// The capacity of a new TLAS, if the `current` one is too small or mostly unused. `count` is at
/// most `limit`.
pub(crate) fn resize_tlas(current: u32, count: u32, limit: u32) -> Option<u32> {
    let roomy = count.saturating_add(count / 4).max(64).min(limit);
    (count > current || roomy < current / 4).then_some(roomy)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RIGID: Geometry = Geometry {
        first_vertex: 8,
        vertex_count: 4,
        first_index: 6,
        triangle_count: 2,
        generation: 0,
        pose: None,
    };
    const POSED: Geometry = Geometry { pose: Some(0), ..RIGID };

    fn step_from(held: Geometry, wanted: Geometry) -> Step {
        step(Some(&Contents::new(held, 0)), Some(wanted))
    }

    #[test]
    fn slots_are_built_reused_and_retired() {
        assert_eq!(step(None, None), Step::Reuse);
        assert_eq!(step(None, Some(RIGID)), Step::Build(RIGID));
        assert_eq!(step_from(RIGID, RIGID), Step::Reuse);
        assert_eq!(step_from(POSED, POSED), Step::Reuse);
        assert_eq!(step(Some(&Contents::new(RIGID, 0)), None), Step::Retire);
    }

    #[test]
    fn anything_but_a_new_pose_needs_a_new_blas() {
        let reposed = Geometry { pose: Some(1), ..POSED };
        for (held, wanted) in [
            (RIGID, Geometry { generation: 1, ..RIGID }),
            (RIGID, Geometry { first_vertex: 0, ..RIGID }),
            (RIGID, POSED),
            (POSED, RIGID),
            (POSED, Geometry { generation: 1, ..reposed }),
            (POSED, Geometry { vertex_count: 5, ..reposed }),
            (POSED, Geometry { first_index: 0, ..reposed }),
            (POSED, Geometry { triangle_count: 1, ..reposed }),
        ] {
            assert_eq!(step_from(held, wanted), Step::Build(wanted), "from {held:?}");
        }
    }

    #[test]
    fn a_new_pose_or_vertex_range_refits() {
        for wanted in [Geometry { pose: Some(1), ..POSED }, Geometry { first_vertex: 0, ..POSED }] {
            assert!(
                matches!(step_from(POSED, wanted), Step::Refit(contents) if contents.geometry == wanted)
            );
        }
    }

    #[test]
    fn a_crowd_is_rebuilt_evenly_and_none_of_it_drifts_for_long() {
        let period = u64::from(REBUILD_PERIOD);
        let mut crowd: Vec<_> =
            (0..10 * period).map(|ordinal| (Contents::new(POSED, ordinal), 0)).collect();
        for pose in 1..4 * period {
            let mut rebuilds = 0;
            for (contents, refits) in &mut crowd {
                (*contents, *refits) =
                    match step(Some(contents), Some(Geometry { pose: Some(pose), ..POSED })) {
                        Step::Refit(next) => (next, *refits + 1),
                        Step::Rebuild(next) => (next, 0),
                        other => panic!("{other:?}"),
                    };
                rebuilds += u32::from(*refits == 0);
                assert!(*refits <= REBUILD_PERIOD);
            }
            assert_eq!(rebuilds, if pose == 1 { 0 } else { 10 });
        }
    }

    #[test]
    fn scratch_ranges_are_disjoint_within_a_batch() {
        let mut packer = ScratchPacker::default();
        let offsets = [0, 257, 1, SCRATCH_BUDGET - 512, 512, 3 * SCRATCH_BUDGET, 1]
            .map(|size| packer.place(size));
        assert_eq!(offsets, [0, 256, 768, 0, SCRATCH_BUDGET - 512, 0, 0]);
        assert_eq!(packer.peak(), 3 * SCRATCH_BUDGET);
    }

    #[test]
    fn storage_is_resized_only_when_short_or_mostly_unused() {
        assert_eq!(resize_scratch(0, 1000), Some(1024));
        assert_eq!(resize_scratch(SCRATCH_BUDGET, 1000), None);
        assert_eq!(resize_scratch(8 * SCRATCH_BUDGET, 4 * SCRATCH_BUDGET), None);
        assert_eq!(resize_scratch(8 * SCRATCH_BUDGET, 1000), Some(1024));
        assert_eq!(resize_tlas(0, 1, 1000), Some(64));
        assert_eq!(resize_tlas(64, 900, 1000), Some(1000));
        assert_eq!(resize_tlas(1000, 400, 1000), None);
        assert_eq!(resize_tlas(1000, 100, 1000), Some(125));
    }
}
