//! The mouse and keys that move the camera.

use eframe::egui::{Event, InputState, Key, PointerButton, Rect, Response, Ui};
use lampion::scene::glam::{Vec2, Vec3};

use super::Viewer;
use crate::rig::Rig;

const RADIANS_PER_POINT: f32 = 0.005;
/// The points of scrolling that bring the camera e times nearer.
const SCROLL_PER_E: f32 = 300.0;
/// What Shift multiplies the speed of flight by.
const HASTE: f32 = 4.0;
/// A frame that comes later than this after the last moves no further.
const LONGEST_STEP: f32 = 0.1;

impl Viewer {
    /// `frame` is the picture's place.
    pub(super) fn steer(&mut self, ui: &Ui, response: &Response, frame: Rect) {
        let takes_keys = !ui.ctx().text_edit_focused() && self.dialog.is_none();
        ui.input(|input| self.follow_keys(input, takes_keys));
        let Some(loaded) = &self.loaded else { return };
        let before = self.rig.unwrap_or_else(|| Rig::of(loaded));
        let (mut rig, speed) = (before, self.choices.speed.unwrap_or_else(|| Rig::usual_speed(loaded)));
        let drag = Vec2::new(response.drag_delta().x, response.drag_delta().y);
        let (shift, scroll, seconds) =
            ui.input(|input| (input.modifiers.shift, input.smooth_scroll_delta.y, input.stable_dt.min(LONGEST_STEP)));
        match response.dragged_by(PointerButton::Primary) {
            _ if drag == Vec2::ZERO => {}
            true if self.choices.is_flying => rig.look(drag * RADIANS_PER_POINT),
            true if !shift => rig.orbit(drag * RADIANS_PER_POINT),
            _ => rig.pan(drag / frame.height().max(1.0)),
        }
        if response.hovered() && scroll != 0.0 {
            if self.choices.is_flying {
                rig.fly(Vec3::Z * speed * scroll / SCROLL_PER_E)
            } else {
                rig.dolly((-scroll / SCROLL_PER_E).exp())
            }
        }

        let held = |key| f32::from(self.held_keys.contains(&key));
        let heading = Vec3::new(held(Key::D) - held(Key::A), held(Key::E) - held(Key::Q), held(Key::W) - held(Key::S));
        if heading != Vec3::ZERO {
            rig.fly(heading * speed * seconds * if shift { HASTE } else { 1.0 });
            ui.ctx().request_repaint();
        }
        if rig != before {
            self.move_camera(rig);
        }
    }

    /// A key steers only if it went down for that: the S of Ctrl+S often comes up after the Ctrl.
    fn follow_keys(&mut self, input: &InputState, takes_keys: bool) {
        self.held_keys.extend(input.events.iter().filter_map(|event| match event {
            Event::Key { key, pressed: true, repeat: false, modifiers, .. } if !modifiers.command => Some(*key),
            _ => None,
        }));
        self.held_keys.retain(|&key| takes_keys && input.key_down(key) && !input.modifiers.command);
    }

    pub(super) fn move_camera(&mut self, rig: Rig) {
        if rig.eye.is_finite() && (rig.eye - rig.target).try_normalize().is_some() {
            (self.rig, self.last_movement) = (Some(rig), self.context.input(|input| input.time));
        }
    }
}
