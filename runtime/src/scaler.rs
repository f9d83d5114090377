//! Dynamic resolution: the render scale that keeps frames within their budget.

use crate::settings::{Settings, bounded};

const LEAST_SCALE: f32 = 0.5;
/// Each change makes new targets, so the steps are coarse.
const STEP: f32 = 1.0 / 16.0;
/// Frames are judged by the median of so many, which passes over a hitch, and over the times that
/// were on their way when the scale last changed.
const WINDOW: usize = 9;
/// The share of the budget that a frame must be expected to stay under, so that it does not swing.
const AIM: f32 = 0.9;

#[derive(Default)]
pub(crate) struct Scaler {
    /// How far the scale is under the one in the settings.
    lowered: f32,
    milliseconds: Vec<f32>,
    /// Once the host has told a time, the GPU's are passed over.
    pub hears_from_host: bool,
}

impl Scaler {
    pub fn scale(&self, settings: &Settings) -> f32 {
        let lowered = if settings.frame_budget_ms.is_some() { self.lowered } else { 0.0 };
        (highest(settings) - lowered).max(LEAST_SCALE)
    }

    /// Takes the time of a frame. It is expected to grow with the pixels.
    pub fn note(&mut self, settings: &Settings, milliseconds: f32) {
        let Some(budget) = settings.frame_budget_ms else { return };
        self.milliseconds.push(milliseconds);
        if self.milliseconds.len() < WINDOW {
            return;
        }
        let time = *self.milliseconds.select_nth_unstable_by(WINDOW / 2, f32::total_cmp).1;
        self.milliseconds.clear();
        let scale = self.scale(settings);
        let fitting = scale * (AIM * budget / time).sqrt();
        let steps = ((fitting - scale) / STEP).floor();
        if time > budget || steps > 0.0 {
            let next = (scale + steps.min(1.0) * STEP).max(LEAST_SCALE);
            self.lowered = (highest(settings) - next).max(0.0);
        }
    }
}

fn highest(settings: &Settings) -> f32 {
    bounded(settings.render_scale, LEAST_SCALE, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scales of 300 frames that take `fixed` ms, and `full` more at full scale.
    fn run(scaler: &mut Scaler, fixed: f32, full: f32) -> Vec<f32> {
        let settings = Settings { frame_budget_ms: Some(16.0), ..Default::default() };
        let frame = |number| {
            let (scale, hitch) = (scaler.scale(&settings), f32::from(number % 20 == 0) * 100.0);
            scaler.note(&settings, fixed + full * scale * scale + hitch);
            scale
        };
        (0..300).map(frame).collect()
    }

    #[test]
    fn the_scale_falls_to_fit_rests_there_and_comes_back() {
        let mut scaler = Scaler::default();
        assert!(run(&mut scaler, 2.0, 12.0).iter().all(|&scale| scale == 1.0));
        let scales = run(&mut scaler, 4.0, 26.0);
        assert!(scales[30..].iter().all(|&scale| scale == 0.625), "{scales:?}");
        assert_eq!(run(&mut scaler, 4.0, 200.0).last(), Some(&LEAST_SCALE));
        assert_eq!(run(&mut scaler, 2.0, 10.0).last(), Some(&1.0));
    }
}
