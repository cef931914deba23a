//! The `specula` command: renders, shows, times and describes scenes and compares pictures,
//! through the library's public API.

mod bench;
mod diff;
mod info;
mod options;
mod output;
mod render;
mod sequence;
mod settings;
mod stage;
#[cfg(feature = "view")]
mod view;

use std::{process::ExitCode, time::Instant};

use clap::Parser;

/// A portable real-time renderer. Without a SCENE, each command uses the built-in demo.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Draws pictures: of one scene or many, a turntable or an animation.
    Render(render::Arguments),
    /// Compares two pictures by FLIP. The status is 0 if they look the same, 1 if not, 2 for an error.
    Diff(diff::Arguments),
    /// Shows the scene in a window.
    #[cfg(feature = "view")]
    View(view::Arguments),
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
        Command::Diff(arguments) => match diff::run(arguments) {
            Ok(false) => return ExitCode::FAILURE,
            compared => compared.map(drop),
        },
        #[cfg(feature = "view")]
        Command::View(arguments) => view::run(arguments),
        Command::Bench(arguments) => bench::run(arguments, launched),
        Command::Info(options) => info::run(options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("specula: {error:#}");
            ExitCode::from(if matches!(command, Command::Diff(_)) { 2 } else { 1 })
        }
    }
}
