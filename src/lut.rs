//! Colour look-up tables in the `.cube` format.

use std::{fmt, sync::Arc};

use glam::Vec3;
use half::f16;

use crate::{Error, Result};

/// A 3D colour look-up table. Clones share their entries.
#[derive(Clone)]
pub struct Lut {
    pub(crate) side: u32,
    /// Red changes fastest.
    pub(crate) entries: Arc<[[f16; 4]]>,
    /// The inputs that map to the first and the last entry.
    pub(crate) domain: [Vec3; 2],
}

impl Lut {
    /// Reads the text of a `.cube` file, as Resolve, Photoshop and OpenColorIO write it.
    pub fn from_cube(text: &str) -> Result<Self> {
        let (mut side, mut entries, mut domain) = (0, Vec::new(), [Vec3::ZERO, Vec3::ONE]);
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let fail = |why: &str| Error::invalid("LUT", format!("line {number}: {why}"));
            let words: Vec<_> = line.split('#').next().unwrap_or(line).split_whitespace().collect();
            let value = |word: &str| {
                let value = word.parse::<f32>().ok().filter(|value| value.abs() <= f16::MAX.into());
                value.ok_or_else(|| fail(&format!("{word:?} is not a number in range")))
            };
            let color = |r, g, b| Ok::<_, Error>(Vec3::new(value(r)?, value(g)?, value(b)?));
            match words[..] {
                [] | ["TITLE", ..] => {}
                ["LUT_1D_SIZE", ..] => return Err(fail("only 3D tables are supported")),
                ["LUT_3D_SIZE", size] => {
                    let size = size.parse().ok().filter(|size| (2..=256).contains(size));
                    side = size.ok_or_else(|| fail("the size must be from 2 to 256"))?;
                }
                ["DOMAIN_MIN", r, g, b] => domain[0] = color(r, g, b)?,
                ["DOMAIN_MAX", r, g, b] => domain[1] = color(r, g, b)?,
                ["LUT_3D_INPUT_RANGE", low, high] => {
                    domain = [value(low)?, value(high)?].map(Vec3::splat)
                }
                [r, g, b] => {
                    entries.push(color(r, g, b)?.extend(1.0).to_array().map(f16::from_f32))
                }
                _ => return Err(fail("expected a keyword or three numbers")),
            }
        }
        let problem = match u32::pow(side, 3) as usize {
            0 => "there is no LUT_3D_SIZE line".into(),
            count if count != entries.len() => {
                format!("it has {} entries, not {count}", entries.len())
            }
            _ if !domain[0].cmplt(domain[1]).all() => "its domain is empty".into(),
            _ => return Ok(Self { side, entries: entries.into(), domain }),
        };
        Err(Error::Invalid { what: "LUT", why: problem })
    }
}

impl PartialEq for Lut {
    /// Only clones are equal: this is asked in every frame.
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.entries, &other.entries)
    }
}

impl fmt::Debug for Lut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lut({0}x{0}x{0})", self.side)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_windows_reads_like_a_clean_one() {
        let rows = "0 0.25 1\n".repeat(8);
        let clean = Lut::from_cube(&format!("LUT_3D_SIZE 2\n{rows}")).unwrap();
        let messy = format!("\u{feff}# note\nTITLE \"a b\"\n\n LUT_3D_SIZE\t2 \n{rows}")
            .replace('\n', "\r\n");
        assert_eq!(*Lut::from_cube(&messy).unwrap().entries, *clean.entries);
        assert_eq!(clean.entries[7].map(f32::from), [0.0, 0.25, 1.0, 1.0]);
    }

    #[test]
    fn errors_name_the_cause() {
        let message = |text: &str| Lut::from_cube(text).unwrap_err().to_string();
        assert_eq!(
            message("LUT_3D_SIZE 2\n0 0,5 1"),
            "invalid LUT: line 2: \"0,5\" is not a number in range"
        );
        assert_eq!(message("LUT_3D_SIZE 2\n0 0 1"), "invalid LUT: it has 1 entries, not 8");
        assert_eq!(
            message("LUT_3D_SIZE 9999"),
            "invalid LUT: line 1: the size must be from 2 to 256"
        );
    }
}
