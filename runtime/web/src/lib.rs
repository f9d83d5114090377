//! The runtime as the JavaScript in `../package` calls it. That has the loop, the events and all text.

#![cfg(target_family = "wasm")]

mod canvas;
mod options;
mod remote;
mod stage;

use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

/// A panic otherwise says only "unreachable".
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
}

/// A plain object of numbers.
fn numbers(fields: &[(&str, f64)]) -> Object {
    let object = Object::new();
    for &(name, value) in fields {
        // Only a frozen object or a proxy can refuse.
        let _ = Reflect::set(&object, &name.into(), &value.into());
    }
    object
}
