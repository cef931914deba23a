//! One HTML page about all the pictures that failed.

use std::{
    fmt::Write,
    fs::{self, File},
    hash::BuildHasher,
    io,
    path::{Path, PathBuf},
};

use image::RgbaImage;

use super::{Difference, replace_file, save_png};

/// Each failure has one, and the page is all of them together.
const SECTION: &str = "section.html";
const PICTURES: [&str; 3] = ["actual", "reference", "difference"];

/// A folder with an `index.html`, and a folder of pictures for each failure. Any number of threads
/// and processes can share one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// It is made when the first failure is added.
    pub folder: PathBuf,
}

impl Default for Report {
    /// `$SPECULA_REPORT`, or else `specula-report` above the running program's folder, which for a
    /// test is `target/debug/specula-report`.
    fn default() -> Self {
        let by_program = || {
            let program = std::env::current_exe().unwrap_or_default();
            program.ancestors().nth(2).unwrap_or(Path::new("")).join("specula-report")
        };
        let chosen = std::env::var_os("SPECULA_REPORT").filter(|folder| !folder.is_empty());
        Self { folder: chosen.map_or_else(by_program, PathBuf::from) }
    }
}

impl Report {
    /// The file to open in a browser.
    pub fn page(&self) -> PathBuf {
        self.folder.join("index.html")
    }

    /// Adds a failure, in place of an earlier one of that name, and returns its pictures' folder.
    pub fn add(
        &self,
        name: &str,
        message: &str,
        actual: &RgbaImage,
        reference: Option<&RgbaImage>,
        difference: Option<&Difference>,
    ) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let (_turn, entry) = (self.take_turn()?, entry_name(name));
        let folder = self.folder.join(&entry);
        clear(&folder)?;
        let [name, message] = [name, message].map(html_escape::encode_text);
        let mut section = format!("<section>\n<h2>{name}</h2>\n<p>{message}</p>\n");
        let difference = difference.map(Difference::picture);
        for (kind, picture) in PICTURES.iter().zip([Some(actual), reference, difference.as_ref()]) {
            let Some(picture) = picture else { continue };
            save_png(folder.join(format!("{kind}.png")), picture)?;
            let flips = if *kind == "actual" && difference.is_some() {
                format!(r#"<img class="flip" src="{entry}/reference.png" alt="">"#)
            } else {
                String::new()
            };
            let link = format!("{entry}/{kind}.png");
            let image = format!(r#"<a href="{link}"><img src="{link}" alt="{kind}">{flips}</a>"#);
            _ = writeln!(section, "<figure><figcaption>{kind}</figcaption>{image}</figure>");
        }
        replace_file(folder.join(SECTION), (section + "</section>\n").as_bytes())?;
        self.write_page()?;
        Ok(folder)
    }

    /// Takes out the failure of that name, if there is one.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        let folder = self.folder.join(entry_name(name));
        if !folder.exists() {
            return Ok(());
        }
        let _turn = self.take_turn()?;
        clear(&folder)?;
        // It stays if someone has put files of their own in it.
        _ = fs::remove_dir(folder);
        self.write_page()
    }

    fn take_turn(&self) -> io::Result<File> {
        let lock = File::create(self.folder.join(".lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    fn write_page(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut sections: Vec<_> =
            entries.filter_map(|it| fs::read_to_string(it.path().join(SECTION)).ok()).collect();
        sections.sort();
        let head = include_str!("report.html").replace("{count}", &sections.len().to_string());
        replace_file(self.page(), (head + &sections.concat()).as_bytes())
    }
}

/// Safe in a path and in a URL, and different for each name.
fn entry_name(name: &str) -> String {
    let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let stem: String = stem.chars().take(64).map(plain).collect();
    format!("{stem}-{:08x}", rustc_hash::FxBuildHasher.hash_one(name) as u32)
}

fn clear(folder: &Path) -> io::Result<()> {
    let files = PICTURES.map(|kind| format!("{kind}.png")).into_iter().chain([SECTION.into()]);
    files.map(|file| folder.join(file)).filter(|file| file.exists()).try_for_each(fs::remove_file)
}
