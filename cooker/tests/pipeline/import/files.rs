//! Files as people save them, and what their URIs may reach.

use nanomesh_cooker::Settings;
use serde_json::{Value, json};

use crate::support::*;

/// A textured cube in `game/models/`, whose buffer and image are at these URIs.
fn project_with(buffer: &str, image: &str) -> Project {
    let (project, mut gltf) = (Project::new(), cube_with_image(image));
    gltf.json["buffers"] = json!([{ "uri": buffer, "byteLength": gltf.buffer.len() }]);
    project.write("game/models/cube.gltf", format!("{:#}", gltf.json));
    project.write("game/models/cube.bin", &gltf.buffer).write("game/textures/wood.png", png(90));
    project
}

fn cooked(project: &Project, name: &str) -> Vec<u8> {
    nanomesh_cooker::cook(project.path(name), &Settings::default()).unwrap().pack
}

#[test]
fn every_spelling_gives_the_clean_files_pack() {
    let clean = project_with("cube.bin", "../textures/wood.png");
    let expected = cooked(&clean, "game/models/cube.gltf");
    for (uri, file) in [
        ("..\\textures\\wood.png", "textures/wood.png"),
        ("old wood.png", "models/old wood.png"),
        ("./old%20wood.png", "models/old wood.png"),
        ("höl木.png", "models/höl木.png"),
        ("h%C3%B6l.png", "models/höl.png"),
        ("100%25.png", "models/100%25.png"),
        ("really a png.jpg", "models/really a png.jpg"),
    ] {
        let project = project_with("cube.bin", uri);
        project.write(&format!("game/{file}"), png(90));
        assert!(cooked(&project, "game/models/cube.gltf") == expected, "{uri}");
    }
    let text = String::from_utf8(clean.read("game/models/cube.gltf")).unwrap();
    clean.write("game/models/WINDOWS.GLTF", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    clean.write("game/models/BINARY.GLB", cube_with_image("../textures/wood.png").to_glb());
    assert!(cooked(&clean, "game/models/WINDOWS.GLTF") == expected);
    assert!(cooked(&clean, "game/models/BINARY.GLB") == expected);
}

#[test]
fn data_uris_equal_files() {
    use base64::prelude::*;
    let embed = |bytes: &[u8]| {
        format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
    };
    let clean = project_with("cube.bin", "../textures/wood.png");
    let embedded = project_with(&embed(&clean.read("game/models/cube.bin")), &embed(&png(90)));
    assert!(cooked(&embedded, "game/models/cube.gltf") == cooked(&clean, "game/models/cube.gltf"));
}

#[test]
fn files_in_memory_equal_files_on_disk_and_reach_nothing_else() {
    let project = project_with("cube.bin", "../textures/wood.png");
    let names = ["game/models/cube.gltf", "game/models/cube.bin", "game/textures/wood.png"];
    let files = names.map(|name| (project.path(name), project.read(name)));
    let cook = |count| {
        nanomesh_cooker::cook_files(&files[0].0, files[..count].to_vec(), &Settings::default())
    };
    assert!(cook(3).unwrap().pack == cooked(&project, names[0]));
    assert_mentions(&cook(2).unwrap_err().to_string(), &["cube.gltf", "wood.png", "not among"]);
    assert_mentions(&cook(0).unwrap_err().to_string(), &["cube.gltf", "cannot read"]);
}

#[test]
fn only_the_listed_files_can_be_read_whatever_the_root() {
    let home = Project::new();
    let private = home.write("private.png", png(7)).path("private.png");
    let line = "cook game/models/cube.gltf -o cube.nmpack --asset-root / \
        --only-files game/models/cube.bin game/textures/wood.png";
    project_with("cube.bin", "../textures/wood.png").run(line).ok();
    let upwards = format!("{}{}", "../".repeat(30), private.display());
    for uri in [private.to_str().unwrap(), &upwards, "../textures/other.png"] {
        let project = project_with("cube.bin", uri);
        project.write("game/textures/other.png", png(1)).run(line).exits(1, &["not among"]);
    }
}

#[test]
fn every_missing_image_is_named() {
    let (mut gltf, names) = (cube(), ["bark.png", "leaf.png", "moss.png"]);
    for (index, uri) in names.into_iter().enumerate() {
        gltf.push("images", json!({ "uri": uri }));
        gltf.push("textures", json!({ "source": index }));
        gltf.material(&with_base_color(nanomesh_fixtures::TextureId(index)));
    }
    assert_refused(import(&gltf), &names);
}

#[test]
fn unknown_glb_chunks_and_trailing_bytes_are_passed_over() {
    let mut glb = cube().to_glb();
    glb.extend(b"\x04\0\0\0NOTEtext");
    let length = glb.len() as u32;
    glb[8..12].copy_from_slice(&length.to_le_bytes());
    glb.extend(b"\n");
    let source = Project::new().write("cube.glb", glb).import("cube.glb").unwrap();
    assert_eq!(source.geometries[0].triangle_count(), 12);
}

#[test]
fn files_of_other_kinds_are_named_as_such() {
    let mut latin = cube().to_glb();
    latin[24] = 0xe9;
    let glb = cube().to_glb();
    let cases: [(&[u8], &str); 8] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"),
        (br#"{"asset": {"version": "1.0"}, "meshes": {"a": {}}}"#, "glTF 1.0"),
        (b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0", "glTF 1.0"),
        (&latin, "not UTF-8"),
        (&glb[..glb.len() - 9], "truncated"),
        (b"v 0 0 0\n", "not a glTF file"),
        (b"{}", "not a glTF file"),
        (b"", "empty"),
    ];
    for (bytes, cause) in cases {
        assert_refused(Project::new().write("x.glb", bytes).import("x.glb"), &["x.glb", cause]);
    }
}

#[test]
fn a_missing_or_damaged_image_is_named() {
    let project = project_with("cube.bin", "gone.png");
    assert_refused(project.import("game/models/cube.gltf"), &["cube.gltf", "gone.png"]);
    project.write("game/models/gone.png", "version https://git-lfs.github.com/spec/v1\n");
    assert_refused(project.import("game/models/cube.gltf"), &["gone.png", "Git LFS"]);
    project.write("game/models/gone.png", &png(1)[..60]);
    project.run("cook game -o out").exits(1, &["cube.gltf", "gone.png", "cannot be decoded"]);
}

#[test]
fn uris_cannot_leave_the_asset_root() {
    for (uri, file, reason) in [
        ("../../secret.bin", "secret.bin", "outside the asset root"),
        ("..%2F..%2Fsecret.bin", "secret.bin", "outside the asset root"),
        ("../.keys/secret.bin", "game/.keys/secret.bin", "hidden"),
        ("../notes.txt", "game/notes.txt", "must end in .bin"),
    ] {
        let project = project_with(uri, "../textures/wood.png");
        project.write(file, project.read("game/models/cube.bin"));
        project.run("cook game/models/cube.gltf -o out").exits(1, &[reason, "--asset-root"]);
        project.run("cook game/models/cube.gltf -o out --asset-root .").ok();
    }
}

#[test]
fn absolute_paths_need_a_root_and_the_network_is_never_used() {
    let project = project_with("cube.bin", "../textures/wood.png");
    let mut json: Value = serde_json::from_slice(&project.read("game/models/cube.gltf")).unwrap();
    let mut with_image = |uri: String| {
        json["images"][0]["uri"] = uri.into();
        project.write("game/models/cube.gltf", json.to_string());
    };
    let wood = project.path("game/textures/wood.png").display().to_string();
    for uri in [wood.clone(), format!("file://{wood}")] {
        with_image(uri);
        project.run("cook game -o out").exits(1, &["absolute path", "--asset-root"]);
        project.run("cook game -o out --asset-root game").ok();
        project
            .run("cook game -o out --asset-root game/models")
            .exits(1, &["outside the asset root"]);
    }
    with_image("https://example.invalid/wood.png".into());
    project.run("cook game -o out --asset-root .").exits(1, &["network"]);
}

#[test]
fn the_folder_being_cooked_widens_the_root() {
    let project = project_with("cube.bin", "../../atlas.png");
    project.write("atlas.png", png(3));
    project.run("cook game -o out").exits(1, &["outside the asset root"]);
    project.run("cook . -o out").ok();
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_root() {
    let project = project_with("link.bin", "../textures/wood.png");
    project.write("secret.bin", project.read("game/models/cube.bin"));
    std::os::unix::fs::symlink("../../secret.bin", project.path("game/models/link.bin")).unwrap();
    assert_refused(project.import("game/models/cube.gltf"), &["outside the asset root"]);
}

#[test]
fn integers_may_be_decimals_and_keys_may_repeat() {
    let (project, mut gltf) = (Project::new(), cube());
    gltf.json["nodes"][0]["extras"] = serde_json::json!({ "mass": 2.0 });
    project.asset("cube.gltf", &gltf);
    let text = String::from_utf8(project.read("cube.gltf")).unwrap();
    let text = text.replace(r#""count":36"#, r#""count":3.6e1"#).replace(":5126", ":5126.0");
    let text = text.replace(r#""mesh":0"#, r#""name":"first","mesh":0.0,"name":"last""#);
    let source = project.write("cube.gltf", &text).import("cube.gltf").unwrap();
    let node = &source.table.graph.nodes[0];
    assert_eq!((&*node.name, &*node.extras), ("last", r#"{"mass":2.0}"#));
    assert_eq!(source.geometries[0].triangle_count(), 12);
    project.write("cube.gltf", text.replace("3.6e1", "36.5"));
    assert_refused(project.import("cube.gltf"), &["cube.gltf", "36.5"]);
}
