//! Embeds every file under `wgsl/`, named by its import path.

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=wgsl");
    let mut table = String::from("&[\n");
    list(&env::current_dir()?.join("wgsl"), "", &mut table)?;
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("modules.rs"), table + "]")
}

fn list(folder: &Path, prefix: &str, table: &mut String) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|e| Ok(e?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
        if path.is_dir() {
            list(&path, &format!("{name}::"), table)?;
        } else if path.extension().is_some_and(|extension| extension == "wgsl") {
            writeln!(table, "({name:?}, include_str!({path:?})),").expect("strings grow");
        }
    }
    Ok(())
}
