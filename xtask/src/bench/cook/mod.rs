//! `cargo xtask bench cook`.

mod clips;
mod cuts;
mod peer;
mod production;
mod quality;
mod strain;
mod textures;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use nanomesh_cooker::internals::{Rig, Source, cook_geometry, import};
use nanomesh_cooker::stats::PackStats;
use nanomesh_cooker::{MergeCoefficient, Settings};
use nanomesh_fixtures::{Gltf, Mesh, character, city::City, shapes};
use nanomesh_format::{GeometryId, Pack};

use super::dragon;
use super::files::generated;
use super::report::{Target, check, mib};
use super::usage::{Usage, measure, thread_time};
use crate::shell;

/// Each time is the least of this many runs, ours and the peer's in turn.
const RUNS: usize = 3;
/// Speed and fill have targets from this many triangles up.
const DENSE: u64 = 90_000;
/// Cuts are compared up to this many.
const MAX_COMPARED: u64 = 2_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// glTF files to measure as well
    files: Vec<PathBuf>,
    /// Measures only those files and the production set, and nothing generated
    #[arg(long)]
    only: bool,
    /// Leaves out the generated meshes that are compared with the peer
    #[arg(long)]
    no_peer: bool,
    /// The folder that holds the production set, in `production` and `corpus`
    #[arg(long)]
    assets: Option<PathBuf>,
    /// Also cooks 35 million triangles, which needs 6 GiB of memory
    #[arg(long)]
    huge: bool,
}

/// What is compared across the production set. Speeds are times faster than the peer.
struct Figures {
    whole: f64,
    /// The same by CPU time, as if both cores were busy throughout.
    whole_at_best: f64,
    hierarchy: f64,
    cuts: cuts::Ratios,
    /// Of geometry, for each source triangle.
    bytes: f64,
}

pub fn run(options: &Options) -> Result<()> {
    options.assets.as_deref().map(production::run).transpose()?;
    let mut files = if options.only || options.no_peer { Vec::new() } else { standard_files()? };
    files.extend(options.files.iter().cloned());
    for file in &files {
        compare(file).with_context(|| file.display().to_string())?;
    }
    if !options.only {
        strain::run()?;
        animated()?;
        merge_coefficients()?;
    }
    if options.huge {
        scaling()?;
    }
    Ok(())
}

fn standard_files() -> Result<Vec<PathBuf>> {
    let mesh = |name, generate: fn() -> Mesh| generated(name, || Ok(Gltf::of(&generate())));
    Ok(vec![
        dragon::glb(1)?,
        dragon::glb(2)?,
        mesh("gearbox", || shapes::gearbox(1, 48))?,
        mesh("rock", || shapes::rock(1, 400_000))?,
        mesh("terrain", || shapes::terrain(1, [0, 0], 512, 0.1))?,
        mesh("tree", || shapes::crown(1, 100_000))?,
        generated("town", || {
            Ok(City { blocks: 16, designs: 256, triangles: 2000, materials: 50 }.scene())
        })?,
    ])
}

fn pack_path(file: &Path) -> Result<PathBuf> {
    Ok(shell::scratch("bench")?
        .join(file.file_name().context("no file name")?)
        .with_extension("nmpack"))
}

/// One whole `nanomesh cook` on two cores.
fn cook(file: &Path) -> Result<Usage> {
    cook_with(file, &["--force".as_ref()])
}

/// The same with the textures from a cache, as after an edit to a mesh. A setting that changes
/// nothing keeps the pack itself from being found there.
fn cook_but_textures(file: &Path) -> Result<Usage> {
    let cache = tempfile::tempdir_in(shell::scratch("bench")?)?;
    let flags = ["--cache".as_ref(), cache.path().as_os_str()];
    cook_with(file, &flags)?;
    let no_change = ["--set", "alpha_modes.no_such_material='mask'"].map(OsStr::new);
    cook_with(file, &[flags, no_change].concat())
}

