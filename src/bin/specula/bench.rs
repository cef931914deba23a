//! `specula bench`: steps of 1/60 s with every animation playing, two frames in flight, and an idle
//! GPU before and after the timed frames.

use std::{
    collections::VecDeque,
    io::Write,
    num::NonZeroU32,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::Args;
use serde_json::json;
use specula::{
    PASS_COUNT, PassId, PassTime,
    glam::{Quat, Vec3},
};

use crate::{
    options::Options,
    output::{self, PictureFormat, rounded},
    stage::{self, Stage},
};

const FRAMES_IN_FLIGHT: usize = 2;

#[derive(Args)]
pub struct Arguments {
    /// Frames to draw before timing.
    #[arg(long, value_name = "N", default_value_t = 60)]
    warmup: u32,
    /// Frames to time.
    #[arg(long, value_name = "N", default_value = "300")]
    frames: NonZeroU32,
    /// How far the camera turns in each frame.
    #[arg(long, value_name = "DEGREES", default_value_t = 0.1, allow_hyphen_values = true)]
    orbit: f32,
    /// How far it moves forward, on the level, in each frame.
    #[arg(long, value_name = "METRES", default_value_t = 0.0, allow_hyphen_values = true)]
    fly: f32,
    /// Saves the last frame.
    #[arg(long, value_name = "LAST.png")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// A run of frames.
#[derive(Default)]
struct Run {
    total: Duration,
    /// Animating, planning and submitting, but not waiting.
    cpu: Duration,
    submitted: Vec<Instant>,
    passes: Vec<PassId>,
    /// The times known after each frame.
    times: Vec<Vec<PassTime>>,
}

pub fn run(arguments: &Arguments, launched: Instant) -> Result<()> {
    let format = arguments.out.as_deref().map_or(Ok(PictureFormat::Png), PictureFormat::of)?;
    let mut stage = Stage::new(&arguments.options, format.target())?;
    let (warmup, frames) = (u64::from(arguments.warmup), u64::from(arguments.frames.get()));
    draw(&mut stage, arguments, 0..1)?;
    let first_frame = launched.elapsed();
    draw(&mut stage, arguments, 1..1 + warmup)?;
    let run = draw(&mut stage, arguments, 1 + warmup..1 + warmup + frames)?;

    let mut intervals: Vec<_> = run.submitted.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_unstable();
    let milliseconds = |duration: Duration| rounded(duration.as_secs_f64() * 1e3);
    let percentile = |percent: usize| {
        let rank = (intervals.len() * percent).div_ceil(100).checked_sub(1)?;
        Some(milliseconds(intervals[rank]))
    };
    let size = arguments.options.size;
    let line = json!({
        "renderer": concat!("specula ", env!("CARGO_PKG_VERSION")),
        "adapter": stage.gpu.device.adapter_info().name,
        "size": format!("{}x{}", size.x, size.y),
        "frames": frames,
        "ms_per_frame": milliseconds(run.total / arguments.frames.get()),
        "p50_ms": percentile(50),
        "p99_ms": percentile(99),
        "cpu_ms": milliseconds(run.cpu / arguments.frames.get()),
        "first_frame_s": rounded(first_frame.as_secs_f64()),
        "peak_rss_mb": peak_rss_mb(),
        "gpu_memory_mb": stage.headless.renderer.gpu_memory_bytes() >> 20,
        "passes": output::passes_json(&run.passes, &mean_times(&run.times)),
    });
    if let Some(path) = &arguments.out {
        format.save(&mut stage.headless, path)?;
    }
    Ok(writeln!(std::io::stdout(), "{line}")?)
}

fn draw(stage: &mut Stage, arguments: &Arguments, frames: std::ops::Range<u64>) -> Result<Run> {
    let bar = stage::progress_bar("timing", frames.end - frames.start);
    let (mut run, mut in_flight, start) = (Run::default(), VecDeque::new(), Instant::now());
    for frame in frames {
        let began = Instant::now();
        let seconds = arguments.options.time.unwrap_or(0.0) + frame as f32 / 60.0;
        stage.content.pose(&mut stage.scene, seconds)?;
        let camera = &mut stage.camera;
        if frame > 0 {
            camera.rotation = Quat::from_rotation_y(arguments.orbit.to_radians()) * camera.rotation;
            let ahead = (camera.rotation * Vec3::NEG_Z).with_y(0.0).normalize_or_zero();
            camera.position += (ahead * arguments.fly).as_dvec3();
        }
        let report = stage.headless.render(&stage.scene, camera)?;
        run.cpu += began.elapsed();

        in_flight.push_back(report.submission);
        if in_flight.len() > FRAMES_IN_FLIGHT {
            stage.gpu.wait(in_flight.pop_front().flatten())?;
            run.times.push(stage.headless.renderer.pass_times().to_vec());
        }
        run.submitted.push(Instant::now());
        // A pass that only some frames have goes after the one that it follows in them.
        let mut place = 0;
        for pass in report.passes {
            if !run.passes.contains(&pass) {
                run.passes.insert(place, pass);
            }
            place = 1 + run.passes.iter().position(|&known| known == pass).unwrap_or(place);
        }
        bar.inc(1);
    }
    stage.gpu.wait(None)?;
    run.total = start.elapsed();
    run.times.push(stage.headless.renderer.pass_times().to_vec());
    Ok(run)
}

/// A frame without a pass counts as zero for it.
fn mean_times(frames: &[Vec<PassTime>]) -> Vec<PassTime> {
    let mut sums = [None; PASS_COUNT];
    for time in frames.iter().flatten() {
        *sums[time.pass].get_or_insert(0.0) += time.gpu_ms / frames.len() as f32;
    }
    PassId::ALL
        .into_iter()
        .filter_map(|pass| Some(PassTime { pass, gpu_ms: sums[pass]? }))
        .collect()
}

/// Linux only.
fn peak_rss_mb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.split("VmHWM:").nth(1)?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? >> 10)
}
