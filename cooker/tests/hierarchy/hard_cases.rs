//! Meshes that are known to break simplifiers.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use nanomesh_fixtures::{Mesh, Rng, shapes, solids};

use crate::support::*;

#[test]
fn unwelded_flat_shaded_and_loose_meshes_reduce_to_a_few_roots() {
    let (rock, gears) = (shapes::rock(1, 20_000), shapes::gearbox(1, 4));
    let welded = cook(&rock);
    let [smooth, flat] = [false, true].map(|flat| cook(&shapes::unwelded(&rock, flat)));
    for cooked in [&smooth, &flat] {
        assert_eq!(
            (cooked.root_clusters(), cooked.geometry().levels.len()),
            (1, welded.geometry().levels.len())
        );
        assert!(cooked.bytes.len() <= welded.bytes.len());
    }
    for mesh in
        [shapes::unwelded(&gears, true), gears, shapes::pile(1, 3000), shapes::crown(1, 10_000)]
    {
        assert!(cook(&mesh).root_clusters() <= 2);
    }
}

/// The share of a 256² view along `turn` that the triangles cover.
fn cover(triangles: &[Triangle], turn: Quat) -> f32 {
    const SIDE: usize = 256;
    let mut covered = vec![false; SIDE * SIDE];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| ((turn * corner).xy() * 0.3 + 0.5) * SIDE as f32);
        let (min, max) = (
            a.min(b).min(c).as_uvec2(),
            a.max(b).max(c).as_uvec2().min(glam::UVec2::splat(SIDE as u32 - 1)),
        );
        for (x, y) in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (x, y))) {
            let place = Vec2::new(x as f32, y as f32) + 0.5;
            let sides =
                [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).perp_dot(place - from) > 0.0);
            covered[y as usize * SIDE + x as usize] |= sides == [true; 3] || sides == [false; 3];
        }
    }
    covered.iter().filter(|&&covered| covered).count() as f32 / covered.len() as f32
}

#[test]
fn a_crown_keeps_its_cover_down_to_a_fiftieth_of_its_triangles() {
    for leaves in [4000, 20_000] {
        let cooked = cook(&shapes::crown(5, leaves));
        let mut rng = Rng::new(1);
        let turns = [(); 4].map(|()| rng.rotation());
        let mean_cover =
            |triangles: &[Triangle]| turns.iter().map(|&turn| cover(triangles, turn)).sum::<f32>();
        let full = mean_cover(&cooked.cut(0.0));
        let cuts = cooked.thresholds(12).into_iter().map(|threshold| cooked.cut(threshold));
        let cuts: Vec<_> = cuts.filter(|cut| cut.len() * 100 >= leaves * 2).collect();
        assert!(
            cuts[0].len() * 50 <= leaves * 2,
            "the coarsest cut tried has {} triangles",
            cuts[0].len()
        );
        for cut in cuts {
            let kept = mean_cover(&cut) / full;
            assert!(
                (kept - 1.0).abs() <= 0.15,
                "{} of {leaves} leaves' triangles cover {kept}",
                cut.len()
            );
        }
    }
}

#[test]
fn nearly_flat_terrain_never_flips() {
    for height in [0.0, 1e-4, 3e-3, 0.05] {
        let cooked = cook(&shapes::terrain(4, [0, 0], 128, height));
        for threshold in cooked.thresholds(10) {
            let flipped = cooked
                .cut(threshold)
                .iter()
                .filter(|[a, b, c]| (b - a).cross(c - a).y <= 0.0)
                .count();
            assert_eq!(flipped, 0, "at height {height} and error {threshold}");
        }
    }
}

#[test]
fn panels_between_bevels_stay_flat() {
    // A cube with rounded edges: each place is pushed out from the nearest of a smaller cube.
    let face = |normal: Vec3| {
        let down = if normal.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z };
        let mesh = solids::surface(40, 40, move |uv| {
            let cell = (uv * 40.0).round() / 20.0 - 1.0;
            let place = normal + normal.cross(down) * cell.x + down * cell.y;
            let core = place.clamp(Vec3::splat(-0.9), Vec3::splat(0.9));
            (core + (place - core).normalize() * 0.1, (place - core).normalize())
        });
        Mesh { uvs: None, ..mesh }
    };
    let cooked = cook(&Vec3::AXES.into_iter().flat_map(|axis| [face(axis), face(-axis)]).collect());
    for threshold in cooked.thresholds(8) {
        let mut panel = 0.0;
        for cluster in cooked.clusters(0, threshold) {
            for (corners @ [a, b, c], triangle) in cluster.corners().zip(&cluster.triangles) {
                // The axis that the panel faces along.
                let face = (b - a).cross(c - a).normalize().round();
                if ((a + b + c) / 3.0).abs().cmplt(Vec3::splat(0.6)).bitmask().count_ones() == 2 {
                    let normals = triangle.map(|vertex| cluster.normals[usize::from(vertex)]);
                    let tilt = normals
                        .iter()
                        .map(|normal| normal.angle_between(face).to_degrees())
                        .fold(0.0, f32::max);
                    assert!(tilt < 3.0, "a panel's normal is off by {tilt}° at error {threshold}");
                    panel += area(&[corners]);
                }
            }
        }
        assert!(panel > 4.0);
    }
}

#[test]
fn textures_stay_where_they_are() {
    let cooked = cook(&shapes::terrain(6, [0, 0], 96, 0.05));
    for threshold in cooked.thresholds(6) {
        for cluster in cooked.clusters(0, threshold) {
            let slide = cluster
                .positions
                .iter()
                .zip(&cluster.uvs[0])
                .map(|(position, uv)| position.xz().distance(*uv));
            assert!(slide.fold(0.0, f32::max) <= threshold + 1e-4, "at error {threshold}");
        }
    }
}

#[test]
fn tiles_with_locked_borders_meet_at_any_levels() {
    let tiles = [[0, 0], [1, 0]].map(|tile| shapes::terrain(1, tile, 64, 0.2));
    let cooked = cook_with(&side_by_side(&tiles), |settings| settings.lock_borders = true);
    let [fine, coarse] = [0.0, f32::MAX].map(|error| triangles(&cooked.clusters(1, error)));
    assert!(coarse.len() * 10 < fine.len());
    for (mut both, other) in cooked
        .thresholds(4)
        .into_iter()
        .flat_map(|e| [&fine, &coarse].map(|other| (cooked.cut(e), other)))
    {
        both.extend(other);
        assert_eq!(open_edges(&both).len(), 6 * 64, "only the outer border is open");
    }
}

#[test]
fn no_cut_parts_a_leaf() {
    let cooked = cook(&shapes::crown(3, 20_000));
    let source = cooked.clusters(0, 0.0);
    assert!(source.iter().all(|cluster| cluster.positions.len() == 2 * cluster.triangles.len()));
    assert_eq!(source.len(), 40_000usize.div_ceil(128));
}
