//! `verify` finds broken rules, and `export` writes what it should.

use glam::{Mat4, Vec3};
use nanomesh_cooker::export::export;
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_cooker::verify::verify;
use nanomesh_fixtures::{Gltf, Material, Node, shapes};
use nanomesh_format::owned::{Geometry, Table};
use nanomesh_format::page::{PageEncoder, Precision};
use nanomesh_format::{Compressed, InPlace, Pack, PackWriter, PageId};

use crate::support::*;

/// The pack written again with right checksums, after changes to its table and its clusters.
fn tampered(pack: &Pack, table: fn(&mut Geometry), nudge: Vec3) -> Pack {
    let mut copy: Table = pack.table().copied_out();
    copy.meshes.iter_mut().for_each(|mesh| mesh.voxels.clear());
    table(&mut copy.geometries[0]);
    let precision = Precision {
        position_exponent: -24,
        uv_exponents: [-15; 2],
        normal_bits: 9,
        morph_scale: 0.0,
    };
    let mut writer = PackWriter::default();
    for (id, page) in copy.pages.iter_mut().enumerate() {
        let (decoded, mut encoder) =
            (pack.read_page(PageId(id as u32)).unwrap(), PageEncoder::default());
        for index in 0..decoded.headers().len() {
            let mut cluster = decoded.cluster(index);
            if (id, index) == (1, 0) {
                let center = decoded.headers()[0].bounds().center();
                cluster.positions.iter_mut().for_each(|p| *p += nudge * (center - *p).signum());
            }
            encoder.push(&cluster, &precision);
        }
        let encoded = encoder.take();
        (page.info, page.blob) = (encoded.info, writer.add(Compressed::new(&encoded.to_vec(), 1)));
    }
    Pack::from_source("tampered", writer.finish(&copy)).unwrap()
}

#[test]
fn verify_names_the_rule_that_is_broken() {
    let pack = cook(&shapes::rock(1, 12_000)).pack;
    verify(&tampered(&pack, |_| {}, Vec3::ZERO)).unwrap();
    let finds = |table: fn(&mut Geometry), nudge: f32, expected: &str| {
        let message = verify(&tampered(&pack, table, Vec3::splat(nudge))).unwrap_err().to_string();
        assert!(message.starts_with("tampered: ") && message.contains(expected), "{message}");
    };
    finds(|g| g.groups[0].geometric_error = 9.0, 0.0, "smaller error than a finer group");
    finds(|g| g.groups[0].selection_error = 0.0, 0.0, "positive errors");
    finds(|g| g.groups[0].sphere.radius = 9.0, 0.0, "does not enclose a finer group");
    finds(|g| g.groups[0].bounds = g.groups[0].bounds.grown(-0.01), 0.0, "leaves its box");
    finds(|g| g.bvh[0].selection_error = 1.0, 0.0, "does not enclose its children");
    finds(|g| g.info.source_triangles += 1, 0.0, "finest cut");
    finds(|_| {}, 1.0 / 16384.0, "crack");
}

#[test]
fn export_cuts_each_instance_in_world_units() {
    let (mut gltf, rock) = (Gltf::new(), shapes::rock(1, 12_000));
    let texture = gltf.texture([16, 16], |x, y| [x as u8 * 16, y as u8 * 16, 0, 255]);
    let material =
        gltf.material(&Material { base_color_texture: Some(texture), ..Material::default() });
    let mesh = gltf.mesh("rock", &[(&rock, Some(material))]);
    let places = [
        Mat4::IDENTITY,
        Mat4::from_translation(Vec3::X * 30.0) * Mat4::from_scale(Vec3::new(-10.0, 8.0, 10.0)),
    ];
    places.iter().for_each(|&place| _ = gltf.node(Node::mesh(mesh).placed(place)));
    let (pack, folder) = (cook_with(&gltf, |_| {}).pack, tempfile::tempdir().unwrap());
    let path = folder.path().join("cut.glb");
    assert_eq!(export(&pack, 0.0, &path).unwrap(), 2 * rock.triangle_count() as u64);

    export(&pack, 0.08, &path).unwrap();
    let cut = nanomesh_cooker::internals::import(&path, &Default::default()).unwrap();
    assert!(cut.table.materials[0].maps[0].is_some());
    assert!(cut.geometries[0].triangle_count() * 4 < cut.geometries[1].triangle_count());
    for (geometry, place) in cut.geometries.iter().zip(places) {
        let part = &geometry.primitives[0];
        let triangles: Vec<_> = part
            .triangles
            .iter()
            .map(|t| t.map(|v| place.transform_point3(part.positions[v as usize])))
            .collect();
        assert_eq!(open_edges(&triangles).len(), 0);
        assert!(
            TriangleSoup::new(triangles)
                .hausdorff(&TriangleSoup::new(rock.clone().transformed(place).triangles()))
                <= 1.5 * 0.08
        );
    }
}
