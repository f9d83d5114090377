//! Keeps in GPU memory the pages and mips that the views ask for, within budgets.
//!
//! Culling writes its needs into one `feedback` buffer, which is read back after each view. Worker
//! threads read and decode, and each update uploads what they have finished.

mod asset;
mod mips;
mod needs;
mod pages;
mod pool;
mod schedule;
mod textures;
mod workers;

pub use asset::Asset;
pub(crate) use pages::Pages;
pub(crate) use textures::{TextureKey, Textures};

use std::collections::VecDeque;

use crate::gpu::{Bindings, Gpu, Readback, Recorder};
use crate::scene::{Materials, Tables};
use crate::{Error, Settings};

/// Errors that the host does not take are dropped beyond this many.
const MAX_ERRORS: usize = 256;

pub(crate) struct Streaming {
    pub pages: Pages,
    pub textures: Textures,
    pub errors: Vec<Error>,
    /// Counts updates.
    pub tick: u64,
    /// The last tick in which anything was loading.
    pub busy: u64,
    /// The last tick that changed the scene or the settings.
    pub edited: u64,
    /// The tick whose needs were last acted on.
    pub heard: u64,
    /// Where the materials start in `feedback`.
    pub material_feedback: u32,
    feedback: wgpu::Buffer,
    in_flight: VecDeque<Report>,
    workers: workers::Workers,
}

struct Report {
    tick: u64,
    material_feedback: usize,
    needs: Readback<f32>,
}

impl Streaming {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            pages: Pages::new(gpu),
            textures: Textures::new(gpu),
            errors: Vec::new(),
            tick: 0,
            busy: 0,
            edited: 0,
            heard: 0,
            material_feedback: 0,
            feedback: gpu.storage_buffer("feedback", 4),
            in_flight: VecDeque::new(),
            workers: workers::Workers::default(),
        }
    }

    pub fn bindings(&self) -> Bindings {
        Bindings::new().with("feedback", &self.feedback).with("pool", self.pages.pool.buffer())
    }

    pub fn update(
        &mut self,
        recorder: &mut Recorder,
        settings: &Settings,
        tables: &mut Tables,
        materials: &Materials,
    ) {
        self.tick += 1;
        self.listen(materials);
        let mut job =
            workers::Job { workers: &mut self.workers, errors: &mut self.errors, settings };
        let pages_busy = self.pages.update(recorder, tables, &mut job);
        if self.textures.update(recorder.gpu, &mut job) || pages_busy {
            self.busy = self.tick;
        }
        self.errors.truncate(MAX_ERRORS);
        self.material_feedback = self.pages.slots();
        let bytes = 4 * u64::from(self.material_feedback + materials.slots());
        if bytes > self.feedback.size() {
            self.feedback = recorder.gpu.storage_buffer("feedback", bytes + bytes / 4);
        }
    }

    /// Sends the needs so far on their way to the CPU.
    pub fn collect(&mut self, recorder: &mut Recorder) {
        let needs = recorder.read_back(&self.feedback, 0, self.feedback.size() as usize / 4);
        recorder.encoder.clear_buffer(&self.feedback, 0, None);
        let material_feedback = self.material_feedback as usize;
        self.in_flight.push_back(Report { tick: self.tick, material_feedback, needs });
    }

    fn listen(&mut self, materials: &Materials) {
        while let Some(report) = self.in_flight.pop_front_if(|report| report.needs.get().is_some())
        {
            let needs = report.needs.get().unwrap_or_default();
            let (of_pages, of_materials) =
                needs.split_at_checked(report.material_feedback).unwrap_or_default();
            self.heard = report.tick;
            self.pages.hear(of_pages, report.tick);
            self.textures.hear(materials.texture_needs(of_materials), report.tick);
        }
    }
}
