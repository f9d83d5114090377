//! A pack on a server.

use js_sys::Object;
use nanomesh_runtime::{Asset, Download};
use wasm_bindgen::prelude::*;

/// A [`Download`].
#[wasm_bindgen]
pub struct Remote(Download);

/// An [`Asset`].
#[wasm_bindgen]
pub struct Pack(pub(crate) Asset);

#[wasm_bindgen]
impl Remote {
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, url: &str) -> Self {
        Self(Download::new(name, url))
    }

    pub async fn open(&self) -> Result<Pack, JsError> {
        Ok(Pack(self.0.open().await?))
    }

    #[wasm_bindgen(js_name = isStale)]
    pub async fn is_stale(&self) -> bool {
        self.0.is_stale().await
    }

    pub fn cancel(&self) {
        self.0.cancel();
    }

    #[wasm_bindgen(
        unchecked_return_type = "Record<'requests' | 'retrying' | 'received' | 'size', number>"
    )]
    pub fn progress(&self) -> Object {
        let progress = self.0.progress();
        crate::numbers(&[
            ("requests", progress.requests.into()),
            ("retrying", progress.retrying.into()),
            ("received", progress.received as f64),
            ("size", progress.size.unwrap_or(0) as f64),
        ])
    }
}

#[wasm_bindgen]
impl Pack {
    pub fn clips(&self) -> Vec<String> {
        self.0.pack().table().graph.clips.iter().map(|clip| clip.name.to_string()).collect()
    }
}
