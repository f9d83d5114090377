//! The module `package::maps`: a material's textures, a bank of them for each kind of map.
//!
//! WGSL cannot index textures without an optional feature, so a bank is so many variables and a
//! `switch`. That lets one dispatch shade materials whose textures differ, each in its own *lane*.

use std::{array, sync::LazyLock};

/// The most textures in a bank.
pub const MAX_LANES: usize = 64;

/// What one kind of map is called in WGSL.
pub struct MapNames {
    /// The `@if` flag, and the function that reads the map.
    pub flag: &'static str,
    pub sampler: String,
    pub lanes: [String; MAX_LANES],
}

/// In the order of `MapKind`.
pub static MAP_NAMES: LazyLock<[MapNames; 7]> = LazyLock::new(|| {
    let flags = [
        "base_color_map",
        "metallic_roughness_map",
        "normal_map",
        "occlusion_map",
        "emissive_map",
        "specular_map",
        "specular_color_map",
    ];
    flags.map(|flag| MapNames {
        flag,
        sampler: format!("{flag}_sampler"),
        lanes: array::from_fn(|lane| format!("{flag}_{lane}")),
    })
});

/// The source, with `lanes` textures for each map whose flag is on and one for the others.
pub(crate) fn module(flags: &[&str], lanes: usize) -> String {
    let bank = |names: &MapNames| {
        bank(names, if flags.contains(&names.flag) { lanes.clamp(1, MAX_LANES) } else { 1 })
    };
    MAP_NAMES.iter().map(bank).collect()
}

fn bank(MapNames { flag, sampler, lanes }: &MapNames, count: usize) -> String {
    let read = |texture| format!("return textureSampleGrad({texture}, {sampler}, at, dx, dy);");
    let textures = lanes[..count].iter();
    let variables: String =
        textures.clone().map(|name| format!("@group(1) var {name}: texture_2d<f32>;\n")).collect();
    let case = |(lane, texture)| format!("case {lane}u: {{ {} }}\n", read(texture));
    let cases: String = textures.enumerate().skip(1).map(case).collect();
    format!(
        "{variables}@group(1) var {sampler}: sampler;
        fn {flag}(lane: u32, at: vec2f, dx: vec2f, dy: vec2f) -> vec4f {{
            switch lane {{ {cases} default: {{ {} }} }}
        }}\n",
        read(&lanes[0])
    )
}
