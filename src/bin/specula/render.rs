//! `specula render`.

use std::{num::NonZeroU32, path::PathBuf};

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::{
    options::Options,
    output::{self, PictureFormat},
    stage::{self, Stage},
};

#[derive(Args)]
pub struct Arguments {
    /// The picture to write. PNG is sRGB with straight alpha; EXR is linear and premultiplied.
    #[arg(short, long, value_name = "OUT.png|.exr")]
    out: PathBuf,
    /// How many frames to draw. Default: until the picture has settled.
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Writes the passes of the last frame and their times.
    #[arg(long, value_name = "OUT.json")]
    report: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let format = PictureFormat::of(&arguments.out)?;
    let Stage { scene, camera, gpu, mut headless, .. } =
        Stage::new(&arguments.options, format.target())?;
    headless.renderer.settings.premultiplied_alpha |= format == PictureFormat::Exr;
    // Time stands still, and exposure need not wait for it.
    headless.renderer.set_time_step(0.0);
    headless.renderer.settings.auto_exposure.seconds = 0.0;
    let frames =
        arguments.frames.map_or(headless.renderer.settings.frames_to_settle(), NonZeroU32::get);
    let bar = stage::progress_bar("rendering", frames.into());
    let mut last = None;
    for _ in 0..frames {
        let report = headless.render(&scene, &camera)?;
        gpu.wait(report.submission.clone())?;
        last = Some(report);
        bar.inc(1);
    }
    format.save(&mut headless, &arguments.out)?;
    if let Some((path, last)) = arguments.report.as_ref().zip(last) {
        let passes = output::passes_json(&last.passes, headless.renderer.pass_times());
        let report = json!({ "adapter": gpu.device.adapter_info().name, "reflections": last.reflections.to_string(), "passes": passes });
        output::write(path, format!("{report:#}\n").as_bytes())?;
    }
    Ok(())
}
