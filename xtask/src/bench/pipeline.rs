//! The `nanomesh` command in a build: small files, large batches, and unusual assets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use nanomesh_fixtures::{Gltf, MeshId, Node, shapes, solids};
use nanomesh_format::Pack;

use super::extremes;
use super::files::generated;
use super::report::Target::{AtLeast, AtMost};
use super::report::{check, mib, quantile};
use super::usage::{Usage, measure};
use crate::shell;

/// What is measured where the targets name a core count.
const JOBS: &str = "2";
/// Rocks of a million triangles that, at the finest precision, fill a gigabyte.
const GIGABYTE_ROCKS: usize = 60;

#[derive(clap::Args)]
pub struct Options {
    /// Only times each subcommand on the extreme assets
    #[arg(long)]
    sweep: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let folder = tempfile::tempdir_in(shell::scratch("bench")?)?;
    sweep(folder.path())?;
    if options.sweep {
        return Ok(());
    }
    small_file(folder.path())?;
    corpus(folder.path())?;
    batches(folder.path())?;
    large_pack()
}

/// Runs `nanomesh` with the words of `line`, each `{}` being the next of `paths`.
fn nanomesh(line: &str, paths: &[&Path]) -> Result<Usage> {
    let mut paths = paths.iter().copied();
    let words = line
        .split(' ')
        .filter_map(|word| if word == "{}" { paths.next() } else { Some(Path::new(word)) });
    measure(Command::new(shell::binary("nanomesh")?).args(words).args(["--quiet", "--jobs", JOBS]))
}

fn median_wall(runs: usize, line: &str, paths: &[&Path]) -> Result<f64> {
    let walls = (0..runs).map(|_| Ok(nanomesh(line, paths)?.wall));
    Ok(quantile(walls.collect::<Result<Vec<_>>>()?, 0.5))
}

fn small_file(folder: &Path) -> Result<()> {
    let cube = generated("cube", || Ok(Gltf::of(&solids::cube(1.0))))?;
    let wall = median_wall(21, "cook {} -o {} --force", &[&cube, folder])?;
    check("a 12-triangle file", wall * 1e3, " ms", AtMost(20.0));
    Ok(())
}

fn corpus(folder: &Path) -> Result<()> {
    let corpus = shell::root().join("../shared/corpus");
    let Ok(entries) = fs::read_dir(&corpus) else {
        println!("  the corpus is not measured: {} is missing", corpus.display());
        return Ok(());
    };
    let is_valid =
        |path: &PathBuf| path.is_dir() && !path.ends_with("invalid") && !path.ends_with("LICENSES");
    let mut command = Command::new(shell::binary("nanomesh")?);
    command.arg("cook").args(entries.flatten().map(|entry| entry.path()).filter(is_valid));
    let usage =
        measure(command.args(["--quiet", "--jobs", JOBS, "-o"]).arg(folder.join("corpus")))?;
    check("the corpus", usage.wall, " s", AtMost(20.0));
    check("the corpus, cores busy", 50.0 * usage.cpu / usage.wall, "%", AtLeast(90.0));
    Ok(())
}

/// Each asset is a small rock padded to 1 MB. They are links to one file, which saves 10 GB and
/// changes nothing: every one is read, cooked and recorded by itself.
fn batches(folder: &Path) -> Result<()> {
    let mut gltf = Gltf::of(&shapes::rock(1, 1000));
    gltf.view(&vec![7; 1_000_000 - gltf.buffer.len()]);
    for (count, seconds) in [(1000, 0.3), (10_000, 3.0)] {
        let [original, inputs, packs] =
            ["original.glb", "assets", "packs"].map(|name| folder.join(format!("{count}-{name}")));
        gltf.write(&original);
        for asset in 0..count {
            let subfolder = inputs.join((asset / 100).to_string());
            fs::create_dir_all(&subfolder)?;
            fs::hard_link(&original, subfolder.join(format!("{asset}.glb")))?;
        }
        let cold = nanomesh("cook {} -o {}", &[&inputs, &packs])?;
        let what = format!("{count} assets, cold in {:.1} s, cores busy", cold.wall);
        check(&what, 50.0 * cold.cpu / cold.wall, "%", AtLeast(90.0));
        let unchanged = median_wall(5, "cook {} -o {}", &[&inputs, &packs])?;
        check(&format!("{count} assets, unchanged"), unchanged, " s", AtMost(seconds));
    }
    Ok(())
}

/// Cooks copies of one rock, each with an accessor of its own, until the pack has 1 GB. That takes
/// minutes, so the pack is kept for as long as it opens.
fn large_pack() -> Result<()> {
    let pack = shell::scratch("bench")?.join("gigabyte.nmpack");
    if Pack::open(&pack).is_err() {
        let source = generated("gigabyte", || {
            let mut gltf = Gltf::of(&shapes::rock(1, 1_000_000));
            let accessors = gltf.json["accessors"].clone();
            for _ in 1..GIGABYTE_ROCKS {
                let mut mesh = gltf.json["meshes"][0].clone();
                let position = &mut mesh["primitives"][0]["attributes"]["POSITION"];
                *position = gltf
                    .push("accessors", accessors[position.as_u64().unwrap_or(0) as usize].clone())
                    .into();
                let mesh = MeshId(gltf.push("meshes", mesh));
                gltf.node(Node::mesh(mesh));
            }
            Ok(gltf)
        })?;
        let finest = "--set position_bits=24 --set normal_bits=15 --set uv_bits=24";
        nanomesh(&format!("cook {{}} -o {{}} --no-state {finest}"), &[&source, &pack])?;
    }
    let what = format!("stats on a pack of {:.0} MiB", mib(pack.metadata()?.len()));
    check(&what, 1e3 * median_wall(9, "stats {} --json", &[&pack])?, " ms", AtMost(50.0));
    Ok(())
}

fn sweep(folder: &Path) -> Result<()> {
    println!(
        "\n  {:<22}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}{:>9}{:>10}",
        "seconds", "cook", "again", "stats", "diff", "report", "verify", "export", "peak MiB"
    );
    for (name, source) in extremes::all()? {
        let pack = folder.join(name).with_extension("nmpack");
        let runs = [
            nanomesh("cook {} -o {}", &[&source, &pack])?,
            nanomesh("cook {} -o {}", &[&source, &pack])?,
            nanomesh("stats {} --json", &[&pack])?,
            nanomesh("diff {} {}", &[&pack, &pack])?,
            nanomesh("report {}", &[&pack])?,
            nanomesh("verify {}", &[&pack])?,
            nanomesh("export {} --error 0 -o {}", &[&pack, &pack.with_extension("glb")])?,
        ];
        let walls = String::from_iter(runs.iter().map(|run| format!("{:>9.3}", run.wall)));
        println!("  {name:<22}{walls}{:>10.0}", mib(runs[0].peak_bytes));
    }
    Ok(())
}
