//! `specula info`.

use std::io::Write;

use anyhow::Result;
use specula::wgpu::TextureFormat;

use crate::{options::Options, stage::Stage};

pub fn run(options: &Options) -> Result<()> {
    let Stage { scene, camera, gpu, mut headless, content } =
        Stage::new(options, TextureFormat::Rgba8Unorm)?;
    let report = headless.render(&scene, &camera)?;
    gpu.wait(None)?;
    let (adapter, counts, bounds) = (gpu.device.adapter_info(), scene.statistics(), scene.bounds());
    let passes: Vec<_> = report.passes.iter().map(|pass| pass.name()).collect();
    let rows = [
        (
            "adapter",
            format!(
                "{} ({:?}, {} {})",
                adapter.name, adapter.backend, adapter.driver, adapter.driver_info
            ),
        ),
        ("rasteriser", report.rasterizer.to_string()),
        ("reflections", report.reflections.to_string()),
        ("passes", passes.join(" ")),
        ("GPU memory", format!("{} MiB", headless.renderer.gpu_memory_bytes() >> 20)),
        ("nodes", counts.nodes.to_string()),
        ("instances", counts.instances.to_string()),
        ("triangles", counts.triangles.to_string()),
        ("meshes", counts.meshes.to_string()),
        ("materials", counts.materials.to_string()),
        ("textures", counts.textures.to_string()),
        ("lights", counts.lights.to_string()),
        ("skins", counts.skins.to_string()),
        ("cameras", content.cameras(&scene).len().to_string()),
        ("animations", format!("{:?}", content.animation_names())),
        ("variants", format!("{:?}", content.variants())),
        (
            "bounds",
            if bounds.is_empty() {
                "empty".into()
            } else {
                format!("{:.4} to {:.4}", bounds.min, bounds.max)
            },
        ),
    ];
    let mut out = std::io::stdout();
    Ok(rows.iter().try_for_each(|(name, value)| writeln!(out, "{name:12} {value}"))?)
}
