//! Exit codes, messages and streams.

use std::process::Stdio;

use crate::support::*;

#[test]
fn bad_inputs_exit_with_one_and_name_file_and_cause() {
    let project = Project::new();
    project
        .write("cut.glb", &cube().to_glb()[..100])
        .write("notes.glb", "hello")
        .write("empty/readme.txt", "");
    for (input, cause) in [
        ("gone.glb", "cannot read"),
        ("cut.glb", "truncated"),
        ("notes.glb", "not a glTF"),
        ("empty", "no .gltf"),
    ] {
        let run = project.run(&format!("cook {input} -o out")).exits(1, &[input, cause]);
        assert_eq!(run.stdout, "");
    }
    assert!(!project.path("out").exists());
}

#[test]
fn wrong_calls_exit_with_two() {
    let project = Project::new();
    project.asset("a.glb", &cube()).asset("b.glb", &cube());
    for (line, word) in [
        ("cook a.glb", "--output"),
        ("cook a.glb b.glb -o one.nmpack", "give a folder"),
        ("cook a.glb -o b.glb", "is a file"),
        ("cook a.glb -o out --jobs 0", "--jobs"),
        ("cook a.glb -o out --merge-coefficient 1", "merge_coefficient"),
        ("cook a.glb -o out --max-texture-size 0", "max_texture_size"),
        ("cook a.glb -o out --config gone.toml", "gone.toml"),
        ("cook a.glb -o out --set texture=1", "did you mean `textures`"),
        ("diff a b --fail-on bytes.totl>5%", "did you mean `bytes.total`"),
        ("export a.nmpack --error -1 -o cut.glb", "0 or more"),
        ("export a.nmpack --error 0 -o a.nmpack", "must end in .glb"),
        ("diff a b --fail-on clusters", "METRIC>AMOUNT"),
    ] {
        project.run(line).exits(2, &[word]);
    }
}

#[test]
fn damaged_packs_exit_with_one_and_name_file_and_cause() {
    let project = Project::new();
    project.asset("a.glb", &ball(32)).run("cook a.glb -o a.nmpack").ok();
    let mut pack = project.read("a.nmpack");
    project.write("cut.nmpack", &pack[..pack.len() - 1]).write("other.nmpack", "hello");
    pack[100] ^= 1;
    project.write("flipped.nmpack", pack);
    for (name, cause) in [
        ("cut", "truncated"),
        ("other", "not a nanomesh pack"),
        ("flipped", "checksum"),
        ("gone", ""),
    ] {
        for command in ["stats", "report", "diff a.nmpack", "verify", "export --error 0 -o cut.glb"]
        {
            project.run(&format!("{command} {name}.nmpack")).exits(1, &[name, cause]);
        }
    }
}

#[test]
fn verify_reads_every_page_and_compares_with_the_source() {
    let project = Project::new();
    project.asset("in/a.glb", &ball(32)).asset("in/b.glb", &ball(24)).run("cook in -o out").ok();
    assert_mentions(
        &project.run("verify out/a.nmpack --source in/a.glb").ok().stdout,
        &["level 1"],
    );
    project.run("verify out/a.nmpack --source in/b.glb").exits(1, &["a.nmpack"]);
    let mut pack = project.read("out/a.nmpack");
    *pack.last_mut().unwrap() ^= 1;
    let run =
        project.write("out/a.nmpack", pack).run("verify out").exits(1, &["a.nmpack", "checksum"]);
    assert_mentions(&run.stdout, &["b.nmpack: ok"]);
}

#[test]
fn export_replaces_its_own_files_but_not_a_source() {
    let project = Project::new();
    project.asset("a.glb", &ball(32)).run("cook a.glb -o a.nmpack").ok();
    project.run("export a.nmpack --error 0 -o cut.glb").ok();
    project.run("export a.nmpack --error 0.1 -o cut.glb").ok();
    assert!(project.import("cut.glb").unwrap().geometries[0].triangle_count() < 500);
    project.run("export a.nmpack --error 0.1 -o a.glb").exits(1, &["a.glb", "left alone"]);
    assert!(project.read("a.glb") == ball(32).to_glb());
}

#[test]
fn results_and_messages_have_their_own_streams() {
    let project = Project::new();
    let run = project.asset("a.glb", &cube()).run("cook a.glb -o a.nmpack").exits(0, &["1 cooked"]);
    assert!(
        run.stdout.starts_with("a.nmpack: 12 triangles, 1 cluster,")
            && run.stdout.lines().count() == 1,
        "{run:?}"
    );
    let run = project.run("cook a.glb -o a.nmpack --force --quiet").ok();
    assert_eq!(run.stdout + &run.stderr, "");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let (project, mut gltf) = (Project::new(), cube());
    gltf.json["extensionsRequired"] = serde_json::json!(["\u{1b}[2J\nerror: forged"]);
    let run = project.asset("a.glb", &gltf).run("cook a.glb -o out -q").exits(1, &["forged"]);
    assert!(!run.stderr.contains('\u{1b}') && run.stderr.lines().count() == 1);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new();
    project.asset("a.glb", &cube()).run("cook a.glb -o a.nmpack").ok();
    for args in
        [&["stats", "a.nmpack", "--json"][..], &["completions", "bash"], &["report", "a.nmpack"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Run::of(project.command(NANOMESH, args).stdout(Stdio::from(writer))).ok().stderr,
            ""
        );
    }
}

#[test]
fn help_has_examples_and_completions_have_the_flags() {
    let project = Project::new();
    for command in ["", "cook ", "stats ", "diff ", "report ", "verify ", "export "] {
        assert_mentions(&project.run(&format!("{command}--help")).ok().stdout, &["Example"]);
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_mentions(
            &project.run(&format!("completions {shell}")).ok().stdout,
            &["merge-coefficient", "fail-on"],
        );
    }
}
