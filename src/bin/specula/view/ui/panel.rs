//! The panel, and its sections for the scene.

use anyhow::Result;
use egui::{Frame, Label, Margin, Panel, RichText, ScrollArea, Separator, Slider, Ui};
use specula::{EnvironmentSource, Item};

use super::{
    notices::Topic,
    settings,
    widgets::{PANEL_WIDTH, add_slider, choice, count, fact, log_slider, row, section, slider},
};
use crate::view::{
    exhibit::{Exhibit, Selection},
    files::display_name,
    input::Command,
    picture::Picture,
    playback::Clip,
    session::Session,
};

pub fn show(
    ui: &mut Ui,
    session: &mut Session,
    picture: &mut Picture,
    commands: &mut Vec<Command>,
) {
    let frame = Frame::side_top_panel(ui.style()).inner_margin(Margin::symmetric(10, 8));
    let panel = Panel::right("panel").exact_size(PANEL_WIDTH).resizable(false);
    panel.frame(frame.inner_margin(0)).show(ui, |ui| {
        frame.show(ui, |ui| file(ui, session.exhibit.as_ref(), commands));
        ui.add(Separator::default().spacing(0.0));
        if picture.report.is_some() {
            let wanted = session.timings.height() + frame.total_margin().sum().y;
            let footer =
                Panel::bottom("timings").exact_size(wanted.min(ui.available_height() * 0.7));
            footer.frame(frame).show(ui, |ui| session.timings.show(ui, status(picture)));
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            frame.show(ui, |ui| {
                let edited = scene(ui, session, commands);
                edited.unwrap_or_else(|error| session.notices.error(Topic::Model, error));
                settings::picture(ui, &mut session.settings);
                settings::effects(ui, &mut session.settings);
                device(ui, &mut session.vsync, picture);
            });
        });
    });
}

fn file(ui: &mut Ui, exhibit: Option<&Exhibit>, commands: &mut Vec<Command>) {
    let name = exhibit.map_or("specula".into(), Exhibit::name);
    ui.add(Label::new(RichText::new(name).heading().strong()).truncate());
    if let Some(Exhibit { statistics, .. }) = exhibit {
        let [objects, lights] =
            [statistics.instances, statistics.lights].map(|it| count(it as u64));
        let triangles = count(statistics.triangles);
        ui.label(format!("Triangles {triangles}   Objects {objects}   Lights {lights}"));
    }
    let buttons = [
        ("Open…", Command::Open),
        ("Reload", Command::Reload),
        ("Screenshot", Command::Screenshot),
        ("Help", Command::Help),
    ];
    ui.horizontal(|ui| offer(ui, &buttons, commands));
}

fn offer(ui: &mut Ui, buttons: &[(&str, Command)], commands: &mut Vec<Command>) {
    commands.extend(buttons.iter().filter(|(name, _)| ui.button(*name).clicked()).map(|it| it.1));
}

fn scene(ui: &mut Ui, session: &mut Session, commands: &mut Vec<Command>) -> Result<()> {
    let Some(exhibit) = &mut session.exhibit else { return Ok(()) };
    if !exhibit.warnings.is_empty() {
        section(ui, "Warnings", true, |ui| {
            let color = ui.visuals().warn_fg_color;
            exhibit.warnings.iter().for_each(|warning| _ = ui.colored_label(color, warning));
        });
    }
    section(ui, "Camera", true, |ui| camera(ui, exhibit, commands));
    if let Some(selection) = &exhibit.selection {
        section(ui, "Picked", true, |ui| picked(ui, exhibit, selection));
    }
    if exhibit.playback.has_clips {
        section(ui, "Animation", true, |ui| animation(ui, exhibit));
    }
    if !exhibit.content.variants().is_empty() {
        let mut variant = exhibit.variant.as_deref();
        let names = exhibit.content.variants().iter().map(|name| (Some(&**name), &**name));
        let options = [(None, "Default")].into_iter().chain(names);
        if section(ui, "Materials", true, |ui| choice(ui, "Variant", &mut variant, options))
            == Some(true)
        {
            exhibit.set_variant(variant.map(String::from))?;
        }
    }

    let (mut environment, mut removed) = (exhibit.scene.environment().clone(), false);
    section(ui, "Sky", true, |ui| {
        if let Some(sky) = &session.sky {
            fact(ui, "From", display_name(Some(&sky.path)));
            removed = row(ui, "", |ui| ui.button("Use the built-in sky").clicked());
        }
        log_slider(ui, "Brightness", &mut environment.intensity, 0.01..=1e4);
        if let EnvironmentSource::Panorama(_) = environment.source {
            let mut degrees = environment.rotation.to_degrees();
            if slider(ui, "Rotation", &mut degrees, -180.0..=180.0) {
                environment.rotation = degrees.to_radians();
            }
        }
    });
    if environment != *exhibit.scene.environment() {
        exhibit.changed = true;
        exhibit.scene.set_environment(environment)?;
    }
    if removed { session.set_sky(None) } else { Ok(()) }
}

