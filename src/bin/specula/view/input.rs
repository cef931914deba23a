//! Turns the pointer and the keys into camera moves and commands.
//!
//! It reads egui's events one by one. egui's own drags and clicks are judged once in a frame, and
//! get lost when a frame takes a second.

use egui::{Event, Key, Modifiers, MouseWheelUnit, PointerButton, Pos2, Rect};
use specula::glam::{Vec2, Vec3};

/// A press that strays by more points than this is a drag.
const CLICK_DISTANCE: f32 = 4.0;
const POINTS_PER_NOTCH: f32 = 50.0;
/// By their place on the keyboard, whatever its layout.
const MOVES: [(Key, Vec3); 6] = [
    (Key::W, Vec3::Z),
    (Key::S, Vec3::NEG_Z),
    (Key::A, Vec3::NEG_X),
    (Key::D, Vec3::X),
    (Key::Q, Vec3::NEG_Y),
    (Key::E, Vec3::Y),
];

pub const HELP: [(&str, &str); 18] = [
    ("Drag", "Orbit, or look around when flying"),
    ("Right, middle or Shift drag", "Pan"),
    ("Wheel or pinch", "Move in and out, or set the flying speed"),
    ("Click", "Pick an object, and focus on that point"),
    ("W A S D, Q E", "Move; faster with Shift"),
    ("C", "Switch between orbiting and flying"),
    ("F", "Frame the picked object, or everything"),
    ("Home", "Go back to the first view"),
    ("Space", "Play or pause"),
    ("V, Shift+V", "Next or previous debug view"),
    ("O", "Open a model or a sky; or drop one here"),
    ("R", "Reload"),
    ("P", "Save a screenshot"),
    ("H", "Hide or show the panel"),
    ("F11", "Full screen"),
    ("F1 or ?", "This help"),
    ("Esc", "Close messages, cancel, and unpick"),
    ("Ctrl+Q", "Quit"),
];

/// What the keys, the pointer or the panel ask for. Drags are in heights of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Turn(Vec2),
    Pan(Vec2),
    Wheel(f32),
    /// Right, up and ahead, for this frame.
    Move(Vec3),
    /// From 0 to 1 across and down the picture.
    Pick(Vec2),
    SwitchMode,
    Frame,
    Home,
    PlayPause,
    StepDebugView(isize),
    Open,
    Reload,
    Screenshot,
    Panel,
    FullScreen,
    Help,
    Dismiss,
    Quit,
}

#[derive(Default)]
pub struct Input {
    pointer: Pos2,
    press: Option<Press>,
    held: [bool; MOVES.len()],
    modifiers: Modifiers,
}

struct Press {
    button: PointerButton,
    pans: bool,
    /// Where it began, or was last reported.
    from: Pos2,
    dragging: bool,
}

impl Input {
    /// `is_open` says whether no widget covers a point of the picture. While `typing`, keys are a
    /// widget's.
    pub fn read(
        &mut self,
        events: &[Event],
        picture: Rect,
        is_open: impl Fn(Pos2) -> bool,
        typing: bool,
    ) -> Vec<Command> {
        let is_open = |at| picture.contains(at) && is_open(at);
        // A key that is down and up again within one frame still moves the camera.
        let (mut commands, mut used) = (Vec::new(), self.held);
        for event in events {
            match *event {
                Event::PointerMoved(to) => commands.extend(self.move_pointer(to, picture.height())),
                Event::PointerButton { pos, button, pressed: true, modifiers } if is_open(pos) => {
                    let pans = button != PointerButton::Primary || modifiers.shift;
                    self.press = Some(Press { button, pans, from: pos, dragging: false });
                }
                Event::PointerButton { button, pressed: false, .. } => {
                    let press = self.press.take_if(|press| press.button == button);
                    commands.extend(press.filter(|it| !it.dragging && !it.pans).map(|click| {
                        let place = (click.from - picture.min) / picture.size();
                        Command::Pick(Vec2::new(place.x, place.y))
                    }));
                }
                Event::MouseWheel { unit, delta, .. } if is_open(self.pointer) => {
                    let notch = if unit == MouseWheelUnit::Point { POINTS_PER_NOTCH } else { 1.0 };
                    commands.push(Command::Wheel(delta.y / notch));
                }
                Event::Zoom(ratio) if is_open(self.pointer) => {
                    commands.push(Command::Wheel(4.0 * ratio.log2()));
                }
                Event::Key { key, physical_key, pressed, repeat, modifiers } => {
                    match MOVES.iter().position(|&(it, _)| it == physical_key.unwrap_or(key)) {
                        Some(index) if !pressed => self.held[index] = false,
                        _ if typing || !pressed || repeat => {}
                        Some(index) if !modifiers.command && !modifiers.alt => {
                            (self.held[index], used[index]) = (true, true);
                        }
                        _ => commands.extend(shortcut(key, modifiers)),
                    }
                }
                Event::ModifiersChanged(modifiers) => self.modifiers = modifiers,
                // The releases will go to another window.
                Event::WindowFocused(false) => (self.held, self.press) = Default::default(),
                _ => {}
            }
        }
        let way: Vec3 = MOVES.iter().zip(used).filter(|&(_, used)| used).map(|(it, _)| it.1).sum();
        let speed = if self.modifiers.shift { 4.0 } else { 1.0 };
        commands.extend(way.try_normalize().map(|way| Command::Move(way * speed)));
        commands
    }

