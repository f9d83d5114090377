//! The examples under `examples/`, and depfiles, with the real tools.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use crate::support::*;

const ODD_IMAGE: &str = "assets/old wood $5 #1.png";

/// A copy of an example, with two assets.
fn checkout(example: &str) -> Project {
    let project = Project::new();
    for file in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example)).unwrap()
    {
        let file = file.unwrap();
        fs::copy(file.path(), project.path("").join(file.file_name())).unwrap();
    }
    project
        .asset("assets/crate.gltf", &cube_with_image("old wood $5 %231.png"))
        .write(ODD_IMAGE, png(90));
    project.asset("assets/rock.gltf", &ball(32));
    project
}

/// Runs a build tool with `nanomesh` on the path, and returns all that it printed.
fn build(project: &Project, tool: &str, args: &[&str], cache: &Path) -> String {
    let path = format!(
        "{}:{}",
        Path::new(NANOMESH).parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let run =
        Run::of(project.command(tool, args).env("PATH", path).env("NANOMESH_CACHE", cache)).ok();
    // Build tools compare times, so the next edit must fall in a later tick.
    thread::sleep(Duration::from_millis(30));
    run.stdout + &run.stderr
}

#[test]
fn the_depfile_escapes_odd_names() {
    let project = checkout("ninja");
    project.run("cook assets/crate.gltf -o $#.nmpack --depfile deps.d").ok();
    let depfile = String::from_utf8(project.read("deps.d")).unwrap();
    let rule = r"$$\#.nmpack: assets/crate.gltf assets/crate.bin assets/old\ wood\ $$5\ \#1.png";
    assert_eq!(depfile.lines().next(), Some(rule));
}

#[test]
#[ignore = "needs ninja"]
fn ninja_follows_images_and_a_second_checkout_hits_the_cache() {
    let (first, second) = (checkout("ninja"), checkout("ninja"));
    let ninja = |project| build(project, "ninja", &[], &first.path("cache"));
    assert_eq!(ninja(&first).matches("1 cooked").count(), 2);
    assert_mentions(&ninja(&first), &["no work to do"]);
    assert_eq!(ninja(&second).matches("1 from the cache").count(), 2);
    assert_mentions(
        &ninja(first.write(ODD_IMAGE, png(1))),
        &["[1/1] COOK assets/crate.gltf", "1 cooked"],
    );
    assert_mentions(&ninja(first.write(ODD_IMAGE, png(1))), &["1 unchanged"]);
    assert_mentions(&ninja(&first), &["no work to do"]);
}

#[test]
#[ignore = "needs make"]
fn make_follows_images() {
    let project = checkout("ninja");
    project.write("Makefile", "crate.nmpack: assets/crate.gltf\n\tnanomesh cook $< -o $@ --depfile $@.d\n-include crate.nmpack.d\n");
    let make = |project| build(project, "make", &[], Path::new(""));
    assert_mentions(&make(&project), &["1 cooked"]);
    assert_mentions(&make(&project), &["up to date"]);
    assert_mentions(&make(project.write(ODD_IMAGE, png(1))), &["1 cooked"]);
}

#[test]
#[ignore = "needs bazel"]
fn bazel_cooks_and_a_second_checkout_hits_the_cache() {
    let shared = Project::new();
    let bazel = |name| {
        let project = checkout("bazel");
        fs::create_dir(project.path("tools"))
            .and_then(|()| fs::copy(NANOMESH, project.path("tools/nanomesh")))
            .unwrap();
        let base = format!("--output_base={}", shared.path(name).display());
        let cache = format!("--disk_cache={}", shared.path("cache").display());
        // Without modules, Bazel asks no registry for anything.
        let args = [
            "--batch",
            &base,
            "build",
            "--noenable_bzlmod",
            "--enable_workspace",
            &cache,
            "//:all",
        ];
        let log = build(project.write("WORKSPACE", ""), "bazel", &args, Path::new(""));
        (log, project.read("bazel-bin/crate.nmpack"))
    };
    let ((first_log, first), (second_log, second)) = (bazel("first"), bazel("second"));
    assert!(!first_log.contains("cache hit") && first == second, "{first_log}");
    assert_mentions(&second_log, &["2 disk cache hit"]);
}

#[test]
fn a_name_that_a_depfile_cannot_hold_is_refused() {
    for name in ["a;b.png", "a^b.png"] {
        let project = Project::new();
        project.asset("a.glb", &cube_with_image(name)).write(name, png(1));
        project.run("cook a.glb -o a.nmpack --depfile a.d").exits(1, &[name]);
    }
}
