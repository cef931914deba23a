//! `specula render`.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::ProgressBar;
use serde_json::json;
use specula::FrameReport;

use crate::{
    options::Options,
    output::{self, PictureFormat},
    sequence::{self, Sequence},
    settings,
    stage::{self, Stage},
};

#[derive(Args)]
pub struct Arguments {
    /// The picture to write. PNG is sRGB with straight alpha; EXR is linear and premultiplied.
    /// {name} stands for the scene's file name, and {frame} for the number in a sequence.
    #[arg(short, long, value_name = "OUT.png|.exr")]
    out: PathBuf,
    /// How many frames to draw for a picture. Default: until it has settled.
    #[arg(long, value_name = "N")]
    frames: Option<NonZeroU32>,
    /// Writes the passes of the last frame and their times. It takes {name} and {frame} too.
    #[arg(long, value_name = "OUT.json")]
    report: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Further files, each drawn with the same options.
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    sequence: sequence::Arguments,
}

/// A file that fails does not keep the others from being drawn.
pub fn run(arguments: &Arguments) -> Result<()> {
    let format = PictureFormat::of(&arguments.out)?;
    let more = arguments.more.iter().cloned().map(Some);
    let scenes: Vec<_> = [arguments.options.scene.clone()].into_iter().chain(more).collect();
    check_names(arguments, &scenes)?;
    let mut stage = None;
    if arguments.more.is_empty() {
        return render_scene(arguments, &arguments.options, format, &mut stage);
    }
    settings::resolve(&arguments.options)?;
    let mut failures = 0;
    for scene in &scenes {
        let options = Options { scene: scene.clone(), ..arguments.options.clone() };
        let Err(error) = render_scene(arguments, &options, format, &mut stage) else { continue };
        if error.downcast_ref() == Some(&specula::Error::DeviceLost) {
            stage = None;
        }
        eprintln!("specula: {} was not drawn: {error:#}", name_of(scene.as_deref()));
        failures += 1;
    }
    ensure!(failures == 0, "{failures} of {} files were not drawn", scenes.len());
    Ok(())
}

/// `stage` keeps the device and its compiled shaders from one scene to the next.
fn render_scene(
    arguments: &Arguments,
    options: &Options,
    format: PictureFormat,
    stage: &mut Option<Stage>,
) -> Result<()> {
    let stage = match stage {
        Some(stage) => stage.show(options).map(|()| stage)?,
        None => stage.insert(Stage::new(options, format.target())?),
    };
    let settings = &mut stage.headless.renderer.settings;
    settings.premultiplied_alpha |= format == PictureFormat::Exr;
    let frames = arguments.frames.map_or(settings.frames_to_settle(), NonZeroU32::get);
    let sequence = Sequence::new(&arguments.sequence, options, stage)?;
    let numbers = sequence.numbers()?;
    let bar = stage::progress_bar("rendering", numbers.clone().count() as u64 * u64::from(frames));
    for number in numbers {
        sequence.arrange(stage, number)?;
        let last = draw(stage, sequence.seconds(number), frames, &bar)?;
        let path = |pattern| expand(pattern, options.scene.as_deref(), number);
        format.save(&mut stage.headless, &path(&arguments.out))?;
        if let Some(pattern) = &arguments.report {
            let passes = output::passes_json(&last.passes, stage.headless.renderer.pass_times());
            let report = json!({
                "adapter": stage.gpu.device.adapter_info().name,
                "reflections": last.reflections.to_string(),
                "passes": passes,
            });
            output::write(&path(pattern), format!("{report:#}\n").as_bytes())?;
        }
    }
    Ok(())
}

fn draw(stage: &mut Stage, seconds: f32, frames: u32, bar: &ProgressBar) -> Result<FrameReport> {
    let Stage { scene, camera, headless, .. } = stage;
    headless.begin_still(scene, camera, seconds)?;
    let mut frame = || headless.render_and_wait(scene, camera).inspect(|_| bar.inc(1));
    Ok((1..frames).try_fold(frame()?, |_, _| frame())?)
}

/// No picture may replace another of the same run.
fn check_names(arguments: &Arguments, scenes: &[Option<PathBuf>]) -> Result<()> {
    for pattern in [&arguments.out].into_iter().chain(&arguments.report) {
        let numbered = expand(pattern, None, 0) != expand(pattern, None, 1);
        let shown = pattern.display();
        ensure!(
            numbered || !arguments.sequence.is_sequence(),
            "{shown}: a sequence needs {{frame}} in it"
        );
        let mut taken = HashMap::new();
        for scene in scenes.iter().flatten() {
            // Some file systems take no notice of case.
            let path = expand(pattern, Some(scene), 0).to_string_lossy().to_lowercase();
            if let Some(other) = taken.insert(path, scene) {
                let [first, second] = [other, scene].map(|path| path.display());
                bail!("{shown}: {first} and {second} would share it; each needs its own {{name}}");
            }
        }
    }
    Ok(())
}

fn name_of(scene: Option<&Path>) -> String {
    scene.and_then(Path::file_stem).map_or("demo".into(), |stem| stem.to_string_lossy().into())
}

fn expand(pattern: &Path, scene: Option<&Path>, number: u32) -> PathBuf {
    // The name goes in last, as it may hold braces of its own.
    let fill = |text: &str| {
        text.replace("{frame}", &format!("{number:04}")).replace("{name}", &name_of(scene))
    };
    pattern.to_str().map_or(pattern.into(), |text| fill(text).into())
}
