//! The library's modules import one way, and the scene and the streamer know no GPU.

use std::path::Path;

/// The source of a module without its comments and tests.
fn source(path: &Path) -> String {
    if let Ok(entries) = std::fs::read_dir(path) {
        let paths =
            entries.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("tests"));
        return paths.map(|path| source(&path)).collect();
    }
    let text = std::fs::read_to_string(path.with_extension("rs")).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[test]
fn each_module_imports_only_from_those_declared_above_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let declared = include_str!("../src/lib.rs")
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    let modules = Vec::from_iter(declared);
    assert!(modules.len() > 15);
    for (index, module) in modules.iter().enumerate() {
        let code = source(&folder.join(module));
        for path in code.split("crate::").skip(1) {
            let first = path.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
            assert!(modules[..=index].contains(&first), "{module} imports {path:.30}");
        }
        assert!(!["scene", "stream"].contains(module) || !code.contains("wgpu"), "{module}");
    }
}
