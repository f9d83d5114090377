//! Accessors, topologies and vertex streams.

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use nanomesh_cooker::internals::Primitive;
use nanomesh_fixtures::{Gltf, Material, Mesh, Node, solids};
use serde_json::json;

use crate::support::*;

fn first_primitive(gltf: &Gltf) -> Primitive {
    import(gltf).unwrap().geometries.remove(0).primitives.remove(0)
}

fn corners(primitive: &Primitive) -> Vec<[Vec3; 3]> {
    primitive
        .triangles
        .iter()
        .map(|triangle| triangle.map(|v| primitive.positions[v as usize]))
        .collect()
}

/// Faces +Z, with the image upright.
fn quad() -> Mesh {
    let positions =
        vec![vec3(0.0, 0.0, 0.0), vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(1.0, 1.0, 0.0)];
    let uvs = Some(positions.iter().map(|point| vec2(point.x, 1.0 - point.y)).collect());
    Mesh { uvs, normals: Some(vec![Vec3::Z; 4]), ..Mesh::new(positions, vec![0, 1, 2, 1, 3, 2]) }
}

#[test]
fn quantized_interleaved_positions_equal_floats() {
    let mesh = solids::cube(2.0);
    let mut gltf = Gltf::of(&mesh);
    let padded: Vec<_> = mesh
        .positions
        .iter()
        .map(|p| [7, 7, p.x as i16, p.y as i16, p.z as i16, 7].map(|v| v * 4681))
        .collect();
    let view = gltf.view(bytemuck::cast_slice(&padded));
    gltf.json["bufferViews"][view]["byteStride"] = json!(12);
    *attribute(&mut gltf, "POSITION") = json!({
        "bufferView": view, "byteOffset": 4, "componentType": 5122, "type": "VEC3", "count": padded.len(),
    });
    let scaled =
        |scale: f32| Vec::from_iter(mesh.triangles().map(|corners| corners.map(|p| p * scale)));
    assert_eq!(corners(&first_primitive(&gltf)), scaled(4681.0));
    attribute(&mut gltf, "POSITION")["normalized"] = json!(true);
    assert_eq!(corners(&first_primitive(&gltf)), scaled(4681.0 / 32767.0));
}

#[test]
fn sparse_values_replace_dense_ones_or_zeros() {
    let mut gltf = Gltf::of(&quad());
    let (indices, values) =
        (gltf.view(&[1, 3]), gltf.view(bytemuck::cast_slice(&[Vec3::X * 5.0, Vec3::ONE])));
    attribute(&mut gltf, "POSITION")["sparse"] = json!({
        "count": 2, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values },
    });
    assert_eq!(first_primitive(&gltf).positions, [Vec3::ZERO, Vec3::X * 5.0, Vec3::Y, Vec3::ONE]);
    attribute(&mut gltf, "POSITION").as_object_mut().unwrap().remove("bufferView");
    assert_eq!(
        first_primitive(&gltf).positions,
        [Vec3::ZERO, Vec3::X * 5.0, Vec3::ZERO, Vec3::ONE]
    );
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let mut gltf = Gltf::of(&quad());
    primitive(&mut gltf).as_object_mut().unwrap().remove("indices");
    primitive(&mut gltf)["mode"] = json!(5);
    assert_eq!(first_primitive(&gltf).triangles, [[0, 1, 2], [1, 3, 2]]);
    primitive(&mut gltf)["mode"] = json!(6);
    assert_eq!(first_primitive(&gltf).triangles, [[1, 2, 0], [2, 3, 0]]);
    primitive(&mut gltf)["mode"] = json!(1);
    let source = import(&gltf).unwrap();
    assert_eq!(source.geometries[0].triangle_count(), 0);
    assert_mentions(&source.warnings.join("\n"), &["points and lines"]);
}

#[test]
fn harmless_faults_do_not_matter() {
    let mut gltf = cube();
    let expected = corners(&first_primitive(&gltf));
    attribute(&mut gltf, "POSITION")["max"] = json!([0, null, "x"]);
    let indices = primitive(&mut gltf)["indices"].as_u64().unwrap() as usize;
    let view = gltf.json["accessors"][indices]["bufferView"].as_u64().unwrap() as usize;
    gltf.json["bufferViews"][view]["byteStride"] = json!(12);
    gltf.json["scenes"].as_array_mut().unwrap().push(json!({}));
    assert_eq!(corners(&first_primitive(&gltf)), expected);
}

