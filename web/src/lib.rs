//! The wasm behind `site/specula/worker.js`: a [`stage::Stage`] holds what is shown, and a
//! [`screen::Screen`] draws it. Events, files and the frame loop are JavaScript's.

#![cfg(target_family = "wasm")]

mod files;
mod screen;
mod stage;

use wasm_bindgen::prelude::*;

type Result<T = ()> = std::result::Result<T, JsError>;

/// Makes a panic throw what a trap does, but with its message.
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| {
        let error = js_sys::WebAssembly::RuntimeError::new(&panic.to_string());
        wasm_bindgen::throw_val(error.into())
    }));
}
