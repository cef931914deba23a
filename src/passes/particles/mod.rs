//! Particles. Each frame writes all of them to a new list: the survivors of the last list, moved
//! on, and the newborn. So there is no capacity to choose, and no order left to chance.

mod draw;
mod schedule;

pub(crate) use draw::{PARTICLE_CONSTANTS, Sprite};
use glam::{DVec3, Vec3, Vec4};
use rustc_hash::FxHashMap;
use schedule::Schedule;

use super::Context;
use crate::{
    EmitterId, Error, PassId, Projection, Result,
    frame::Request,
    graph::{Bindings, Buffer, Graph, NodeBuilder, Texture},
    scene::Cursor,
    shader_types::shader_struct,
};

/// A longer step counts as this many seconds, so that clocks keep their precision.
const LONGEST_STEP: f32 = 1e5;

shader_struct! {
    pub(crate) struct Particle {
        /// From its emitter's origin, along the world's axes.
        position: Vec3,
        age: f32,
        velocity: Vec3,
        seed: u32,
    }

    /// Consecutive particles of one emitter, which have all survived or are all new.
    pub(crate) struct ParticleRun {
        /// From the emitter's space to the camera-relative one.
        rows: [Vec4; 3],
        /// How far the emitter has moved in this step.
        travel: Vec3,
        seconds: f32,
        first: u32,
        emitter: u32,
        /// For survivors, where they start in the last list. For the newborn, the first one's number.
        source: u32,
        is_new: u32,
        /// Of the first newborn. Each next one is younger by `interval`.
        age: f32,
        interval: f32,
        seed: u32,
        /// The emitter's clock, as an angle.
        phase: f32,
    }

    struct ParticleParams {
        count: u32,
        run_count: u32,
        /// The camera's own clip distances. The fitted ones know nothing of particles.
        nearest: f32,
        farthest: f32,
    }
}

struct Source {
    schedule: Schedule,
    /// When it was added or last replayed.
    played: Cursor,
    origin: DVec3,
    /// Where its particles start in the list.
    first: u64,
}

/// The emitters that are running.
#[derive(Default)]
pub(crate) struct ParticleSystem {
    sources: FxHashMap<EmitterId, Source>,
}

/// The particles of one frame, of which there is at least one.
pub(crate) struct Particles {
    params: ParticleParams,
    list: Buffer,
    runs: Buffer,
    emitters: Buffer,
    any_lit: bool,
    any_textured: bool,
}

#[derive(Default)]
struct Layout {
    runs: Vec<ParticleRun>,
    count: u64,
}

impl Layout {
    fn push(&mut self, count: u64, run: ParticleRun) {
        if count > 0 {
            self.runs.push(ParticleRun { first: self.count as u32, ..run });
            self.count += count;
        }
    }
}

impl ParticleSystem {
    pub fn simulate(
        &mut self,
        graph: &mut Graph,
        context: &Context,
        request: &Request,
        depth: Texture,
    ) -> Result<Option<Particles>> {
        let (mut before, mut layout) = (std::mem::take(&mut self.sources), Layout::default());
        let shown = || request.scene.shown(&request.scene.emitters);
        for (id, ..) in shown() {
            let source = step(before.remove(&id), id, request, &mut layout);
            self.sources.insert(id, source);
        }
        let Some(emitters) = context.scene.emitters.filter(|_| layout.count > 0) else {
            return Ok(None);
        };
        let needed = layout.count * size_of::<Sprite>() as u64;
        let limit = context.capabilities.max_buffer_size;
        if needed > limit {
            return Err(Error::DeviceLimit { what: "the list of particles".into(), needed, limit });
        }
        let (nearest, farthest) = match request.camera.projection {
            Projection::Perspective { .. } => (context.camera.view.near, f32::MAX),
            Projection::Orthographic { depth_range, .. } => depth_range.unwrap_or((0.0, f32::MAX)),
        };
        let (count, run_count) = (layout.count as u32, layout.runs.len() as u32);
        let [last, list] = graph.history_lists::<Particle>("particles", layout.count);
        let looks = || shown().map(|(_, carried, _)| &carried.item.look);
        let particles = Particles {
            params: ParticleParams { count, run_count, nearest, farthest },
            list,
            runs: graph.buffer_of("particle runs", &layout.runs),
            emitters,
            any_lit: looks().any(|look| look.is_lit()),
            any_textured: looks().any(|look| look.texture.is_some()),
        };
        graph
            .node(PassId::ParticlesSim, "particles/simulate")
            .with(context)
            .with(&particles)
            .read("depth", depth)
            .read("last_particles", last)
            .write("particles", list)
            .dispatch_list(count);
        Ok(Some(particles))
    }
}

/// Advances one emitter, and adds its particles to the list.
fn step(source: Option<Source>, id: EmitterId, request: &Request, layout: &mut Layout) -> Source {
    let carried = &request.scene.emitters[id];
    let (emitter, played) = (&carried.item, carried.added);
    let world = request.scene.nodes[carried.node].world;
    let origin = world.translation;
    let seconds = if source.is_some() { request.seconds } else { emitter.prewarm };
    let seconds = seconds.min(LONGEST_STEP);
    let last = source.unwrap_or(Source { schedule: Schedule::default(), played, origin, first: 0 });
    let mut schedule = last.schedule;
    if last.played != played {
        schedule.replay();
    }
    let turnover = schedule.advance(emitter, seconds.into());

    let offset = origin - request.camera.position;
    let run = ParticleRun {
        rows: [0, 1, 2].map(|axis| world.matrix3.row(axis).extend(offset[axis]).as_vec4()),
        travel: (origin - last.origin).as_vec3(),
        seconds,
        emitter: id.index(),
        phase: (schedule.now % std::f64::consts::TAU) as f32,
        ..ParticleRun::default()
    };
    let first = layout.count;
    let source = (last.first + turnover.ended) as u32;
    layout.push(turnover.survivors, ParticleRun { source, ..run });
    for cohort in turnover.born {
        let newborn = ParticleRun {
            source: cohort.serial as u32,
            is_new: 1,
            age: (schedule.now - cohort.start) as f32,
            interval: cohort.interval as f32,
            seed: emitter.seed ^ cohort.stream.reverse_bits(),
            ..run
        };
        layout.push(cohort.count, newborn);
    }
    Source { schedule, played, origin, first }
}

/// For `particles/particle.wgsl`.
impl Bindings for Particles {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g> {
        node.params(self.params).read("runs", self.runs).read("emitters", self.emitters)
    }
}
