//! Whatever stops a cook, each pack is the old one or the new one, and the next run completes.

use std::process::{Child, Stdio};
use std::time::Instant;
use std::{fs, thread};

use nanomesh_fixtures::Rng;

use crate::support::*;

const ASSETS: u32 = 12;
const BASES: [&str; 2] = ["2", "3"];

/// Assets in `in`, and their packs for each of `BASES` in a folder of that name and in `out`.
fn project() -> Project {
    let project = Project::new();
    for asset in 0..ASSETS {
        project.asset(&format!("in/{asset}.glb"), &ball(40 + 2 * asset));
    }
    for (folder, base) in [("2", "2"), ("3", "3"), ("out", "2")] {
        project.run(&format!("cook in -o {folder} --merge-coefficient {base}")).ok();
    }
    project
}

fn start(project: &Project, base: &str) -> Child {
    let args = [
        "cook",
        "in",
        "-o",
        "out",
        "-q",
        "--force",
        "--cache",
        "cache",
        "--merge-coefficient",
        base,
    ];
    project.command(NANOMESH, &args).stderr(Stdio::null()).spawn().unwrap()
}

fn assert_each_pack_is_from(project: &Project, bases: &[&str]) {
    for asset in 0..ASSETS {
        let pack = |folder: &str| project.read(&format!("{folder}/{asset}.nmpack"));
        assert!(bases.iter().any(|base| pack(base) == pack("out")), "pack {asset}");
    }
}

fn assert_recovers(project: &Project) {
    assert_each_pack_is_from(project, &BASES);
    project.run("cook in -o out --cache cache --merge-coefficient 3").ok();
    assert_each_pack_is_from(project, &["3"]);
}

#[test]
fn killed_and_interrupted_at_random_moments() {
    let (project, mut random) = (project(), Rng::new(9));
    let clock = Instant::now();
    start(&project, "2").wait().unwrap();
    let whole_run = clock.elapsed();
    for round in 0..12 {
        let mut child = start(&project, BASES[round % 2]);
        thread::sleep(whole_run.mul_f32(random.unit()));
        let signal = if round % 3 == 0 { "INT" } else { "KILL" };
        Run::of(&mut project.command("sh", &["-c", &format!("kill -{signal} {}", child.id())]));
        child.wait().unwrap();
        assert_each_pack_is_from(&project, &BASES);
    }
    assert_recovers(&project);
}

#[test]
fn two_cooks_into_one_folder() {
    let project = project();
    for _ in 0..3 {
        assert!(
            BASES
                .map(|base| start(&project, base))
                .iter_mut()
                .all(|child| child.wait().unwrap().success())
        );
        assert_recovers(&project);
    }
}

#[test]
fn writes_that_fail_halfway() {
    let project = project();
    // A limit on file size fails a write partway through, as a full disk does.
    let script = r#"trap "" XFSZ; ulimit -f 4; exec "$0" cook in -o out --cache cache --merge-coefficient 3"#;
    Run::of(&mut project.command("sh", &["-c", script, NANOMESH]))
        .exits(1, &["cannot write", "0.nmpack"]);
    assert_each_pack_is_from(&project, &["2"]);
    project.write("out/.nanomesh-killed.tmp", "half a pack");
    assert_recovers(&project);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), ASSETS as usize + 1);
}
