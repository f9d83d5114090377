//! Layers stay in order between any two of their levels, and sheets that lie on each other simplify
//! as they would apart.

use glam::{Mat4, Vec2, Vec3};
use nanomesh_cooker::internals::TriangleSoup;
use nanomesh_fixtures::{Gltf, Material, Mesh, Node, Rng, shapes, solids};
use nanomesh_format::page::Cluster;

use crate::support::*;

/// A bumpy tube around Y, `lift` over the one at zero.
fn tube(lift: f32, [low, high]: [f32; 2], segments: u32) -> Mesh {
    solids::surface(segments, segments / 2, |uv| {
        let (around, y) = (solids::around(uv.x), high + (low - high) * uv.y);
        let radius = 0.2 + 0.02 * (y * 7.0).sin() + 0.02 * around.x * around.z;
        (around * (radius + lift) + Vec3::Y * y, around)
    })
}

/// How far from `origin` the farthest triangle along `direction` is.
fn outermost(triangles: &[Triangle], origin: Vec3, direction: Vec3) -> f32 {
    let hit = |&[a, b, c]: &Triangle| {
        let sides =
            [(a, b), (b, c), (c, a)].map(|(p, q)| (p - origin).cross(q - origin).dot(direction));
        let normal = (b - a).cross(c - a);
        sides
            .iter()
            .all(|&side| side >= 0.0)
            .then(|| normal.dot(a - origin) / normal.dot(direction))
    };
    triangles.iter().filter_map(hit).fold(0.0, f32::max)
}

/// The share of the tubes' middle where some cut of `inner` is outside some cut of `outer`.
fn showing_through(inner: &[Vec<Triangle>], outer: &[Vec<Triangle>]) -> f32 {
    let mut rng = Rng::new(3);
    let shows = (0..400).filter(|_| {
        let (origin, direction) = (Vec3::Y * (0.6 + 0.5 * rng.unit()), solids::around(rng.unit()));
        let reach = |cut: &Vec<Triangle>| outermost(cut, origin, direction);
        inner.iter().map(reach).fold(0.0, f32::max) >= outer.iter().map(reach).fold(1.0, f32::min)
    });
    shows.count() as f32 / 400.0
}

/// Cuts from a hundredth of the tubes' length down.
fn cuts(cooked: &Cooked, geometry: u32, slot: u32) -> Vec<Vec<Triangle>> {
    let of_slot = |mut clusters: Vec<Cluster>| {
        clusters.retain(|cluster| cluster.slot == slot);
        triangles(&clusters)
    };
    [0.0, 0.002, 0.005, 0.015].map(|error| of_slot(cooked.clusters(geometry, error))).into()
}

#[test]
fn a_shirt_hides_its_body_within_a_mesh_and_between_meshes() {
    let (body, shirt) = (tube(0.0, [0.0, 1.7], 128), tube(0.001, [0.4, 1.3], 90));
    let joined = cook_with(&with_materials(&[body.clone(), shirt.clone()], 2), |_| {});
    let (inner, outer) = (cuts(&joined, 0, 0), cuts(&joined, 0, 1));
    assert!(inner[3].len() + outer[3].len() < 2100);
    assert!(showing_through(&inner, &outer) < 0.01);

    // The shirt is modelled mirrored, and at another scale.
    let (mut gltf, place) = (Gltf::new(), Mat4::from_scale(Vec3::new(-0.01, 0.01, 0.01)));
    for (mesh, place, color) in [(body, Mat4::IDENTITY, 0.2), (shirt, place, 0.8)] {
        let material = gltf.material(&Material::matte([color; 3]));
        let mesh = gltf.mesh("layer", &[(&mesh.transformed(place.inverse()), Some(material))]);
        gltf.node(Node::mesh(mesh).placed(place));
    }
    let apart = cook_with(&gltf, |_| {});
    let placed = |error: f32| {
        let cut = triangles(&apart.clusters(1, error * 100.0));
        Vec::from_iter(cut.iter().map(|&[a, b, c]| [a, c, b].map(|p| place.transform_point3(p))))
    };
    assert!(showing_through(&cuts(&apart, 0, 0), &[0.0, 0.005, 0.015].map(placed)) < 0.01);
}

#[test]
fn a_coat_hides_both_layers_under_it() {
    let layers = [(0.0, 128), (0.001, 100), (0.003, 84)].map(|(lift, n)| tube(lift, [0.0, 1.7], n));
    let cooked = cook_with(&with_materials(&layers, 3), |_| {});
    let under = [cuts(&cooked, 0, 0), cuts(&cooked, 0, 1)].concat();
    assert!(showing_through(&under, &cuts(&cooked, 0, 2)) < 0.01);
}

