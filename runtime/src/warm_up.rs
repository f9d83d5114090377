//! Pipelines that are compiled before a frame needs them.

use std::fmt;

use crate::gpu::Compiled;
use crate::tasks::Job;

/// The progress of [`Renderer::warm_up`](crate::Renderer::warm_up). Dropping it stops nothing.
///
/// The renderer's [`Threads`](crate::Threads) do the work. Where there are none, or the backend is
/// GL, which has one context, only [`step`](Self::step) and [`wait`](Self::wait) do.
#[derive(Clone)]
pub struct WarmUp(pub(crate) Vec<Job<Compiled>>);

impl WarmUp {
    /// How many pipelines it covers.
    pub fn total(&self) -> usize {
        self.0.len()
    }

    /// How many of them are not ready.
    pub fn remaining(&self) -> usize {
        self.0.iter().filter(|job| !job.is_done()).count()
    }

    /// Compiles one on this thread, as between the frames of a loading screen. Returns false if
    /// none was left.
    pub fn step(&self) -> bool {
        // The threads begin at the front.
        self.0.iter().rfind(|job| !job.is_done()).map(Job::wait).is_some()
    }

    /// Helps the threads until all are ready.
    pub fn wait(&self) {
        while self.step() {}
    }
}

impl fmt::Debug for WarmUp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "WarmUp({} of {} remaining)", self.remaining(), self.total())
    }
}
