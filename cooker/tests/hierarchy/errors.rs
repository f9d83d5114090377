//! The geometric error tells the truth.

use glam::Vec3;
use nanomesh_cooker::verify::{VerifyError, against_source};
use nanomesh_fixtures::{Mesh, Rng, city, shapes, solids};

use crate::support::*;

#[test]
fn levels_are_as_far_from_the_source_as_they_claim() {
    let meshes = [
        ("rock", shapes::rock(2, 20_000)),
        ("gears", shapes::gearbox(2, 3)),
        ("terrain", shapes::terrain(2, [0, 0], 96, 0.1)),
        ("crown", shapes::crown(2, 4000)),
        ("pile", shapes::pile(2, 800)),
        ("building", city::building(2, 12_000)),
    ];
    for (name, mesh) in meshes {
        let cooked = cook(&mesh);
        let levels = against_source(&cooked.pack, &cooked.source, &Default::default())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let mut ratios: Vec<f32> =
            levels[1..].iter().map(|level| level.measured / level.claimed).collect();
        ratios.sort_by(f32::total_cmp);
        assert!(ratios[ratios.len() / 2] >= 0.5, "{name} inflates its errors: {ratios:?}");
    }
}

#[test]
fn another_source_is_told_apart() {
    let cooked = cook(&shapes::rock(1, 3000));
    let moved =
        against_source(&cooked.pack, &cook(&shapes::rock(2, 3000)).source, &Default::default())
            .unwrap_err();
    assert!(moved.to_string().contains("level 0 is"), "{moved}");
    let other =
        against_source(&cooked.pack, &cook(&shapes::rock(1, 500)).source, &Default::default());
    assert!(matches!(other, Err(VerifyError::OtherSource { .. })));
}

#[test]
fn specks_beside_a_scan_do_not_keep_it_fine() {
    let (rock, mut rng) = (shapes::rock(1, 150_000), Rng::new(1));
    let specks = (0..12).map(|_| solids::cube(0.002).translated(rng.direction() * 1.5));
    let [clean, dusty] = [rock.clone(), specks.chain([rock]).collect::<Mesh>()].map(|it| cook(&it));
    for level in &clean.geometry().levels[2..6] {
        let [clean, dusty] = [&clean, &dusty].map(|it| it.cut(1.4 * level.geometric_error).len());
        assert!(dusty * 2 <= clean * 3, "{dusty} triangles against {clean}");
    }
}

/// Studs of eight materials make groups of their own, in which each is far from the next.
#[test]
fn parts_go_at_their_distance_from_what_they_sit_on() {
    let (ball, mut rng) = (solids::sphere(1.0, 60, 30), Rng::new(1));
    let mut studs = || (0..400).map(|_| solids::cube(0.002).translated(rng.direction())).collect();
    let parts = Vec::from_iter((0..8).map(|_| studs()).chain([ball]));
    let cooked = cook_with(&with_materials(&parts, parts.len()), |it| it.keep_coverage = false);
    against_source(&cooked.pack, &cooked.source, &Default::default()).unwrap();
    let is_small = |[a, b, c]: &&[Vec3; 3]| a.distance(*b).max(a.distance(*c)) < 0.005;
    let left = cooked.cut(0.03).iter().filter(is_small).count();
    assert!(left < 3200, "{left} of the studs' 38,400 triangles are left");
}
