//! The `specula` command: renders, times and describes scenes, through the library's public API.

mod bench;
mod info;
mod options;
mod output;
mod render;
mod settings;
mod stage;

use std::{process::ExitCode, time::Instant};

use clap::Parser;

/// A portable real-time renderer. Without a SCENE, each command uses the built-in demo.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Draws a picture.
    Render(render::Arguments),
    /// Times frames, and prints one line of JSON.
    Bench(bench::Arguments),
    /// Describes the scene, the device and the frame.
    Info(options::Options),
}

fn main() -> ExitCode {
    let launched = Instant::now();
    let command = Command::parse();
    let log = tracing_subscriber::fmt().with_max_level(tracing::Level::WARN);
    log.with_writer(std::io::stderr).without_time().init();
    let result = match &command {
        Command::Render(arguments) => render::run(arguments),
        Command::Bench(arguments) => bench::run(arguments, launched),
        Command::Info(options) => info::run(options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("specula: {error:#}");
            ExitCode::FAILURE
        }
    }
}
