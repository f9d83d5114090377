//! The module `package::maps`: a material's textures, a bank of them for each kind of map.
//!
//! WGSL cannot index textures without an optional feature, so a bank is so many variables and a
//! `switch`. That lets one dispatch shade materials whose textures differ, each in its own *layer*.

use nanomesh_format::MapKind;

use crate::{Flags, Source};

/// The most textures in a bank.
pub const MAX_BANK_LAYERS: usize = 64;

/// The flag of each map, in the order of [`MapKind`]. The function that reads it has the same name.
pub const MAP_FLAGS: [Flags; MapKind::ALL.len()] = [
    Flags::BASE_COLOR_MAP,
    Flags::METALLIC_ROUGHNESS_MAP,
    Flags::NORMAL_MAP,
    Flags::OCCLUSION_MAP,
    Flags::EMISSIVE_MAP,
    Flags::SPECULAR_MAP,
    Flags::SPECULAR_COLOR_MAP,
    Flags::CLEARCOAT_MAP,
    Flags::CLEARCOAT_ROUGHNESS_MAP,
    Flags::CLEARCOAT_NORMAL_MAP,
    Flags::SHEEN_COLOR_MAP,
    Flags::SHEEN_ROUGHNESS_MAP,
    Flags::TRANSMISSION_MAP,
    Flags::THICKNESS_MAP,
    Flags::DIFFUSE_TRANSMISSION_MAP,
    Flags::DIFFUSE_TRANSMISSION_COLOR_MAP,
];

/// The source, with `layers` textures for each map whose flag is on and one for the others.
pub(crate) fn module(flags: Flags, layers: usize) -> String {
    let named = MAP_FLAGS.iter().flat_map(|flag| flag.iter()).enumerate();
    let layers = |flag| if flags.contains(flag) { layers.clamp(1, MAX_BANK_LAYERS) } else { 1 };
    named.map(|(map, (flag, name))| bank(map, name, layers(flag))).collect()
}

/// What a variable of that module binds.
pub(crate) fn source(variable: &str) -> Option<Source> {
    let (map, part) = variable.strip_prefix("map")?.split_once('_')?;
    let kind = *MapKind::ALL.get(map.parse::<usize>().ok()?)?;
    Some(part.parse().map_or(Source::MapSampler(kind), |layer| Source::Map(kind, layer)))
}

fn bank(map: usize, function: &str, layers: usize) -> String {
    let read = |layer| {
        format!("return textureSampleGrad(map{map}_{layer}, map{map}_sampler, at, dx, dy);")
    };
    let variable = |layer| format!("@group(1) var map{map}_{layer}: texture_2d<f32>;\n");
    let case = |layer| format!("case {layer}u: {{ {} }}\n", read(layer));
    format!(
        "{}@group(1) var map{map}_sampler: sampler;
        fn {function}(layer: u32, at: vec2f, dx: vec2f, dy: vec2f) -> vec4f {{
            switch layer {{ {} default: {{ {} }} }}
        }}\n",
        String::from_iter((0..layers).map(variable)),
        String::from_iter((1..layers).map(case)),
        read(0)
    )
}
