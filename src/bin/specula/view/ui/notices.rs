//! Messages over the picture. They also go to standard error.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::Write,
    time::{Duration, Instant},
};

use egui::{Frame, Label, RichText, Sides, Ui};

const NEWS_LASTS: Duration = Duration::from_secs(4);
/// In characters. A parser can quote a whole file.
const LONGEST: usize = 600;

/// A message replaces the last one on its topic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Model,
    Sky,
    Drawing,
    Device,
    View,
    Screenshot,
}

#[derive(Default)]
pub struct Notices(BTreeMap<Topic, Notice>);

struct Notice {
    text: String,
    /// An error stays until it has been closed or put right.
    ends: Option<Instant>,
}

impl Notices {
    pub fn error(&mut self, topic: Topic, error: impl Display) {
        self.post(topic, format!("{error:#}"), None);
    }

    pub fn news(&mut self, topic: Topic, text: String) {
        self.post(topic, text, Some(Instant::now() + NEWS_LASTS));
    }

    pub fn clear(&mut self, topic: Topic) {
        self.0.remove(&topic);
    }

    pub fn clear_all(&mut self) {
        self.0.clear();
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let now = Instant::now();
        self.0.retain(|_, notice| notice.ends.is_none_or(|end| end > now) && notice.show(ui, now));
    }

    fn post(&mut self, topic: Topic, mut text: String, ends: Option<Instant>) {
        if let Some((cut, _)) = text.char_indices().nth(LONGEST) {
            text.replace_range(cut.., "…");
        }
        if ends.is_some() || self.0.get(&topic).is_none_or(|old| old.text != text) {
            log(&text);
        }
        self.0.insert(topic, Notice { text, ends });
    }
}

impl Notice {
    /// False once it has been closed.
    fn show(&self, ui: &mut Ui, now: Instant) -> bool {
        let frame = Frame::popup(ui.style());
        let Some(end) = self.ends else {
            let color = ui.visuals().error_fg_color;
            let text = Label::new(RichText::new(&self.text).color(color)).wrap();
            let contents = |ui: &mut Ui| {
                Sides::new().shrink_left().wrap().show(
                    ui,
                    |ui| ui.add(text),
                    |ui| ui.button("Close"),
                )
            };
            return !frame.stroke((1.0, color)).show(ui, contents).inner.1.clicked();
        };
        ui.ctx().request_repaint_after(end - now);
        frame.show(ui, |ui| ui.add(Label::new(&self.text).wrap()));
        true
    }
}

/// The window outlives the terminal that started it, and `eprintln!` would panic then.
pub fn log(text: impl Display) {
    _ = writeln!(std::io::stderr(), "specula: {text}");
}