#[test]
fn prints_stay_proud_of_their_panels_in_a_large_mesh() {
    let heights = (0..16).map(|at| 0.3 + 0.0137 * at as f32);
    let sheet = |size: f32, lift: f32| -> Mesh {
        let at = |(at, y): (usize, f32)| Vec3::new(4.0 * at as f32, y + lift, 0.0);
        let one = solids::plane(Vec2::splat(size), 1, 1);
        heights.clone().enumerate().map(|place| one.clone().translated(at(place))).collect()
    };
    let mut panels = sheet(1.0, 0.0);
    panels.append(&solids::cuboid(Vec3::new(-2.0, -1.0, -9.0), Vec3::new(64.0, 0.0, 9.0)));
    let cut = cook_with(&with_materials(&[panels, sheet(0.3, 0.0002)], 2), |_| {}).clusters(0, 0.0);
    let (prints, panels): (Vec<_>, Vec<_>) = cut.into_iter().partition(|cluster| cluster.slot == 1);
    let panels = TriangleSoup::new(triangles(&panels));
    for &corner in triangles(&prints).as_flattened() {
        assert!(corner.y - panels.foot(corner).position.y > 0.0001);
    }
}

#[test]
fn a_two_sided_sheet_costs_twice_its_front() {
    let front = shapes::terrain(1, [0, 0], 64, 0.1);
    let mut shared = Mesh { normals: None, ..front.clone() };
    shared.indices.extend(front.clone().flipped().indices);
    let alone = cook(&front);
    for gltf in [with_materials(&[front.clone(), front.clone().flipped()], 2), Gltf::of(&shared)] {
        let both = cook_with(&gltf, |_| {});
        for error in [0.003, 0.01, 0.03] {
            let cut = both.cut(error);
            assert!(cut.len() <= 3 * alone.cut(error).len(), "{} at {error}", cut.len());
            assert!((area(&cut) / area(&alone.cut(0.0)) - 2.0).abs() < 0.1);
        }
    }
}

#[test]
fn copies_in_one_place_stay_closed_and_simplify() {
    let cooked = cook(&std::iter::repeat_n(shapes::rock(1, 600), 40).collect());
    assert!(cooked.root_clusters() <= 2);
    for threshold in cooked.thresholds(4) {
        assert_eq!(open_edges(&cooked.cut(threshold)).len(), 0);
    }
}

#[test]
fn detail_on_a_huge_ground_costs_what_it_does_alone() {
    let detail = shapes::terrain(1, [0, 0], 96, 0.1);
    let ground = solids::plane(Vec2::splat(10_000.0), 1, 1).translated(Vec3::NEG_Y * 0.3);
    let [alone, both] = [cook(&detail), cook(&[detail, ground].into_iter().collect())];
    for distance in [3.0, 10.0, 30.0] {
        let count = |cooked: &Cooked| {
            let eye = Vec3::new(0.5, distance, 0.5);
            let cut = cooked.pack.cut(nanomesh_format::GeometryId(0), |_, group| {
                let range = eye.distance(group.sphere.center.into()) - group.sphere.radius;
                group.selection_error > 0.002 * range
            });
            cut.unwrap().len()
        };
        assert!(count(&both) <= count(&alone) * 5 / 4 + 1, "{} at {distance}", count(&both));
    }
}

#[test]
fn hubs_and_triangles_without_area_leave_few_roots() {
    let rim = (0..6000).map(|at| solids::around(at as f32 / 6000.0));
    let positions: Vec<Vec3> = rim.chain([Vec3::Y, Vec3::NEG_Y]).collect();
    let fan = (0..6000).flat_map(|at| [6000, at, (at + 1) % 6000]).collect();
    let book = (0..6000).flat_map(|at| [6000, 6001, at]).collect();
    let mut shrunk = shapes::terrain(1, [0, 0], 100, 0.1);
    shrunk.positions.iter_mut().filter(|p| p.x > 0.5).for_each(|p| *p = Vec3::new(0.6, 0.0, 0.5));
    for mesh in [Mesh::new(positions.clone(), fan), Mesh::new(positions, book), shrunk] {
        assert!(cook(&mesh).root_clusters() <= 2);
    }
}

/// Baking would draw each of them into every picture.
#[test]
fn thousands_of_large_triangles_in_one_place_get_no_far_field() {
    let rim = (0..8000).map(|at| solids::around(at as f32 / 8000.0));
    let book = (0..8000).flat_map(|at| [8000, 8001, at]).collect();
    let cooked = cook(&Mesh::new(rim.chain([Vec3::Y, Vec3::NEG_Y]).collect(), book));
    assert!(cooked.pack.table().far_fields.is_empty());
}

#[test]
fn vertices_far_from_the_origin_pass_against_their_source() {
    let cube =
        solids::cuboid(Vec3::new(1000.13, 1000.27, 1000.41), Vec3::new(1001.3, 1001.1, 1001.7));
    let cooked = cook(&cube);
    nanomesh_cooker::verify::against_source(&cooked.pack, &cooked.source, &Default::default())
        .unwrap();
}
