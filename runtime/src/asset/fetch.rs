//! Reads that complete later.
//!
//! Fetched ranges wait in an [`Inbox`], which is the pack's [`Source`], until they are read. Whoever
//! wants blobs first requests them, and decodes once all are there. A read that comes too early,
//! as when two parties wanted one blob, fails as [`is_pending`] and is tried again.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Poll, Waker};
use std::{fmt, io};

use nanomesh_format::{Blob, Pack, PackError, PackErrorKind, Source};
use rustc_hash::FxHashMap;

/// Starts reads of one pack, such as HTTP range requests or a console's asynchronous file reads.
pub trait Fetch: Send + Sync + 'static {
    /// Starts to read `range` and returns at once. Any thread may answer, at any time.
    fn fetch(&self, range: Range<u64>, reply: Reply);
}

impl<F: Fn(Range<u64>, Reply) + Send + Sync + 'static> Fetch for F {
    fn fetch(&self, range: Range<u64>, reply: Reply) {
        self(range, reply);
    }
}

/// Takes the answer to one [`Fetch::fetch`]. Dropping it counts as a failed read.
pub struct Reply {
    range: Range<u64>,
    state: Weak<Mutex<State>>,
    answer: io::Result<Vec<u8>>,
}

impl Reply {
    /// Gives the bytes of the range, or why they could not be had.
    pub fn send(mut self, answer: io::Result<Vec<u8>>) {
        self.answer = answer.and_then(|bytes| {
            let whole = bytes.len() as u64 == self.range.end - self.range.start;
            whole.then_some(bytes).ok_or(io::Error::other("a read gave the wrong number of bytes"))
        });
    }

    /// False once the pack has been let go, so that a read which keeps failing can be given up.
    pub fn is_wanted(&self) -> bool {
        self.state.strong_count() > 0
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        let Some(state) = self.state.upgrade() else { return };
        let answer = std::mem::replace(&mut self.answer, Ok(Vec::new()));
        let mut state = lock(&state);
        state.ranges.insert(self.range.clone(), Some(answer));
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Reply").field(&self.range).finish()
    }
}

#[derive(Default)]
struct State {
    /// None while a range is on its way.
    ranges: FxHashMap<Range<u64>, Option<io::Result<Vec<u8>>>>,
    /// Until then ranges stay when they are read, since opening starts over after each round.
    is_open: bool,
    waker: Option<Waker>,
}

pub(super) fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone)]
struct Inbox {
    size: u64,
    fetch: Arc<dyn Fetch>,
    state: Arc<Mutex<State>>,
}

impl Inbox {
    /// Fetches a range unless that has been done. Returns whether it has been answered.
    fn request(&self, range: Range<u64>) -> bool {
        match lock(&self.state).ranges.entry(range.clone()) {
            Entry::Occupied(entry) => return entry.get().is_some(),
            Entry::Vacant(entry) => drop(entry.insert(None)),
        }
        let answer = Err(io::Error::other("a read was given up"));
        self.fetch
            .fetch(range.clone(), Reply { range, state: Arc::downgrade(&self.state), answer });
        false
    }
}

impl Source for Inbox {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let (answered, mut state) = (self.request(range.clone()), lock(&self.state));
        let answer = match state.ranges.get(&range).filter(|_| answered) {
            Some(Some(Ok(bytes))) if !state.is_open => Some(Ok(bytes.clone())),
            Some(Some(_)) => state.ranges.remove(&range).flatten(),
            _ => None,
        };
        answer.unwrap_or_else(|| Err(io::Error::other(Pending))).map(Cow::Owned)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the bytes have not arrived yet")]
struct Pending;

/// Whether a read failed only because its bytes are still on their way.
pub(crate) fn is_pending(error: &PackError) -> bool {
    let PackErrorKind::Io(cause) = &error.kind else { return false };
    cause.get_ref().is_some_and(|cause| cause.is::<Pending>())
}

/// A pack, and the means to have its blobs at hand before they are read.
#[derive(Clone)]
pub(crate) struct Reader {
    pub pack: Arc<Pack>,
    inbox: Option<Arc<Inbox>>,
}

impl Reader {
    pub fn blocking(pack: Pack) -> Self {
        Self { pack: Arc::new(pack), inbox: None }
    }

    pub(super) async fn open(name: &str, size: u64, fetch: impl Fetch) -> Result<Self, PackError> {
        let inbox = Inbox { size, fetch: Arc::new(fetch), state: Arc::default() };
        let pack = std::future::poll_fn(|context| {
            lock(&inbox.state).waker = Some(context.waker().clone());
            match Pack::from_source(name, inbox.clone()) {
                Err(error) if is_pending(&error) => Poll::Pending,
                result => Poll::Ready(result),
            }
        });
        Ok(Self { pack: Arc::new(pack.await?), inbox: Some(Arc::new(inbox)) })
    }

    /// Starts to fetch those of `blobs` that need it. Returns whether all can be read now.
    pub fn request<'a>(&self, blobs: impl IntoIterator<Item = &'a Blob>) -> bool {
        let Some(inbox) = &self.inbox else { return true };
        blobs.into_iter().filter(|blob| !inbox.request(self.pack.blob_range(blob))).count() == 0
    }

    pub(super) fn wake_on_arrival(&self, waker: &Waker) {
        self.inbox.iter().for_each(|inbox| lock(&inbox.state).waker = Some(waker.clone()));
    }

    pub(super) fn finish_opening(&self) {
        let open = || State { is_open: true, ..State::default() };
        self.inbox.iter().for_each(|inbox| *lock(&inbox.state) = open());
    }
}
