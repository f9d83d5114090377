//! `cargo xtask bench lighting`: the accuracy, memory and time of shadows and both tracers.

#[path = "../../../runtime/tests/lighting/measure.rs"]
mod measure;
#[path = "../../../runtime/tests/lighting/rig.rs"]
mod rig;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use glam::{Affine3A, Quat, Vec3};
use nanomesh_fixtures::{Gltf, demo, rooms};
use nanomesh_runtime::lighting::Gi;
use nanomesh_runtime::{Headless, Light, Profile, Renderer, Sky};
use serde_json::Value;

use super::report::Target::AtMost;
use super::report::{check, quantile};
use super::scenes;
use rig::{Picture, Rig};

/// Metres in 60 frames.
const WALK: f32 = 1.5;
/// Radians a frame, which is a day in a minute.
const SUN_STEP: f32 = 0.002;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the path-traced scenes; without it, accuracy is not measured
    #[arg(long)]
    references: Option<PathBuf>,
    /// Measures accuracy alone, which needs no fast GPU
    #[arg(long, requires = "references")]
    accuracy_only: bool,
    /// Scene files with cooked packs, to be timed whole with the sun and the camera moving
    #[arg(long, num_args = 1..)]
    scenes: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let gpu = Headless::open(Renderer::device_descriptor)?;
    println!("{}", gpu.adapter.get_info().name);
    if let Some(folder) = &options.references {
        accuracy(&gpu, folder, Gi::Bricks, [10.0, 0.1]);
        accuracy(&gpu, folder, Gi::Cones, [25.0, 5.0]);
        real_time(&gpu, folder);
    }
    if !options.accuracy_only {
        speed(&gpu);
        stability(&gpu);
        options.scenes.iter().try_for_each(|scene| whole_frame(scene))?;
    }
    Ok(())
}

fn percent(share: f32) -> f64 {
    f64::from(share) * 100.0
}

fn accuracy(gpu: &Headless, folder: &Path, gi: Gi, [most_error, most_leak]: [f64; 2]) {
    println!("{} against the path tracer", gi.name());
    let file = |name: &str| folder.join(name).with_extension("glb");
    for (how, turn) in measure::turns() {
        for (name, sky) in measure::REFERENCES {
            let picture = measure::render_reference(gpu, gi, &file(name), sky, turn);
            let error = percent(measure::indirect_error(&picture, &file(name)));
            check(&format!("error in {name}, {how}"), error, "%", AtMost(most_error));
        }
        let sealed = measure::render_reference(gpu, gi, &file("sealed"), [1.0; 3], turn);
        let leak = percent(sealed.mean() / measure::SUNROOM_MEAN);
        check(&format!("leak in sealed, {how}"), leak, "%", AtMost(most_leak));
    }
}

fn real_time(gpu: &Headless, folder: &Path) {
    let (name, sky) = measure::LEVEL;
    let file = folder.join(name).with_extension("glb");
    let error = |picture: &Picture| percent(measure::indirect_error(picture, &file));
    let still = measure::render_reference(gpu, Gi::Bricks, &file, sky, Affine3A::IDENTITY);
    println!("bricks in {name}");
    check("error of a still", error(&still), "%", AtMost(10.0));
    for profile in [Profile::Desktop, Profile::Mobile] {
        println!("bricks in real time, {}", profile.name());
        let [standing, walking] =
            [0.0, WALK].map(|it| measure::render_live(gpu, profile, (&file, sky), it));
        check(&format!("error in {name} after 60 frames"), error(&standing), "%", AtMost(10.0));
        check(
            "more, arriving at a walk",
            error(&walking) - error(&standing),
            " points",
            AtMost(3.0),
        );
        let gap = percent((still.mean() / standing.mean() - 1.0).abs());
        check("brightness of the still against that", gap, "%", AtMost(5.0));
        let rig = || {
            let mut rig = Rig::new(gpu, Gi::Bricks, [320, 180]);
            (rig.renderer.settings.profile, rig.lighting().offline) = (profile, false);
            rig
        };
        let land = percent(measure::land_difference(rig));
        check("a room in 8 km of land against the same in 100 m", land, "%", AtMost(10.0));
        let left = percent(measure::afterglow(&mut rig()));
        check("light left 10 frames after a lamp goes out", left, "%", AtMost(5.0));
    }
}

/// A scene with more lamps than get full maps is timed under a still sun, and has less time.
fn whole_frame(scene: &Path) -> Result<()> {
    let fly = |more: &[&str]| scenes::fly(scene, ("desktop", "1920x1080"), more);
    let turning = fly(&["--turn-sun", &(SUN_STEP.to_degrees() * 240.0).to_string()])?;
    let clock = |report: &Value| report["flight"]["frame_ms"].as_f64().unwrap_or(f64::NAN);
    scenes::print(&scene.display().to_string(), &turning)?;
    check("whole frame by the clock, sun and camera moving", clock(&turning), " ms", AtMost(3.0));
    if let Some(lamps) = turning["lighting"]["coarse_shadow_maps"].as_u64().filter(|&it| it > 16) {
        let what = format!("the same under a still sun, with all {lamps} lamps occluded");
        check(&what, clock(&fly(&[])?), " ms", AtMost(2.0));
    }
    Ok(())
}

