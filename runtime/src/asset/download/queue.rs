//! Turns the reads of one edition of a pack into requests, and repeats those that are dropped.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use wasm_bindgen_futures::spawn_local;

use super::request::{Answer, Failure, Link, sleep};
use crate::asset::fetch::{Reply, lock};
use crate::asset::spans::{Kept, Piece, Span, merge};

/// The first wait before a request is repeated, which doubles up to the second.
const BACKOFF: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(5)];
/// Someone waits for a pack to open, and a wrong address looks like a dropped request.
const OPENING_ATTEMPTS: u32 = 4;

pub struct Queue {
    link: Arc<Link>,
    kept: Mutex<Kept>,
    waiting: Mutex<Vec<(Range<u64>, Reply)>>,
    /// From then on a coarser picture is shown meanwhile, so requests are never given up.
    pub is_open: AtomicBool,
}

impl Queue {
    pub fn new(link: Arc<Link>, start: Piece) -> Arc<Self> {
        let queue =
            Self { link, kept: Mutex::default(), waiting: Mutex::default(), is_open: false.into() };
        lock(&queue.kept).add(start);
        Arc::new(queue)
    }

    /// Requests leave when the script that is running returns, so that a frame's reads are merged.
    pub fn read(self: &Arc<Self>, range: Range<u64>, reply: Reply) {
        if let Some(bytes) = lock(&self.kept).get(&range) {
            return reply.send(Ok(bytes.into()));
        }
        lock(&self.waiting).push((range, reply));
        let queue = self.clone();
        spawn_local(async move {
            let reads = std::mem::take(&mut *lock(&queue.waiting));
            merge(reads).into_iter().for_each(|span| spawn_local(queue.clone().answer(span)));
        });
    }

    async fn answer(self: Arc<Self>, Span { range, reads }: Span<Reply>) {
        let insists =
            || self.is_open.load(Relaxed) && reads.iter().any(|(_, reply)| reply.is_wanted());
        let piece = persist(&self.link, &range, |_| false, insists).await.map(|it| it.piece);
        for (range, reply) in reads {
            let bytes = piece.as_ref().map_err(Failure::clone);
            let bytes = bytes.and_then(|piece| piece.get(&range).ok_or(Failure::Short));
            reply.send(bytes.map(Vec::from).map_err(io::Error::other));
        }
        piece.into_iter().for_each(|piece| lock(&self.kept).add(piece));
    }
}

/// Repeats a request that may yet succeed a few times, and then for as long as the caller `insists`.
pub async fn persist(
    link: &Arc<Link>,
    range: &Range<u64>,
    enough: fn(&[u8]) -> bool,
    insists: impl Fn() -> bool,
) -> Result<Answer, Failure> {
    let (mut attempts, mut wait) = (1, BACKOFF[0]);
    let answer = loop {
        match link.get(range, enough).await {
            Err(failure) if failure.may_pass() && (attempts < OPENING_ATTEMPTS || insists()) => {
                lock(&link.progress).retrying += u32::from(attempts == 1);
                sleep(wait).await;
                (attempts, wait) = (attempts + 1, (2 * wait).min(BACKOFF[1]));
            }
            answer => break answer,
        }
    };
    lock(&link.progress).retrying -= u32::from(attempts > 1);
    answer
}
