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

use super::report::Target::AtMost;
use super::report::{check, quantile};
use rig::Rig;

#[derive(clap::Args)]
pub struct Options {
    /// The folder of the path-traced scenes; without it, accuracy is not measured
    #[arg(long)]
    references: Option<PathBuf>,
    /// Measures accuracy alone, which needs no fast GPU
    #[arg(long, requires = "references")]
    accuracy_only: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let gpu = Headless::open(Renderer::device_descriptor)?;
    println!("{}", gpu.adapter.get_info().name);
    if let Some(folder) = &options.references {
        accuracy(&gpu, folder, Gi::Bricks, [15.0, 1.0]);
        accuracy(&gpu, folder, Gi::Cones, [25.0, 5.0]);
    }
    if !options.accuracy_only {
        speed(&gpu);
        stability(&gpu);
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
            let megabytes =
                (rig.stats().lighting.voxel_bytes + rig.stats().lighting.volume_bytes) as f64 / 1e6;
            check("memory", megabytes, " MB", AtMost(if gi == Gi::Cones { 45.0 } else { 15.0 }));
            check(
                "bricks dropped",
                rig.stats().lighting.voxel_bricks_dropped as f64,
                "",
                AtMost(0.0),
            );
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
        sun = Light { direction: Quat::from_rotation_y(0.002) * sun.direction, ..sun };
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
