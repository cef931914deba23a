//! Files that JavaScript has fetched or been given.

use std::io;

use specula::import::{self, Loader, Model};
use wasm_bindgen::prelude::*;

use crate::Result;

#[wasm_bindgen(typescript_custom_section)]
const _: &str = "export interface Supply {
    read(path: string): Uint8Array;
    progress(done: number, total: number): void;
}";

#[wasm_bindgen]
extern "C" {
    /// What a load needs from JavaScript.
    #[wasm_bindgen(typescript_type = "Supply")]
    pub type Supply;

    #[wasm_bindgen(method, catch)]
    fn read(this: &Supply, path: &str) -> std::result::Result<Vec<u8>, js_sys::Error>;

    #[wasm_bindgen(method)]
    fn progress(this: &Supply, done: usize, total: usize);
}

/// The paths that loading this model may ask its supply for.
#[wasm_bindgen(js_name = linkedFiles)]
pub fn linked_files(path: &str, bytes: &[u8]) -> Result<Vec<String>> {
    Ok(import::linked_files(path, bytes)?)
}

pub fn load_model(path: &str, bytes: &[u8], supply: &Supply) -> Result<Model> {
    let read = |path: &str| {
        supply.read(path).map_err(|error| io::Error::other(String::from(error.message())))
    };
    let loader = Loader::new().on_progress(|done, total| supply.progress(done, total));
    Ok(loader.load_with(path, bytes, read)?)
}
