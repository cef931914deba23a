//! How large the scene is, kept up to date at the cost of what has changed.

use glam::DVec3;

use crate::Bounds;

pub(super) const CHUNK: usize = u128::BITS as usize;
/// An object is a stray if it is this many times farther away than all objects together are wide.
const STRAY: f64 = 16.0;

/// The part of the scene that clip planes, cascades and light slices should be fitted to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surroundings {
    pub bounds: Bounds,
    pub with_strays: Bounds,
    /// The geometric mean of the objects' diameters.
    pub typical_size: f64,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    bounds: Bounds,
    count: f64,
    squared_sizes: f64,
    log_sizes: f64,
}

impl Summary {
    fn of(bounds: &Bounds) -> Self {
        if bounds.is_empty() {
            return Self::default();
        }
        let squared = (bounds.max - bounds.min).length_squared();
        // A float's bits are a good enough logarithm, and this runs for every moving object.
        let log = squared.to_bits() as i64 as f64 / (1u64 << 53) as f64 - 511.5;
        Self { bounds: *bounds, count: 1.0, squared_sizes: squared, log_sizes: log }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            count: self.count + other.count,
            squared_sizes: self.squared_sizes + other.squared_sizes,
            log_sizes: self.log_sizes + other.log_sizes,
        }
    }
}

#[derive(Default)]
pub(super) struct Extent {
    objects: Vec<[Bounds; CHUNK]>,
    chunks: Vec<Summary>,
    whole: Summary,
    /// The last answer of `within`, and the sphere that it was for.
    nearby: Option<((DVec3, f64), Summary)>,
}

/// The objects of one chunk, for changing.
pub(super) struct Region<'a> {
    pub objects: &'a mut [Bounds; CHUNK],
    summary: &'a mut Summary,
}

impl Region<'_> {
    pub fn summarize(self) {
        *self.summary = merged(self.objects.iter().map(Summary::of));
    }
}

impl Extent {
    /// Those that are changed must be summarized, and then the whole must settle.
    pub fn regions(&mut self, count: usize) -> impl Iterator<Item = Region<'_>> {
        self.objects.resize(count, [Bounds::EMPTY; CHUNK]);
        self.chunks.resize(count, Summary::default());
        let chunks = self.objects.iter_mut().zip(&mut self.chunks);
        chunks.map(|(objects, summary)| Region { objects, summary })
    }

    pub fn settle(&mut self) {
        (self.whole, self.nearby) = (merged(self.chunks.iter().copied()), None);
    }

    /// The whole scene but for strays far from `eye`, which would stretch everything to nothing.
    /// `others` are a few more objects, which this does not keep.
    pub fn surroundings<'a>(
        &mut self,
        eye: DVec3,
        others: impl Iterator<Item = &'a Bounds> + Clone,
    ) -> Surroundings {
        let whole = self.whole.merge(merged(others.clone().map(Summary::of)));
        let reach = STRAY * whole.squared_sizes.sqrt();
        let mut near = whole;
        if whole.bounds.radius() > reach {
            let within = self.within(eye, reach);
            let others = others.filter(|it| it.distances(eye).0 <= reach);
            let within = within.merge(merged(others.map(Summary::of)));
            near = if within.count > 0.0 { within } else { whole };
        }
        if near.count == 0.0 {
            let bounds = Bounds::around(eye, DVec3::ONE);
            return Surroundings { bounds, with_strays: bounds, typical_size: 1.0 };
        }
        Surroundings {
            bounds: near.bounds,
            with_strays: whole.bounds,
            typical_size: (near.log_sizes / near.count).exp2(),
        }
    }

    /// The objects within about `reach` of `eye`. The sphere moves in steps, so that a sparse scene
    /// is not searched in every frame.
    fn within(&mut self, eye: DVec3, reach: f64) -> Summary {
        let center = (eye / reach * 16.0).round() * reach / 16.0;
        self.nearby.take_if(|(sphere, _)| *sphere != (center, reach));
        let search = || {
            let chunks = self.chunks.iter().zip(&self.objects);
            let is_near = |bounds: &&Bounds| bounds.distances(center).0 <= reach;
            let summaries = chunks.map(|(chunk, objects)| match chunk.bounds.distances(center) {
                (_, farthest) if farthest <= reach => *chunk,
                (nearest, _) if nearest > reach => Summary::default(),
                _ => merged(objects.iter().filter(is_near).map(Summary::of)),
            });
            ((center, reach), merged(summaries))
        };
        self.nearby.get_or_insert_with(search).1
    }
}

fn merged(summaries: impl Iterator<Item = Summary>) -> Summary {
    summaries.fold(Summary::default(), Summary::merge)
}
