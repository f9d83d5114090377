//! `cargo xtask bench frame`: whole frames at one pixel of error, without shadows or GI.

pub mod bevy;
mod clock;
mod flight;
mod forward;
mod lods;
mod scenes;

use std::path::Path;

use anyhow::Result;
use nanomesh_format::{Pack, Pose};
use nanomesh_runtime::{Headless, Profile, Renderer};

use self::clock::Clock;
pub use self::flight::player;
use self::flight::{Flight, Medians};
use self::forward::{Detail, Forward, Instance};
use self::lods::Lod;
use self::scenes::{FRAMES, Scene};
use super::report::Target::{AtLeast, AtMost};
use super::report::{check, mib, quantile};
use crate::shell;

#[derive(clap::Args)]
pub struct Options {
    /// The scenes to fly through
    #[arg(default_values = ["field", "city", "swarm", "crowd", "materials"])]
    scenes: Vec<Scene>,
    /// The picture's height; it is 16:9
    #[arg(long, default_value_t = 1080)]
    height: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let clock = Clock::new(Headless::open(Renderer::device_descriptor)?)?;
    let size = [options.height * 16 / 9, options.height];
    println!("{} at {}×{}", clock.gpu.adapter.get_info().name, size[0], size[1]);
    options.scenes.iter().try_for_each(|&scene| match scene {
        Scene::Materials => materials(&clock, size),
        _ => compare(&clock, scene, size),
    })
}

fn fly<'a>(
    clock: &'a Clock,
    scene: Scene,
    path: &Path,
    profile: Profile,
    size: [u32; 2],
) -> Result<(Flight<'a>, Medians)> {
    let mut flight = Flight::new(clock, scene, profile, size)?;
    flight.open(path)?;
    flight.settle()?;
    let medians = flight.measure()?;
    save_picture(clock, &mut flight, &format!("{}-{profile:?}.ppm", scene.name()))?;
    Ok((flight, medians))
}

fn materials(clock: &Clock, size: [u32; 2]) -> Result<()> {
    println!("\none textured material, then 200");
    for profile in [Profile::Desktop, Profile::Mobile] {
        let shading = |scene: Scene| {
            fly(clock, scene, &scene.pack()?, profile, size)
                .map(|(_, time)| time.classify + time.shade)
        };
        let (one, many) = (shading(Scene::OneMaterial)?, shading(Scene::Materials)?);
        check("classification and shading", many / one, "×", AtMost(2.0));
    }
    Ok(())
}

fn compare(clock: &Clock, scene: Scene, size: [u32; 2]) -> Result<()> {
    let path = scene.pack()?;
    let pack = Pack::open(&path)?;
    let chains = lods::chains(&pack)?;
    let chain_bytes = chains.iter().flatten().map(Lod::bytes).sum::<usize>() as u64;
    println!(
        "\n{}: a pack of {:.1} MiB, against {:.1} MiB of discrete LODs",
        scene.name(),
        mib(pack.size()),
        mib(chain_bytes)
    );

    let fly = |profile| fly(clock, scene, &path, profile, size);
    let ((mut flight, desktop), (_, mobile)) = (fly(Profile::Desktop)?, fly(Profile::Mobile)?);
    let instances = instances(&pack, scene)?;
    let forward = Forward::new(&clock.gpu, &chains, instances, size);
    let [full, lods] =
        [Detail::Full, Detail::Lods].map(|detail| time_forward(clock, &forward, scene, detail));
    let (full, lods) = (full?, lods?);

    let (limit, factor) = match scene {
        Scene::Swarm => (2.0, 15.0),
        Scene::Crowd => (3.0, 10.0),
        _ => (1.5, 15.0),
    };
    if scene != Scene::Town {
        check("desktop, cull to shaded pixel", desktop.gpu, " ms", AtMost(limit));
    }
    check("mobile against full-detail forward draws", full / mobile.gpu, "×", AtLeast(factor));
    match scene {
        Scene::Swarm => check("CPU a frame", desktop.cpu, " ms", AtMost(0.5)),
        Scene::Town => check("mobile against discrete LODs", lods / mobile.gpu, "×", AtLeast(2.0)),
        Scene::City => {
            check("mobile against discrete LODs", lods / mobile.gpu, "×", AtLeast(2.0));
            streaming(&mut flight, &path)?;
        }
        _ => {}
    }
    Ok(())
}

