use nanomesh_cooker::{Config, Preset, Settings, TextureFamily};
use nanomesh_format::TextureFormat;

use crate::support::*;

const CONFIG: &str = r#"
max_texture_size = 1024
weights.uv = 3

[presets.mobile]
textures = "etc2"

[[override]]
files = "terrain/**"
lock_borders = true
weights = { normal = 2 }

[[override]]
files = ["*_phone.glb"]
preset = "mobile"
animations = ["clips/walk.glb"]
"#;

#[test]
fn layers_apply_from_preset_to_flags() {
    let project = Project::new();
    let windows = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
    let mut config =
        Config::load(project.write("nanomesh.toml", windows).path("nanomesh.toml")).unwrap();
    let mut expected = Settings::preset(Preset::Desktop);
    expected.max_texture_size = 1024;
    expected.geometry.weights.uv = 3.0;
    assert_eq!(config.settings_for(&project.path("props/terrain.glb")), expected);

    (expected.geometry.lock_borders, expected.geometry.weights.normal) = (true, 2.0);
    (expected.textures, expected.animations) =
        (TextureFamily::Etc2, vec![project.path("clips/walk.glb")]);
    assert_eq!(config.settings_for(&project.path("terrain/north/hill_phone.glb")), expected);

    config.set("lock_borders = false").unwrap();
    config.set("preset = 'desktop'").unwrap();
    (expected.geometry.lock_borders, expected.textures) = (false, TextureFamily::Bc);
    assert_eq!(config.settings_for(&project.path("terrain/north/hill_phone.glb")), expected);
}

#[test]
fn the_file_is_found_above_the_input_and_flags_win() {
    let project = Project::new();
    project.write("game/nanomesh.toml", "textures = 'astc'");
    project.asset("game/props/a.glb", &cube_with_image("a.png")).write("game/props/a.png", png(7));
    for (flags, format) in
        [("", TextureFormat::Astc4x4), (" --textures etc2", TextureFormat::Etc2Rgb)]
    {
        project.run(&format!("cook game/props/a.glb -o a.nmpack{flags}")).ok();
        assert_eq!(project.pack("a.nmpack").table().textures[0].info.format, format);
    }
}

#[test]
fn an_asset_has_the_same_settings_alone_and_in_a_batch() {
    let project = Project::new();
    project.write("game/tiles/nanomesh.toml", "merge_coefficient = 4");
    project.asset("game/tiles/a.glb", &ball(48)).asset("game/a.glb", &ball(48));
    project.run("cook game -o out").ok();
    project.run("cook game/tiles/a.glb -o alone.nmpack").ok();
    assert!(project.read("out/tiles/a.nmpack") == project.read("alone.nmpack"));
    assert!(project.read("out/a.nmpack") != project.read("alone.nmpack"));
}

#[test]
fn a_file_that_came_with_the_asset_cannot_widen_the_root() {
    let project = Project::new();
    project
        .asset("new/download/a.glb", &cube_with_image("../../private.png"))
        .write("private.png", png(1));
    project.write("new/download/nanomesh.toml", "asset_root = '../..'");
    project.run("cook new -o out").exits(2, &["asset_root", "--config"]);
    project.run("cook new -o out --config new/download/nanomesh.toml").ok();
}

#[test]
fn mistakes_come_with_their_line_and_the_nearest_key() {
    let project = Project::new();
    project.asset("a.glb", &cube());
    for (from, to, words) in [
        ("max_texture_size", "max_texure_size", [":2:", "`max_texture_size`"]),
        ("weights.uv", "weights.uvs", [":3:", "`uv`"]),
        ("presets.mobile", "presets.mobil", [":5:", "`mobile`"]),
        ("\"etc2\"", "\"dxt\"", [":6:", "`astc`"]),
        ("lock_borders", "lockborders", [":10:", "`lock_borders`"]),
        ("normal = 2", "normal = -2", [":11:", "from 0"]),
        ("[[override]]\nfiles = [", "[[overrides]]\nfiles = [", [":13:", "`override`"]),
        ("*_phone", "[phone", [":14:", "unclosed"]),
        ("= 1024", "1024", [":2:", "="]),
    ] {
        project.write("nanomesh.toml", CONFIG.replace(from, to));
        project.run("cook a.glb -o out").exits(2, &["nanomesh.toml"]).exits(2, &words);
    }
}

#[test]
fn a_glob_that_matches_no_file_is_named() {
    let project = Project::new();
    project.asset("props/a.glb", &cube()).asset("tiles/b.glb", &cube());
    project.write("nanomesh.toml", "[[override]]\nfiles = ['tiles', 'prop/*']\nvoxels = false");
    let run = project.run("cook props/a.glb -o a.nmpack").exits(0, &["nanomesh.toml", "prop/*"]);
    assert!(!run.stderr.contains("tiles"));
}