fn cook_with(file: &Path, flags: &[&OsStr]) -> Result<Usage> {
    let pack = pack_path(file)?;
    if pack.exists() {
        std::fs::remove_file(&pack)?;
    }
    let mut command = Command::new(shell::binary("nanomesh")?);
    measure(command.args(["cook", "--jobs", "2", "-o"]).args([&pack, file]).args(flags))
}

fn fastest(runs: impl IntoIterator<Item = Usage>) -> Usage {
    runs.into_iter().min_by(|a, b| a.wall.total_cmp(&b.wall)).expect("there are runs")
}

/// Prints the seconds that `clod_build` alone takes.
pub fn time_peer(file: &Path) -> Result<()> {
    let inputs: Vec<_> =
        import(file, &Settings::default())?.geometries.iter().map(peer::Input::new).collect();
    print!("{}", thread_time(|| inputs.iter().for_each(|input| input.build_with(|_, _| 0))));
    Ok(())
}

fn run_peer(file: &Path) -> Result<Usage> {
    let usage = measure(Command::new(shell::binary("xtask")?).args(["bench", "clod"]).arg(file))?;
    let seconds = usage.output.parse()?;
    Ok(Usage { wall: seconds, cpu: seconds, ..usage })
}

/// Seconds for the geometry stage on one core, welding and encoding included.
fn hierarchy_alone(source: &Source) -> Result<f64> {
    let mesh_geometries: Vec<_> = source.table.meshes.iter().map(|mesh| mesh.geometry).collect();
    let rig = Rig { graph: &source.table.graph, mesh_geometries: &mesh_geometries };
    let cook = || drop(cook_geometry(&source.geometries, rig, &Default::default(), &|_| {}));
    Ok(rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| thread_time(cook)))
}

fn compare(file: &Path) -> Result<Figures> {
    let source = import(file, &Settings::default())?;
    let runs: Vec<_> = (0..RUNS)
        .map(|_| Ok(((cook_but_textures(file)?, run_peer(file)?), hierarchy_alone(&source)?)))
        .collect::<Result<_>>()?;
    let ((ours, peer), alone): ((Vec<_>, Vec<_>), Vec<_>) = runs.into_iter().unzip();
    let (ours, peer, alone) =
        (fastest(ours), fastest(peer), alone.into_iter().fold(f64::MAX, f64::min));

    let pack = Pack::open(pack_path(file)?)?;
    let (table, triangles) =
        (pack.table(), source.geometries.iter().map(|g| g.triangle_count() as u64).sum::<u64>());
    println!(
        "\n{}: {triangles} triangles in {} geometries",
        file.display(),
        table.mesh_geometries().len()
    );
    for (name, usage) in [("nanomesh cook", &ours), ("clod_build", &peer)] {
        println!(
            "  {name:13} {:7.3} s, {:7.3} s of CPU, {:5.0} MiB at peak",
            usage.wall,
            usage.cpu,
            mib(usage.peak_bytes)
        );
    }
    let bytes = PackStats::of(&pack).bytes.geometry;
    let levels = || table.mesh_geometries().iter().flat_map(|geometry| geometry.levels.iter());
    let per_cluster =
        |count: f64| count / levels().map(|level| f64::from(level.clusters)).sum::<f64>();
    let roots =
        table.pages.iter().filter(|page| page.root).map(|page| page.info.clusters).sum::<u32>();
    println!(
        "  {bytes} geometry bytes, {:.2} a triangle; {:.1} vertices a cluster; {roots} root clusters",
        bytes as f64 / triangles as f64,
        per_cluster(levels().map(|level| f64::from(level.vertices)).sum())
    );
    if file.ends_with("dragon.glb") {
        check(
            "geometry bytes per source triangle",
            bytes as f64 / triangles as f64,
            "",
            Target::AtMost(7.8),
        );
    }
    if triangles >= DENSE {
        check(
            "whole cook on two cores against clod_build",
            peer.wall / ours.wall,
            "×",
            Target::AtLeast(2.0),
        );
        check(
            "hierarchy on one core against clod_build",
            peer.wall / alone,
            "×",
            Target::AtLeast(1.3),
        );
        check(
            "work done while a core idles",
            100.0 * (2.0 * ours.wall / ours.cpu - 1.0).min(1.0),
            "%",
            Target::AtMost(10.0),
        );
        check(
            "triangles per cluster",
            per_cluster(levels().map(|level| f64::from(level.triangles)).sum()),
            "",
            Target::AtLeast(122.0),
        );
    }
    let is_compared = (1..=MAX_COMPARED).contains(&triangles);
    let cuts = is_compared.then(|| cuts::compare(&pack, &source.geometries)).transpose()?;
    Ok(Figures {
        whole: peer.wall / ours.wall,
        whole_at_best: 2.0 * peer.cpu / ours.cpu,
        hierarchy: peer.wall / alone,
        cuts: cuts.unwrap_or_default(),
        bytes: bytes as f64 / triangles as f64,
    })
}

