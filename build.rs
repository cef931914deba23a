//! Lists the files under `wgsl/` so that the library can embed them, and decides whether it traces rays.

use std::{env, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=wgsl");
    println!("cargo::rustc-check-cfg=cfg(ray_tracing)");
    let on_the_web =
        env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family.contains("wasm"));
    if env::var_os("CARGO_FEATURE_RAY_TRACING").is_some() && !on_the_web {
        println!("cargo::rustc-cfg=ray_tracing");
    }
    let mut names = Vec::new();
    for folder in fs::read_dir("wgsl")? {
        let folder = folder?;
        for file in fs::read_dir(folder.path()).into_iter().flatten() {
            if let Some(stem) = file?.file_name().to_string_lossy().strip_suffix(".wgsl") {
                names.push(format!("{}/{stem}", folder.file_name().display()));
            }
        }
    }
    names.sort();
    let mut list = String::new();
    for name in names {
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl/{name}.wgsl")"#);
        writeln!(list, "({name:?}, include_str!({path})),")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("wgsl.rs"), format!("&[{list}]"))?)
}
