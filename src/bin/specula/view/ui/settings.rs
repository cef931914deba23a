//! The panel's sections for the renderer's settings.

use egui::Ui;
use specula::{
    Settings,
    settings::{Background, DebugView, Exposure, Raster, Reflections, ShadowUpdate, ToneMap},
};

use super::widgets::{choice, log_slider, row, section, slider};

pub const DEBUG_VIEWS: [(DebugView, &str); 11] = [
    (DebugView::Off, "Lit scene"),
    (DebugView::Normals, "Normals"),
    (DebugView::Roughness, "Roughness"),
    (DebugView::Depth, "Depth"),
    (DebugView::Motion, "Motion"),
    (DebugView::Occlusion, "Occlusion"),
    (DebugView::Bounce, "Bounce light"),
    (DebugView::Reflections, "Reflections"),
    (DebugView::Clusters, "Clusters"),
    (DebugView::Lights, "Lights per cell"),
    (DebugView::Cascades, "Shadow cascades"),
];

pub fn picture(ui: &mut Ui, settings: &mut Settings) {
    section(ui, "Picture", true, |ui| {
        choice(ui, "Show", &mut settings.debug_view, DEBUG_VIEWS);
        let mut automatic = settings.exposure == Exposure::Auto;
        if row(ui, "Exposure", |ui| ui.checkbox(&mut automatic, "Automatic")).changed() {
            settings.exposure = if automatic { Exposure::Auto } else { Exposure::Fixed(1.0) };
        }
        match &mut settings.exposure {
            Exposure::Auto => {
                slider(ui, "Stops", &mut settings.auto_exposure.compensation, -6.0..=6.0);
            }
            Exposure::Fixed(factor) => log_slider(ui, "Factor", factor, 1e-5..=1e3),
        }
        let tone_maps = [
            (ToneMap::Neutral, "PBR Neutral"),
            (ToneMap::Agx, "AgX"),
            (ToneMap::Aces, "ACES"),
            (ToneMap::None, "None"),
        ];
        choice(ui, "Tone map", &mut settings.tonemap, tone_maps);
        let backgrounds = [(Background::Environment, "Sky"), (Background::Transparent, "None")];
        choice(ui, "Background", &mut settings.background, backgrounds);
    });
    section(ui, "Grading", false, |ui| {
        let grading = &mut settings.grading;
        log_slider(ui, "White, K", &mut grading.temperature, 1700.0..=25000.0);
        slider(ui, "Tint", &mut grading.tint, -1.0..=1.0);
        slider(ui, "Contrast", &mut grading.contrast, 0.5..=2.0);
        slider(ui, "Saturation", &mut grading.saturation, 0.0..=2.0);
    });
}

pub fn effects(ui: &mut Ui, settings: &mut Settings) {
    section(ui, "Effects", false, |ui| {
        ui.columns_const(|[left, right]| {
            left.checkbox(&mut settings.taa, "Anti-aliasing");
            left.checkbox(&mut settings.ssao, "Occlusion");
            left.checkbox(&mut settings.ssgi, "Bounce light");
            right.checkbox(&mut settings.bloom, "Bloom");
            right.checkbox(&mut settings.fog, "Fog");
            right.checkbox(&mut settings.dither, "Dither");
        });
        let sources = [
            (Reflections::Auto, "Traced if possible"),
            (Reflections::Ssr, "From the screen"),
            (Reflections::Off, "Sky only"),
        ];
        choice(ui, "Reflections", &mut settings.reflections, sources);
        slider(ui, "Bounces", &mut settings.ray_tracing.bounces, 0..=8);
        slider(ui, "Glow", &mut settings.bloom_strength, 0.0..=0.3);
        slider(ui, "Render scale", &mut settings.upscale, 0.5..=1.0);
        slider(ui, "Sharpness", &mut settings.sharpness, 0.0..=1.0);
    });
    section(ui, "Shadows", false, |ui| {
        let shadows = &mut settings.shadows;
        let sizes = [(256, "256"), (512, "512"), (1024, "1024"), (2048, "2048"), (4096, "4096")];
        slider(ui, "Cascades", &mut shadows.cascades, 0..=8);
        choice(ui, "Cascade size", &mut shadows.cascade_size, sizes);
        slider(ui, "Lamp maps", &mut shadows.local_budget, 0..=192);
        choice(ui, "Lamp map size", &mut shadows.local_size, sizes);
        let updates = [
            (ShadowUpdate::OnChange, "On change"),
            (ShadowUpdate::Hybrid, "In turn"),
            (ShadowUpdate::Always, "Every frame"),
        ];
        choice(ui, "Update", &mut shadows.update, updates);
        row(ui, "", |ui| ui.checkbox(&mut shadows.point_lights, "From point lights"));
    });
    section(ui, "Geometry", false, |ui| {
        let rasterizers = [
            (Raster::Auto, "Automatic"),
            (Raster::Compute, "Compute"),
            (Raster::Hardware, "Fixed function"),
        ];
        choice(ui, "Rasteriser", &mut settings.raster, rasterizers);
        row(ui, "", |ui| ui.checkbox(&mut settings.occlusion, "Occlusion culling"));
        row(ui, "", |ui| ui.checkbox(&mut settings.lod, "Level of detail"));
        log_slider(ui, "Error, pixels", &mut settings.lod_error, 0.1..=32.0);
    });
}
