//! What far fields hold. The runtime's tests look at their pictures.

use glam::Vec3;
use nanomesh_cooker::Settings;
use nanomesh_cooker::stats::PackStats;
use nanomesh_fixtures::{Gltf, Material, Mesh, Node, shapes, solids};
use nanomesh_format::Pack;
use nanomesh_format::page::Voxel;

use crate::support::{cook, cook_with, side_by_side};

/// The voxels of each level of the first far field.
fn levels(pack: &Pack) -> Vec<Vec<Voxel>> {
    let geometry = &pack.table().geometries[pack.table().far_fields[0].geometry.index()];
    let mut levels = vec![Vec::new(); geometry.levels.len()];
    for group in geometry.groups.iter() {
        let page = pack.read_page(group.page).unwrap();
        levels[usize::from(group.level)].extend(group.in_page().flat_map(|at| page.voxels(at)));
    }
    levels
}

fn rocks(count: u64) -> Vec<Mesh> {
    let place = |seed: u64| Vec3::new((seed % 4) as f32, (seed / 4 % 4) as f32, (seed / 16) as f32);
    (0..count).map(|seed| shapes::rock(seed, 500).translated(place(seed) * 1.5)).collect()
}

#[test]
fn many_meshes_cost_what_one_does() {
    let parts = rocks(60);
    let apart = PackStats::of(&cook_with(&side_by_side(&parts), |_| {}).pack).primitives;
    let joined = PackStats::of(&cook(&parts.into_iter().collect()).pack).primitives;
    assert!(apart.px8 <= 256 && apart.px8 <= joined.px8 * 5 / 4, "{apart:?} against {joined:?}");
    assert!(apart.px32 < apart.px128 && apart.px8 < apart.px32, "{apart:?}");
}

#[test]
fn a_layer_hides_what_lies_under_it_at_every_level() {
    let mut gltf = Gltf::new();
    gltf.add(&solids::sphere(1.0, 96, 48), &Material::matte([0.0, 0.0, 1.0]));
    gltf.add(&solids::sphere(0.997, 96, 48), &Material::matte([1.0, 0.0, 0.0]));
    gltf.add(
        &shapes::pile(1, 2000).transformed(glam::Mat4::from_scale(Vec3::splat(0.8))),
        &Material::matte([0.0, 1.0, 0.0]),
    );
    let levels = levels(&cook_with(&gltf, |_| {}).pack);
    assert!(levels.len() >= 4);
    for voxel in levels.iter().flatten() {
        assert!(voxel.albedo.abs_diff_eq(Vec3::Z, 0.01), "{voxel:?}");
    }
}

#[test]
fn voxels_keep_the_material() {
    let material = Material { emissive: [0.5, 20.0, 3.0], ..Material::metal([0.9, 0.5, 0.1], 0.3) };
    let mut gltf = Gltf::new();
    gltf.add(&shapes::pile(1, 500), &material);
    for voxel in levels(&cook_with(&gltf, |_| {}).pack).iter().flatten() {
        assert!(voxel.albedo.abs_diff_eq(Vec3::new(0.9, 0.5, 0.1), 0.01), "{voxel:?}");
        assert!(voxel.emission.abs_diff_eq(Vec3::new(0.5, 20.0, 3.0), 0.6), "{voxel:?}");
        assert!(voxel.metallic == 1.0 && (voxel.roughness - 0.3).abs() < 0.02, "{voxel:?}");
    }
}

#[test]
fn a_small_mesh_that_a_scene_repeats_gets_its_own() {
    let mut gltf = Gltf::new();
    let crown = gltf.mesh("crown", &[(&shapes::crown(1, 2000), None)]);
    for at in 0..8 {
        gltf.node(Node::mesh(crown).at(Vec3::X * 20.0 * at as f32));
    }
    let pack = cook_with(&gltf, |_| {}).pack;
    let meshes = pack.table().far_fields.iter().map(|far_field| far_field.mesh.is_some());
    assert_eq!(Vec::from_iter(meshes), [false, true]);
}

#[test]
fn none_is_stored_where_it_would_not_pay_or_is_turned_off() {
    assert!(cook(&solids::cube(1.0)).pack.table().far_fields.is_empty());
    assert!(cook(&shapes::rock(1, 40_000)).pack.table().far_fields.is_empty());
    let cooked = cook(&shapes::pile(1, 500));
    assert_eq!(cooked.pack.table().far_fields.len(), 1);
    let settings = Settings { far_field: false, ..Default::default() };
    let plain = nanomesh_cooker::cook(&cooked.source, &settings).unwrap().open().unwrap();
    assert!(plain.table().far_fields.is_empty());
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let cooked = cook_with(&side_by_side(&rocks(20)), |_| {});
    assert!(!cooked.pack.table().far_fields.is_empty());
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let again = pool.install(|| nanomesh_cooker::cook(&cooked.source, &Settings::default()));
        assert!(again.unwrap().pack == cooked.bytes);
    }
}
