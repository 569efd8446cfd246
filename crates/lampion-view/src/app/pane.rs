//! The picture, and what is drawn over it.

use eframe::egui::{
    Align2, Color32, CursorIcon, Frame, Label, Pos2, Rect, RichText, Sense, Ui, UiBuilder, Vec2, WidgetInfo,
    WidgetType, pos2, vec2,
};
use lampion::Settings;

use super::Viewer;
use super::readouts::{SIDE_COLORS, caption};

impl Viewer {
    pub(super) fn pane(&mut self, ui: &mut Ui) {
        let area = ui.available_rect_before_wrap();
        let response = ui.allocate_rect(area, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "Picture"));
        ui.painter().rect_filled(area, 0.0, Color32::from_gray(12));
        let frame = self.fit_picture(ui, area);
        self.steer(ui, &response, frame);
        let place = response.hover_pos().filter(|&place| frame.contains(place));
        if let Some(place) = place.filter(|_| !response.dragged()) {
            let share = (place - frame.min) / frame.size();
            self.pixel = Some([0, 1].map(|axis| (share[axis] * self.size[axis] as f32) as u32));
        }
        self.pixel.take_if(|[x, y]| *x >= self.size[0] || *y >= self.size[1]);

        let cut = if self.choices.is_split { self.divider } else { 1.0 };
        for (side, [start, end]) in [[0.0, cut], [cut, 1.0]].into_iter().enumerate() {
            let part = Rect::from_min_max(pos2(start, 0.0), pos2(end, 1.0));
            let on_screen =
                Rect::from_min_max(frame.lerp_inside(part.min.to_vec2()), frame.lerp_inside(part.max.to_vec2()));
            if let Some(texture) = self.textures.id(side).filter(|_| end > start) {
                ui.painter().image(texture, on_screen, part, Color32::WHITE);
            }
        }
        if self.choices.is_split {
            self.split_marks(ui, frame);
        }
        self.errors(ui, area);
    }

    /// Chooses the picture's size, and returns its place within `area`.
    fn fit_picture(&mut self, ui: &Ui, area: Rect) -> Rect {
        let fixed = self.loaded.as_ref().filter(|_| self.launch.keeps_size).map(|loaded| &loaded.settings);
        let full = fixed.map_or(area.size() * ui.pixels_per_point(), |it| vec2(it.width as f32, it.height as f32));
        let scaled = full * self.choices.resolution as f32 / 100.0;
        let size = [scaled.x, scaled.y].map(|side| (side.round() as u32).clamp(1, Settings::MAX_SIDE));
        if std::mem::replace(&mut self.size, size) != size && !self.progress.is_empty() {
            self.last_movement = ui.input(|input| input.time);
        }
        let shape = full.max(Vec2::splat(1.0));
        Rect::from_center_size(area.center(), shape * (area.size() / shape).min_elem())
    }

    /// The divider, which can be dragged, and each side's name.
    fn split_marks(&mut self, ui: &Ui, frame: Rect) {
        let x = frame.left() + self.divider * frame.width();
        let grip = Rect::from_x_y_ranges(x - 6.0..=x + 6.0, frame.y_range());
        let grip =
            ui.interact(grip, ui.id().with("divider"), Sense::drag()).on_hover_cursor(CursorIcon::ResizeHorizontal);
        self.divider = (self.divider + grip.drag_delta().x / frame.width().max(1.0)).clamp(0.01, 0.99);
        ui.painter().vline(x, frame.y_range(), (1.5, Color32::WHITE));
        let corners = [(Align2::RIGHT_BOTTOM, -10.0), (Align2::LEFT_BOTTOM, 10.0)];
        for ((progress, color), (corner, gap)) in self.progress.iter().zip(SIDE_COLORS).zip(corners) {
            let text = ui.painter().layout_no_wrap(caption(progress), Default::default(), color);
            let place = corner.anchor_size(Pos2::new(x + gap, frame.bottom() - 8.0), text.size());
            ui.painter().rect_filled(place.expand(3.0), 3.0, Color32::from_black_alpha(200));
            ui.painter().galley(place.min, text, color);
        }
    }

    /// Whatever keeps the picture from being up to date, on top of the last good one.
    fn errors(&self, ui: &mut Ui, area: Rect) {
        let render_error = self.worker.status().error.clone();
        let errors =
            [self.load_error.as_deref(), self.editor.as_ref().and_then(|it| it.error()), render_error.as_deref()];
        let mut ui = ui.new_child(UiBuilder::new().max_rect(area.shrink(10.0)));
        for error in errors.into_iter().flatten() {
            let banner = Frame::new().fill(Color32::from_rgb(96, 20, 20)).inner_margin(8).corner_radius(4);
            banner
                .show(&mut ui, |ui| ui.add(Label::new(RichText::new(error).monospace().color(Color32::WHITE)).wrap()));
        }
    }
}
