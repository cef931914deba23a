//! The expected hits, by testing every ray against every triangle on the CPU.

use glam::DVec3;

use crate::tracer::{Hit, Ray};

/// How near an edge, or another hit, a ray must be for `f32` arithmetic to decide either way.
const MARGIN: f64 = 1e-3;

/// A triangle in world space, with the hit that it reports apart from the distance.
pub type Triangle = ([DVec3; 3], Hit);

pub struct Expected(Vec<Option<Hit>>);

impl Expected {
    pub fn new(rays: &[Ray], triangles: &[Triangle]) -> Self {
        Self(rays.iter().map(|ray| cast(ray, triangles)).collect())
    }

    /// Panics unless `hits` are the expected ones, and returns how many rays hit something.
    #[track_caller]
    pub fn compare(&self, hits: &[Hit]) -> usize {
        assert_eq!(hits.len(), self.0.len());
        let decided: Vec<_> = hits
            .iter()
            .zip(&self.0)
            .filter_map(|(hit, expected)| Some((*hit, (*expected)?)))
            .collect();
        assert!(decided.len() > hits.len() * 3 / 4, "too many rays are undecided");
        for &(hit, expected) in &decided {
            let is_near = f64::from(hit.distance - expected.distance).abs() < MARGIN;
            assert!(
                is_near && Hit { distance: expected.distance, ..hit } == expected,
                "{hit:?} is not {expected:?}"
            );
        }
        decided.iter().filter(|(hit, _)| hit.distance > 0.0).count()
    }
}

/// `None` if the answer is too close to call.
fn cast(ray: &Ray, triangles: &[Triangle]) -> Option<Hit> {
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let mut found = Vec::new();
    for &([a, b, c], hit) in triangles {
        let normal = (b - a).cross(c - a);
        let distance = normal.dot(a - origin) / normal.dot(direction);
        let point = origin + distance * direction;
        let weights = [(b, c), (c, a), (a, b)]
            .map(|(p, q)| normal.dot((p - point).cross(q - point)) / normal.length_squared());
        if distance > 0.0 && weights.iter().all(|&weight| weight > -MARGIN) {
            let is_clear = weights.iter().all(|&weight| weight > MARGIN)
                && normal.normalize().dot(direction).abs() > 0.01;
            found.push((distance, is_clear, hit));
        }
    }
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    match found[..] {
        [] => Some(Hit::default()),
        [first, second, ..] if second.0 - first.0 < MARGIN => None,
        [(distance, is_clear, hit), ..] => {
            is_clear.then_some(Hit { distance: distance as f32, ..hit })
        }
    }
}