fn animated() -> Result<()> {
    let still = generated("figure", || {
        Ok(Gltf::of(&Mesh { influences: Vec::new(), ..character::body(100_000) }))
    })?;
    let moving = generated("character", || Ok(character::character(100_000, 20)))?;
    let time = |file| {
        (0..RUNS).map(|_| cook(file)).collect::<Result<Vec<_>>>().map(|runs| fastest(runs).wall)
    };
    let (still, moving) = (time(&still)?, time(&moving)?);
    println!(
        "\na character of 100,000 triangles: {still:.3} s static, {moving:.3} s with 20 clips"
    );
    check("time with clips over static", moving / still, "×", Target::AtMost(2.0));
    Ok(())
}

/// What a steeper merge saves, and the triangles that it costs at equal thresholds.
fn merge_coefficients() -> Result<()> {
    println!(
        "\nthe dragon by merge coefficient; drawn triangles are a geometric mean over thresholds"
    );
    for base in [2.0, 3.0, 4.0, 8.0] {
        let mut settings = Settings::default();
        settings.geometry.merge_coefficient = MergeCoefficient::Base(base);
        let pack = nanomesh_cooker::cook(dragon::glb(1)?, &settings)?.open()?;
        let geometry = &pack.table().geometries[0];
        let drawn = |step: i32| {
            let error = geometry.info.bounds.size().length() * 3e-4 * 1.5f32.powi(step);
            let cut = pack.cut(GeometryId(0), |_, group| group.selection_error > error)?;
            Ok((cut.iter().map(|entry| entry.cluster.triangles.len()).sum::<usize>() as f64).ln())
        };
        let drawn = ((0..12).map(drawn).sum::<Result<f64>>()? / 12.0).exp();
        println!(
            "  base {base}: {} levels, {:.2} MiB, {drawn:.0} triangles drawn",
            geometry.levels.len(),
            mib(pack.size())
        );
    }
    Ok(())
}

/// Ten dragons of 3.5 million triangles as one mesh, against one of them.
fn scaling() -> Result<()> {
    let huge = generated("dragon-x40", || {
        let one = shapes::subdivided(&dragon::mesh()?, 2);
        Ok(Gltf::of(
            &(0..10)
                .map(|index| one.clone().translated(glam::Vec3::Z * 0.1 * index as f32))
                .collect(),
        ))
    })?;
    let (small, large) = (cook(&dragon::glb(2)?)?, cook(&huge)?);
    let triangles = Pack::open(pack_path(&huge)?)?.table().geometries[0].info.source_triangles;
    println!(
        "\n{triangles} triangles: {:.1} s, {:.0} MiB at peak; a tenth of them: {:.2} s",
        large.wall,
        mib(large.peak_bytes),
        small.wall
    );
    check("time at ten times the size", large.wall / small.wall, "×", Target::AtMost(11.0));
    check(
        "memory per triangle",
        large.peak_bytes as f64 / f64::from(triangles),
        " bytes",
        Target::AtMost(100.0),
    );
    Ok(())
}
