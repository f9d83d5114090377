//! Brings back what culling wants of pages and materials. Only reported slots are read.

use std::collections::VecDeque;

use nanomesh_shaders::{Need, passes::cull::feedback::Drain};

use crate::gpu::{Gpu, Readback, Recorder, Resources, Shader, bind};
use crate::stats::Pass;

pub(crate) const DRAIN_FEEDBACK: Shader<Drain> = Shader::compute(Drain);
/// Twice the last count is read back, and at least this many, which cost no more than one.
const LEAST_READ: u32 = 2048;

pub(crate) struct Feedback {
    /// The slots of pages come first, and those of materials from here.
    pub first_material: u32,
    slots: u32,
    feedback: wgpu::Buffer,
    needs: wgpu::Buffer,
    /// The most that a recent view reported.
    expected: u32,
    in_flight: VecDeque<(u64, u32, Readback<Need>)>,
}

/// What one view wanted.
pub(super) struct Report<'a> {
    pub frame: u64,
    /// More was reported than was read. The next report will have room for it.
    pub is_partial: bool,
    first_material: u32,
    needs: &'a [Need],
}

impl Report<'_> {
    /// Slots and urgencies.
    pub fn pages(&self) -> impl Iterator<Item = (u32, f32)> {
        let pages = self.needs.iter().filter(|need| need.slot < self.first_material);
        pages.map(|need| (need.slot, need.value))
    }

    /// Slots and sizes in pixels.
    pub fn materials(&self) -> impl Iterator<Item = (u32, f32)> {
        let slot = |need: &Need| need.slot.checked_sub(self.first_material);
        self.needs.iter().filter_map(move |need| Some((slot(need)?, need.value)))
    }
}

impl Feedback {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let [feedback, needs] = buffers(gpu, 0);
        let in_flight = VecDeque::new();
        Self { first_material: 0, slots: 0, feedback, needs, expected: 0, in_flight }
    }

    pub(super) fn fit(&mut self, gpu: &Gpu, pages: u32, materials: u32) {
        (self.first_material, self.slots) = (pages, pages + materials);
        if bytes(self.slots) > self.needs.size() {
            [self.feedback, self.needs] = buffers(gpu, self.slots + self.slots / 4);
        }
    }

    pub(super) fn resources(&self) -> impl Resources {
        bind!(feedback: &self.feedback, needs: &self.needs)
    }

    /// Sends the needs so far on their way to the CPU, with room for `all` that there could be
    /// where they will not be reported again.
    pub fn collect(&mut self, recorder: &mut Recorder, frame: u64, all: bool) {
        let count =
            if all { u32::MAX } else { (2 * self.expected).max(LEAST_READ) }.min(self.slots);
        let workgroups = count.div_ceil(64).clamp(1, recorder.gpu.capabilities.workgroups);
        recorder.compute(Pass::Feedback).dispatch(
            DRAIN_FEEDBACK,
            self.resources(),
            [workgroups, 1, 1],
        );
        recorder.encoder.clear_buffer(&self.feedback, 0, Some(4));
        let needs = recorder.read_back(&self.needs, 0, 1 + count as usize);
        self.in_flight.push_back((frame, self.first_material, needs));
    }

    /// Passes on the reports that have arrived, in order.
    pub(super) fn receive(&mut self, mut take: impl FnMut(Report)) {
        while let Some((frame, first_material, needs)) =
            self.in_flight.pop_front_if(|report| report.2.get().is_some())
        {
            let (header, read) =
                needs.get().unwrap_or_default().split_at_checked(1).unwrap_or_default();
            let count = header.first().map_or(0, |header| header.slot);
            // It falls slowly, since views take turns.
            self.expected = count.max(self.expected - self.expected / 16);
            let (needs, is_partial) =
                read.get(..count as usize).map_or((read, true), |all| (all, false));
            take(Report { frame, is_partial, first_material, needs });
        }
    }
}

/// Both buffers have two words a slot, and a header.
fn bytes(slots: u32) -> u64 {
    8 * (1 + u64::from(slots))
}

fn buffers(gpu: &Gpu, slots: u32) -> [wgpu::Buffer; 2] {
    ["feedback", "needs"].map(|label| gpu.storage_buffer(label, bytes(slots)))
}
