//! Flies a camera through the scenes of `cargo xtask bench bevy`, each drawn from its pack and then
//! with Bevy's meshlets, and prints a line of JSON for each: the median GPU milliseconds of a frame.

mod clock;
mod headless;
mod materials;
mod meshlets;

use std::path::{Path, PathBuf};

use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::pbr::experimental::meshlet::MeshletPlugin;
use bevy::prelude::*;
use nanomesh_bevy::runtime::{Asset, lighting::Gi};
use nanomesh_bevy::{Nanomesh, NanomeshCamera, Pack, PackRoot};

/// Bevy uploads its meshes and compiles its pipelines within these.
const WARM_FRAMES: usize = 20;
/// Streaming must settle within these.
const MOST_FRAMES: usize = 5000;

#[derive(serde::Deserialize)]
struct Flight {
    /// Beside the file.
    pack: PathBuf,
    /// Makes the pack's units metres.
    scale: f32,
    size: [u32; 2],
    fov: f32,
    /// The camera's transform in each frame.
    path: Vec<[f32; 16]>,
}

struct Stage<'a> {
    app: &'a mut App,
    flight: &'a Flight,
    camera: Entity,
    sun: Entity,
    target: Handle<Image>,
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins(headless::plugins(Path::new("."), false));
    app.add_plugins((MeshletPlugin { cluster_buffer_slots: 1 << 21 }, clock::ClockPlugin));
    headless::start(&mut app);
    // Bevy's meshlets have nothing like it.
    app.world().resource::<Nanomesh>().lock().renderer.settings.lighting.gi = Gi::Off;

    // All conversions start at once, since only the GPU is timed.
    let begin = |file: PathBuf| -> Result<_> {
        let flight: Flight = serde_json::from_slice(&std::fs::read(&file)?)?;
        let asset = Asset::open(file.with_file_name(&flight.pack))?;
        let (pack, scale) = (asset.pack().clone(), flight.scale);
        Ok((file, flight, asset, std::thread::spawn(move || meshlets::convert(&pack, scale))))
    };
    let all = std::env::args_os().skip(1).map(PathBuf::from).map(begin);
    for (file, flight, asset, conversion) in all.collect::<Result<Vec<_>>>()? {
        let mut stage = Stage::new(&mut app, &flight);
        let world = stage.app.world_mut();
        let pack = PackRoot(world.add_asset(Pack(asset.clone())));
        let root = world.spawn((pack, Transform::from_scale(Vec3::splat(flight.scale)))).id();
        let ours = stage.measure(&file.with_extension("nanomesh.ppm"), true)?;
        stage.app.world_mut().despawn(root);

        let parts = conversion.join().map_err(|_| "the conversion panicked")??;
        let root = meshlets::spawn(stage.app.world_mut(), asset.pack(), parts)?;
        let theirs = stage.measure(&file.with_extension("meshlets.ppm"), false)?;
        [root, stage.camera, stage.sun].into_iter().for_each(|it| _ = app.world_mut().despawn(it));
        println!(
            "{}",
            serde_json::json!({"pack": flight.pack, "nanomesh": ours, "meshlets": theirs})
        );
    }
    Ok(())
}

impl<'a> Stage<'a> {
    fn new(app: &'a mut App, flight: &'a Flight) -> Self {
        let target = headless::target(app, flight.size);
        let world = app.world_mut();
        let lens = Projection::Perspective(PerspectiveProjection {
            fov: flight.fov,
            near: 0.05,
            ..default()
        });
        let output =
            (RenderTarget::Image(target.clone().into()), Msaa::Off, Tonemapping::AcesFitted);
        let camera = world.spawn((NanomeshCamera, lens, output)).id();
        let sun =
            world.spawn(Transform::IDENTITY.looking_to(Vec3::new(-1.0, -2.0, 1.0), Vec3::Y)).id();
        Self { app, flight, camera, sun, target }
    }

    /// Without the sun's shadows, and with them.
    fn measure(&mut self, picture: &Path, streams: bool) -> Result<[f64; 2]> {
        let [plain, shadowed] = [false, true].map(|shadow_maps_enabled| -> Result<f64> {
            let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled, ..default() };
            self.app.world_mut().entity_mut(self.sun).insert(sun);
            (0..WARM_FRAMES).for_each(|_| _ = self.frame(0));
            (0..MOST_FRAMES)
                .find(|_| !streams || self.settles())
                .ok_or("streaming does not settle")?;
            let mut times = Vec::from_iter((0..self.flight.path.len()).map(|at| self.frame(at)));
            times.sort_by(f64::total_cmp);
            Ok(times[times.len() / 2])
        });
        headless::picture(self.app, &self.target, picture)?;
        Ok([plain?, shadowed?])
    }

    /// Draws a frame, and says whether more would change it.
    fn settles(&mut self) -> bool {
        self.frame(0);
        let state = self.app.world().resource::<Nanomesh>().lock();
        state.view(self.camera).is_some_and(|view| state.renderer.is_settled(view))
    }

    fn frame(&mut self, at: usize) -> f64 {
        let transform = Transform::from_matrix(Mat4::from_cols_array(&self.flight.path[at]));
        self.app.world_mut().entity_mut(self.camera).insert(transform);
        self.app.update();
        clock::last_frame(self.app)
    }
}
