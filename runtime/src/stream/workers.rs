//! Threads that read and decode.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use crate::{Error, Settings};

type Task = Box<dyn FnOnce() + Send>;

/// What a streaming update has at hand.
pub(super) struct Job<'a> {
    pub workers: &'a mut Workers,
    pub errors: &'a mut Vec<Error>,
    pub settings: &'a Settings,
}

/// Runs tasks in order. The threads start with the first task, and end once this is dropped.
#[derive(Default)]
pub(super) struct Workers(Option<mpsc::Sender<Task>>);

impl Workers {
    /// Sends the result of `task` to `results`.
    pub fn run<T: Send + 'static>(
        &mut self,
        results: &mpsc::Sender<T>,
        task: impl FnOnce() -> T + Send + 'static,
    ) {
        let results = results.clone();
        let task: Task = Box::new(move || drop(results.send(task())));
        // Sending fails only if no thread is alive, and then stalling beats never loading.
        if let Err(mpsc::SendError(task)) = self.0.get_or_insert_with(start).send(task) {
            task();
        }
    }
}

fn start() -> mpsc::Sender<Task> {
    let (sender, receiver) = mpsc::channel::<Task>();
    let receiver = Arc::new(Mutex::new(receiver));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    for _ in 0..(cores / 2).clamp(2, 6) {
        let receiver = receiver.clone();
        let next = move || receiver.lock().ok()?.recv().ok();
        let work = move || std::iter::from_fn(next).for_each(|task| task());
        let _ = thread::Builder::new().name("nanomesh streaming".into()).spawn(work);
    }
    sender
}