/// Starts over with warm pipelines, nothing resident and a small pool.
fn streaming(flight: &mut Flight, path: &Path) -> Result<()> {
    flight.renderer.settings.pool_bytes = 64 << 20;
    check("first picture after opening", flight.open(path)?, " ms", AtMost(100.0));
    let frames = flight.fly()?;
    let times = || frames.iter().map(|(time, _)| time.cpu + time.gpu);
    println!(
        "  streaming into 64 MiB: median {:.2} ms, worst {:.2} ms, CPU and GPU in turn",
        quantile(times(), 0.5),
        quantile(times(), 1.0)
    );
    check(
        "worst frame over the median",
        quantile(times(), 1.0) / quantile(times(), 0.5),
        "×",
        AtMost(2.0),
    );
    Ok(())
}

fn time_forward(clock: &Clock, forward: &Forward, scene: Scene, detail: Detail) -> Result<f64> {
    let (mut times, mut triangles) = (Vec::new(), Vec::new());
    for frame in (0..FRAMES).step_by(if detail == Detail::Full { 48 } else { 4 }) {
        times.push(
            clock
                .time(|encoder| {
                    triangles.push(forward.draw(encoder, &scene.camera(frame), detail) as f64);
                    Ok(())
                })?
                .gpu,
        );
    }
    let (name, time) = (
        if detail == Detail::Full { "full detail" } else { "discrete LODs" },
        quantile(times, 0.5),
    );
    println!(
        "  forward, {name}: {time:.2} ms GPU; {:.2}M triangles",
        quantile(triangles, 0.5) * 1e-6
    );
    Ok(time)
}

/// What the peers draw. Characters hold the poses of the first frame.
fn instances(pack: &Pack, scene: Scene) -> Result<Vec<Instance>> {
    let (table, graph, mut instances) = (pack.table(), &pack.table().graph, Vec::new());
    for (index, place) in (0..).map_while(|index| scene.copy(index)).enumerate() {
        let pose =
            if scene != Scene::Crowd { Pose::rest(graph) } else { player(index, 0).pose(graph)? };
        let world_from_nodes = pose.world_from_nodes(graph);
        instances.extend(graph.placements(0, &world_from_nodes).iter().map(|placement| {
            let geometry = table.meshes[placement.mesh.index()].geometry.index();
            let world_from_mesh = place * placement.world_from_mesh;
            let matrices = match placement.skin {
                Some(skin) => graph.skins[skin.index()]
                    .world_from_mesh(&world_from_nodes)
                    .map(|joint| world_from_mesh * joint)
                    .collect(),
                None => vec![world_from_mesh],
            };
            let world_bounds = table.geometries[geometry].info.bounds.transformed(&world_from_mesh);
            Instance { geometry, world_bounds, scale: world_from_mesh.x_axis.length(), matrices }
        }));
    }
    Ok(instances)
}

/// Saves the last frame, to check by eye what was timed.
fn save_picture(clock: &Clock, flight: &mut Flight, name: &str) -> Result<()> {
    let (size, pixels) =
        (flight.view.size(), clock.gpu.screenshot(&mut flight.renderer, &mut flight.view));
    let header = format!("P6 {} {} 255\n", size.x, size.y);
    Ok(std::fs::write(
        shell::scratch("bench")?.join(name),
        [header.as_bytes(), pixels.as_flattened()].concat(),
    )?)
}
