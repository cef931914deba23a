//! What can be wrong with a file.

use std::fmt::Display;

/// Why a file could not be imported. Its message names the file, the element and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct ImportError {
    file: String,
    problem: String,
}

impl ImportError {
    /// The path or name under which the file was loaded.
    pub fn file(&self) -> &str {
        &self.file
    }
}

/// A cause, behind the elements that lead to it.
pub(super) struct Fault(String);

pub(super) type Result<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    pub fn in_file(self, file: impl Display) -> ImportError {
        ImportError { file: file.to_string(), problem: self.0 }
    }
}

impl<T: Display> From<T> for Fault {
    fn from(cause: T) -> Self {
        Self(cause.to_string())
    }
}

pub(super) trait Locate<T> {
    /// Puts the name of an element in front of the cause.
    fn at(self, element: impl Display) -> Result<T>;
}

impl<T, E: Into<Fault>> Locate<T> for std::result::Result<T, E> {
    fn at(self, element: impl Display) -> Result<T> {
        self.map_err(|cause| Fault(format!("{element}: {}", cause.into().0)))
    }
}

/// Returns a [`Fault`] with a formatted cause unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($cause)+).into());
        }
    };
}

pub(super) use ensure;
