//! Which layer of an array holds which map, and what must be drawn in it.

use glam::UVec2;
use smallvec::smallvec;

use super::{
    Request,
    patches::{self, Patch, Patches},
};
use crate::{gpu_scene::Disturbances, passes::view::View, settings::ShadowUpdate};

/// What a layer holds.
#[derive(Clone, Copy)]
struct Contents {
    view: View,
    lod: bool,
    /// It lacks changes of earlier frames.
    outdated: bool,
    /// The same layer of the second array holds its still casters.
    has_base: bool,
    drawn_in: u64,
    used_in: u64,
}

/// How to bring a layer up to date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// Draw every caster.
    Direct,
    /// Copy the still casters from the second array, and draw the mobile ones on top.
    OnBase,
    /// The same, after drawing the still ones there.
    OnNewBase,
}

#[derive(Clone, Copy)]
pub(super) struct Redraw {
    pub request: usize,
    pub layer: u32,
    pub patch: Patch,
    pub method: Method,
    /// It need serve only this frame.
    pub fleeting: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub size: u32,
    pub lod: bool,
    pub update: ShadowUpdate,
    /// Whether the scene has both still and mobile casters.
    pub mixed: bool,
}

#[derive(Default)]
pub(super) struct Layers {
    held: Vec<Option<Contents>>,
    frame: u64,
}

impl Layers {
    pub fn new(count: u32) -> Self {
        Self { held: vec![None; count as usize], frame: 0 }
    }

    pub fn have_bases(&self) -> bool {
        self.held.iter().flatten().any(|held| held.has_base)
    }

    /// The layer of each request, and the parts that must be drawn.
    pub fn assign(
        &mut self,
        requests: &[Request],
        policy: Policy,
        disturbances: &Disturbances,
    ) -> (Vec<u32>, Vec<Redraw>) {
        self.frame += 1;
        let frame = self.frame;
        let mut reuse = |&Request { view, .. }: &Request| {
            let same =
                |it: &Contents| it.view == view && it.lod == policy.lod && it.used_in < frame;
            let layer = self.held.iter().position(|held| held.as_ref().is_some_and(same))?;
            self.held[layer].as_mut()?.used_in = frame;
            Some(layer)
        };
        let reused: Vec<_> = requests.iter().map(&mut reuse).collect();
        let before = self.held.clone();
        for held in self.held.iter_mut().flatten() {
            let [shaken, restless] = policy.changes_in(&held.view, disturbances);
            held.outdated |= shaken || restless;
            held.has_base &= policy.mixed && !shaken;
        }
        let outdated = reused
            .iter()
            .flatten()
            .filter(|&&layer| self.held[layer].is_some_and(|it| it.outdated));
        let oldest = outdated.min_by_key(|&&layer| self.held[layer].map(|it| it.drawn_in)).copied();

        let (mut layers, mut redraws) = (Vec::new(), Vec::new());
        for (index, (request, reused)) in requests.iter().zip(reused).enumerate() {
            let least_used =
                || (0..self.held.len()).min_by_key(|&layer| self.held[layer].map(|it| it.used_in));
            let layer = reused.or_else(least_used).expect("there is a layer");
            layers.push(layer as u32);
            let held = reused.and_then(|layer| self.held[layer]);
            let its_turn = policy.update != ShadowUpdate::Hybrid || oldest == Some(layer);
            if held.is_some_and(|held| !(held.outdated && its_turn)) {
                continue;
            }
            let was_current = reused.and_then(|layer| before[layer]).is_some_and(|it| !it.outdated);
            let (patches, method, fleeting) = policy.plan(request, held, was_current, disturbances);
            let has_base = method != Method::Direct || held.is_some_and(|held| held.has_base);
            let (view, lod) = (request.view, policy.lod);
            self.held[layer] = Some(Contents {
                view,
                lod,
                outdated: fleeting,
                has_base,
                drawn_in: frame,
                used_in: frame,
            });
            let redraw =
                |patch| Redraw { request: index, layer: layer as u32, patch, method, fleeting };
            redraws.extend(patches.into_iter().map(redraw));
        }
        (layers, redraws)
    }
}

impl Policy {
    /// Whether still casters have changed in the view, and whether mobile ones have.
    fn changes_in(&self, view: &View, disturbances: &Disturbances) -> [bool; 2] {
        let shaken =
            self.update == ShadowUpdate::Always || disturbances.still().any(|it| view.may_see(it));
        [shaken, disturbances.mobile.iter().any(|it| view.may_see(it))]
    }

    /// What to draw of a map, how, and whether it need serve only this frame.
    fn plan(
        &self,
        request: &Request,
        held: Option<Contents>,
        was_current: bool,
        disturbances: &Disturbances,
    ) -> (Patches, Method, bool) {
        let always = self.update == ShadowUpdate::Always;
        let places = disturbances.still().chain(&disturbances.mobile);
        let patches = patches::cover(places, &request.view, self.size).filter(|_| !always);
        let [shaken, restless] = self.changes_in(&request.view, disturbances);
        // Much is moving, and will be in the next frame too.
        let busy = restless && patches.is_none();
        if let Some(patches) = patches.filter(|_| was_current) {
            return (patches, Method::Direct, false);
        }
        let method = match held {
            Some(held) if held.has_base => Method::OnBase,
            _ if self.mixed && busy && !shaken => Method::OnNewBase,
            _ => Method::Direct,
        };
        let whole = smallvec![[UVec2::ZERO, UVec2::splat(self.size)]];
        (whole, method, request.receivers.is_some() && (always || busy))
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, Mat3, Vec2};

    use super::*;
    use crate::{Bounds, passes::shadows::Receivers};

    #[test]
    fn little_motion_is_patched_and_much_is_drawn_on_a_base() {
        let (origin, axes, half_extent) = (DVec3::ZERO, Mat3::IDENTITY, Vec2::splat(10.0));
        let view = View { origin, axes, orthographic: true, half_extent, near: -10.0, far: 10.0 };
        let receivers = Some(Receivers::default());
        let request = [Request { light: 0, view, ends_at: 1.0, fade: 1.0, receivers }];
        let policy = Policy { size: 100, lod: true, update: ShadowUpdate::OnChange, mixed: true };
        let mut layers = Layers::new(1);
        let mut frame = |moving: Option<f64>| {
            let mut disturbances = Disturbances::default();
            disturbances
                .mobile
                .extend(moving.map(|size| Bounds::around(origin, DVec3::splat(size))));
            let (_, redraws) = layers.assign(&request, policy, &disturbances);
            redraws.first().map(|it| (it.method, (it.patch[1] - it.patch[0]).x, it.fleeting))
        };
        assert_eq!(frame(None), Some((Method::Direct, 100, false)));
        assert_eq!(frame(None), None);
        assert_eq!(frame(Some(1.25)), Some((Method::Direct, 16, false)));
        assert_eq!(frame(Some(8.0)), Some((Method::OnNewBase, 100, true)));
        assert_eq!(frame(Some(8.0)), Some((Method::OnBase, 100, true)));
        assert_eq!(frame(None), Some((Method::OnBase, 100, false)));
        assert_eq!(frame(None), None);
    }
}
