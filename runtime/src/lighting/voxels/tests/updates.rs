use std::collections::BTreeSet;

use glam::Vec2;
use nanomesh_fixtures::{Rng, solids};

use super::super::cells::SIDES;
use super::*;

#[test]
fn an_updated_scene_equals_one_built_afresh() {
    let models = [Model::new(&solids::cube(1.0)), Model::new(&solids::sphere(0.5, 192, 96))];
    let mut request = Request { budget: 20, ..request(Vec3::new(250.0, 60.0, 250.0)) };
    let (mut rng, mut placed) = (Rng::new(5), BTreeMap::new());
    let mut mirror = Mirror::new(&request, Vec::new());
    for _ in 0..120 {
        let (instance, model) = (rng.below(30) as u64, &models[rng.below(2)]);
        let at = rng.vec3(-1.0..1.0) * Vec3::new(200.0, 30.0, 200.0);
        let place =
            Affine3A::from_scale_rotation_translation(rng.vec3(2.0..25.0), rng.rotation(), at);
        request.eye += rng.vec3(-20.0..24.0);
        if rng.below(4) == 0 {
            placed.remove(&instance);
            mirror.update(&request, vec![(id(instance), None)]);
        } else {
            placed.insert(instance, (model, place));
            mirror.update(&request, vec![model.at(instance, place)]);
        }
    }
    while mirror.counts.waiting_chunks > 0 {
        mirror.update(&request, Vec::new());
    }
    let all = placed.iter().map(|(&instance, (model, place))| model.at(instance, *place));
    let fresh = Mirror::new(&Request { budget: u32::MAX, ..request }, all.collect());
    assert!(fresh.grid.level_count == 2 && fresh.counts.faces > 3000, "{:?}", fresh.counts);
    assert!(mirror.contents() == fresh.contents());
}

/// A floor of 256 × 256 cells, which is 1,024 bricks.
fn floor() -> Changes {
    vec![Model::new(&solids::plane(Vec2::splat(255.0), 1, 1)).at(0, Affine3A::IDENTITY)]
}

#[test]
fn a_move_rebuilds_only_the_bricks_around_it() {
    let (request, cube) = (request(Vec3::splat(124.0)), Model::new(&solids::cube(3.0)));
    let mut mirror = Mirror::new(&request, floor());
    assert_eq!((mirror.counts.bricks, mirror.counts.faces), (1024, 256 * 256 + 4 * 256));
    mirror
        .update(&request, vec![cube.at(1, Affine3A::from_translation(Vec3::new(20.0, 1.0, 20.0)))]);
    assert!((1..=4).contains(&mirror.counts.built_bricks));
    mirror.update(&request, Vec::new());
    assert_eq!(mirror.counts.built_bricks, 0);
}

#[test]
fn a_box_on_the_grid_has_no_rim() {
    let cube = Model::new(&solids::cube(6.0)).at(0, Affine3A::IDENTITY);
    assert_eq!(Mirror::new(&request(Vec3::splat(20.0)), vec![cube]).counts.faces, 6 * 6 * 6);
}

#[test]
fn a_budget_is_spent_on_what_is_in_view() {
    let mirror = Mirror::new(&Request { budget: 100, ..request(Vec3::splat(124.0)) }, floor());
    assert!((100..164).contains(&mirror.counts.bricks) && mirror.counts.waiting_chunks > 0);
    assert!(mirror.contents().keys().all(|(_, [x, _, _])| *x >= -32));
}

#[test]
fn a_full_atlas_drops_the_farthest_bricks_and_counts_them() {
    let mut request =
        Request { capacity: Capacity::within(500_000), ..request(Vec3::splat(124.0)) };
    let mut mirror = Mirror::new(&request, floor());
    for eye in [Vec3::ZERO, Vec3::new(100.0, 0.0, -90.0)] {
        request.eye = eye;
        for _ in 0..3 {
            mirror.update(&request, Vec::new());
        }
        let Counts { bricks, dropped_bricks, waiting_chunks, .. } = mirror.counts;
        assert!(dropped_bricks > 500 && bricks + dropped_bricks == 1024 && waiting_chunks == 0);
        let contents = mirror.contents();
        assert!(contents.contains_key(&(0, [eye.x as i32, -1, eye.z as i32])));
        assert!(
            contents.keys().all(|(_, cell)| IVec3::from(*cell).as_vec3().distance(eye) < 150.0)
        );
    }
}

#[test]
fn no_path_leads_out_of_a_closed_mesh_whether_stamped_or_cut() {
    let (sphere, mut rng) = (Model::new(&solids::sphere(1.0, 384, 192)), Rng::new(2));
    let finest = sphere.0.table().meshes[0].voxels[0].voxel_size;
    for radius in [0.19 / finest, 0.39 / finest, 1.5 / finest] {
        let place = Affine3A::from_scale_rotation_translation(
            Vec3::splat(radius),
            rng.rotation(),
            Vec3::splat(0.3),
        );
        let contents =
            Mirror::new(&request(Vec3::splat(60.0)), vec![sphere.at(0, place)]).contents();
        let (mut inside, mut open) = (BTreeSet::new(), vec![IVec3::ZERO]);
        while let Some(cell) = open.pop() {
            assert!(cell.as_vec3().length() < radius + 2.5, "a leak at radius {radius}");
            if !contents.contains_key(&(0, cell.into())) && inside.insert(cell.to_array()) {
                open.extend(SIDES.map(|side| cell + side));
            }
        }
        assert!(inside.len() as f32 > 2.0 * (radius - 1.0).powi(3));
    }
}
