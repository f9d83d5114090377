//! Embeds every file under `wgsl/`, and gives its entry points, resources and flags Rust types.

mod emit;
mod module;
mod reach;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use module::Module;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=wgsl");
    let mut modules = BTreeMap::new();
    read(&env::current_dir()?.join("wgsl"), "", &mut modules)?;
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("generated.rs"), emit::all(&modules))
}

/// Adds the modules under `folder`, by their import paths.
fn read(folder: &Path, prefix: &str, modules: &mut BTreeMap<String, Module>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
        if path.is_dir() {
            read(&path, &format!("{name}::"), modules)?;
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            modules.insert(name, Module::parse(&fs::read_to_string(&path)?, path));
        }
    }
    Ok(())
}
