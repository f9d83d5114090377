//! Packs that released versions wrote, which every later one must open whole.

use glam::Vec3;
use nanomesh_format::page::Cluster;
use nanomesh_format::voxels::Bricks;
use nanomesh_format::{Aabb, Factors, GeometryId, MapKind, Pack, Pose, TextureFormat, texels};

/// Opens a pack, and returns it with its finest and its coarsest cut.
fn open(version: u32, bytes: &'static [u8]) -> (Pack, [Vec<Cluster>; 2]) {
    let pack = Pack::from_source("frozen", bytes).unwrap();
    assert_eq!(pack.version(), version);
    pack.check_integrity().unwrap();
    let cuts = [true, false].map(|fine| {
        pack.cut(GeometryId(0), |_, _| fine)
            .unwrap()
            .into_iter()
            .map(|entry| entry.cluster)
            .collect()
    });
    (pack, cuts)
}

fn triangles(cut: &[Cluster]) -> usize {
    cut.iter().map(|cluster| cluster.triangles.len()).sum()
}

fn bounds(cut: &[Cluster]) -> [Vec3; 2] {
    Aabb::around(cut.iter().flat_map(|cluster| cluster.positions.iter().copied())).corners()
}

#[test]
fn version_1_static() {
    let (pack, [fine, coarse]) = open(1, include_bytes!("../frozen/v1/static.nmpack"));
    let (table, graph) = (pack.table(), &pack.table().graph);
    assert!(triangles(&fine) == 588 && triangles(&coarse) <= 128);
    let [min, max] = bounds(&fine);
    assert!(min.distance(Vec3::new(-0.99642, -1.04406, -1.00036)) < 1e-4);
    assert!(max.distance(Vec3::new(0.9591, 1.03238, 1.03468)) < 1e-4);
    assert_eq!(
        fine.iter().filter(|cluster| cluster.slot == 0).map(|c| c.triangles.len()).sum::<usize>(),
        196
    );
    assert_eq!(table.materials[1].factors.base_color, [0.1, 0.3, 0.8, 1.0]);
    let Factors { ior, clearcoat, transmission, attenuation_distance, .. } =
        table.materials[1].factors;
    assert_eq!(
        [ior, clearcoat, transmission, attenuation_distance],
        [1.5, 0.0, 0.0, f32::INFINITY]
    );
    let world_from_nodes = Pose::rest(graph).world_from_nodes(graph);
    assert_eq!(world_from_nodes[graph.find_node("right").unwrap().index()].translation.x, 2.0);
    assert_eq!(
        (table.cameras[0].lens.vertical, table.lights[0].emitter.intensity),
        (50f32.to_radians(), 3.0)
    );
}

#[test]
fn version_1_textured() {
    let (pack, [fine, _]) = open(1, include_bytes!("../frozen/v1/textured.nmpack"));
    let table = pack.table();
    assert_eq!(triangles(&fine), 224);
    for cluster in &fine {
        for (vertex, position) in cluster.positions.iter().enumerate() {
            assert!(cluster.normals[vertex].distance(*position) < 0.01);
            assert!(cluster.tangents[vertex].truncate().dot(*position).abs() < 0.02);
            assert!(
                ((cluster.uvs[0][vertex].y * std::f32::consts::PI).cos() - position.y).abs() < 1e-3
            );
            assert!(cluster.colors[vertex].truncate().distance(position.abs() * 0.5 + 0.5) < 0.01);
        }
    }
    let texture =
        &table.textures[table.materials[0].map(MapKind::BaseColor).unwrap().texture.index()];
    let texel =
        texels::decode(&texture.info, 0, &pack.read_blob(&texture.mips[0]).unwrap())[20 * 32 + 10];
    assert!(
        texel.into_iter().zip([80, 160, 64, 255]).all(|(got, painted)| got.abs_diff(painted) <= 12)
    );
    assert_eq!(texture.mips.len(), 6);
    assert!(!table.meshes[0].voxels.is_empty());
    assert!(table.meshes[0].voxels.iter().all(|level| Bricks::read(&pack, level).is_ok()));
}

#[test]
fn version_1_skinned() {
    let (pack, [mut fine, _]) = open(1, include_bytes!("../frozen/v1/skinned.nmpack"));
    let graph = &pack.table().graph;
    assert_eq!((triangles(&fine), pack.table().skin_bounds[0].clusters.len()), (270, 4));
    let mut pose = Pose::rest(graph);
    pose.sample(&graph.clips[0], graph.clips[0].duration());
    let joints: Vec<_> = graph.skins[0].world_from_mesh(&pose.world_from_nodes(graph)).collect();
    fine.iter_mut().for_each(|cluster| cluster.deform(&pose.weights.concat(), &joints));
    // The upper two units of the arm now point along -X, and it is twice as thick.
    let [min, max] = bounds(&fine);
    assert!((min.x + 2.0).abs() < 1e-3 && (max.z - 2.0 * 0.30776).abs() < 1e-3, "{min} {max}");
}

