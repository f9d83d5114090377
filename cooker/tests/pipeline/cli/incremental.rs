//! What is cooked again, and what is not.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nanomesh_fixtures::solids;

use crate::support::*;

/// `a` has a buffer and an image beside it, and `b` has neither.
fn project() -> Project {
    let project = Project::new();
    project
        .asset("in/a.gltf", &cube_with_image("wood.png"))
        .write("in/wood.png", png(90))
        .asset("in/b.glb", &ball(16));
    project
}

fn entries(project: &Project, folder: &str) -> Vec<std::path::PathBuf> {
    fs::read_dir(project.path(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn only_what_has_changed_is_cooked() {
    let project = project();
    assert_eq!(project.cook("in -o out"), "cooked cooked");
    assert_eq!(project.cook("in -o out"), "unchanged unchanged");
    assert_eq!(project.write("in/wood.png", png(90)).cook("./in -o out"), "unchanged unchanged");
    assert_eq!(project.write("in/wood.png", png(91)).cook("in -o out"), "cooked unchanged");
    let larger = painted(&solids::cube(2.0), |_| with_base_color(nanomesh_fixtures::TextureId(0)));
    assert_eq!(project.write("in/a.bin", larger.buffer).cook("in -o out"), "cooked unchanged");
    project.write("nanomesh.toml", "[[override]]\nfiles = 'b.glb'\nmerge_coefficient = 3");
    assert_eq!(project.cook("in -o out"), "unchanged cooked");
    assert_eq!(project.cook("in -o out --force"), "cooked cooked");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_noticed() {
    let project = project();
    let padded = |grey| [png(grey), vec![0; 1000]].concat()[..1000].to_vec();
    let modified = fs::metadata(project.write("in/wood.png", padded(90)).path("in/wood.png"))
        .unwrap()
        .modified()
        .unwrap();
    // Long enough for the stamps to be trusted.
    thread::sleep(Duration::from_millis(50));
    assert_eq!(project.cook("in -o out"), "cooked cooked");
    let image = project.write("in/wood.png", padded(200)).path("in/wood.png");
    File::options().write(true).open(image).unwrap().set_modified(modified).unwrap();
    assert_eq!(project.cook("in -o out"), "cooked unchanged");
}

#[test]
fn a_damaged_or_missing_pack_is_cooked_again() {
    let project = project();
    project.cook("in -o out");
    let whole = project.read("out/b.nmpack");
    let flipped = |at: usize| {
        Vec::from_iter(whole.iter().enumerate().map(|(index, byte)| byte ^ u8::from(index == at)))
    };
    for damaged in
        [flipped(0), flipped(whole.len() - 1), whole[..whole.len() / 2].to_vec(), Vec::new()]
    {
        assert_eq!(project.write("out/b.nmpack", damaged).cook("in -o out"), "unchanged cooked");
        assert!(project.read("out/b.nmpack") == whole);
    }
    fs::remove_file(project.path("out/a.nmpack")).unwrap();
    assert_eq!(project.cook("in -o out"), "cooked unchanged");
}

#[test]
fn props_that_share_an_atlas_have_one_cache_entry() {
    let project = Project::new();
    project.write("in/atlas.png", png(5));
    for prop in 0..20 {
        project.asset(&format!("in/{prop}.glb"), &cube_with_image("atlas.png"));
    }
    project.run("cook in -o out --jobs 4").ok();
    assert_eq!(entries(&project, "out/.nanomesh/textures").len(), 1);
}

#[test]
fn another_checkout_is_served_from_the_cache_unless_that_is_damaged() {
    let (first, second) = (project(), project());
    let line = format!("in -o out --cache {}", first.path("cache").display());
    assert_eq!(first.cook(&line), "cooked cooked");
    assert_eq!(second.cook(&line), "cached cached");
    assert!(first.read("out/a.nmpack") == second.read("out/a.nmpack"));
    for entry in entries(&first, "cache") {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[30] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    let third = project();
    assert_eq!(third.cook(&line), "cooked cooked");
    assert!(first.read("out/a.nmpack") == third.read("out/a.nmpack"));
}

#[test]
fn the_cache_is_trimmed_of_its_own_entries_only() {
    let project = project();
    project.write("cache/notes.txt", "mine").run("cook in -o out --cache cache --cache-mib 0").ok();
    assert_eq!(entries(&project, "cache"), [project.path("cache/notes.txt")]);
}

#[test]
fn watching_cooks_what_is_saved() {
    let project = project();
    let mut command = project.command(NANOMESH, &["cook", "in", "-o", "out", "--watch"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (lines, (sender, receiver)) =
        (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
    thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let next = || receiver.recv_timeout(Duration::from_secs(60)).unwrap_or_default();
    let start = next() + &next();
    project.write("in/wood.png", png(1));
    let edited = next();
    project.asset("in/new/c.glb", &cube());
    let added = next();
    std::fs::remove_file(project.path("out/b.nmpack")).unwrap();
    let restored = next();
    project.write("in/new/nanomesh.toml", "voxels = false");
    let configured = next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_mentions(&start, &["a.nmpack", "b.nmpack"]);
    assert_mentions(&edited, &["a.nmpack"]);
    assert_mentions(&added, &["c.nmpack"]);
    assert_mentions(&restored, &["b.nmpack"]);
    assert_mentions(&configured, &["c.nmpack"]);
}

#[test]
fn the_pack_of_a_renamed_source_is_named_and_pruned() {
    let project = Project::new();
    project.asset("in/old.glb", &cube()).asset("other/c.glb", &cube());
    project.run("cook in other -o out").ok();
    project.write("out/foreign.nmpack", project.read("out/c.nmpack"));
    std::fs::rename(project.path("in/old.glb"), project.path("in/new.glb")).unwrap();
    std::fs::remove_dir_all(project.path("other")).unwrap();
    project.run("cook in -o out").exits(0, &["old.nmpack is stale", "--prune"]);
    project.run("cook in -o out --prune").exits(0, &["removed", "old.nmpack"]);
    let exists = |name| project.path(&format!("out/{name}.nmpack")).exists();
    assert_eq!(["old", "new", "c", "foreign"].map(exists), [false, true, true, true]);
    assert!(!project.run("cook in -o out").stderr.contains("stale"));
}
