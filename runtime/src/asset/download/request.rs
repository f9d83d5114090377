//! One range request, through the browser's `fetch`.

use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use js_sys::{Function, Promise, Uint8Array};
use nanomesh_format::stated_size;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    AbortController, Headers, ReadableStreamDefaultReader, ReadableStreamReadResult, RequestCache,
    RequestInit, Response,
};

use crate::asset::fetch::lock;
use crate::asset::spans::Piece;

/// A request is given up once nothing of its pack has arrived for between one and two of these.
const PATIENCE: Duration = Duration::from_secs(10);

// Windows and workers both have these, under types of their own.
#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, init: &RequestInit) -> Promise;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: f64);
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("the request failed ({0}); is the server up, and does it allow this page's origin?")]
    Network(String),
    #[error("the server answered with status {0}")]
    Status(u16),
    #[error("the server sent fewer bytes than the pack should have")]
    Short,
    #[error("the server takes no range requests, and the whole pack does not fit in memory")]
    TooLarge,
    #[error("the download was cancelled")]
    Cancelled,
}

impl Failure {
    /// Whether the same request may yet succeed.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Network(_) | Self::Status(408 | 429 | 500..))
    }
}

impl From<JsValue> for Failure {
    fn from(error: JsValue) -> Self {
        Self::Network(error.unchecked_into::<js_sys::Error>().message().into())
    }
}

pub struct Answer {
    /// The range as far as the file has it, or from a server without ranges the whole file.
    pub piece: Piece,
    /// Of the file. A server on another origin seldom lets a page see it.
    pub size: Option<u64>,
}

/// How far a [`Download`](super::Download) has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Requests that have been sent.
    pub requests: u32,
    /// Those that have failed and are being repeated.
    pub retrying: u32,
    /// Bytes that have arrived. Streaming seldom needs the whole pack.
    pub received: u64,
    /// Bytes of the pack, once that is known.
    pub size: Option<u64>,
}

/// What all requests for one URL share.
#[derive(Debug)]
pub struct Link {
    pub url: String,
    pub progress: Mutex<Progress>,
    pub cancelled: AtomicBool,
}

impl Link {
    /// Reads the response until it ends or is `enough`.
    pub async fn get(
        self: &Arc<Self>,
        range: &Range<u64>,
        enough: fn(&[u8]) -> bool,
    ) -> Result<Answer, Failure> {
        self.go_on()?;
        lock(&self.progress).requests += 1;
        let guard = Rc::new(Abort(AbortController::new()?));
        spawn_local(self.clone().watch(Rc::downgrade(&guard)));
        let response: Response =
            JsFuture::from(fetch(&self.url, &options(range, &guard.0)?)).await?.unchecked_into();
        let start = match response.status() {
            200 => 0,
            206 => range.start,
            416 => return Err(Failure::Short),
            status => return Err(Failure::Status(status)),
        };
        let piece = Piece { start, bytes: self.read(&response, enough).await? };
        let size = match response.status() {
            200 => Some(piece.bytes.len() as u64),
            _ => response.headers().get("Content-Range")?.as_deref().and_then(complete_length),
        };
        Ok(Answer { piece, size })
    }

    async fn read(&self, from: &Response, enough: fn(&[u8]) -> bool) -> Result<Vec<u8>, Failure> {
        let reader = ReadableStreamDefaultReader::new(&from.body().ok_or(Failure::Short)?)?;
        let mut bytes = Vec::new();
        while !enough(&bytes) {
            let next: ReadableStreamReadResult =
                JsFuture::from(reader.read()).await?.unchecked_into();
            self.go_on()?;
            let Ok(chunk) = next.get_value().dyn_into::<Uint8Array>() else { break };
            bytes.try_reserve(chunk.length() as usize).map_err(|_| Failure::TooLarge)?;
            bytes.extend(chunk.to_vec());
            let mut progress = lock(&self.progress);
            progress.received += u64::from(chunk.length());
            // A whole file takes long, and tells at its start how long.
            progress.size = progress.size.or_else(|| stated_size(&bytes));
        }
        Ok(bytes)
    }

    fn go_on(&self) -> Result<(), Failure> {
        if self.cancelled.load(Relaxed) { Err(Failure::Cancelled) } else { Ok(()) }
    }

    /// It goes by all requests, since the browser makes one wait while others use its connections.
    async fn watch(self: Arc<Self>, request: Weak<Abort>) {
        while request.strong_count() > 0 {
            let before = lock(&self.progress).received;
            sleep(PATIENCE).await;
            if lock(&self.progress).received == before {
                request.upgrade().iter().for_each(|request| request.0.abort());
            }
        }
    }
}

/// Ends a request that is left unread.
struct Abort(AbortController);

impl Drop for Abort {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Any header but `Range` would cost another origin a preflight. The browser's cache is left out:
/// it takes the requests for one URL in turn, and may mix the bytes of two editions.
fn options(range: &Range<u64>, controller: &AbortController) -> Result<RequestInit, JsValue> {
    let (options, headers) = (RequestInit::new(), Headers::new()?);
    headers.set("Range", &format!("bytes={}-{}", range.start, range.end.saturating_sub(1)))?;
    options.set_headers(&headers);
    options.set_cache(RequestCache::NoStore);
    options.set_signal(Some(&controller.signal()));
    Ok(options)
}

fn complete_length(content_range: &str) -> Option<u64> {
    content_range.rsplit_once('/')?.1.parse().ok()
}

pub async fn sleep(time: Duration) {
    let timer = Promise::new(&mut |done, _| set_timeout(&done, time.as_secs_f64() * 1e3));
    let _ = JsFuture::from(timer).await;
}
