//! Other people's files.

use std::path::{Path, PathBuf};

use glam::Vec3;
use nanomesh_cooker::TextureFamily;
use nanomesh_runtime::format::{AlphaMode, Pose};
use nanomesh_runtime::{Camera, Player};

use crate::animation::assert_matches_cpu;
use crate::rig::{FOV, PROFILES, Rig, cook_file, covered, open};

fn models() -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let rows = std::fs::read_to_string(corpus.join("expected.tsv")).unwrap();
    rows.lines().skip(1).filter_map(|row| Some(corpus.join(row.split('\t').next()?))).collect()
}

/// Each model is drawn, and each that moves is held against the CPU at several times.
#[test]
#[ignore = "needs ../shared"]
fn every_model_renders_and_animates_as_on_the_cpu() {
    let mut rig = Rig::new(48, 48);
    for (index, path) in models().into_iter().enumerate() {
        let (bytes, name) = (cook_file(&path, TextureFamily::Rgba), path.display().to_string());
        rig.renderer.scene.clear();
        let (pack, model) = (open(&bytes), rig.spawn(&bytes));
        let (table, graph) = (pack.table(), &pack.table().graph);
        (rig.renderer.settings.profile, rig.renderer.settings.pixel_error) =
            (PROFILES[index % 2], 1.0);
        let seen = [1.0, -1.0].into_iter().any(|side| {
            rig.camera = Camera::framing(
                rig.renderer.scene.bounds(),
                Vec3::new(-0.5, -0.4, -1.0) * side,
                FOV,
                1.0,
            );
            covered(&rig.settled_distances()) > 0
        });
        let masked = table.materials.iter().any(|material| material.alpha_mode == AlphaMode::Mask);
        assert!(seen || masked || rig.stats().source_triangles == 0, "{name} shows nothing");
        let morphs = table.geometries.iter().any(|geometry| !geometry.morph_reach.is_empty());
        if !masked && (morphs || !graph.skins.is_empty()) {
            assert_matches_cpu(&mut rig, &pack, &Pose::rest(graph), &name);
        }
        for (clip, share) in
            (0..graph.clips.len()).filter(|_| !masked).cycle().zip([0.21, 0.55, 0.9])
        {
            let player = Player::once(clip).at(graph.clips[clip].duration() * share);
            rig.renderer.scene.animate(model, &player).unwrap();
            assert_matches_cpu(&mut rig, &pack, &player.pose(graph).unwrap(), &name);
        }
        assert!(rig.renderer.scene.take_errors().is_empty());
    }
}
