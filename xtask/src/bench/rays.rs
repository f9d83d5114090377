//! `cargo xtask bench rays`: ray casts and collision meshes, on one thread.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Gltf, Rng, character, shapes};
use nanomesh_format::{Aabb, MeshId};
use nanomesh_runtime::{Asset, PackId, Player, Ray, Scene};

use super::files::{cooked, cooked_aside, generated};
use super::report::Target::AtMost;
use super::report::{check, quantile};

/// Enough that the triangles which they meet do not stay in the processor's caches.
const RAYS: usize = 100_000;
/// Rays that are timed together. The median of such batches leaves out the system's pauses.
const BATCH: usize = 10;

#[derive(clap::Args)]
pub struct Options {
    /// The glTF to cast into
    #[arg(default_value = "../shared/production/time-machine.glb")]
    file: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let pack = cooked_aside(&options.file)?;
    println!("{}", options.file.display());
    [0.0, 1e-3].into_iter().try_for_each(|share| model(&pack, share))?;

    let rock = cooked(&generated("pebble", || Ok(Gltf::of(&shapes::rock(1, 200))))?)?;
    let [few, many] = [1000, 100_000].map(|count| field(&rock, count));
    check("a move and a ray among 100 times the instances", many? / few?, "×", AtMost(5.0));
    skinned(&cooked(&generated("extra", || Ok(character::character(2000, 20)))?)?)
}

fn load(path: &Path) -> Result<(Scene, PackId)> {
    let mut scene = Scene::new();
    let pack = scene.add_pack(Asset::open(path)?)?;
    Ok((scene, pack))
}

/// From a sphere around the box to a point within it.
fn aimed(bounds: Aabb, rng: &mut Rng) -> Ray {
    let from = bounds.center() + rng.direction() * bounds.size().length();
    Ray::new(from, bounds.center() + rng.vec3(-0.5..0.5) * bounds.size() - from)
}

fn milliseconds<T>(call: impl FnOnce() -> T) -> (f64, T) {
    let (start, result) = (Instant::now(), call());
    (start.elapsed().as_secs_f64() * 1e3, result)
}

/// The microseconds of a call, given its number.
fn each(count: usize, mut call: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let batch = |first| {
        let (time, result) = milliseconds(|| (first..first + BATCH).try_for_each(&mut call));
        result.map(|()| time * 1e3 / BATCH as f64)
    };
    let times = (0..count / BATCH).map(|index| index * BATCH).map(batch);
    Ok(quantile(times.collect::<Result<Vec<_>>>()?, 0.5))
}

/// At an error of `share` of the diagonal. Only rays that hit are timed, since misses are quicker.
fn model(path: &Path, share: f32) -> Result<()> {
    let ((mut scene, pack), mut rng) = (load(path)?, Rng::new(1));
    scene.spawn(pack, Affine3A::IDENTITY)?;
    let bounds = scene.bounds();
    let (error, mut hits, mut cold) = (share * bounds.size().length(), Vec::new(), Vec::new());
    for _ in 0..10 * RAYS {
        let ray = aimed(bounds, &mut rng);
        let (time, hit) = milliseconds(|| scene.cast_ray(ray, error));
        cold.push(time);
        hits.extend(hit?.map(|_| ray));
        if hits.len() == RAYS {
            break;
        }
    }
    let warm = each(hits.len(), |at| scene.cast_ray(hits[at], error)?.map(drop).context("no hit"))?;
    let (welding, triangles) = milliseconds(|| {
        let meshes = scene.instances().map(|(id, _)| scene.collision_mesh(id, error));
        meshes.map(|mesh| Ok(mesh?.triangles.len())).sum::<Result<usize>>()
    });
    println!(
        "  error {share} of the diagonal: collision meshes of {} triangles in {welding:.0} ms; \
         the slowest cold ray {:.1} ms",
        triangles?,
        quantile(cold, 1.0)
    );
    check("a ray that hits, warm", warm, " µs", AtMost(10.0));
    Ok(())
}

/// Returns the microseconds to move one of `count` rocks and cast a ray at it.
fn field(path: &Path, count: usize) -> Result<f64> {
    let ((mut scene, pack), mut rng) = (load(path)?, Rng::new(2));
    let side = 4.0 * (count as f32).sqrt();
    let mut anywhere = || Affine3A::from_translation(rng.vec3(0.0..side).with_y(0.0));
    let rocks = (0..count).map(|_| scene.add_instance(pack, MeshId(0), anywhere()));
    let rocks = rocks.collect::<Result<Vec<_>, _>>()?;
    let (first, hit) = milliseconds(|| scene.cast_ray(Ray::new(Vec3::Y, Vec3::X), 0.0));
    hit?;
    let time = each(RAYS, |at| {
        let place = anywhere();
        scene.set_transform(rocks[at % count], place)?;
        let ray = Ray::new(place.transform_point3(Vec3::splat(5.0)), Vec3::NEG_ONE);
        scene.cast_ray(ray, 0.0)?.map(drop).context("no hit")
    })?;
    println!("{count} instances: the first ray {first:.1} ms, a move and a ray {time:.1} µs");
    Ok(time)
}

fn skinned(path: &Path) -> Result<()> {
    let ((mut scene, pack), mut rng) = (load(path)?, Rng::new(3));
    let (hero, mut player) = (scene.spawn(pack, Affine3A::IDENTITY)?, Player::looping(0));
    let bounds = scene.bounds();
    let time = each(RAYS / 50, |_| {
        player.advance(1.0 / 60.0);
        scene.animate(hero, &player)?;
        Ok(scene.cast_ray(aimed(bounds, &mut rng), 0.0).map(drop)?)
    })?;
    println!("a character of 2,000 triangles: a new pose and a ray {time:.0} µs");
    Ok(())
}
