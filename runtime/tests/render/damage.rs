//! Packs whose checksums are right and whose numbers are wrong.

use glam::Vec3;
use nanomesh_fixtures::{Gltf, Rng, character, shapes};
use nanomesh_runtime::format::owned::Table;
use nanomesh_runtime::format::{Blob, Compressed, InPlace, PackWriter};
use nanomesh_runtime::{Asset, Light, Player};

use crate::rig::{Bytes, PROFILES, ROCK_TRIANGLES, Rig, cook_fully, open};

/// Writes the pack anew, with about one in four of its bounds, errors and matrices spoilt.
fn spoil(bytes: &Bytes, rng: &mut Rng) -> Vec<u8> {
    let (pack, mut writer) = (open(bytes), PackWriter::default());
    let mut table: Table = pack.table().copied_out();
    let mut copy =
        |blob: &mut Blob| *blob = writer.add(Compressed::new(&pack.read_blob(blob).unwrap(), 1));
    table.pages.iter_mut().for_each(|page| copy(&mut page.blob));
    let mut floats: Vec<&mut f32> = Vec::new();
    for level in table.meshes.iter_mut().flat_map(|mesh| &mut mesh.voxels) {
        copy(&mut level.blob);
    }
    for geometry in &mut table.geometries {
        for group in &mut geometry.groups {
            floats.extend([
                &mut group.selection_error,
                &mut group.sphere.radius,
                &mut group.bounds.max[1],
            ]);
        }
        floats.extend(
            geometry
                .bvh
                .iter_mut()
                .skip(1)
                .flat_map(|node| [&mut node.selection_error, &mut node.sphere.center[0]]),
        );
    }
    floats.extend(
        table
            .skin_bounds
            .iter_mut()
            .flat_map(|skin| &mut skin.clusters)
            .map(|cluster| &mut cluster.bounds.min[0]),
    );
    floats.extend(
        table
            .materials
            .iter_mut()
            .flat_map(|material| [&mut material.factors.ior, &mut material.factors.roughness]),
    );
    let channels = table.graph.clips.iter_mut().flat_map(|clip| clip.channels.iter_mut().take(2));
    floats.extend(channels.flat_map(|channel| &mut channel.values));
    for float in floats {
        let wrong = [f32::NAN, f32::INFINITY, -1e38, 1e38, 0.0, -1.0];
        *float = wrong.get(rng.below(4 * wrong.len())).copied().unwrap_or(*float);
    }
    writer.finish(&table)
}

#[test]
fn wrong_contents_neither_panic_nor_hang() {
    let (figure, mut rig, mut rng) =
        (cook_fully(&character::character(6000, 1)), Rig::new(48, 48), Rng::new(11));
    let rock = cook_fully(&Gltf::of(&shapes::rock(1, ROCK_TRIANGLES)));
    rig.light_fully();
    rig.look(Vec3::new(0.0, 1.0, 3.0), Vec3::Y * 0.5);
    rig.view.mode = nanomesh_runtime::ViewMode::Lit;
    let mut drawn = 0;
    for round in 0..12 {
        let scene = &mut rig.renderer.scene;
        scene.clear();
        scene.add_light(Light::sun(Vec3::NEG_ONE, Vec3::ONE));
        let asset =
            Asset::from_source("spoilt", spoil([&rock, &figure][round % 2], &mut rng)).unwrap();
        let pack = scene.add_pack(asset).unwrap();
        let model = scene.spawn(pack, Default::default()).unwrap();
        assert_eq!(scene.animate(model, &Player::looping(0).at(0.7)).is_ok(), round % 2 == 1);
        (rig.renderer.settings.profile, rig.renderer.settings.pixel_error) =
            (PROFILES[round / 6], 0.1);
        rig.settle();
        assert!(rig.pixels().iter().all(|pixel| pixel.is_finite()));
        drawn += rig.stats().clusters_drawn;
    }
    assert!(drawn > 0);
}
