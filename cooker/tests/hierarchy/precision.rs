//! Quantization keeps shapes and opens no gap.

use glam::{Mat4, Vec2, Vec3};
use nanomesh_cooker::GeometrySettings;
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_fixtures::{Gltf, Mesh, shapes, solids};

use crate::support::*;

/// A large and a small sheet that share eight edges along X = 0.123.
fn abutting() -> [Mesh; 2] {
    [-37.0, 0.7].map(|width: f32| {
        let place = |uv: Vec2| {
            (Vec3::new(0.123 + uv.x * width, 0.1 * (uv.y * 9.0).sin(), uv.y * 0.77), Vec3::Y)
        };
        let sheet = solids::surface(8, 8, place);
        if width < 0.0 { sheet.flipped() } else { sheet }
    })
}

#[test]
fn abutting_meshes_stay_closed_in_one_pack_and_across_packs() {
    let together = cook_with(&side_by_side(&abutting()), |_| {});
    let steps: Vec<f32> =
        together.pack.table().geometries.iter().map(|g| g.info.position_step).collect();
    assert!(steps[0] > 8.0 * steps[1]);
    let one_pack = [0, 1].map(|geometry| triangles(&together.clusters(geometry, 0.0)));
    let fixed = |settings: &mut GeometrySettings| settings.position_step = Some(1e-4);
    let two_packs = abutting().map(|mesh| cook_with(&Gltf::of(&mesh), fixed).cut(0.0));
    for halves in [one_pack, two_packs] {
        assert_eq!(open_edges(&halves.concat()).len(), 6 * 8);
    }
}

#[test]
fn a_thin_wire_in_a_large_mesh_keeps_its_shape() {
    let wire = solids::cylinder(0.001, 3.0, 8, 10).translated(Vec3::new(100.3, 600.0, 7.7));
    let mesh: Mesh =
        [shapes::rock(1, 20_000).transformed(Mat4::from_scale(Vec3::splat(400.0))), wire.clone()]
            .into_iter()
            .collect();
    let cooked = cook(&mesh);
    assert!(cooked.geometry().info.position_step > 0.004);
    let cut: Vec<_> =
        cooked.cut(0.0).into_iter().filter(|triangle| triangle[0].y > 599.0).collect();
    assert!((area(&cut) / area(&wire.triangles().collect::<Vec<_>>()) - 1.0).abs() < 0.03);
    assert!(TriangleSoup::new(cut).hausdorff(&TriangleSoup::new(wire.triangles())) < 1e-4);
}

#[test]
fn meshes_of_any_size_and_far_from_their_origin_keep_their_shape() {
    for (size, offset) in [(1.0, 20_000.0), (1e-6, 0.0), (1e9, 0.0)] {
        let mesh = shapes::rock(1, 5000)
            .transformed(Mat4::from_scale(Vec3::splat(size)))
            .translated(Vec3::X * offset);
        let cooked = cook(&mesh);
        let unit = |triangles: Vec<Triangle>| {
            TriangleSoup::new(
                triangles.into_iter().map(|t| t.map(|p| (p - Vec3::X * offset) / size)),
            )
        };
        let source = unit(mesh.triangles().collect());
        assert!(source.hausdorff(&unit(cooked.cut(0.0))) < 1e-4, "size {size}");
        assert!(source.hausdorff(&unit(cooked.cut(f32::MAX))) < 0.2, "size {size}");
        assert_eq!(cooked.root_clusters(), 1);
    }
}

#[test]
fn normals_are_within_a_degree_and_far_uvs_are_exact() {
    let mut mesh = solids::sphere(1.0, 64, 32);
    mesh.uvs = Some(
        mesh.positions.iter().map(|p| (p.truncate() * 64.0).round() / 8.0 + 300_000.0).collect(),
    );
    for cluster in cook(&mesh).clusters(0, 0.0) {
        for ((position, normal), uv) in
            cluster.positions.iter().zip(&cluster.normals).zip(&cluster.uvs[0])
        {
            assert!(normal.angle_between(*position).to_degrees() < 1.0);
            assert!(((uv - 300_000.0) - position.truncate() * 8.0).abs().max_element() < 0.063);
        }
    }
}

/// One point on a finer grid would add bits to every coordinate of its cluster.
#[test]
fn short_edges_among_sound_triangles_leave_all_levels_on_the_grid() {
    let mut terrain = shapes::terrain(1, [0, 0], 64, 0.1);
    for row in (2..62).step_by(3) {
        for at in (2..62).step_by(3).map(|column| 65 * row + column) {
            terrain.positions[at] = terrain.positions[at].lerp(terrain.positions[at + 1], 0.995);
        }
    }
    let cooked = cook(&terrain);
    let step = cooked.geometry().info.position_step;
    for threshold in cooked.thresholds(6) {
        assert!(cooked.cut(threshold).as_flattened().iter().all(|&at| at % step == Vec3::ZERO));
    }
}
