//! Validates every entry point, and every shared struct's layout, with no GPU.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use nanomesh_shaders::{
    Binding, Composed, ENTRIES, Flags, Request, Source, Uniforms, compose, declarations,
};

fn validate(request: &Request) -> (naga::Module, Vec<Binding>) {
    let flags = Vec::from_iter(request.flags.iter().map(|(_, name)| name));
    let what = format!("{} {:?} with {flags:?}", request.module, request.entry_points);
    let Composed { wgsl, bindings } =
        compose(request).unwrap_or_else(|error| panic!("{what}: {error}"));
    let module = naga::front::wgsl::parse_str(&wgsl)
        .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(&wgsl)));
    let mut capabilities = Capabilities::default();
    if request.flags.contains(Flags::WIDE_ATOMICS) {
        capabilities |= Capabilities::SHADER_INT64 | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX;
    }
    Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{what}: {}", error.emit_to_string(&wgsl)));
    let threads =
        module.entry_points.iter().map(|entry| entry.workgroup_size.iter().product::<u32>());
    assert!(threads.max() <= Some(128), "{what}: phones may refuse a larger workgroup");
    (module, bindings)
}

#[test]
fn every_entry_point_is_valid_under_each_flag_and_binds_only_its_listed_slots() {
    for entry in ENTRIES {
        let (module, entry_points) = (entry.module, &[entry.name]);
        let request = Request { module, entry_points, bank_layers: 3, ..Default::default() };
        for uniforms in [Uniforms::Storage, Uniforms::Indexed] {
            validate(&Request { uniforms, ..request });
        }
        for flags in entry.flags.iter().map(|(flag, _)| flag).chain([Flags::NONE]) {
            for Binding { source, .. } in validate(&Request { flags, ..request }).1 {
                let listed = match source {
                    Source::Slot(slot) => entry.slots >> slot & 1 == 1,
                    Source::Map(..) | Source::MapSampler(_) => true,
                    Source::Host(_) | Source::VertexHook(..) => false,
                };
                assert!(listed, "{module}::{} binds {source:?}", entry.name);
            }
        }
    }
}

/// A name that two flags both declare is an error only when both are set.
#[test]
fn shading_is_valid_with_every_map_and_lobe_at_once() {
    let is_of_material = |name: &str| {
        let lobes = ["CLEARCOAT", "SHEEN", "TRANSMISSION", "DIFFUSE_TRANSMISSION", "VOLUME"];
        name.ends_with("_MAP") || lobes.contains(&name)
    };
    let mut checked = 0;
    for entry in ENTRIES {
        let chosen = entry.flags.iter().filter(|(_, name)| is_of_material(&name.to_uppercase()));
        let flags = chosen.fold(Flags::NONE, |all, (flag, _)| all | flag);
        let (module, entry_points) = (entry.module, &[entry.name]);
        validate(&Request { module, entry_points, flags, ..Default::default() });
        checked += usize::from(flags.iter().count() > 15);
    }
    assert!(checked >= 3);
}

#[test]
fn shared_structs_have_one_layout() {
    for shared in declarations().flat_map(|block| block.structs) {
        let name = shared.name;
        let source = format!(
            "var<storage> probe: package::types::{name};
             @compute @workgroup_size(1) fn main() {{ let copy = probe; }}"
        );
        let (module, _) = validate(&Request {
            module: "probe",
            entry_points: &["main"],
            host_modules: &[("probe", &source)],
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
