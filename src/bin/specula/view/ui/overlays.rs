//! What floats over the picture: messages, progress, help, and the invitation to drop a file.

use egui::{
    Align2, Area, Color32, FontId, Frame, Grid, Id, Label, ProgressBar, Rect, Ui, Window, vec2,
};

use crate::view::{
    files::display_name, follow::Progress, input::HELP, picture::Picture, session::Session,
};

const MARGIN: f32 = 10.0;
const MESSAGE_WIDTH: f32 = 620.0;

pub fn show(ui: &mut Ui, area: Rect, session: &mut Session, picture: &Picture) {
    let Session { files, notices, layout, exhibit, screenshots, rehearsal, .. } = session;
    let width = (area.width() - 2.0 * MARGIN).clamp(60.0, MESSAGE_WIDTH);
    let corner = area.min + vec2(MARGIN, MARGIN);
    Area::new(Id::unique("messages")).fixed_pos(corner).fade_in(false).constrain(false).show(
        ui,
        |ui| {
            ui.set_max_width(width);
            for (path, progress) in files.model.loading().into_iter().chain(files.sky.loading()) {
                task(ui, &format!("Loading {}", display_name(path)), share(progress));
            }
            if let Some(rehearsal) = rehearsal {
                task(ui, &format!("Preparing {}", rehearsal.name), None);
            }
            if screenshots.is_pending() {
                task(ui, "Refining the screenshot. P saves it now.", Some(picture.refinement()));
            }
            notices.show(ui);
        },
    );

    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        ui.painter().rect_filled(area, 0.0, Color32::from_black_alpha(170));
        announce(ui, area, "Drop a model or a sky");
    } else if exhibit.is_none() && rehearsal.is_none() && files.model.loading().is_none() {
        announce(ui, area, "Drop a model here, or press O to open one");
    }

    let help = Window::new("Keys and mouse").open(&mut layout.help).collapsible(false);
    help.resizable(false).pivot(Align2::CENTER_CENTER).default_pos(area.center()).show(ui, |ui| {
        Grid::new("keys").striped(true).spacing(vec2(18.0, 3.0)).show(ui, |ui| {
            for (keys, effect) in HELP {
                ui.strong(keys);
                ui.label(effect);
                ui.end_row();
            }
        });
    });
}

fn share((done, total): Progress) -> Option<f32> {
    (total > 0).then(|| done as f32 / total as f32)
}

/// A spinner stands in for an unknown share.
fn task(ui: &mut Ui, text: &str, share: Option<f32>) {
    Frame::popup(ui.style()).show(ui, |ui| {
        ui.horizontal(|ui| {
            match share {
                Some(share) => {
                    ui.add_sized([120.0, 8.0], ProgressBar::new(share).desired_height(8.0))
                }
                None => ui.spinner(),
            };
            ui.add(Label::new(text).truncate());
        });
    });
}

fn announce(ui: &Ui, area: Rect, text: &str) {
    let font = FontId::proportional(20.0);
    ui.painter().text(area.center(), Align2::CENTER_CENTER, text, font, Color32::from_gray(225));
}
