use nanomesh_fixtures::solids;

use crate::support::*;

#[test]
fn folders_are_mirrored_and_a_bad_asset_fails_alone() {
    let project = Project::new();
    project.asset("in/a.v2.gltf", &cube()).write("in/deep/er/B.GLB", ball(16).to_glb());
    project.write("in/bad.glb", "{").write("in/._a.glb", "Mac OS X").write("in/notes.txt", "");
    project.run("cook in -o out").exits(1, &["bad.glb", "2 cooked, 1 failed"]);
    assert_eq!(project.pack("out/a.v2.nmpack").table().geometries[0].info.source_triangles, 12);
    project.pack("out/deep/er/B.nmpack");
}

#[test]
fn two_inputs_with_one_output_both_fail() {
    let project = Project::new();
    project.asset("in/a.gltf", &cube()).asset("in/a.glb", &ball(8)).asset("in/b.glb", &cube());
    project.run("cook in -o out").exits(1, &["a.gltf", "a.glb", "a.nmpack"]);
    assert!(!project.path("out/a.nmpack").exists() && project.path("out/b.nmpack").exists());
    assert_eq!(project.cook("in/b.glb ./in/b.glb -o other"), "cooked");
}

#[test]
fn files_that_are_not_ours_are_never_replaced_or_removed() {
    let project = Project::new();
    project
        .asset("in/a.glb", &cube())
        .write("out/a.nmpack", "my notes")
        .write("out/keep.tmp", "more");
    project.run("cook in -o out --force").exits(1, &["a.nmpack", "left alone"]);
    project.run("cook in/a.glb -o b.nmpack --depfile out/keep.tmp").exits(1, &["left alone"]);
    project.run("report b.nmpack -o out/keep.tmp").exits(1, &["left alone"]);
    assert_eq!(
        (project.read("out/a.nmpack"), project.read("out/keep.tmp")),
        (b"my notes".into(), b"more".into())
    );
}

#[test]
fn a_failed_cook_leaves_the_old_pack() {
    let project = Project::new();
    project.asset("a.glb", &cube()).run("cook a.glb -o a.nmpack").ok();
    let old = project.read("a.nmpack");
    project.write("a.glb", "broken").run("cook a.glb -o a.nmpack").exits(1, &[]);
    assert!(project.read("a.nmpack") == old);
}

#[test]
fn threads_memory_and_paths_do_not_change_the_bytes() {
    let project = Project::new();
    let textured = painted(&solids::sphere(1.0, 160, 80), |gltf| {
        with_base_color(gltf.texture([300, 200], |x, y| [x as u8, y as u8, (x ^ y) as u8, 255]))
    });
    project
        .asset("in/a.glb", &textured)
        .asset("in/b.glb", &ball(40))
        .asset("elsewhere/z.glb", &textured);
    for format in ["bc", "astc", "etc2"] {
        project.run(&format!("cook in -o one --jobs 1 --textures {format}")).ok();
        project.run(&format!("cook in -o many --jobs 5 --memory-mib 1 --textures {format}")).ok();
        project
            .run(&format!(
                "cook elsewhere/z.glb -o z.nmpack --jobs 2 --no-state --textures {format}"
            ))
            .ok();
        assert!(project.read("one/a.nmpack") == project.read("many/a.nmpack"));
        assert!(project.read("one/a.nmpack") == project.read("z.nmpack"));
    }
    assert!(!project.path(".nanomesh").exists());
}
