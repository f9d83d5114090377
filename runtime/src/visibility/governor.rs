//! Reads a view's counters back, and raises its error threshold while it is over a limit.

use std::collections::VecDeque;

use nanomesh_shaders::{
    COUNT_BINS, COUNT_CANDIDATES, COUNT_INSTANCES, COUNT_LISTED, COUNT_NODES, COUNT_OVERFLOWS,
    COUNT_SOFTWARE, COUNT_TRIANGLES, COUNT_VISIBLE,
};

use super::lists::{Capacity, Lists};
use crate::context::Context;
use crate::gpu::{Readback, Recorder};
use crate::stats::Stats;

/// The step after an overflow, which shows as roots and so must end at once.
const OVERFLOW_STEP: f32 = 1.5;
/// The most that the threshold otherwise moves in a frame.
const SMOOTH_STEP: f32 = 1.04;
/// Between this share of the triangle budget and all of it, the threshold rests.
const RESTING_SHARE: f32 = 0.9;
/// The share of a queue up to which the threshold falls again.
const SAFE_LOAD: f32 = 0.6;
const LARGEST_SCALE: f32 = 4096.0;
/// What a threshold of zero is raised from.
const LEAST_BASE: f32 = 0.05;

pub(crate) struct Governor {
    /// The frame in which the threshold last moved.
    pub changed: u64,
    scale: f32,
    /// The scale does not fall below this. A cut is discrete, so without it a still camera could
    /// swing forever between one that is well within a limit and the next, which is over it.
    floor: f32,
    threshold: f32,
    counts: Counts,
    /// Each with the scale that it was drawn at.
    in_flight: VecDeque<(f32, Capacity, Readback<u32>)>,
}

#[derive(Default)]
pub(crate) struct Counts(Vec<u32>);

impl Counts {
    pub fn request(recorder: &mut Recorder, lists: &Lists) -> Readback<u32> {
        recorder.read_back(&lists.buffers.work, 0, COUNT_BINS as usize)
    }

    fn get(&self, counter: u32) -> u32 {
        self.0.get(counter as usize).copied().unwrap_or(0)
    }

    /// The share of the fullest queue.
    fn load(&self, capacity: Capacity) -> f32 {
        let share = |counters: std::ops::Range<u32>, capacity: u32| {
            counters.map(|counter| self.get(counter)).max().unwrap_or(0) as f32 / capacity as f32
        };
        share(COUNT_NODES..COUNT_BINS, capacity.nodes)
            .max(share(COUNT_CANDIDATES..COUNT_CANDIDATES + 2, capacity.candidates))
            .max(share(COUNT_VISIBLE..COUNT_VISIBLE + 1, capacity.visible))
    }
}

impl Default for Governor {
    fn default() -> Self {
        Self {
            changed: 0,
            scale: 1.0,
            floor: 1.0,
            threshold: 0.0,
            counts: Counts::default(),
            in_flight: VecDeque::new(),
        }
    }
}

impl Governor {
    /// The threshold for this frame, in pixels.
    pub fn threshold(
        &mut self,
        &Context { settings, frame, edited, .. }: &Context,
        moved: bool,
    ) -> f32 {
        let before = self.scale;
        if moved || edited {
            self.floor = 1.0;
        }
        while let Some((scale, capacity, counts)) =
            self.in_flight.pop_front_if(|report| report.2.get().is_some())
        {
            self.counts = Counts(counts.get().unwrap_or_default().into());
            let next =
                self.next_scale(scale, capacity, settings.triangle_budget).min(LARGEST_SCALE);
            self.floor = if next > self.scale { next } else { self.floor };
            self.scale = next;
        }
        if self.scale != before {
            self.changed = frame;
        }
        let base = settings.pixel_error * settings.device_factor;
        self.threshold = if self.scale > 1.0 { base.max(LEAST_BASE) * self.scale } else { base };
        self.threshold
    }

    fn next_scale(&self, drawn_at: f32, capacity: Capacity, budget: Option<u32>) -> f32 {
        let spent = budget
            .map_or(0.0, |budget| self.counts.get(COUNT_TRIANGLES) as f32 / budget.max(1) as f32);
        let pressure = (spent / RESTING_SHARE).max(self.counts.load(capacity) / SAFE_LOAD);
        if self.counts.get(COUNT_OVERFLOWS) > 0 {
            self.scale.max(drawn_at * OVERFLOW_STEP)
        } else if spent > 1.0 {
            self.scale * spent.powf(0.2).clamp(1.005, SMOOTH_STEP)
        } else if pressure < 1.0 && self.scale > self.floor {
            (self.scale / pressure.powf(-0.2).clamp(1.005, SMOOTH_STEP)).max(self.floor)
        } else {
            self.scale
        }
    }

    pub fn watch(&mut self, recorder: &mut Recorder, lists: &Lists) {
        self.in_flight.push_back((self.scale, lists.capacity, Counts::request(recorder, lists)));
    }

    pub fn write_stats(&self, stats: &mut Stats) {
        let newer = self
            .in_flight
            .iter()
            .rev()
            .find_map(|report| report.2.get())
            .map(|counts| Counts(counts.into()));
        let count = |counter| newer.as_ref().unwrap_or(&self.counts).get(counter);
        stats.visible_instances = count(COUNT_INSTANCES);
        stats.clusters_tested = count(COUNT_CANDIDATES) + count(COUNT_CANDIDATES + 1);
        stats.clusters_drawn = count(COUNT_LISTED);
        stats.clusters_in_compute = count(COUNT_SOFTWARE);
        stats.triangles_rasterized = count(COUNT_TRIANGLES);
        stats.overflows = count(COUNT_OVERFLOWS);
        stats.pixel_error = self.threshold;
    }
}
