//! `stats` and `diff`.

use nanomesh_fixtures::{Gltf, Node, solids};
use serde_json::json;

use crate::support::*;

#[test]
fn stats_count_the_default_scene_and_every_byte() {
    let sphere = solids::sphere(1.0, 64, 32);
    let mut gltf = painted(&sphere, |gltf| {
        with_base_color(gltf.texture([64, 64], |x, y| [x as u8, y as u8, 0, 255]))
    });
    gltf.node(Node::mesh(nanomesh_fixtures::MeshId(0)).at(glam::Vec3::X * 3.0));
    gltf.mesh("unused", &[(&solids::cube(9.0), None)]);
    let project = Project::new();
    project.asset("a.glb", &gltf).run("cook a.glb -o a.nmpack").ok();
    let stats = &project.run("stats a.nmpack --json").ok().json()["packs"][0];
    let triangles = sphere.triangle_count();
    assert_eq!([&stats["source_triangles"], &stats["drawn_triangles"]], [triangles, 2 * triangles]);
    assert_eq!(stats["bounds"]["max"], json!([4.0, 1.0, 1.0]));
    let bytes =
        ["geometry", "textures", "voxels"].map(|kind| stats["bytes"][kind].as_u64().unwrap());
    assert_eq!(
        [&stats["bytes"]["total"], &json!(bytes.iter().sum::<u64>())],
        [project.read("a.nmpack").len(); 2]
    );
    assert_eq!(stats["gpu_bytes"]["textures"], 16 * (256 + 64 + 16 + 4 + 1 + 1 + 1));
    let levels = stats["meshes"][0]["levels"].as_array().unwrap();
    assert!(levels.len() > 3 && levels.is_sorted_by_key(|level| level["error"].as_f64()));
    assert_eq!(
        stats["clusters"],
        1 + levels.iter().map(|level| level["clusters"].as_u64().unwrap()).sum::<u64>()
    );
    assert_mentions(
        &project.run("stats a.nmpack").ok().stdout,
        &["a.nmpack", "\"painted\"", "level", "cones"],
    );
}

/// `old` and `baseline.json` have `kept`, `grown` and `gone`; `new` has `kept`, `grown` and `added`.
fn two_versions(added: &str) -> Project {
    let project = Project::new();
    let write = |folder: &str, assets: [(&str, Gltf); 3]| {
        assets
            .iter()
            .for_each(|(name, gltf)| _ = project.asset(&format!("{folder}-in/{name}.glb"), gltf));
        project.run(&format!("cook {folder}-in -o {folder}")).ok();
    };
    write("old", [("kept", cube()), ("deep/grown", ball(32)), ("gone", cube())]);
    write("new", [("kept", cube()), ("deep/grown", ball(64)), (added, cube())]);
    project.write("baseline.json", project.run("stats old --json").stdout);
    project
}

#[test]
fn diff_lists_added_removed_and_changed_packs() {
    let project = two_versions("added");
    let diff = project.run("diff baseline.json new --format json").ok().json();
    let names = ["added", "removed", "changed"].map(|kind| diff[kind][0]["name"].as_str().unwrap());
    assert_eq!(
        (names, &diff["unchanged"]),
        (["added.nmpack", "gone.nmpack", "deep/grown.nmpack"], &json!(1))
    );
    assert_eq!(diff, project.run("diff old new --format json").json());
    assert_eq!(
        project.run("diff baseline.json old --fail-on clusters>0%").ok().stdout,
        "0 added, 0 removed, 0 changed, 3 unchanged\n"
    );
    assert_mentions(
        &project.run("diff old/kept.nmpack new/added.nmpack").ok().stdout,
        &["1 unchanged"],
    );
}

#[test]
fn limits_are_relative_or_absolute_and_have_a_direction() {
    let project = two_versions("added");
    let growth =
        solids::sphere(1.0, 64, 32).triangle_count() - solids::sphere(1.0, 32, 16).triangle_count();
    for (limit, code) in [
        ("bytes.total>5%", 1),
        ("bytes.total>900%", 0),
        ("clusters>0%", 1),
        ("bytes.geometry>1KiB", 1),
        ("bytes.geometry>1MiB", 0),
        ("clusters<-1%", 0),
        (&format!("source_triangles>{growth}"), 0),
        (&format!("source_triangles>{}", growth - 1), 1),
    ] {
        let words: &[_] = if code == 1 { &["grown.nmpack", limit] } else { &[] };
        project.run(&format!("diff old new --fail-on {limit}")).exits(code, words);
    }
    project.run("diff new old --fail-on clusters<-1%").exits(1, &["grown.nmpack"]);
}

#[test]
fn a_new_pack_counts_towards_the_total() {
    let project = Project::new();
    project.asset("in/a.glb", &cube()).run("cook in -o old").ok();
    project.asset("in/b.glb", &ball(32)).run("cook in -o new").ok();
    project.run("diff old new --fail-on bytes.total>5%").exits(1, &["all packs"]);
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_markdown() {
    let markdown =
        two_versions("a|b <script> *c* [d](e)").run("diff old new --format markdown").ok().stdout;
    assert_mentions(&markdown, &[r"| a\|b &lt;script&gt; \*c\* \[d\](e).nmpack | added |"]);
    let bars = |row: &str| row.replace(r"\|", "").matches('|').count();
    assert!(
        markdown.lines().filter(|line| line.starts_with('|')).all(|row| bars(row) == 7),
        "{markdown}"
    );
}

#[test]
fn a_baseline_of_another_version_is_refused() {
    let project = Project::new();
    project
        .write("old.json", r#"{"version": 99, "packs": []}"#)
        .run("diff old.json old.json")
        .exits(1, &["old.json", "version 99"]);
}

#[test]
fn a_baseline_in_utf_16_is_read() {
    let project = Project::new();
    project.asset("in/a.glb", &cube()).run("cook in -o out").ok();
    let text = format!("\u{feff}{}", project.run("stats out --json").stdout);
    project.write("old.json", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(project.run("diff old.json out --format json").json()["unchanged"], 1);
}

#[test]
fn cook_counts_as_stats_does_and_clips_stand_apart() {
    let (project, mut gltf) = (Project::new(), nanomesh_fixtures::character::character(600, 2));
    let twin = gltf.push("meshes", gltf.json["meshes"][0].clone());
    gltf.node(nanomesh_fixtures::Node::mesh(nanomesh_fixtures::MeshId(twin)));
    let cooked = project.asset("a.glb", &gltf).run("cook a.glb -o a.nmpack --json").json();
    let stats = &project.run("stats a.nmpack --json").json()["packs"][0];
    assert_eq!(cooked["assets"][0]["triangles"], stats["source_triangles"]);
    let parts = ["geometry", "clips", "textures", "voxels"]
        .map(|kind| stats["bytes"][kind].as_u64().unwrap());
    assert!(parts[1] > 0 && stats["bytes"]["total"] == parts.iter().sum::<u64>());
}
