//! All that egui draws: the panel, the picture beside it, and what floats over that.

pub mod notices;
mod overlays;
mod panel;
mod settings;
pub mod timings;
mod widgets;

use egui::{Color32, Context, FullOutput, Order, RawInput, Rect, emath::GuiRounding, pos2};
use specula::settings::DebugView;

use self::settings::DEBUG_VIEWS;
pub use self::widgets::context;
use super::{
    input::{Command, Input},
    painter::PICTURE,
    picture::Picture,
    session::Session,
};

/// What is open.
pub struct Layout {
    pub panel: bool,
    pub help: bool,
}

/// Returns what to paint, the picture's place in the window, and what the user asks for.
pub fn run(
    context: &Context,
    raw: RawInput,
    input: &mut Input,
    session: &mut Session,
    picture: &mut Picture,
) -> (FullOutput, Rect, Vec<Command>) {
    let events = raw.events.clone();
    // As they were before this frame, in which a key or a click may end them.
    let (typing, in_menu) = (context.egui_wants_keyboard_input(), context.any_popup_open());
    let (mut area, mut commands) = (Rect::NOTHING, Vec::new());
    let output = context.run_ui(raw, |ui| {
        if session.layout.panel {
            panel::show(ui, session, picture, &mut commands);
        }
        area = ui.available_rect_before_wrap().round_to_pixels(ui.pixels_per_point());
        let whole = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
        ui.painter().image(PICTURE, area, whole, Color32::WHITE);
        overlays::show(ui, area, session, picture);
    });
    let is_open =
        |at| !in_menu && context.layer_id_at(at).is_none_or(|it| it.order == Order::Background);
    commands.extend(input.read(&events, area, is_open, typing));
    (output, area, commands)
}

/// With its name.
pub fn debug_view_after(view: DebugView, steps: isize) -> (DebugView, &'static str) {
    let index = DEBUG_VIEWS.iter().position(|it| it.0 == view).unwrap_or(0) as isize;
    DEBUG_VIEWS[(index + steps).rem_euclid(DEBUG_VIEWS.len() as isize) as usize]
}
