//! Checks pictures against reference files.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use image::{ImageError, RgbaImage};

use super::{Difference, Report, Tolerance, save_png};

const UPDATE: &str = "SPECULA_UPDATE";

/// How pictures are checked against reference files, which are PNGs.
#[derive(Clone, Debug, PartialEq)]
pub struct References {
    /// How far a picture may be from its reference.
    pub tolerance: Tolerance,
    /// A picture that would fail becomes the reference instead. By default, if `SPECULA_UPDATE=1`.
    pub update: bool,
    /// Where failures are shown.
    pub report: Report,
}

impl Default for References {
    fn default() -> Self {
        let update = std::env::var_os(UPDATE).is_some_and(|value| value == "1");
        Self { tolerance: Tolerance::default(), update, report: Report::default() }
    }
}

/// Why a picture did not pass.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// There is no reference file.
    #[error("there is no reference")]
    Missing,
    /// The reference is not a picture that can be read.
    #[error("the reference could not be read: {0}")]
    Unreadable(ImageError),
    /// The picture has the first size, and the reference the second.
    #[error("the picture is {}x{}, and the reference {}x{}", .0.0, .0.1, .1.0, .1.1)]
    Size((u32, u32), (u32, u32)),
    /// They are too far apart.
    #[error("{0}; the limits are {mean} and {patch}", mean = .1.mean, patch = .1.patch)]
    Differs(Difference, Tolerance),
    /// The reference was to be updated, and could not be.
    #[error("the reference could not be written: {0}")]
    Unwritable(io::Error),
}

/// A [`Mismatch`], and where to see it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub struct Failure {
    /// The reference's path.
    pub reference: PathBuf,
    /// What is wrong.
    pub mismatch: Mismatch,
    /// The report's page, and the folder of this failure's pictures.
    pub report: io::Result<(PathBuf, PathBuf)>,
}

impl References {
    /// Passes if the picture is within the tolerance of the reference. Otherwise, and also if there
    /// is no reference, it adds a failure to the report. A relative path starts at the working
    /// folder, which in `cargo test` is the package's.
    pub fn check(
        &self,
        picture: &RgbaImage,
        reference: impl AsRef<Path>,
    ) -> Result<(), Box<Failure>> {
        let path = reference.as_ref();
        // The packages of a workspace share a report, and may use the same relative path.
        let name = std::path::absolute(path).unwrap_or(path.into()).display().to_string();
        let (expected, mut mismatch) = match image::open(path) {
            Ok(expected) => {
                let expected = expected.into_rgba8();
                let mismatch = self.compare(picture, &expected);
                (Some(expected), mismatch)
            }
            Err(_) if !path.exists() => (None, Some(Mismatch::Missing)),
            Err(error) => (None, Some(Mismatch::Unreadable(error))),
        };
        if self.update && mismatch.is_some() {
            mismatch = save_png(path, picture).err().map(Mismatch::Unwritable);
        }
        let Some(mismatch) = mismatch else {
            // An old entry that stays in the report is no reason to fail a good picture.
            _ = self.report.remove(&name);
            return Ok(());
        };
        let difference = if let Mismatch::Differs(it, _) = &mismatch { Some(it) } else { None };
        let added =
            self.report.add(&name, &mismatch.to_string(), picture, expected.as_ref(), difference);
        let report = added.map(|pictures| (self.report.page(), pictures));
        Err(Box::new(Failure { reference: path.into(), mismatch, report }))
    }

    fn compare(&self, picture: &RgbaImage, expected: &RgbaImage) -> Option<Mismatch> {
        match Difference::between(picture, expected) {
            Ok(difference) if difference.is_within(self.tolerance) => None,
            Ok(difference) => Some(Mismatch::Differs(difference, self.tolerance)),
            Err(_) => Some(Mismatch::Size(picture.dimensions(), expected.dimensions())),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.reference.display(), self.mismatch)?;
        match &self.report {
            Ok((page, pictures)) => {
                writeln!(f, "  report:   {}\n  pictures: {}", page.display(), pictures.display())
            }
            Err(error) => writeln!(f, "  the report could not be written: {error}"),
        }?;
        write!(f, "  if the new picture is right, run again with {UPDATE}=1")
    }
}

/// The same as `Display`, as this is what a test that returns the error prints.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
