//! Measuring how far simplification has moved a surface.
//!
//! The simplifier's own figure is a mean over planes. It understates a lost spike, and does not
//! notice a small piece that has collapsed to nothing.

use glam::{Vec3, Vec3A};

use super::bounds::Extent;

/// The greatest distance from any of `positions` to the triangles of `indices`, or `at_least` if
/// that is more. Where `sway` is not empty, the distance that opens in that pose is added.
pub(super) fn deviation(positions: &[Vec3], sway: &[Vec3], indices: &[u32], at_least: f32) -> f32 {
    let triangles = indices.as_chunks::<3>().0;
    let corners =
        |values: &[Vec3], triangle: usize| triangles[triangle].map(|v| values[v as usize]);
    let boxes: Vec<_> = (0..triangles.len()).map(|t| Extent::of(corners(positions, t))).collect();
    let mut kept = vec![false; positions.len()];
    indices.iter().for_each(|&vertex| kept[vertex as usize] = true);

    let (mut worst, mut last_hit) = (at_least, 0);
    for vertex in (0..positions.len()).filter(|&vertex| !kept[vertex]) {
        let gap = |values: &[Vec3], triangle: usize, weights: Vec3| {
            let [a, b, c] = corners(values, triangle);
            (a * weights.x + b * weights.y + c * weights.z).distance(values[vertex])
        };
        let point = Vec3A::from(positions[vertex]);
        // Nearly every vertex has a triangle within the worst distance so far, which settles it.
        // Vertices and triangles come in a like order, so that one is close to the last hit.
        let mut nearest = f32::INFINITY;
        for mut reach in [worst, f32::INFINITY] {
            for triangle in outwards(last_hit, triangles.len()) {
                reach = reach.min(nearest);
                if boxes[triangle].distance_squared(point) > reach * reach {
                    continue;
                }
                let weights = closest_point(point, corners(positions, triangle).map(Vec3A::from));
                let posed = if sway.is_empty() { 0.0 } else { gap(sway, triangle, weights) };
                nearest = nearest.min(gap(positions, triangle, weights) + posed);
                if nearest <= worst {
                    last_hit = triangle;
                    break;
                }
            }
            if nearest <= worst {
                break;
            }
        }
        worst = worst.max(nearest);
    }
    worst
}

/// Every index below `count`, by growing distance from `start`, wrapping around.
fn outwards(start: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |step| {
        let index = if step % 2 == 0 { start + step / 2 } else { start + count - 1 - step / 2 };
        if index >= count { index - count } else { index }
    })
}

/// The barycentric weights of the point of a triangle that is nearest to `point`.
pub(super) fn closest_point(point: Vec3A, triangle: [Vec3A; 3]) -> Vec3 {
    let corners @ [a, b, c] = triangle.map(|corner| corner - point);
    let normal = (b - a).cross(c - a);
    let areas = Vec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal));
    if areas.min_element() > 0.0 {
        return areas / areas.element_sum();
    }
    let on_edge = |from: usize, to: usize| {
        let (start, edge) = (corners[from], corners[to] - corners[from]);
        let along = (-start.dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0);
        ((start + edge * along).length_squared(), Vec3::AXES[from].lerp(Vec3::AXES[to], along))
    };
    let nearer = |x: (f32, Vec3), y: (f32, Vec3)| if x.0 <= y.0 { x } else { y };
    nearer(nearer(on_edge(0, 1), on_edge(1, 2)), on_edge(2, 0)).1
}