    fn move_pointer(&mut self, to: Pos2, height: f32) -> Option<Command> {
        self.pointer = to;
        let press = self.press.as_mut()?;
        press.dragging |= press.from.distance(to) > CLICK_DISTANCE;
        press.dragging.then(|| {
            let drag = (to - std::mem::replace(&mut press.from, to)) / height;
            let drag = Vec2::new(drag.x, drag.y);
            if press.pans { Command::Pan(drag) } else { Command::Turn(drag) }
        })
    }
}

fn shortcut(key: Key, modifiers: Modifiers) -> Option<Command> {
    Some(match key {
        Key::Q if modifiers.command => Command::Quit,
        Key::O => Command::Open,
        Key::R => Command::Reload,
        _ if modifiers.command || modifiers.alt => return None,
        Key::C => Command::SwitchMode,
        Key::F => Command::Frame,
        Key::Home => Command::Home,
        Key::Space => Command::PlayPause,
        Key::V => Command::StepDebugView(if modifiers.shift { -1 } else { 1 }),
        Key::P => Command::Screenshot,
        Key::H => Command::Panel,
        Key::F11 => Command::FullScreen,
        Key::F1 | Key::Questionmark => Command::Help,
        Key::Escape => Command::Dismiss,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use egui::pos2;

    use super::*;

    fn read(input: &mut Input, events: &[Event], typing: bool) -> Vec<Command> {
        let picture = Rect::from_min_max(pos2(100.0, 0.0), pos2(500.0, 200.0));
        input.read(events, picture, |at| at.y < 150.0, typing)
    }

    #[test]
    fn a_whole_gesture_in_one_frame_counts_if_it_began_on_the_picture() {
        let gesture = |from, to| {
            let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
            let button = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
            let events = [button(from, true), Event::PointerMoved(to), button(to, false)];
            read(&mut Input::default(), &events, false)
        };
        let open = pos2(200.0, 100.0);
        assert_eq!(gesture(open, pos2(0.0, 150.0)), [Command::Turn(Vec2::new(-1.0, 0.25))]);
        assert_eq!(gesture(open, pos2(202.0, 101.0)), [Command::Pick(Vec2::new(0.25, 0.5))]);
        assert_eq!(gesture(pos2(50.0, 100.0), open), []);
        assert_eq!(gesture(pos2(200.0, 180.0), open), []);
    }

    #[test]
    fn a_key_moves_by_its_place_until_focus_is_lost_and_not_while_typing() {
        let french_z = [Event::Key {
            key: Key::Z,
            physical_key: Some(Key::W),
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        }];
        let input = &mut Input::default();
        assert_eq!(read(input, &french_z, true), []);
        assert_eq!(read(input, &french_z, false), [Command::Move(Vec3::Z)]);
        assert_eq!(read(input, &[], false), [Command::Move(Vec3::Z)]);
        read(input, &[Event::WindowFocused(false)], false);
        assert_eq!(read(input, &[], false), []);
    }
}