#[test]
fn version_2_foliage() {
    let (pack, [fine, _]) = open(2, include_bytes!("../frozen/v2/foliage.nmpack"));
    let (table, graph) = (pack.table(), &pack.table().graph);
    let [min, max] = bounds(&fine);
    assert_eq!(triangles(&fine), 2400);
    assert!(min.distance(Vec3::new(-1.02225, -0.99659, -1.01241)) < 1e-3);
    assert!(max.distance(Vec3::new(0.99602, 1.01033, 0.99025)) < 1e-3);
    let [leaf, autumn, glass] = [0, 1, 2].map(|index| table.materials[index].factors);
    assert_eq!(
        [leaf.diffuse_transmission, autumn.clearcoat, autumn.sheen_color[0]],
        [0.25, 0.5, 1.0]
    );
    assert_eq!([glass.transmission, glass.thickness], [1.0, 0.5]);
    let swap = table.meshes[0].variants[0];
    assert_eq!((Some(swap.variant), swap.material.index()), (table.find_variant("autumn"), 1));
    assert!(graph.nodes[graph.find_node("hidden").unwrap().index()].hidden);

    let group = &table.geometries[table.far_fields[0].geometry.index()].groups[0];
    let (page, first) = (pack.read_page(group.page).unwrap(), usize::from(group.first_in_page));
    let clusters = first..first + usize::from(group.cluster_count);
    let voxels = Vec::from_iter(clusters.flat_map(|index| page.voxels(index)));
    assert!(voxels.len() > 30);
    // What the green leaf reflects, and the quarter of white light that it lets through.
    let albedo = Vec3::new(0.2, 0.5, 0.1).lerp(Vec3::ONE, 0.25);
    for voxel in voxels {
        assert!(voxel.position.length() < 1.1 && (0.0..0.3).contains(&voxel.radius), "{voxel:?}");
        assert!(voxel.albedo.distance(albedo) < 0.05, "{voxel:?}");
    }
}

#[test]
fn version_2_textured() {
    let packs: [&[u8]; 2] = [
        include_bytes!("../frozen/v2/desktop.nmpack"),
        include_bytes!("../frozen/v2/mobile.nmpack"),
    ];
    for bytes in packs {
        let (pack, [fine, _]) = open(2, bytes);
        let table = pack.table();
        assert_eq!(triangles(&fine), 224);
        for cluster in &fine {
            for (vertex, position) in cluster.positions.iter().enumerate() {
                assert!(cluster.normals[vertex].distance(*position) < 0.02);
                assert!(
                    ((cluster.uvs[0][vertex].y * std::f32::consts::PI).cos() - position.y).abs()
                        < 5e-3
                );
                assert!(
                    cluster.colors[vertex].truncate().distance(position.abs() * 0.5 + 0.5) < 0.01
                );
            }
        }
        // The channels that each map uses, at the texel (10, 20).
        for (kind, painted) in [
            (MapKind::BaseColor, &[40u8, 80, 64][..]),
            (MapKind::Normal, &[117, 122]),
            (MapKind::Occlusion, &[168]),
        ] {
            let texture = &table.textures[table.materials[0].map(kind).unwrap().texture.index()];
            assert_ne!(texture.info.format, TextureFormat::Rgba8);
            let texels =
                texels::decode(&texture.info, 0, &pack.read_blob(&texture.mips[0]).unwrap());
            let texel = texels[20 * texture.info.width as usize + 10];
            assert!(
                texel.iter().zip(painted).all(|(got, &it)| got.abs_diff(it) <= 12),
                "{kind:?} {texel:?}"
            );
        }
        assert!(!table.meshes[0].voxels.is_empty());
        assert!(table.meshes[0].voxels.iter().all(|level| Bricks::read(&pack, level).is_ok()));
    }
}

#[test]
fn version_2_skinned() {
    let (pack, [mut fine, _]) = open(2, include_bytes!("../frozen/v2/skinned.nmpack"));
    let (graph, at_rest) = (&pack.table().graph, bounds(&fine));
    assert_eq!((triangles(&fine), pack.table().far_fields[0].joints.len()), (1342, 15));
    let mut pose = Pose::rest(graph);
    let joints = Vec::from_iter(graph.skins[0].world_from_mesh(&pose.world_from_nodes(graph)));
    fine.iter_mut().for_each(|cluster| cluster.deform(&[], &joints));
    assert!(bounds(&fine)[1].distance(at_rest[1]) < 1e-4 && (at_rest[1].y - 1.8).abs() < 1e-3);
    pose.sample(&graph.clips[0], 20.0 / 30.0);
    let key = glam::Vec4::new(-0.009364, -0.007161, 0.004961, 0.999918);
    assert!(key.distance(pose.transforms[4].rotation.into()) < 1e-3);
}
