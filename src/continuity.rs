//! How a frame follows from the ones before it, which tells temporal passes what they can keep.

use std::mem::discriminant;

use glam::UVec2;

use crate::{
    Camera, CustomPassId, Environment, PassPoint, Settings, frame::Request, scene::Revision,
};

/// A camera that turns by more than this in one frame has been replaced by another.
const CUT_ANGLE: f32 = std::f32::consts::FRAC_PI_4;

/// All that decides what a picture converges to.
#[derive(PartialEq)]
struct Subject {
    revision: Revision,
    environment: Environment,
    camera: Camera,
    settings: Settings,
    size: UVec2,
    custom_passes: Vec<CustomPassId>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Age {
    /// Frames since the last cut. Jitter and noise follow it, so a run of frames is repeatable.
    pub frames: u32,
    /// Frames before this one in which nothing has changed. Averaging over them loses nothing.
    pub still_frames: u32,
}

#[derive(Default)]
pub(crate) struct Continuity {
    last: Option<(Subject, Age)>,
}

impl Continuity {
    /// `catching_up` says that uploads have arrived late, which no revision of the scene shows.
    pub fn advance(&mut self, request: &Request, catching_up: bool) -> Age {
        let early_passes =
            request.custom_passes.iter().filter(|(_, it)| it.point != PassPoint::AfterAntiAliasing);
        let subject = Subject {
            revision: request.scene.revision(),
            environment: request.scene.environment().clone(),
            camera: *request.camera,
            settings: request.settings.clone(),
            size: request.output.desc.size,
            custom_passes: early_passes.clone().map(|&(id, _)| id).collect(),
        };
        let moves = catching_up
            || (request.seconds > 0.0 && request.scene.moves_by_itself())
            || early_passes.clone().any(|(_, pass)| pass.animated);
        let continues = |last: &Subject| !request.cut && !is_cut(&last.camera, &subject.camera);
        let age = self.last.take().filter(|(last, _)| continues(last)).map_or_else(
            Age::default,
            |(last, age)| Age {
                frames: age.frames.wrapping_add(1).max(1),
                still_frames: if last == subject && !moves {
                    age.still_frames.saturating_add(1)
                } else {
                    0
                },
            },
        );
        self.last = Some((subject, age));
        age
    }
}

/// A cut that the caller did not announce. One that only moves the camera needs no finding:
/// reprojection is still right then, and each pixel drops what it can no longer see.
fn is_cut(last: &Camera, next: &Camera) -> bool {
    discriminant(&last.projection) != discriminant(&next.projection)
        || last.rotation.normalize().angle_between(next.rotation.normalize()) > CUT_ANGLE
}
