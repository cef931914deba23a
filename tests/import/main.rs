//! The glTF importer, on files that are built here.
#![cfg(feature = "import")]

mod animation;
mod bad_files;
mod codecs;
mod content;
mod files;
mod fixture;
#[cfg(feature = "basisu")]
#[path = "../gpu/support/ktx2.rs"]
mod ktx2;
mod materials;
mod playing;
