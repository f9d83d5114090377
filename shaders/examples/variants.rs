//! Prints the WGSL of every entry point under each of its flags, as a JSON object, for the browser's
//! tests to give to a second compiler.

use std::collections::BTreeMap;

use nanomesh_shaders::{ENTRIES, Flags, HOST_FUNCTIONS, HOST_MODULE, Request, compose};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut shaders = BTreeMap::new();
    let mut add = |request: Request| {
        let flags = Vec::from_iter(request.flags.iter().map(|(_, name)| name));
        let name = format!("{} {:?} with {flags:?}", request.module, request.entry_points);
        compose(&request).map(|composed| _ = shaders.insert(name, composed.wgsl))
    };
    for entry in ENTRIES {
        let (module, entry_points) = (entry.module, &[entry.name]);
        // WebGPU has no 64-bit atomics.
        let each =
            entry.flags.iter().map(|(flag, _)| flag).filter(|&flag| flag != Flags::WIDE_ATOMICS);
        for flags in each.chain([Flags::NONE]) {
            add(Request { module, entry_points, flags, ..Default::default() })?;
        }
    }
    let (module, entry_points) = (HOST_MODULE, HOST_FUNCTIONS);
    add(Request { module, entry_points, flags: Flags::SHADOWS, ..Default::default() })?;
    Ok(serde_json::to_writer(std::io::stdout().lock(), &shaders)?)
}
