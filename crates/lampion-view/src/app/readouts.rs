//! The figures: the status line, the pixel inspector and the error curves.

use eframe::egui::{Align2, Color32, FontId, Label, Rect, RichText, Sense, Shape, Ui, pos2, remap, vec2};

use super::Viewer;
use crate::worker::Progress;

pub const SIDE_COLORS: [Color32; 2] = [Color32::from_rgb(255, 184, 77), Color32::from_rgb(102, 187, 255)];

impl Viewer {
    pub(super) fn status_line(&self, ui: &mut Ui) {
        let (device, activity) = {
            let status = self.worker.status();
            (status.device.clone(), (status.captures_due > 0).then_some("Saving").or(status.activity))
        };
        ui.horizontal(|ui| {
            if let Some(first) = self.progress.first() {
                let ([width, height], rate) = (first.size, f64::from(first.samples) / first.seconds);
                let rays = first.rays_per_second.map_or(String::new(), |rays| format!(", {:.1} M rays/s", rays / 1e6));
                ui.label(format!("{}, {width}x{height}", caption(first)));
                ui.label(format!("{:.1} s, {rate:.1} spp/s{rays} on {device}", first.seconds));
            }
            if let Some(activity) = self.is_loading.then_some("Loading the scene").or(activity) {
                ui.strong(format!("{activity}…"));
            }
            match &self.notice {
                Some(Ok(text)) => drop(ui.add(Label::new(RichText::new(text).strong()).truncate())),
                Some(Err(text)) => {
                    drop(ui.add(Label::new(RichText::new(text).color(ui.visuals().error_fg_color)).truncate()))
                }
                None => {}
            }
        });
    }
}

pub fn caption(progress: &Progress) -> String {
    format!("{}: {} spp", progress.name, progress.samples)
}

/// The scene-linear values of the pixel that was last under the pointer.
pub fn inspector(ui: &mut Ui, pixel: Option<[u32; 2]>, sides: &[Progress]) {
    let Some([x, y]) = pixel else {
        ui.weak("Point at the picture to inspect a pixel.");
        return;
    };
    ui.strong(format!("Pixel {x}, {y}"));
    let number = |value: f32| {
        if value == 0.0 || (1e-3..1e2).contains(&value.abs()) {
            format!("{value:7.4}")
        } else {
            format!("{value:7.1e}")
        }
    };
    for (side, color) in sides.iter().zip(SIDE_COLORS) {
        if sides.len() > 1 {
            ui.colored_label(color, &side.name);
        }
        for (name, value) in &side.readings {
            let line = format!("{name:<13.13} {}", value.to_array().map(number).join(" "));
            ui.label(RichText::new(line).font(FontId::monospace(10.5)));
        }
    }
}

/// Each side's error against its time, on logarithmic axes with a line at each power of ten.
pub fn error_curves(ui: &mut Ui, sides: &[Progress]) {
    ui.strong("Relative error against time");
    let curve = |side: &Progress| {
        let points = side.errors.iter().map(|[seconds, error]| pos2(seconds.log10() as f32, error.log10() as f32));
        Vec::from_iter(points.filter(|point| point.is_finite()))
    };
    let curves: Vec<_> = sides.iter().map(curve).collect();
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 130.0), Sense::hover());
    let painter = ui.painter_at(area);
    painter.rect_filled(area, 3.0, ui.visuals().extreme_bg_color);
    let bounds = Rect::from_points(&curves.concat());
    if bounds.is_finite() {
        let (bounds, plot) = (Rect::from_min_max(bounds.min.floor(), bounds.max.ceil()).expand(0.2), area.shrink(2.0));
        let x = |power: f32| remap(power, bounds.x_range(), plot.x_range());
        let y = |power: f32| remap(power, bounds.y_range(), plot.bottom()..=plot.top());
        let (line, font, color) =
            (ui.visuals().widgets.noninteractive.bg_stroke, FontId::proportional(10.0), ui.visuals().text_color());
        for power in bounds.min.x.ceil() as i32..=bounds.max.x.floor() as i32 {
            let (x, text) = (x(power as f32), format!("{} s", 10_f64.powi(power)));
            painter.vline(x, area.y_range(), line);
            painter.text(pos2(x, area.bottom()), Align2::CENTER_BOTTOM, text, font.clone(), color);
        }
        for power in bounds.min.y.ceil() as i32..=bounds.max.y.floor() as i32 {
            painter.hline(area.x_range(), y(power as f32), line);
            painter.text(
                pos2(area.left() + 2.0, y(power as f32)),
                Align2::LEFT_BOTTOM,
                10_f64.powi(power),
                font.clone(),
                color,
            );
        }
        for (curve, color) in curves.iter().zip(SIDE_COLORS) {
            let points: Vec<_> = curve.iter().map(|point| pos2(x(point.x), y(point.y))).collect();
            painter.extend(points.iter().map(|&point| Shape::circle_filled(point, 2.0, color)));
            painter.line(points, (1.5, color));
        }
    }
    for (side, color) in sides.iter().zip(SIDE_COLORS) {
        if let Some([seconds, error]) = side.errors.last() {
            ui.colored_label(color, format!("{}: error {error:.4} at {seconds:.2} s", side.name));
        }
    }
}
