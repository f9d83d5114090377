//! The merge coefficient, the weights and `match_lods`.

use glam::{Vec2, Vec3, Vec4};
use nanomesh_cooker::{LodTarget, MergeCoefficient};
use nanomesh_fixtures::{Gltf, Rng, shapes, solids};
use nanomesh_format::{GeometryId, Group};

use crate::support::*;

#[test]
fn levels_follow_the_merge_coefficient() {
    let gltf = Gltf::of(&shapes::rock(1, 60_000));
    let check = |text: &str, divisors: &[f32]| {
        let merge_coefficient: MergeCoefficient = text.parse().unwrap();
        let cooked = cook_with(&gltf, |settings| settings.merge_coefficient = merge_coefficient);
        let levels = &cooked.geometry().levels;
        for (level, divisor) in levels[1..].iter().zip(divisors) {
            let share = level.triangles as f32 * divisor / levels[0].triangles as f32;
            assert!((share - 1.0).abs() < 0.05, "{text}: {share} of the aim at 1/{divisor}");
        }
        assert_eq!(cooked.root_clusters(), 1);
        let clusters = cooked.geometry().info.clusters;
        assert!(levels.iter().map(|level| level.triangles).sum::<u32>() >= 122 * clusters);
        cooked.bytes.len()
    };
    let sizes = [
        check("2", &[2.0, 4.0, 8.0, 16.0]),
        check("2.5", &[2.0, 6.0, 15.0]),
        check("4", &[4.0, 16.0]),
    ];
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2]);
    check("2, 5, 3", &[2.0, 10.0, 30.0]);
    for wrong in ["", "1", "two", "2,,2", "1e9"] {
        assert!(wrong.parse::<MergeCoefficient>().is_err(), "{wrong:?}");
    }
}

#[test]
fn the_cut_has_the_matched_shares_at_their_sizes() {
    let lods = [(800.0, 0.5), (400.0, 0.25), (150.0, 0.1)]
        .map(|(screen_size, share)| LodTarget { screen_size, share });
    for mesh in [shapes::rock(1, 50_000), shapes::gearbox(1, 2), shapes::rock(2, 3000)] {
        let cooked = cook_with(&Gltf::of(&mesh), |settings| settings.match_lods = lods.to_vec());
        let (bounds, mut rng) = (cooked.geometry().info.bounds, Rng::new(1));
        // 1080 pixels over 60°.
        let focal = 540.0 / 30f32.to_radians().tan();
        for LodTarget { screen_size, share } in lods {
            let eye =
                bounds.center() + rng.direction() * bounds.size().length() * focal / screen_size;
            let too_coarse = |_, g: &Group| {
                g.selection_error * focal > eye.distance(g.sphere.center.into()) - g.sphere.radius
            };
            let drawn: usize = cooked
                .pack
                .cut(GeometryId(0), too_coarse)
                .unwrap()
                .iter()
                .map(|c| c.cluster.triangles.len())
                .sum();
            let ratio = drawn as f32 / (share * mesh.triangle_count() as f32);
            assert!(
                (ratio - 1.0).abs() <= 0.1,
                "{ratio} of the share {share} of {}",
                mesh.triangle_count()
            );
        }
    }
}

#[test]
fn the_colour_weight_keeps_a_painted_edge() {
    let mut plane = solids::plane(Vec2::ONE, 64, 64);
    let paint = |position: Vec3| f32::from(position.length() < 0.3);
    plane.colors = Some(
        plane.positions.iter().map(|&position| Vec4::splat(paint(position)).with_w(1.0)).collect(),
    );
    let wrong_area = |color: f32| {
        let cooked = cook_with(&Gltf::of(&plane), |settings| settings.weights.color = color);
        let roots = cooked.clusters(0, f32::MAX);
        let wrong = roots.iter().flat_map(|cluster| {
            cluster.corners().zip(&cluster.triangles).map(|(corners, triangle)| {
                let shown =
                    triangle.iter().map(|&v| cluster.colors[usize::from(v)].x).sum::<f32>() / 3.0;
                area(&[corners]) * (shown - paint(corners.into_iter().sum::<Vec3>() / 3.0)).abs()
            })
        });
        wrong.sum::<f32>()
    };
    assert!(wrong_area(1.0) < 0.5 * wrong_area(0.0));
}
