//! Validates every entry point, and every shared struct's layout, with no GPU.

use std::collections::BTreeSet;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use nanomesh_shaders::{MODULES, Request, compose, declarations};

fn validate(request: &Request) -> naga::Module {
    let what = format!("{} {:?} with {:?}", request.module, request.entry_points, request.flags);
    let wgsl = compose(request).unwrap_or_else(|error| panic!("{what}: {error}")).wgsl;
    let module = naga::front::wgsl::parse_str(&wgsl)
        .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(&wgsl)));
    let mut capabilities = Capabilities::default();
    if request.flags.contains(&"wide_atomics") {
        capabilities |= Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX;
    }
    Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(&wgsl)));
    module
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn entry_points(source: &str) -> BTreeSet<&str> {
    let stages = ["@compute", "@vertex", "@fragment"].into_iter();
    let tails = stages.flat_map(|stage| source.split(stage).skip(1));
    tails.filter_map(|tail| identifiers(tail).skip_while(|&word| word != "fn").nth(1)).collect()
}

/// The `@if` flags of a module and of all that it imports.
fn flags(module: &str, seen: &mut BTreeSet<&'static str>) -> BTreeSet<&'static str> {
    let Some(&(name, source)) = MODULES.iter().find(|(name, _)| *name == module) else {
        return BTreeSet::new();
    };
    if !seen.insert(name) {
        return BTreeSet::new();
    }
    let conditions = source.split("@if(").skip(1).filter_map(|tail| tail.split(')').next());
    let mut found: BTreeSet<_> = conditions.flat_map(identifiers).collect();
    for &(other, _) in MODULES {
        if source.contains(&format!("package::{other}::")) {
            found.extend(flags(other, seen));
        }
    }
    found
}

#[test]
fn every_entry_point_is_valid_under_each_flag() {
    for &(module, source) in MODULES {
        let entry_points = Vec::from_iter(entry_points(source));
        if entry_points.is_empty() {
            continue;
        }
        let request = Request { module, entry_points: &entry_points, ..Default::default() };
        validate(&request);
        for flag in flags(module, &mut BTreeSet::new()) {
            validate(&Request { flags: &[flag], lanes: 3, ..request });
        }
    }
}

#[test]
fn shared_structs_have_one_layout() {
    for shared in declarations().flat_map(|block| block.structs) {
        let name = shared.name;
        let source = format!(
            "var<storage> probe: package::types::{name};
             @compute @workgroup_size(1) fn main() {{ let copy = probe; }}"
        );
        let module = validate(&Request {
            module: "probe",
            entry_points: &["main"],
            extra_modules: &[("probe", &source)],
            ..Default::default()
        });
        let (_, probe) = module.global_variables.iter().next().unwrap();
        let naga::TypeInner::Struct { members, span } = &module.types[probe.ty].inner else {
            panic!("{name} is no struct");
        };
        for (member, field) in members.iter().zip(&shared.fields) {
            assert_eq!(member.offset as usize, field.offset, "offset of {name}.{}", field.name);
        }
        assert_eq!(*span as usize, shared.size, "size of {name}");
    }
}
