//! Fetching what a URI refers to, from the URI itself, an allowed folder or the caller.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use base64::{Engine, engine};
use percent_encoding::percent_decode_str;

use super::{
    error::{Locate, Result, ensure},
    source::Budget,
};

const BASE64: engine::GeneralPurpose = engine::GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    engine::GeneralPurposeConfig::new()
        .with_decode_padding_mode(engine::DecodePaddingMode::Indifferent),
);
const HOW_TO_ALLOW: &str = "allow its folder with `Loader::allow_folder` or `--allow-folder`";

/// Where a file's relative URIs lead.
pub(super) enum Origin<'a> {
    /// With what to tell of each file before it is read.
    Disk(Folders, &'a (dyn Fn(&Path) + Sync)),
    /// With the file's own path among those that `read` knows.
    Caller { path: &'a str, read: &'a (dyn Fn(&str) -> io::Result<Vec<u8>> + Sync) },
}

impl Origin<'_> {
    pub fn fetch(&self, uri: &str, budget: &Budget) -> Result<Vec<u8>> {
        match scheme(uri) {
            Some((scheme, data)) if scheme.eq_ignore_ascii_case("data") => {
                decode_data(data).at("its data URI")
            }
            Some(_) => Err(format!("{uri}: only data URIs and relative paths are read").into()),
            None => self.read(uri, budget).at(uri),
        }
    }

    fn read(&self, uri: &str, budget: &Budget) -> Result<Vec<u8>> {
        match self {
            Self::Disk(folders, tell) => read_file(&folders.locate(uri, *tell)?, budget),
            Self::Caller { path, read } => {
                let bytes = read(&resolve(path, uri)?)?;
                budget.spend(bytes.len() as u64)?;
                Ok(bytes)
            }
        }
    }
}

/// Where a relative URI in the file at `path` leads. The result has no `..` and no root.
pub(super) fn resolve(path: &str, uri: &str) -> Result<String> {
    const OUTSIDE: &str = "it is outside the folder that may be read";
    ensure!(scheme(uri).is_none(), "{OUTSIDE}");
    let relative = decode_path(uri)?;
    ensure!(!relative.starts_with('/'), "{OUTSIDE}");
    let mut names: Vec<_> = path.split('/').collect();
    names.pop();
    for name in relative.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop().ok_or(OUTSIDE)?,
            name => names.push(name),
        }
    }
    let resolved = names.join("/");
    ensure!(scheme(&resolved).is_none(), "{OUTSIDE}");
    Ok(resolved)
}

/// A URI's scheme, and what follows it.
fn scheme(uri: &str) -> Option<(&str, &str)> {
    uri.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '\\']))
}

fn decode_path(uri: &str) -> Result<String> {
    // Some exporters on Windows write their own separator.
    Ok(percent_decode_str(uri).decode_utf8()?.replace('\\', "/"))
}

/// The folders that a file may read from. Relative URIs start at the first.
pub(super) struct Folders(Vec<PathBuf>);

impl Folders {
    pub fn new<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<Self> {
        let real = |folder: &Path| {
            Path::new(".")
                .join(folder)
                .canonicalize()
                .at(format_args!("folder {}", folder.display()))
        };
        folders.map(real).collect::<Result<_>>().map(Self)
    }

    fn locate(&self, uri: &str, tell: &dyn Fn(&Path)) -> Result<PathBuf> {
        let allowed = |path: &Path| -> Result {
            let inside = self.0.iter().any(|folder| path.starts_with(folder));
            ensure!(inside, "it is outside the folders that may be read; {HOW_TO_ALLOW}");
            Ok(())
        };
        let relative = decode_path(uri)?;
        let mut path = self.0.first().cloned().unwrap_or_default();
        for component in Path::new(&relative).components() {
            match component {
                Component::ParentDir => _ = path.pop(),
                other => path.push(other),
            }
        }
        // First by name, so that nothing outside is even looked up, then with links followed.
        allowed(&path)?;
        tell(&path);
        let path = path.canonicalize()?;
        allowed(&path)?;
        Ok(path)
    }
}

pub(super) fn read_file(path: &Path, budget: &Budget) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is not a file");
    budget.spend(metadata.len())?;
    Ok(fs::read(path)?)
}

fn decode_data(data: &str) -> Result<Vec<u8>> {
    let (header, payload) = data.split_once(',').ok_or("it has no comma")?;
    let payload = std::borrow::Cow::from(percent_decode_str(payload));
    Ok(if header.ends_with(";base64") { BASE64.decode(payload)? } else { payload.into_owned() })
}
