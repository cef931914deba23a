//! Writing files so that no reader ever meets half of one.

use std::{
    fs::{self, File},
    io::{self, Cursor, Write},
    path::Path,
};

use image::{ImageFormat, RgbaImage};

/// Writes a file in one step: after a failure or an interruption it is as it was. Missing folders
/// are made. A pipe or a device, such as `/dev/stdout`, is written to and not replaced.
pub fn replace_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let path = path.as_ref();
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return fs::write(path, bytes);
    }
    // A link stays one, and what it points to is replaced.
    let path = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let draft = draft_for(&path, bytes, existing.map(|it| it.permissions()))?;
    draft.persist(&path).map(drop).map_err(|error| error.error)
}

/// Like [`replace_file`], but it fails with [`io::ErrorKind::AlreadyExists`] if the name is taken.
pub fn create_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    draft_for(&path, bytes, None)?.persist_noclobber(&path).map(drop).map_err(|error| error.error)
}

fn draft_for(
    path: &Path,
    bytes: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Saves a picture through [`replace_file`].
pub fn save_png(path: impl AsRef<Path>, picture: &RgbaImage) -> io::Result<()> {
    let mut encoded = Cursor::new(Vec::new());
    picture.write_to(&mut encoded, ImageFormat::Png).map_err(io::Error::other)?;
    replace_file(path, encoded.get_ref())
}
