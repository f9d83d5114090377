//! Holds assets back while those in flight are expected to fill the memory budget.

use std::sync::{Condvar, Mutex};

pub(super) struct Budget {
    limit: u64,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    bytes: u64,
    /// Shares that are not waiting for more, and so will be given back.
    running: usize,
}

/// A part of the budget, given back when dropped.
pub(super) struct Share<'a> {
    budget: &'a Budget,
    bytes: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, state: Mutex::default(), freed: Condvar::new() }
    }

    /// Waits for `bytes`. An asset that is over the budget by itself runs alone.
    pub fn take(&self, bytes: u64) -> Share<'_> {
        let is_full = |state: &mut State| state.bytes > 0 && state.bytes + bytes > self.limit;
        let mut state = self.freed.wait_while(self.state.lock().unwrap(), is_full).unwrap();
        state.bytes += bytes;
        state.running += 1;
        Share { budget: self, bytes }
    }
}

impl Share<'_> {
    /// Waits until the share can be `bytes` in all, or until nothing else is running.
    pub fn grow_to(&mut self, bytes: u64) {
        let Budget { limit, state, freed } = self.budget;
        let more = bytes.saturating_sub(self.bytes);
        let mut state = state.lock().unwrap();
        state.running -= 1;
        let is_full = |state: &mut State| state.running > 0 && state.bytes + more > *limit;
        let mut state = freed.wait_while(state, is_full).unwrap();
        state.running += 1;
        state.bytes += more;
        self.bytes += more;
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut state = self.budget.state.lock().unwrap();
        state.bytes -= self.bytes;
        state.running -= 1;
        self.budget.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    use std::thread;

    use super::*;

    #[test]
    fn large_shares_take_turns_and_all_finish() {
        let (budget, inside, most) = (Budget::new(100), AtomicU64::new(0), AtomicU64::new(0));
        thread::scope(|scope| {
            for size in [60, 70, 500, 80, 90, 51] {
                let (budget, inside, most) = (&budget, &inside, &most);
                scope.spawn(move || {
                    let mut share = budget.take(5);
                    share.grow_to(size);
                    most.fetch_max(inside.fetch_add(1, SeqCst) + 1, SeqCst);
                    thread::sleep(std::time::Duration::from_millis(2));
                    inside.fetch_sub(1, SeqCst);
                });
            }
        });
        assert_eq!(most.into_inner(), 1);
    }
}
