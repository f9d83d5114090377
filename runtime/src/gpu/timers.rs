//! GPU time per pass.

use std::{collections::VecDeque, mem::take};

use super::{Readback, Recorder};
use crate::stats::{Pass, PassTime};

/// Passes beyond this many in one call go untimed.
const MAX_PASSES: u32 = 512;

/// The passes of one call into the library, and their timestamps in pairs.
type Batch = (Vec<Pass>, Readback<u64>);

#[derive(Default)]
pub(crate) struct Timers {
    /// Needs `TIMESTAMP_QUERY`.
    pub enabled: bool,
    nanoseconds_per_tick: f32,
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    open: Vec<Pass>,
    frame: Vec<Batch>,
    /// Earlier frames, from the latest one that has arrived on.
    in_flight: VecDeque<Vec<Batch>>,
}

impl Timers {
    pub(super) fn new(queue: &wgpu::Queue) -> Self {
        Self { nanoseconds_per_tick: queue.get_timestamp_period(), ..Self::default() }
    }

    /// The query set and the first of two queries for a new pass.
    pub(super) fn start(
        &mut self,
        device: &wgpu::Device,
        pass: Pass,
    ) -> Option<(&wgpu::QuerySet, u32)> {
        let index = self.open.len() as u32;
        if !self.enabled || index == MAX_PASSES {
            return None;
        }
        self.open.push(pass);
        Some((&self.queries.get_or_insert_with(|| create_queries(device)).0, index * 2))
    }

    pub(super) fn next_frame(&mut self) {
        if !self.frame.is_empty() {
            self.in_flight.push_back(take(&mut self.frame));
        }
        while self.in_flight.get(1).is_some_and(|frame| has_arrived(frame)) {
            self.in_flight.pop_front();
        }
    }

    /// Of the latest frame whose timestamps have all arrived.
    pub fn times(&self) -> Vec<PassTime> {
        let latest = self.in_flight.iter().chain([&self.frame]).rfind(|frame| has_arrived(frame));
        let mut times = Vec::<PassTime>::new();
        for (passes, ticks) in latest.filter(|_| self.enabled).into_iter().flatten() {
            for (&pass, pair) in passes.iter().zip(ticks.get().unwrap_or_default().chunks(2)) {
                let milliseconds =
                    pair[1].saturating_sub(pair[0]) as f32 * self.nanoseconds_per_tick * 1e-6;
                match times.iter_mut().find(|time| time.pass == pass) {
                    Some(time) => time.milliseconds += milliseconds,
                    None => times.push(PassTime { pass, milliseconds }),
                }
            }
        }
        times
    }
}

fn has_arrived(frame: &[Batch]) -> bool {
    !frame.is_empty() && frame.iter().all(|(_, ticks)| ticks.get().is_some())
}

impl Recorder<'_> {
    pub(super) fn resolve_timers(&mut self) {
        let passes = take(&mut self.gpu.timers.open);
        if let Some((queries, resolved)) = self.gpu.timers.queries.clone()
            && !passes.is_empty()
        {
            self.encoder.resolve_query_set(&queries, 0..passes.len() as u32 * 2, &resolved, 0);
            let ticks = self.read_back(&resolved, 0, passes.len() * 2);
            self.gpu.timers.frame.push((passes, ticks));
        }
    }
}

fn create_queries(device: &wgpu::Device) -> (wgpu::QuerySet, wgpu::Buffer) {
    let (label, count) = (Some("pass timers"), MAX_PASSES * 2);
    let ty = wgpu::QueryType::Timestamp;
    let resolved = device.create_buffer(&wgpu::BufferDescriptor {
        label,
        size: u64::from(count * wgpu::QUERY_SIZE),
        usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    });
    (device.create_query_set(&wgpu::QuerySetDescriptor { label, ty, count }), resolved)
}
