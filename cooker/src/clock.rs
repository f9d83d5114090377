//! The time that one asset of a batch is worked on, without its waits for memory and for threads.

use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Default)]
pub(crate) struct Clock(Mutex<State>);

#[derive(Default)]
struct State {
    running: usize,
    since: Option<Instant>,
    total: Duration,
}

impl Clock {
    /// Counts the time of `work`. Work that overlaps counts once.
    pub fn time<R>(&self, work: impl FnOnce() -> R) -> R {
        self.count(|running| running + 1);
        let result = work();
        self.count(|running| running - 1);
        result
    }

    /// Does `work` on rayon's pool, and counts from when a thread takes it up.
    pub fn on_pool<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        rayon::scope(|_| self.time(work))
    }

    pub fn total(&self) -> Duration {
        self.0.lock().unwrap().total
    }

    fn count(&self, change: impl Fn(usize) -> usize) {
        let mut state = self.0.lock().unwrap();
        let passed = state.since.map_or(Duration::ZERO, |since| since.elapsed());
        (state.total, state.running) = (state.total + passed, change(state.running));
        state.since = (state.running > 0).then(Instant::now);
    }
}
