//! Every cut of a closed mesh is closed, and the finest is the source.

use glam::{Mat4, Vec3};
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_cooker::{MergeCoefficient, Partitioner};
use nanomesh_fixtures::{Gltf, Mesh, Rng, shapes, solids};
use nanomesh_format::{GeometryId, Group};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// Closed parts with UV seams, hard edges or a hole, at any size and angle.
fn shape(seed: u64) -> Vec<Mesh> {
    let mut rng = Rng::new(seed);
    let parts = match rng.below(4) {
        0 => vec![shapes::gear(8 + rng.below(30) as u32, 4, 4)],
        1 => vec![shapes::pile(seed, 200 + rng.below(600)), solids::sphere(0.5, 60, 30)],
        _ => shapes::rock_faces(seed, 500 + rng.below(16_000)),
    };
    let size = rng.vec3(0.3..1.0) * 10f32.powf(rng.range(-3.0..3.0));
    let placing =
        Mat4::from_scale_rotation_translation(size, rng.rotation(), size * rng.vec3(-2.0..2.0));
    parts.into_iter().map(|part| part.transformed(placing)).collect()
}

fn coefficients() -> impl Strategy<Value = MergeCoefficient> {
    prop_oneof![
        (2.0..6.0).prop_map(MergeCoefficient::Base),
        prop::collection::vec(1.5..8.0, 1..4).prop_map(MergeCoefficient::Factors)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn every_cut_is_closed(seed: u64, materials in 1..4usize, merge_coefficient in coefficients(), metis: bool) {
        let partitioner = if metis { Partitioner::Metis } else { Partitioner::Meshopt };
        let cooked = cook_with(&with_materials(&shape(seed), materials), |settings| {
            (settings.merge_coefficient, settings.partitioner) = (merge_coefficient, partitioner);
        });
        prop_assert!(cooked.root_clusters() <= materials + 1);
        let bounds = cooked.geometry().info.bounds;
        let mut rng = Rng::new(seed);
        for threshold in cooked.thresholds(6) {
            prop_assert_eq!(open_edges(&cooked.cut(threshold)).len(), 0);
            // As the runtime selects: by the error seen from a place beside the mesh.
            let eye = bounds.center() + rng.direction() * bounds.size() * 0.6;
            let too_coarse = |_, group: &Group| {
                let distance = (eye.distance(group.sphere.center.into()) - group.sphere.radius).max(0.0);
                group.selection_error > threshold * distance / bounds.size().length() * 4.0
            };
            let cut = cooked.pack.cut(GeometryId(0), too_coarse).unwrap();
            let triangles: Vec<_> = cut.iter().flat_map(|entry| entry.cluster.corners()).collect();
            prop_assert_eq!(open_edges(&triangles).len(), 0);
        }
    }
}

#[test]
fn the_finest_cut_is_the_source_within_the_step() {
    let mut mesh = shapes::rock(3, 6000);
    mesh.indices.extend([0, 0, 1, 5, 5, 5]);
    let cooked = cook(&mesh);
    let (cut, step) = (cooked.cut(0.0), cooked.geometry().info.position_step);
    assert_eq!(cut.len(), mesh.triangle_count());
    assert!(step <= 2.7 / 65536.0);
    assert!(
        TriangleSoup::new(mesh.triangles()).hausdorff(&TriangleSoup::new(cut.iter().copied()))
            <= step
    );
    let volume =
        |triangles: &[Triangle]| triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c))).sum::<f32>();
    assert!((volume(&cut) / volume(&mesh.triangles().collect::<Vec<_>>()) - 1.0).abs() < 1e-3);
}

#[test]
fn a_seam_whose_sides_differ_by_rounding_is_closed() {
    let ring = |uv: glam::Vec2| {
        let [(s, c), (t, d)] = (uv * std::f32::consts::TAU).to_array().map(f32::sin_cos);
        (Vec3::new(s * (1.0 + 0.25 * d), -0.25 * t, c * (1.0 + 0.25 * d)), Vec3::Y)
    };
    let mesh = solids::surface(64, 32, ring);
    assert!(!open_edges(&mesh.triangles().collect::<Vec<_>>()).is_empty());
    let cooked = cook(&mesh);
    for threshold in cooked.thresholds(4) {
        assert_eq!(open_edges(&cooked.cut(threshold)).len(), 0);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let gltf = Gltf::of(&shapes::rock(1, 70_000));
    for partitioner in [Partitioner::Meshopt, Partitioner::Metis] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| cook_with(&gltf, |settings| settings.partitioner = partitioner).bytes)
        };
        assert!(on(1) == on(5), "{partitioner:?}");
    }
}
