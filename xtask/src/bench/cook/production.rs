//! The production set, whose figures are the benchmark's headline.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Figures, clips, compare, textures};
use crate::bench::report::{Target, check};

const MODELS: [&str; 10] = [
    "production/time-machine.glb",
    "corpus/scenes/DreamApartment/dream-apartment.glb",
    "production/red-city.glb",
    "production/race-car.glb",
    "corpus/scenes/LittlestTokyo/LittlestTokyo.glb",
    "production/diorama.glb",
    "production/bike.glb",
    "production/watch.glb",
    "corpus/foliage/ScatterTrees/tree.glb",
    "corpus/foliage/TreeLowPoly/scene.gltf",
];
/// The first so many have 90,000 triangles or more, and count for geometry.
const HEAVY: usize = 7;
/// The set has only one clip, so characters join it for those.
const ANIMATED: [&str; 4] = [
    MODELS[4],
    "corpus/skinned/Mannequiny/mannequiny.glb",
    "corpus/skinned/CesiumMan/CesiumMan.glb",
    "corpus/skinned/Fox/Fox.glb",
];

/// `assets` is the folder that holds `production` and `corpus`.
pub fn run(assets: &Path) -> Result<()> {
    let models: Vec<PathBuf> = MODELS.iter().map(|model| assets.join(model)).collect();
    ensure!(
        models[0].exists(),
        "{} is missing; name the folder with --assets",
        models[0].display()
    );
    let measure = |file: &PathBuf| compare(file).with_context(|| file.display().to_string());
    let all: Vec<Figures> = models[..HEAVY].iter().map(measure).collect::<Result<_>>()?;
    println!("\nthe production set: geometric means over those {HEAVY}");
    let row = |what: &str, of: fn(&Figures) -> f64, unit: &str, target: Target| {
        let mean = (all.iter().map(|it| of(it).ln()).sum::<f64>() / all.len() as f64).exp();
        let sign = if matches!(target, Target::AtMost(_)) { 1.0 } else { -1.0 };
        let values = all.iter().map(of).zip(MODELS);
        let (worst, name) =
            values.max_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0))).expect("it has models");
        check(what, mean, unit, target);
        println!("           worst: {worst:.2}{unit}, {name}");
        worst
    };
    row("whole cook on two cores against clod_build", |it| it.whole, "×", Target::AtLeast(2.0));
    row("the same by CPU time, both cores busy", |it| it.whole_at_best, "×", Target::AtLeast(2.0));
    row("hierarchy on one core against clod_build", |it| it.hierarchy, "×", Target::AtLeast(1.3));
    let worst =
        row("triangles at equal RMS distance", |it| it.cuts.triangles, "×", Target::AtMost(0.8));
    check("the same, worst", worst, "×", Target::AtMost(1.0));
    row("normal error there", |it| it.cuts.normal, "×", Target::AtMost(1.0));
    row("geometry bytes a source triangle", |it| it.bytes, "", Target::AtMost(12.0));
    textures::run(&models)?;
    clips::run(&ANIMATED.map(|model| assets.join(model)))
}
