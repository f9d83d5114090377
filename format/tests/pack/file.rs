//! Every damaged file is refused by name, and so is every table with an index out of range.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use nanomesh_format::owned::{Geometry, Material, Mesh, Node, Page, Table};
use nanomesh_format::page::{Cluster, PageEncoder};
use nanomesh_format::*;

/// One triangle on one node, after a change to the table.
fn pack_with(change: impl FnOnce(&mut Table)) -> Vec<u8> {
    let mut encoder = PageEncoder::default();
    let cluster = Cluster {
        triangles: vec![[0, 1, 2]],
        positions: Vec3::AXES.to_vec(),
        ..Cluster::default()
    };
    encoder.push(&cluster, &crate::codec::PRECISION);
    let (encoded, mut writer) = (encoder.take(), PackWriter::default());
    let (sphere, bounds) = (Sphere { center: [0.0; 3], radius: 1.0 }, Aabb::around(Vec3::AXES));
    let (geometric_error, selection_error) = (f32::INFINITY, f32::INFINITY);
    let group = Group {
        sphere,
        bounds,
        geometric_error,
        selection_error,
        page: PageId(0),
        first_cluster: 0,
        first_in_page: 0,
        cluster_count: 1,
        level: 0,
        outcome: Outcome::Root,
    };
    let geometry = Geometry {
        info: GeometryInfo {
            bounds,
            source_triangles: 1,
            clusters: 1,
            slots: 1,
            ..Default::default()
        },
        groups: vec![group],
        bvh: vec![BvhNode {
            sphere,
            bounds,
            selection_error,
            children: BvhNode::pack_children(0..1, true),
        }],
        levels: vec![Level::default()],
        ..Geometry::default()
    };
    let groups = vec![GroupRef { geometry: GeometryId(0), group: 0 }];
    let mesh = Mesh {
        name: "sail".into(),
        extras: r#"{"wind":3}"#.into(),
        geometry: GeometryId(0),
        materials: vec![MaterialId(0)],
        morph_names: Vec::new(),
        variants: Vec::new(),
        voxels: Vec::new(),
    };
    let mut table = Table {
        pages: vec![Page {
            blob: writer.add(encoded.compress()),
            info: encoded.info,
            root: true,
            groups,
            ..Page::default()
        }],
        geometries: vec![geometry],
        meshes: vec![mesh],
        materials: vec![Material::default()],
        ..Table::default()
    };
    table.graph.nodes.push(Node { mesh: Some(MeshId(0)), ..Node::default() });
    change(&mut table);
    writer.finish(&table)
}

fn read_all(bytes: Vec<u8>) -> Result<(), PackError> {
    let pack = Pack::from_source("sail.nmpack", bytes)?;
    pack.check_integrity()?;
    pack.read_page(PageId(0)).map(drop)
}

#[test]
fn a_pack_reads_alike_from_a_file_a_map_and_from_an_archive() {
    let (bytes, folder) = (pack_with(|_| {}), tempfile::tempdir().unwrap());
    let (alone, archive) = (folder.path().join("sail.nmpack"), folder.path().join("archive"));
    std::fs::write(&alone, &bytes).unwrap();
    std::fs::write(&archive, [b"odd", &bytes[..], b"more"].concat()).unwrap();
    let range = FileRange::new(
        Arc::new(Mutex::new(std::fs::File::open(archive).unwrap())),
        3..3 + bytes.len() as u64,
    );
    // SAFETY: nothing else knows the temporary file.
    let mapped = unsafe { Pack::map(&alone) };
    for pack in [Pack::open(alone), mapped, Pack::from_source("archived", range)] {
        let pack = pack.unwrap();
        let mesh = &pack.table().meshes[pack.table().find_mesh("sail").unwrap().index()];
        assert_eq!(mesh.extras, r#"{"wind":3}"#);
        assert_eq!(pack.cut(mesh.geometry, |_, _| true).unwrap()[0].cluster.positions, Vec3::AXES);
    }
}

#[test]
fn a_page_decodes_from_bytes_that_the_caller_fetched() {
    let bytes = pack_with(|_| {});
    let pack = Pack::from_source("sail.nmpack", bytes.clone()).unwrap();
    let range = pack.blob_range(&pack.table().pages[0].blob);
    let stored = &bytes[range.start as usize..range.end as usize];
    assert_eq!(pack.decode_page(PageId(0), stored).unwrap().cluster(0).positions, Vec3::AXES);
    let error = pack.decode_page(PageId(0), &stored[1..]).unwrap_err();
    assert!(matches!(error.kind, PackErrorKind::Checksum(Part::Page(PageId(0)))));
}

#[test]
fn an_open_pack_survives_what_is_done_to_its_file() {
    let (bytes, folder) = (pack_with(|_| {}), tempfile::tempdir().unwrap());
    let (path, other) = (folder.path().join("sail.nmpack"), folder.path().join("other"));
    std::fs::write(&path, &bytes).unwrap();
    let pack = Pack::open(&path).unwrap();
    let longer = pack_with(|table| table.copyright = "a longer table".repeat(9));
    for written in [&longer[..], &bytes[..60], &[], &vec![0xff; bytes.len()]] {
        std::fs::write(&path, written).unwrap();
        assert_eq!(pack.table().meshes[0].name, "sail");
        assert!(pack.read_page(PageId(0)).unwrap_err().to_string().contains("sail.nmpack: "));
    }
    std::fs::write(&path, &bytes).unwrap();
    std::fs::write(&other, &longer).unwrap();
    std::fs::rename(&other, &path).unwrap();
    pack.read_page(PageId(0)).unwrap();
}

#[test]
fn every_truncation_and_every_changed_byte_is_caught() {
    let bytes = pack_with(|_| {});
    read_all(bytes.clone()).unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        for damaged in [changed, bytes[..at].to_vec(), [&bytes[..], &bytes[..=at]].concat()] {
            assert!(read_all(damaged).unwrap_err().to_string().starts_with("sail.nmpack: "));
        }
    }
}

#[test]
fn tables_that_point_nowhere_are_invalid() {
    let changes: [fn(&mut Table); 10] = [
        |t| t.pages[0].blob.size += 1,
        |t| t.pages[0].info.words += 1,
        |t| t.pages[0].dependencies.push(PageId(0)),
        |t| t.pages[0].groups[0].group = 1,
        |t| t.geometries[0].bvh[0].children = BvhNode::pack_children(0..1, false),
        |t| t.geometries[0].groups[0].cluster_count = 2,
        |t| t.geometries[0].info.slots = 0,
        |t| t.meshes[0].materials[0] = MaterialId(1),
        |t| t.graph.nodes[0].parent = Some(NodeId(0)),
        |t| t.graph.nodes[0].skin = Some(SkinId(0)),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        assert!(
            matches!(
                read_all(pack_with(change)),
                Err(PackError { kind: PackErrorKind::Invalid(_), .. })
            ),
            "change {index}"
        );
    }
}
