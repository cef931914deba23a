//! The parts of a shadow map that have changed.

use glam::UVec2;
use smallvec::SmallVec;

use crate::{Bounds, passes::view::View};

/// Each is culled as a view of its own.
const MOST_PATCHES: usize = 3;
/// Beyond this share of a map, all of it is drawn.
const LARGEST_SHARE: f32 = 0.25;

/// The first pixel and the end.
pub(super) type Patch = [UVec2; 2];
pub(super) type Patches = SmallVec<[Patch; MOST_PATCHES]>;

/// A few rectangles that cover what `view` sees of the places. `None` if they are too large to save
/// much.
pub(super) fn cover<'a>(
    places: impl Iterator<Item = &'a Bounds>,
    view: &View,
    size: u32,
) -> Option<Patches> {
    let area = |[start, end]: Patch| (end - start).as_vec2().element_product();
    let union = |a: Patch, b: Patch| [a[0].min(b[0]), a[1].max(b[1])];
    let mut patches = Patches::new();
    for new in places.filter_map(|bounds| view.pixels_of(bounds, UVec2::splat(size))) {
        let waste = |old: Patch| area(union(old, new)) - area(old) - area(new);
        let is_full = patches.len() == MOST_PATCHES;
        match patches.iter_mut().min_by(|a, b| waste(**a).total_cmp(&waste(**b))) {
            Some(old) if is_full || waste(*old) < 0.01 * (size * size) as f32 => {
                *old = union(*old, new)
            }
            _ => patches.push(new),
        }
        if patches.iter().copied().map(area).sum::<f32>() > LARGEST_SHARE * (size * size) as f32 {
            return None;
        }
    }
    Some(patches)
}