#[test]
fn degenerate_triangles_and_zero_normals_cook_to_finite_values() {
    let mut mesh = solids::sphere(1.0, 24, 12);
    mesh.indices.extend([0, 0, 0, 5, 5, 6]);
    mesh.normals.as_mut().unwrap()[100..120].fill(Vec3::ZERO);
    mesh.uvs.as_mut().unwrap()[7] = Vec2::NAN;
    let primitive = first_primitive(&Gltf::of(&mesh));
    assert!(
        primitive
            .normals
            .iter()
            .zip(&primitive.positions)
            .all(|(normal, point)| normal.dot(*point) > 0.95)
    );
    let pack = cook_with(&Gltf::of(&mesh), |_| {});
    for cut in pack.cut(nanomesh_format::GeometryId(0), |_, _| true).unwrap() {
        let cluster = cut.cluster;
        assert!(cluster.positions.iter().chain(&cluster.normals).all(|value| value.is_finite()));
        assert!(cluster.uvs[0].iter().all(|uv| uv.is_finite()));
    }
}

#[test]
fn huge_uvs_stay_exact_beside_small_ones() {
    let mut far = quad().translated(Vec3::X);
    far.uvs.iter_mut().flatten().for_each(|uv| *uv = *uv * 0.25 + 300_000.0);
    let mut gltf = Gltf::new();
    for mesh in [&quad(), &far] {
        let id = gltf.mesh("quad", &[(mesh, None)]);
        gltf.node(Node::mesh(id));
    }
    let pack = cook_with(&gltf, |_| {});
    for (stored, mesh) in pack.table().meshes.iter().zip([quad(), far]) {
        let cluster = pack.cut(stored.geometry, |_, _| true).unwrap().remove(0).cluster;
        for (position, uv) in cluster.positions.iter().zip(&cluster.uvs[0]) {
            let source = mesh.positions.iter().position(|point| point == position).unwrap();
            let shift = *uv - mesh.uvs.as_ref().unwrap()[source];
            assert!((shift - shift.round()).length() < 1e-4, "{uv}");
        }
    }
}

#[test]
fn missing_tangents_follow_the_gltf_convention() {
    let bumpy = |mesh: &Mesh| {
        painted(mesh, |gltf| Material {
            normal_texture: Some(gltf.texture([4, 4], |_, _| [128, 128, 255, 255])),
            ..Material::matte([1.0; 3])
        })
    };
    assert_eq!(first_primitive(&bumpy(&quad())).tangents, [Vec4::new(1.0, 0.0, 0.0, 1.0); 4]);
    // Shading derives those of flat triangles.
    assert!(first_primitive(&bumpy(&Mesh { normals: None, ..quad() })).tangents.is_empty());
    let mut mirrored = quad();
    mirrored.uvs.as_mut().unwrap()[3] = vec2(0.0, 1.0);
    let primitive = first_primitive(&bumpy(&mirrored));
    let signs = primitive
        .triangles
        .iter()
        .map(|triangle| triangle.map(|v| primitive.tangents[v as usize].w));
    assert_eq!(Vec::from_iter(signs), [[1.0; 3], [-1.0; 3]]);
}

#[test]
fn a_primitive_decodes_only_its_part_of_a_shared_accessor() {
    let mesh = solids::sphere(1.0, 32, 16);
    let mut gltf = Gltf::of(&mesh);
    primitive(&mut gltf)["indices"] = json!(gltf.accessor(&[500u16, 90, 301], 5123, "SCALAR"));
    let primitive = first_primitive(&gltf);
    assert_eq!(primitive.positions.len(), 3);
    assert_eq!(corners(&primitive), [[500, 90, 301].map(|vertex| mesh.positions[vertex])]);
}

#[test]
fn meshes_that_share_accessors_share_a_geometry() {
    let mut gltf = painted(&solids::cube(1.0), |_| Material::matte([1.0, 0.0, 0.0]));
    let mut copy = gltf.json["meshes"][0].clone();
    copy["primitives"][0]["material"] = json!(gltf.material(&Material::matte([0.0, 0.0, 1.0])).0);
    gltf.push("meshes", copy);
    let source = import(&gltf).unwrap();
    assert_eq!(source.geometries.len(), 1);
    assert_ne!(source.table.meshes[0].materials, source.table.meshes[1].materials);
}

#[test]
fn meshopt_compression_equals_plain_data() {
    let mesh = solids::sphere(1.0, 32, 16);
    let mut gltf = Gltf::of(&mesh);
    let encoded = meshopt::encode_vertex_buffer(&mesh.positions).unwrap();
    let packed = gltf.view(&encoded);
    let mut extension = gltf.json["bufferViews"][packed].clone();
    extension.as_object_mut().unwrap().extend([
        ("byteStride".into(), json!(12)),
        ("count".into(), json!(mesh.positions.len())),
        ("mode".into(), json!("ATTRIBUTES")),
    ]);
    for name in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let view = json!({ "buffer": 1, "byteLength": 12 * mesh.positions.len(), "extensions": { name: extension } });
        attribute(&mut gltf, "POSITION")["bufferView"] = json!(gltf.push("bufferViews", view));
        assert_eq!(corners(&first_primitive(&gltf)), Vec::from_iter(mesh.triangles()));
    }
}
