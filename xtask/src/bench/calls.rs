//! `cargo xtask bench calls`: the CPU's side of the runtime, with default settings.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use glam::{Affine3A, Vec3};
use nanomesh_fixtures::{Gltf, Material, character, shapes};
use nanomesh_format::{MaterialId, MeshId};
use nanomesh_runtime::{Asset, Camera, Headless, Light, PackId, Player, Renderer, View};

use super::extremes;
use super::files::{cooked, generated};
use super::report::Target::AtMost;
use super::report::{check, quantile};

/// Frames whose median is taken.
const FRAMES: usize = 9;

/// Named times, in the order of the calls.
#[derive(Default)]
struct Row(Vec<(&'static str, f64)>);

impl Row {
    /// Notes the milliseconds that `call` takes.
    fn time<T>(&mut self, name: &'static str, call: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), call());
        self.0.push((name, start.elapsed().as_secs_f64() * 1e3));
        result
    }

    fn print(&self, title: &str, factor: f64) {
        let cells = self.0.iter().map(|(name, time)| format!("{name} {:.3}", time * factor));
        println!("  {title}: {}", Vec::from_iter(cells).join(", "));
    }
}

struct Game {
    gpu: Headless,
    renderer: Renderer,
    view: View,
    camera: Camera,
}

pub fn run() -> Result<()> {
    let mut game = start_up()?;
    println!("\nms a call; `frame` is `update` and `render` without the GPU's work");
    for (name, source) in extremes::all()? {
        game.asset(&cooked(&source)?)?.print(name, 1.0);
    }
    println!("\nµs an instance");
    let rock = cooked(&generated("pebble", || Ok(Gltf::of(&shapes::rock(1, 200))))?)?;
    let [few, many] = [10_000, 100_000].map(|count| {
        let row = game.instances(&rock, count)?;
        row.print(&format!("{count} instances"), 1e3 / f64::from(count));
        anyhow::Ok(row.0.iter().map(|call| call.1).sum::<f64>())
    });
    check("time at ten times the instances", many? / few?, "×", AtMost(15.0));
    let figure = cooked(&generated("extra", || Ok(character::character(2000, 20)))?)?;
    let crowd = game.crowd(&figure, 1000)?;
    crowd.print("1000 characters of 15 joints, ms", 1.0);
    check(
        "CPU a frame, animating and updating them",
        crowd.0[0].1 + crowd.0[1].1,
        " ms",
        AtMost(1.0),
    );
    println!("\npacks of two or three textured materials each, 50 materials in view");
    let [few, many] = [200, 2000].map(|packs| game.library(packs));
    let (few, many) = (few?, many?);
    println!("  with 200 packs: {few:.2} ms");
    check("CPU a frame with 2,000 packs and 5,000 materials", many, " ms", AtMost(0.5));
    Ok(())
}

/// The first frame compiles the pipelines, as far as the driver has not cached them.
fn start_up() -> Result<Game> {
    let (mut row, pack) = (Row::default(), cooked(&extremes::all()?[0].1)?);
    let gpu = row.time("device", || Headless::open(Renderer::device_descriptor))?;
    let renderer = row.time("renderer", || Renderer::new(&gpu.adapter, &gpu.device, &gpu.queue))?;
    let camera = Camera::look_at(Vec3::new(2.0, 2.0, 3.0), Vec3::ZERO, 0.8);
    let mut game = Game { gpu, renderer, view: View::new(320, 180), camera };
    let pack = game.load(&pack)?;
    game.renderer.scene.spawn(pack, Affine3A::IDENTITY)?;
    let recording = row.time("first frame", || game.frame())?;
    row.0.push(("its recording", recording));
    row.print(&format!("start-up on {}, ms", game.gpu.adapter.get_info().name), 1.0);
    Ok(game)
}

impl Game {
    /// Makes `path` the only pack of a sunlit scene.
    fn load(&mut self, path: &Path) -> Result<PackId> {
        self.empty();
        Ok(self.renderer.scene.add_pack(Asset::open(path)?)?)
    }

    fn empty(&mut self) {
        self.renderer.scene.clear();
        self.renderer.scene.add_light(Light::sun(Vec3::new(-1.0, -2.0, -1.0), Vec3::splat(3.0)));
    }

    /// Draws a frame, and returns the milliseconds that recording it took.
    fn frame(&mut self) -> Result<f64> {
        self.gpu.submit(|encoder| {
            let start = Instant::now();
            self.renderer.update(encoder);
            self.renderer.render(encoder, &mut self.view, &self.camera)?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        })
    }

    fn median_frame(&mut self) -> Result<f64> {
        Ok(quantile((0..FRAMES).map(|_| self.frame()).collect::<Result<Vec<_>>>()?, 0.5))
    }

    fn update(&mut self, row: &mut Row, name: &'static str) {
        self.gpu.submit(|encoder| row.time(name, || self.renderer.update(encoder)));
    }

    fn asset(&mut self, path: &Path) -> Result<Row> {
        self.empty();
        let (mut row, scene) = (Row::default(), &mut self.renderer.scene);
        let asset = row.time("open", || Asset::open(path))?;
        let has_clips = !asset.pack().table().graph.clips.is_empty();
        let pack = row.time("add_pack", || scene.add_pack(asset))?;
        let model = row.time("spawn", || scene.spawn(pack, Affine3A::IDENTITY))?;
        self.camera = Camera::framing(scene.bounds(), Vec3::NEG_ONE, 0.8, 16.0 / 9.0);
        self.update(&mut row, "first update");
        row.0.push(("frame", self.median_frame()?));
        self.gpu.submit(|encoder| {
            row.time("pick", || self.renderer.pick(encoder, &self.view, [160, 90]));
            row.time("prefetch", || self.renderer.prefetch(encoder, &mut self.view, &self.camera));
        });
        row.time("stats", || self.renderer.stats(&self.view));
        let scene = &mut self.renderer.scene;
        row.time("find_node", || scene.find_node(model, "no such node"));
        if has_clips {
            row.time("animate", || scene.animate(model, &Player::looping(0).at(400.0)))?;
        }
        row.time("move_model", || scene.move_model(model, Affine3A::from_translation(Vec3::X)))?;
        row.0.push(("frame after it", self.frame()?));
        let scene = &mut self.renderer.scene;
        let material = scene.pack_material(pack, MaterialId(0))?;
        row.time("edit_material", || scene.edit_material(material, |m| m.unlit = true))?;
        row.time("show_model", || scene.show_model(model, false))?;
        row.time("despawn", || scene.despawn(model))?;
        row.time("remove_pack", || scene.remove_pack(pack))?;
        Ok(row)
    }

    fn instances(&mut self, path: &Path, count: u32) -> Result<Row> {
        let (mut row, pack) = (Row::default(), self.load(path)?);
        let scene = &mut self.renderer.scene;
        let add = |index| scene.add_instance(pack, MeshId(0), on_grid(index, 0.0));
        let ids: Vec<_> =
            row.time("add_instance", || (0..count).map(add).collect::<Result<_, _>>())?;
        self.update(&mut row, "update");
        let scene = &mut self.renderer.scene;
        let lift = |(index, &id)| scene.set_transform(id, on_grid(index, 1.0));
        row.time("set_transform", || (0..).zip(&ids).try_for_each(lift))?;
        let material = scene.copy_material(scene.pack_material(pack, MaterialId(0))?).ok();
        row.time("set_material", || {
            ids.iter().try_for_each(|&id| scene.set_material(id, None, material))
        })?;
        self.update(&mut row, "update");
        let scene = &mut self.renderer.scene;
        row.time("set_visible", || ids.iter().try_for_each(|&id| scene.set_visible(id, false)))?;
        row.time("remove_instance", || ids.iter().try_for_each(|&id| scene.remove_instance(id)))?;
        self.update(&mut row, "update");
        Ok(row)
    }

    /// The median recording of a frame under a swaying camera, with the first 20 packs in view.
    fn library(&mut self, packs: u32) -> Result<f64> {
        self.empty();
        for index in 0..packs {
            let source = generated(&format!("prop-{index}"), || Ok(prop(index)))?;
            let pack = self.renderer.scene.add_pack(Asset::open(cooked(&source)?)?)?;
            let row = Vec3::new((index % 20) as f32 * 3.0, 0.0, (index / 20).min(1) as f32 * 60.0);
            let place = Affine3A::from_translation(row + Vec3::Z * (index / 20) as f32 * 3.0);
            self.renderer.scene.spawn(pack, place)?;
        }
        let frame = |number: usize| {
            let eye = Vec3::new(30.0 + (number as f32 * 0.1).sin(), 5.0, 50.0);
            self.camera = Camera::look_at(eye, Vec3::X * 30.0, 0.8);
            self.frame()
        };
        let times = (0..20 * FRAMES).map(frame).collect::<Result<Vec<_>>>()?;
        let sets = self.renderer.stats(&self.view).texture_sets_drawn;
        // Far fields share one more.
        anyhow::ensure!((50..=51).contains(&sets), "{sets} sets of textures were drawn");
        Ok(quantile(times[10 * FRAMES..].to_vec(), 0.5))
    }

    /// The times are those of the last of a few frames, when nothing is being allocated any more.
    fn crowd(&mut self, path: &Path, count: u32) -> Result<Row> {
        let (mut row, pack) = (Row::default(), self.load(path)?);
        let spawn = |index| self.renderer.scene.spawn(pack, on_grid(index, 0.0));
        let models = (0..count).map(spawn).collect::<Result<Vec<_>, _>>()?;
        for frame in 0..FRAMES {
            row = Row::default();
            let mut players =
                Vec::from_iter((0..models.len()).map(|index| super::frame::player(index, frame)));
            for name in ["animate", "animate in a cross-fade"] {
                let pose = |(&model, player)| self.renderer.scene.animate(model, player);
                row.time(name, || models.iter().zip(&players).try_for_each(pose))?;
                players.iter_mut().for_each(|player| player.cross_fade(0, 1.0));
                self.update(&mut row, "update");
            }
        }
        Ok(row)
    }
}

/// Two or three rocks, each with a texture that no other prop has.
fn prop(index: u32) -> Gltf {
    let mut gltf = Gltf::new();
    for part in 0..2 + index % 2 {
        let color = [index as u8, (index >> 8) as u8, 60 * part as u8, 255];
        let base_color_texture = Some(gltf.texture([64; 2], |_, _| color));
        let rock = shapes::rock(1, 600).translated(Vec3::Y * 2.0 * part as f32);
        gltf.add(&rock, &Material { base_color_texture, ..Material::matte([1.0; 3]) });
    }
    gltf
}

fn on_grid(index: u32, height: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new((index % 300) as f32, height, (index / 300) as f32) * 3.0)
}
