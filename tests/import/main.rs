//! The glTF importer, on files that are built here.
#![cfg(feature = "import")]

mod animation;
mod bad_files;
mod content;
mod files;
mod fixture;
