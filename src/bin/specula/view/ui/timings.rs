//! The bar of time per pass.

use egui::{Color32, Rect, RichText, ScrollArea, Sense, Sides, Ui, ecolor::HsvaGamma, vec2};
use specula::{PassId, PassTime};

/// Numbers that changed in every frame could not be read.
const SMOOTHING_SECONDS: f32 = 0.3;
const ALWAYS_LISTED: usize = 4;
/// Of the total and the bar, and of each pass below them.
const HEIGHTS: (f32, f32) = (46.0, 17.0);

#[derive(Default)]
pub struct Timings {
    passes: Vec<PassTime>,
    lists_all: bool,
}

impl Timings {
    pub fn record(&mut self, latest: &[PassTime], seconds: f32) {
        let kept = (-seconds / SMOOTHING_SECONDS).exp();
        let smooth = |&PassTime { pass, gpu_ms }| {
            let old = self.passes.iter().find(|old| old.pass == pass);
            let lag = old.map_or(0.0, |old| (old.gpu_ms - gpu_ms) * kept);
            PassTime { pass, gpu_ms: gpu_ms + lag }
        };
        self.passes = latest.iter().map(smooth).collect();
    }

    pub fn height(&self) -> f32 {
        HEIGHTS.0 + HEIGHTS.1 * self.listed().len() as f32
    }

    pub fn show(&mut self, ui: &mut Ui, status: String) {
        let total: f32 = self.passes.iter().map(|it| it.gpu_ms).sum();
        if total <= 0.0 {
            ui.label(format!("No times for passes   {status}"));
            return;
        }
        Sides::new().show(
            ui,
            |ui| (ui.strong(format!("GPU {}", milliseconds(total))), ui.label(status)),
            |ui| ui.toggle_value(&mut self.lists_all, "All"),
        );
        let (bar, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 14.0), Sense::hover());
        let mut left = bar.left();
        for &PassTime { pass, gpu_ms } in &self.passes {
            let right = left + bar.width() * gpu_ms / total;
            let part = Rect::from_x_y_ranges(left..=right, bar.y_range());
            ui.painter().rect_filled(part, 0.0, color(pass));
            if response.hover_pos().is_some_and(|pointer| part.contains(pointer)) {
                let text = format!("{}: {}", pass.name(), milliseconds(gpu_ms));
                response.clone().on_hover_text_at_pointer(text);
            }
            left = right;
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().min_scrolled_height(0.0).show(ui, |ui| {
            for PassTime { pass, gpu_ms } in self.listed() {
                let name = |ui: &mut Ui| {
                    let (swatch, _) = ui.allocate_exact_size(vec2(8.0, 8.0), Sense::hover());
                    ui.painter().rect_filled(swatch, 2.0, color(pass));
                    ui.label(pass.name());
                };
                let time = |ui: &mut Ui| ui.label(RichText::new(milliseconds(gpu_ms)).monospace());
                Sides::new().height(HEIGHTS.1).show(ui, name, time);
            }
        });
    }

    /// All in the order run, or the slowest few.
    fn listed(&self) -> Vec<PassTime> {
        let mut listed = self.passes.clone();
        if !self.lists_all {
            listed.sort_by(|a, b| b.gpu_ms.total_cmp(&a.gpu_ms));
            listed.truncate(ALWAYS_LISTED);
        }
        listed
    }
}

fn milliseconds(ms: f32) -> String {
    format!("{ms:.0$} ms", if ms < 10.0 { 2 } else { 1 })
}

/// Steps of the golden angle keep neighbours apart, and three shades those that it brings close.
fn color(pass: PassId) -> Color32 {
    let (s, v) = [(0.75, 0.95), (0.4, 1.0), (0.85, 0.65)][pass as usize % 3];
    HsvaGamma { h: (pass as usize as f32 * 0.381_966).fract(), s, v, a: 1.0 }.into()
}