fn camera(ui: &mut Ui, exhibit: &mut Exhibit, commands: &mut Vec<Command>) {
    let navigation = &mut exhibit.navigation;
    ui.horizontal(|ui| {
        ui.selectable_value(&mut navigation.flying, false, "Orbit");
        ui.selectable_value(&mut navigation.flying, true, "Fly");
        ui.separator();
        offer(ui, &[("Frame", Command::Frame), ("First view", Command::Home)], commands);
    });
    if navigation.flying {
        log_slider(ui, "Speed", &mut navigation.speed, 0.01..=10.0);
    }
    let cameras = exhibit.content.model().map_or(0, |it| it.cameras(&exhibit.scene).len());
    let names: Vec<_> = (1..=cameras).map(|number| format!("The file's camera {number}")).collect();
    if cameras > 0 {
        let own = names.iter().enumerate().map(|(index, name)| (Some(index), name.as_str()));
        choice(
            ui,
            "View from",
            &mut navigation.riding,
            [(None, "Anywhere")].into_iter().chain(own),
        );
    }
}

fn picked(ui: &mut Ui, exhibit: &Exhibit, Selection { hit, name }: &Selection) {
    let triple = |it: specula::glam::DVec3| format!("{:.3}, {:.3}, {:.3}", it.x, it.y, it.z);
    fact(ui, "Name", name);
    fact(ui, "Point", triple(hit.position));
    if let Some(bounds) = exhibit.selected_bounds() {
        fact(ui, "Size", triple(bounds.max - bounds.min));
    }
    if let Item::Object(id, _) = hit.item
        && let Ok(object) = exhibit.scene.object(id)
        && let Ok(mesh) = exhibit.scene.mesh(object.mesh)
    {
        fact(ui, "Triangles", count(mesh.triangle_count() as u64));
    }
}

fn animation(ui: &mut Ui, Exhibit { content, playback, .. }: &mut Exhibit) {
    let names = content.animation_names();
    if !names.is_empty() {
        let all = (names.len() > 1).then_some((Clip::All, "All together"));
        let named = names.iter().map(|&name| (Clip::Named(name.into()), name));
        let clips = [(Clip::Rest, "None")].into_iter().chain(all).chain(named);
        if choice(ui, "Clip", &mut playback.transport.clip, clips) {
            playback.transport.time = 0.0;
        }
    }
    let (duration, transport) = (playback.duration(content), &mut playback.transport);
    if let Some(duration) = duration.filter(|&duration| duration > 0.0) {
        // Together, each clip loops by its own length, and the time runs on.
        let mut time =
            if transport.time > duration { transport.time % duration } else { transport.time };
        if add_slider(ui, "Seconds", Slider::new(&mut time, 0.0..=duration).fixed_decimals(2)) {
            (transport.time, transport.playing) = (time, false);
        }
    }
    log_slider(ui, "Speed", &mut transport.speed, 0.05..=4.0);
    row(ui, "", |ui| {
        let label = if transport.playing { "Pause" } else { "Play" };
        transport.playing ^= ui.add_sized([56.0, 18.0], egui::Button::new(label)).clicked();
        if let Clip::Named(_) = transport.clip {
            ui.checkbox(&mut transport.looping, "Loop");
        }
    });
}

fn device(ui: &mut Ui, vsync: &mut bool, picture: &mut Picture) {
    section(ui, "Device", false, |ui| {
        ui.checkbox(vsync, "Wait for the display (vsync)");
        ui.checkbox(&mut picture.may_coarsen, "Draw motion coarsely when slow");
        fact(ui, "Adapter", &picture.adapter.name);
        fact(ui, "Memory", format!("{} MiB", picture.renderer.gpu_memory_bytes() >> 20));
        if let Some(report) = &picture.report {
            fact(ui, "Rasteriser", report.rasterizer.to_string());
            fact(ui, "Reflections", report.reflections.to_string());
        }
    });
}

fn status(picture: &Picture) -> String {
    let size = picture.size();
    let state = match picture.refinement() {
        _ if picture.is_finished() => ", at rest".into(),
        share if share > 0.1 => format!(", {:.0}%", share * 100.0),
        _ => String::new(),
    };
    format!("{}×{}{state}", size.x, size.y)
}
