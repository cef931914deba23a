//! The look of the panel: sections of rows, each with a label on the left.

use std::{fmt::Debug, ops::RangeInclusive};

use egui::{
    Align, CollapsingHeader, Color32, ComboBox, Context, Label, Layout, RichText, Slider,
    SliderClamping, Theme, Ui, emath::Numeric, vec2,
};

pub const PANEL_WIDTH: f32 = 290.0;
const LABEL_WIDTH: f32 = 84.0;
const NUMBER_WIDTH: f32 = 62.0;

pub fn context() -> Context {
    let context = Context::default();
    context.set_theme(Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.item_spacing = vec2(6.0, 5.0);
        style.spacing.indent = 14.0;
        style.interaction.selectable_labels = false;
        style.visuals.indent_has_left_vline = false;
        style.visuals.slider_trailing_fill = true;
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(215);
        style.visuals.error_fg_color = Color32::from_rgb(255, 120, 110);
        style.visuals.warn_fg_color = Color32::from_rgb(255, 190, 80);
    });
    // On a software driver, one slow frame can come between a press and its release.
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
    context
}

pub fn section<T>(
    ui: &mut Ui,
    title: &str,
    open: bool,
    body: impl FnOnce(&mut Ui) -> T,
) -> Option<T> {
    CollapsingHeader::new(RichText::new(title).strong())
        .default_open(open)
        .show(ui, body)
        .body_returned
}

pub fn row<T>(ui: &mut Ui, label: &str, widget: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.label(label);
        });
        ui.spacing_mut().slider_width = ui.available_width() - NUMBER_WIDTH;
        widget(ui)
    });
    row.inner
}

/// What does not fit shows under the pointer.
pub fn fact(ui: &mut Ui, label: &str, text: impl Into<String>) {
    row(ui, label, |ui| ui.add(Label::new(text.into()).truncate()));
}

/// Says whether the user has chosen something else.
pub fn choice<'a, T: PartialEq + Debug>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    options: impl IntoIterator<Item = (T, &'a str)>,
) -> bool {
    let options: Vec<_> = options.into_iter().collect();
    let current = options.iter().find(|(option, _)| option == value);
    let current = current.map_or_else(|| format!("{value:?}"), |(_, name)| (*name).into());
    row(ui, label, |ui| {
        let list = ComboBox::from_id_salt(label).width(ui.available_width()).height(320.0);
        let list = list.truncate().selected_text(current).show_ui(ui, |ui| {
            let offer = |changed, (option, name)| {
                ui.selectable_value(value, option, name).changed() || changed
            };
            options.into_iter().fold(false, offer)
        });
        list.inner == Some(true)
    })
}

pub fn slider<T: Numeric>(
    ui: &mut Ui,
    label: &str,
    value: &mut T,
    range: RangeInclusive<T>,
) -> bool {
    add_slider(ui, label, Slider::new(value, range))
}

pub fn log_slider(ui: &mut Ui, label: &str, value: &mut f32, range: RangeInclusive<f32>) {
    // A longer number would push the row out of the panel.
    let short = |number: f64, _| match number {
        0.01..10.0 => format!("{number:.2}"),
        10.0..1e5 => format!("{number:.0}"),
        _ => format!("{number:.1e}"),
    };
    add_slider(ui, label, Slider::new(value, range).logarithmic(true).custom_formatter(short));
}

/// Says whether the user has moved it.
pub fn add_slider(ui: &mut Ui, label: &str, slider: Slider) -> bool {
    // A value from the command line can lie beyond the slider's ends.
    row(ui, label, |ui| ui.add(slider.clamping(SliderClamping::Edits))).changed()
}

/// Such as 950, 12.3 k and 149 M.
pub fn count(number: u64) -> String {
    match number as f64 {
        ..1e4 => number.to_string(),
        number @ ..1e6 => format!("{:.1} k", number / 1e3),
        number => format!("{:.1} M", number / 1e6),
    }
}
