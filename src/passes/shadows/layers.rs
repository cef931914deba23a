//! Which layer of an array holds which map, and what must be drawn in it.

use super::Request;
use crate::{Bounds, gpu_scene::Disturbances, passes::view::View, settings::ShadowUpdate};

/// What a layer holds.
#[derive(Clone, Copy)]
struct Contents {
    view: View,
    lod: bool,
    outdated: bool,
    /// The same layer of the second array holds its still casters.
    has_base: bool,
    drawn_in: u64,
    used_in: u64,
}

/// How to bring a layer up to date.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Draw every caster.
    Whole,
    /// Copy the still casters from the second array, and draw the mobile ones on top.
    OnBase,
    /// The same, after drawing the still ones there.
    OnNewBase,
}

#[derive(Clone, Copy)]
pub(super) struct Redraw {
    pub request: usize,
    pub layer: u32,
    pub method: Method,
    /// It need serve only this frame.
    pub fleeting: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Policy {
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

    /// The layer of each request, and those that must be drawn.
    pub fn assign(
        &mut self,
        requests: &[Request],
        policy: Policy,
        disturbances: &Disturbances,
    ) -> (Vec<u32>, Vec<Redraw>) {
        let Policy { lod, update, mixed } = policy;
        let always = update == ShadowUpdate::Always;
        let touch = |places: &[Bounds], view: &View| places.iter().any(|it| view.may_see(it));
        self.frame += 1;
        let frame = self.frame;
        for held in self.held.iter_mut().flatten() {
            let shaken = always || touch(&disturbances.still, &held.view);
            held.outdated |= shaken || touch(&disturbances.mobile, &held.view);
            held.has_base &= mixed && !shaken;
        }
        let mut reuse = |&Request { view, .. }: &Request| {
            let same =
                |held: &Contents| held.view == view && held.lod == lod && held.used_in < frame;
            let layer = self.held.iter().position(|held| held.as_ref().is_some_and(same))?;
            let held = self.held[layer].as_mut()?;
            held.used_in = frame;
            Some((layer, *held))
        };
        let reused: Vec<_> = requests.iter().map(&mut reuse).collect();
        let outdated = reused.iter().flatten().filter(|(_, held)| held.outdated);
        let oldest = outdated.min_by_key(|(_, held)| held.drawn_in).map(|&(layer, _)| layer);

        let (mut layers, mut redraws) = (Vec::new(), Vec::new());
        for (request, (&Request { view, receivers, .. }, reused)) in
            requests.iter().zip(reused).enumerate()
        {
            let least_used =
                || (0..self.held.len()).min_by_key(|&layer| self.held[layer].map(|it| it.used_in));
            let layer =
                reused.map(|(layer, _)| layer).or_else(least_used).expect("there is a layer");
            layers.push(layer as u32);
            let its_turn = update != ShadowUpdate::Hybrid || oldest == Some(layer);
            if reused.is_some_and(|(_, held)| !(held.outdated && its_turn)) {
                continue;
            }
            let restless = touch(&disturbances.mobile, &view);
            // A base is worth making only if it is likely to be used again.
            let method = match reused {
                Some((_, held)) if held.has_base => Method::OnBase,
                Some(_) if mixed && restless && !always && !touch(&disturbances.still, &view) => {
                    Method::OnNewBase
                }
                _ => Method::Whole,
            };
            let fleeting = receivers.is_some() && (always || restless);
            self.held[layer] = Some(Contents {
                view,
                lod,
                outdated: fleeting,
                has_base: method != Method::Whole,
                drawn_in: frame,
                used_in: frame,
            });
            redraws.push(Redraw { request, layer: layer as u32, method, fleeting });
        }
        (layers, redraws)
    }
}
