//! Work that is done beside the frame: reading, decoding, voxelizing and compiling.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, mpsc};
use std::{fmt, thread};

/// Reads wait for the disk, so even two cores get a third thread; past eight nothing is gained.
const THREADS: [usize; 2] = [3, 8];
/// With no threads, an update runs this many tasks. A page takes about a millisecond.
const TASKS_PER_UPDATE: usize = 4;

/// A piece of work for the host's threads.
pub type Task = Box<dyn FnOnce() + Send>;

/// Where reading, decoding, voxelizing and compiling are done.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Threads {
    /// On a few threads that start and end with the renderer. Where none can
    /// be started, this is `None`.
    #[default]
    Own,
    /// Wherever this function takes them. It must see that each task is run, at any time and in any
    /// order. A task may wait for the disk.
    Host(Arc<dyn Fn(Task) + Send + Sync>),
    /// In [`Renderer::update`](crate::Renderer::update), a few tasks a frame.
    None,
}

impl Threads {
    /// [`Self::Host`], such as `Threads::host(|task| rayon::spawn(task))`.
    pub fn host(spawn: impl Fn(Task) + Send + Sync + 'static) -> Self {
        Self::Host(Arc::new(spawn))
    }
}

impl fmt::Debug for Threads {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Own => "Own",
            Self::Host(_) => "Host",
            Self::None => "None",
        })
    }
}

/// Hands tasks to the [`Threads`]. Clones share them.
#[derive(Clone)]
pub(crate) struct Tasks(Arc<Shared>);

struct Shared {
    threads: Threads,
    /// To our own threads, if any started.
    own: OnceLock<Option<mpsc::Sender<Task>>>,
    /// What no thread has taken.
    left: Mutex<VecDeque<Task>>,
}

type Work<T> = Box<dyn FnOnce() -> Option<T> + Send>;

/// The result of a task, now or later. A task whose job is dropped before it starts is not run.
pub(crate) struct Job<T>(Arc<LazyLock<Option<T>, Work<T>>>);

impl Tasks {
    pub fn new(threads: Threads) -> Self {
        Self(Arc::new(Shared { threads, own: OnceLock::new(), left: Mutex::default() }))
    }

    pub fn spawn<T: Send + Sync + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Job<T> {
        let job = Job::deferred(work);
        let wanted = Arc::downgrade(&job.0);
        let task: Task = Box::new(move || {
            if let Some(job) = wanted.upgrade() {
                LazyLock::force(&job);
            }
        });
        match (&self.0.threads, self.own()) {
            (Threads::Host(spawn), _) => spawn(task),
            (_, Some(own)) => drop(own.send(task)),
            _ => self.0.left.lock().unwrap_or_else(PoisonError::into_inner).push_back(task),
        }
        job
    }

    /// Whether tasks run in [`Self::run_some`], and so take the frame's time.
    pub fn share_the_frame(&self) -> bool {
        !matches!(self.0.threads, Threads::Host(_)) && self.own().is_none()
    }

    /// Runs a frame's share of the tasks that have no thread.
    pub fn run_some(&self) {
        let next = || self.0.left.lock().ok()?.pop_front();
        std::iter::from_fn(next).take(TASKS_PER_UPDATE).for_each(|task| task());
    }

    fn own(&self) -> Option<&mpsc::Sender<Task>> {
        matches!(self.0.threads, Threads::Own).then(|| self.0.own.get_or_init(start).as_ref())?
    }
}

fn start() -> Option<mpsc::Sender<Task>> {
    let (sender, receiver) = mpsc::channel::<Task>();
    let receiver = Arc::new(Mutex::new(receiver));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let started = (0..cores.clamp(THREADS[0], THREADS[1])).filter_map(|_| {
        let receiver = receiver.clone();
        let next = move || receiver.lock().ok()?.recv().ok();
        let work = move || std::iter::from_fn(next).for_each(|task| task());
        thread::Builder::new().name("nanomesh".into()).spawn(work).ok()
    });
    (started.count() > 0).then_some(sender)
}

impl<T> Job<T> {
    /// A job that no thread takes, and that [`Self::wait`] runs.
    pub fn deferred(work: impl FnOnce() -> T + Send + 'static) -> Self {
        // A panic surfaces where the result is used, and not as a result that never comes.
        Self(Arc::new(LazyLock::new(Box::new(|| catch_unwind(AssertUnwindSafe(work)).ok()))))
    }

    pub fn is_done(&self) -> bool {
        LazyLock::get(&self.0).is_some()
    }

    /// Runs the task here unless a thread has begun it, so this returns whatever the threads do.
    pub fn wait(&self) -> &T {
        self.0.as_ref().as_ref().expect("a task panicked")
    }
}

impl<T> Clone for Job<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A [`Job`] whose result is moved out.
pub(crate) struct OnceJob<T>(Job<Mutex<Option<T>>>);

impl<T: Send + 'static> OnceJob<T> {
    pub fn spawn(tasks: &Tasks, work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(tasks.spawn(|| Mutex::new(Some(work()))))
    }

    pub fn is_done(&self) -> bool {
        self.0.is_done()
    }

    pub fn finish(self) -> T {
        let result = self.0.wait().lock().unwrap_or_else(PoisonError::into_inner).take();
        result.expect("only this call takes the result")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_runs_a_task_that_the_host_has_put_off_and_only_once() {
        let (held, runs) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(0)));
        let (queue, counter) = (held.clone(), runs.clone());
        let tasks = Tasks::new(Threads::host(move |task| queue.lock().unwrap().push(task)));
        let job = tasks.spawn(move || *counter.lock().unwrap() += 1);
        drop(tasks.spawn(|| unreachable!("nobody wants this")));
        assert!(!job.is_done());
        job.wait();
        held.lock().unwrap().drain(..).for_each(|task| task());
        assert_eq!((job.is_done(), *runs.lock().unwrap()), (true, 1));
    }
}
