//! `cargo web`: builds the wasm into `web/site/`, and serves that folder.

use std::{env, net::SocketAddr, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use axum::http::{HeaderValue, header::CACHE_CONTROL};
use clap::Parser;
use tower_http::{services::ServeDir, set_header::SetResponseHeaderLayer};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds specula for the web into web/site/, and serves that folder.
#[derive(Parser)]
#[command(name = "cargo web", bin_name = "cargo web")]
struct Arguments {
    /// Where to listen. Port 0 takes any free one.
    #[arg(long, default_value = "127.0.0.1:8080")]
    address: SocketAddr,
    /// Leaves out Basis Universal, Draco, meshopt and WebP, for a smaller download.
    #[arg(long)]
    no_codecs: bool,
    /// Only builds.
    #[arg(long, conflicts_with = "address")]
    no_serve: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let site = Path::new(env!("CARGO_MANIFEST_DIR")).join("site");
    build(&site, !arguments.no_codecs)?;
    if arguments.no_serve { Ok(()) } else { serve(&site, arguments.address) }
}

fn build(site: &Path, codecs: bool) -> Result<()> {
    let this = env::current_exe()?;
    let target_folder = this.ancestors().nth(3).context("run this through `cargo web`")?;
    // Panic messages hold the paths of sources, and would publish the user's name.
    let remap = env::home_dir().map(|home| {
        let flag = format!("--remap-path-prefix={}=~", home.display());
        format!("--config=target.{TARGET}.rustflags=[{flag:?}]")
    });
    let status = Command::new(env!("CARGO"))
        .current_dir(site)
        .args(["build", "--lib", "--profile", "web", "--target", TARGET, "--target-dir"])
        .arg(target_folder)
        .args(remap)
        .args(codecs.then_some("--features=codecs"))
        .status()?;
    ensure!(status.success(), "the build failed. Has `rustup target add {TARGET}` been run?");
    Bindgen::new()
        .input_path(target_folder.join(TARGET).join("web/specula_web.wasm"))
        .out_name("renderer")
        .web(true)?
        .omit_default_module_path(false)
        .typescript(true)
        .remove_name_section(true)
        .generate(site.join("specula/wasm"))
}

#[tokio::main(flavor = "current_thread")]
async fn serve(site: &Path, address: SocketAddr) -> Result<()> {
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("{address}; choose another with --address"))?;
    println!("Serving {} at http://{}/", site.display(), listener.local_addr()?);
    // A cached script would not match a new build's wasm.
    let fresh =
        SetResponseHeaderLayer::overriding(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    let files = axum::Router::new().fallback_service(ServeDir::new(site)).layer(fresh);
    Ok(axum::serve(listener, files).await?)
}
