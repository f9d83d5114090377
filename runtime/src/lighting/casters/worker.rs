//! Runs jobs beside the frame, one at a time.

use crate::tasks::{OnceJob, Tasks};

/// The state `S` goes with each job, and comes back with its result `R`.
pub struct Worker<S, R> {
    tasks: Tasks,
    idle: Option<Box<S>>,
    job: Option<OnceJob<(Box<S>, R)>>,
}

impl<S: Send + 'static, R: Send + 'static> Worker<S, R> {
    pub fn new(tasks: &Tasks, state: S) -> Self {
        Self { tasks: tasks.clone(), idle: Some(Box::new(state)), job: None }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Whether a job takes the frame's own time, and so should be small.
    pub fn shares_the_frame(&self) -> bool {
        self.tasks.share_the_frame()
    }

    /// The last job must have been finished.
    pub fn start(&mut self, work: impl FnOnce(&mut S) -> R + Send + 'static) {
        let mut state = self.idle.take().expect("no job is running");
        self.job = Some(OnceJob::spawn(&self.tasks, move || {
            let result = work(&mut state);
            (state, result)
        }));
    }

    /// The result of the job, if it is done or `wait` is set.
    pub fn finish(&mut self, wait: bool) -> Option<R> {
        let (state, result) = self.job.take_if(|job| wait || job.is_done())?.finish();
        self.idle = Some(state);
        Some(result)
    }
}
