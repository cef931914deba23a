//! Draws small scenes, and compares them with formulas, with ray casts and with one another.
//!
//! `--nocapture` shows the measured errors. Pictures that differ go to `target/debug/specula-report`.

mod ambient;
mod bloom;
mod coverage;
mod crowd;
mod custom;
mod debug;
mod decals;
mod demo;
mod edits;
mod environment;
mod fog;
mod geometry;
mod glass;
mod harness;
mod host;
mod lighting;
mod lines;
mod materials;
mod mirrored_materials;
mod output;
mod particles;
mod raymarch;
mod reflections;
mod routes;
mod shadows;
mod soak;
mod structures;
mod support;
mod targets;
mod temporal;
mod textures;
mod transparency;
mod uploads;
mod water;
