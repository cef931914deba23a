//! `specula diff`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use image::{ColorType, ImageReader, RgbaImage};
use serde_json::json;
use specula::testing::{self, Difference, Report, Tolerance};

use crate::output::{self, rounded};

#[derive(Args)]
pub struct Arguments {
    /// A PNG, JPEG or WebP picture.
    actual: PathBuf,
    /// The one to compare it with.
    reference: PathBuf,
    /// The greatest mean FLIP error that passes, from 0 to 1.
    #[arg(long, value_name = "ERROR", default_value_t = Tolerance::default().mean, value_parser = error)]
    max_mean: f32,
    /// The same for any 8×8 pixels. 1 switches this test off.
    #[arg(long, value_name = "ERROR", default_value_t = Tolerance::default().patch, value_parser = error)]
    max_patch: f32,
    /// Writes a picture of the errors.
    #[arg(short, long, value_name = "OUT.png")]
    out: Option<PathBuf>,
    /// Lists a pair that differs in FOLDER/index.html, which many runs can share.
    #[arg(long, value_name = "FOLDER")]
    report: Option<PathBuf>,
}

/// Returns whether they are the same, within the limits.
pub fn run(arguments: &Arguments) -> Result<bool> {
    let (actual, reference) = (open(&arguments.actual)?, open(&arguments.reference)?);
    let difference = Difference::between(&actual, &reference)?;
    let same =
        difference.is_within(Tolerance { mean: arguments.max_mean, patch: arguments.max_patch });
    if let Some(path) = &arguments.out {
        let is_png = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"));
        ensure!(is_png, "{}: the name must end in .png", path.display());
        testing::save_png(path, &difference.picture()).with_context(|| output::unwritable(path))?;
    }
    if let Some(folder) = &arguments.report {
        let (report, name) =
            (Report { folder: folder.clone() }, arguments.actual.to_string_lossy());
        let message = difference.to_string();
        let add = || report.add(&name, &message, &actual, Some(&reference), Some(&difference));
        let written = if same { report.remove(&name) } else { add().map(drop) };
        written.with_context(|| output::unwritable(folder))?;
    }
    let (patch, corner) = difference.worst_patch();
    let line = json!({
        "same": same,
        "mean": rounded(difference.mean().into()),
        "patch": rounded(patch.into()),
        "patch_at": corner.to_array(),
    });
    writeln!(std::io::stdout(), "{line}")?;
    Ok(same)
}

fn open(path: &Path) -> Result<RgbaImage> {
    let attempt = || {
        let picture = ImageReader::open(path)?.with_guessed_format()?.decode()?;
        let is_linear = matches!(picture.color(), ColorType::Rgb32F | ColorType::Rgba32F);
        ensure!(!is_linear, "it has a high dynamic range; compare tone-mapped pictures");
        Ok(picture.into_rgba8())
    };
    attempt().with_context(|| path.display().to_string())
}

fn error(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("expected a number from 0 to 1")
}