fn full_hd(gpu: &Headless, gi: Gi, profile: Profile) -> Rig {
    let mut rig = Rig::new(gpu, gi, [1920, 1080]);
    rig.renderer.settings.profile = profile;
    rig
}

fn stability(gpu: &Headless) {
    for profile in [Profile::Desktop, Profile::Mobile] {
        println!("bricks after a light changes, {}", profile.name());
        let (frames, flicker) = measure::settling(&mut full_hd(gpu, Gi::Bricks, profile));
        check("frames until 90% settled", frames as f64, "", AtMost(30.0));
        check("largest change between frames 30 to 60", percent(flicker), "%", AtMost(1.0));
    }
    println!("coarse against full-detail shadows");
    let (triangles, pixels) =
        measure::coarse_shadows(&mut full_hd(gpu, Gi::Off, Profile::Desktop), 500_000);
    check("triangles", percent(triangles), "%", AtMost(25.0));
    check("pixels that differ", percent(pixels), "%", AtMost(1.0));
}

fn speed(gpu: &Headless) {
    for (name, scene, stride) in
        [("the cloister", demo::scene(), 0.02), ("the 512 m plain", rooms::plain(), 0.5)]
    {
        let unlit_shading =
            fly(&mut full_hd(gpu, Gi::Off, Profile::Desktop), &scene, stride).remove("shade");
        for gi in [Gi::Bricks, Gi::Cones] {
            println!("{} in {name}, desktop, 1920×1080, camera and sun moving", gi.name());
            let mut rig = full_hd(gpu, gi, Profile::Desktop);
            let times = fly(&mut rig, &scene, stride);
            println!(
                "         {}",
                Vec::from_iter(times.iter().map(|(pass, ms)| format!("{pass} {ms:.3}"))).join(", ")
            );
            let passes: f64 =
                times.iter().filter(|(pass, _)| pass.starts_with("gi ")).map(|(_, ms)| ms).sum();
            let in_shading =
                times.get("shade").zip(unlit_shading).map_or(f64::NAN, |(lit, unlit)| lit - unlit);
            check(
                "GPU time of its passes and its part of shading",
                passes + in_shading,
                " ms",
                AtMost(1.0),
            );
            let stats = rig.stats().lighting;
            let [shared, own] = [stats.voxel_bytes + stats.volume_bytes, stats.view_bytes]
                .map(|it| it as f64 / 1e6);
            if gi == Gi::Bricks {
                check("whole frame by the clock", times["frame by the clock"], " ms", AtMost(3.0));
                check("memory, with the view's buffers", shared + own, " MB", AtMost(30.0));
            } else {
                check(
                    &format!("memory, without the view's {own:.1} MB"),
                    shared,
                    " MB",
                    AtMost(45.0),
                );
            }
            println!(
                "         {} faces, finest voxels {} µm",
                rig.stats().lighting.voxel_faces,
                rig.stats().lighting.voxel_micrometres
            );
        }
    }
}

/// The median milliseconds of each pass, and of the whole frame by the clock, over a flight.
fn fly(rig: &mut Rig, scene: &Gltf, stride: f32) -> BTreeMap<&'static str, f64> {
    rig.add(scene);
    rig.renderer.scene.set_sky(Sky::color(demo::SKY.into()));
    (rig.lighting().offline, rig.renderer.settings.timings) = (false, true);
    rig.settled();
    let (id, mut sun) = rig
        .renderer
        .scene
        .lights()
        .map(|(id, sun)| (id, *sun))
        .next()
        .expect("the scene has a sun");
    let mut samples = BTreeMap::<_, Vec<f64>>::new();
    for _ in 0..120 {
        rig.camera.world_from_view =
            Affine3A::from_translation(Vec3::X * stride) * rig.camera.world_from_view;
        sun = Light { direction: Quat::from_rotation_y(SUN_STEP) * sun.direction, ..sun };
        rig.renderer.scene.set_light(id, sun).expect("the sun is there");
        let start = Instant::now();
        rig.frame();
        samples.entry("frame by the clock").or_default().push(start.elapsed().as_secs_f64() * 1e3);
        for pass in rig.renderer.stats(&rig.view).passes {
            samples.entry(pass.pass.name()).or_default().push(pass.milliseconds.into());
        }
    }
    samples.into_iter().map(|(pass, times)| (pass, quantile(times, 0.5))).collect()
}
