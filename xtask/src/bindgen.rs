//! `bindgen WASM FOLDER` writes a module's JavaScript glue. Its library has to be of the very version
//! that the module was built with, which sharing a lock file sees to and an installed command would not.

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let [_, wasm, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        bail!("usage: bindgen WASM FOLDER");
    };
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("nanomesh")
        .web(true)?
        .omit_default_module_path(false)
        .typescript(true)
        .remove_name_section(true)
        .generate(folder)
}
