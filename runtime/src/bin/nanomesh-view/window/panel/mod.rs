//! The panel of settings and figures.

mod controls;
mod readout;

use std::time::Duration;

use egui::{Align2, CollapsingHeader, Color32, Ui, Vec2};

use super::session::Session;

const KEYS: &str = "Drag to turn; right-drag or shift-drag to pan; wheel to zoom.
W A S D Q E move, faster with Shift.
Click to name what is there; double-click to turn to it.
F frames the scene. V flies. C freezes culling.
Space pauses. H hides the panel.";

pub struct Panel {
    pub hidden: bool,
    /// What the last click hit.
    pub picked: Option<String>,
    /// What went wrong last.
    pub error: Option<String>,
    adapter: String,
    /// Smoothed.
    frame_seconds: f32,
}

impl Panel {
    pub fn new(adapter: String) -> Self {
        Self { hidden: false, picked: None, error: None, adapter, frame_seconds: 0.0 }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, frame_time: Duration) {
        self.frame_seconds += 0.1 * (frame_time.as_secs_f32().min(1.0) - self.frame_seconds);
        if self.hidden {
            return;
        }
        let screen = ui.max_rect().shrink(8.0);
        let window = |title, size: [f32; 2]| {
            egui::Window::new(title)
                .default_size(Vec2::from(size).min(screen.size() - Vec2::Y * 50.0))
                .vscroll(true)
        };
        window("Settings", [280.0, 530.0])
            .default_pos(screen.left_top())
            .show(ui.ctx(), |ui| self.settings(ui, session));
        window("Frame", [250.0, 640.0])
            .anchor(Align2::RIGHT_TOP, [-8.0, 8.0])
            .show(ui.ctx(), |ui| self.figures(ui, session));
    }

    fn settings(&self, ui: &mut Ui, session: &mut Session) {
        if let Some(error) = &self.error {
            ui.colored_label(Color32::LIGHT_RED, error);
        }
        controls::view(ui, session);
        section(ui, "Detail", |ui| controls::detail(ui, session));
        section(ui, "Light", |ui| controls::light(ui, session));
        section(ui, "Animation", |ui| controls::animation(ui, session));
        ui.collapsing("Keys", |ui| ui.label(KEYS));
    }

    fn figures(&self, ui: &mut Ui, session: &Session) {
        ui.label(self.picked.as_deref().unwrap_or("Click on a surface to name it."));
        section(ui, "Counts", |ui| readout::counts(ui, session));
        section(ui, "Times", |ui| readout::times(ui, session, &self.adapter, self.frame_seconds));
    }
}

fn section(ui: &mut Ui, title: &str, fill: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(title).default_open(true).show(ui, fill);
}
