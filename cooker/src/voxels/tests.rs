use glam::{Vec2, Vec3};
use nanomesh_fixtures::{Mesh, solids};
use nanomesh_format::voxels::VoxelSample;
use nanomesh_format::{Map, MapKind, TextureId};

use super::*;
use crate::source::Primitive;

fn primitive(mesh: Mesh) -> Primitive {
    Primitive {
        triangles: mesh.indices.as_chunks().0.to_vec(),
        positions: mesh.positions,
        uvs: [mesh.uvs.unwrap(), Vec::new()],
        ..Primitive::default()
    }
}

/// Each voxel's centre and surface, with its area in mesh units.
fn surfaces((size, bricks): &(f32, Bricks)) -> Vec<(Vec3, VoxelSample)> {
    let voxels = bricks.iter().flat_map(|(brick, voxels)| brick.cells().zip(voxels));
    let place = |(cell, &voxel): (glam::UVec3, _)| {
        let surface = VoxelSample::from(voxel);
        let centre = bricks.origin + (cell.as_vec3() + 0.5) * *size;
        (centre, VoxelSample { area: surface.area * size * size, ..surface })
    };
    voxels.map(place).collect()
}

#[test]
fn every_level_of_a_sphere_keeps_its_area_and_normals() {
    let (sphere, material) = (primitive(solids::sphere(2.0, 256, 128)), Material::default());
    let levels = levels(&[Painted::new(&sphere, &material, &[])], 0);
    assert!(levels.len() >= 3);
    for level in &levels {
        let surfaces = surfaces(level);
        let area: f32 = surfaces.iter().map(|(_, surface)| surface.area).sum();
        assert!((area / (16.0 * std::f32::consts::PI) - 1.0).abs() < 0.06, "area {area}");
        assert!(surfaces.iter().all(|(at, surface)| at.normalize().dot(surface.normal) > 0.85));
    }
}

#[test]
fn two_triangles_take_colour_emission_and_holes_from_their_texture() {
    let quad = primitive(solids::plane(Vec2::splat(2.0), 1, 1));
    let image = Thumbnail { size: [2, 1], texels: vec![[255, 0, 0, 255], [0, 255, 0, 0]] };
    let map = Some(Map {
        texture: TextureId(0),
        sampler: Default::default(),
        uv_set: 0,
        texture_from_uv: [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]],
    });
    let mut material = Material { alpha_mode: AlphaMode::Mask, ..Material::default() };
    material.factors.emissive = [5.0; 3];
    material.maps[MapKind::BaseColor as usize] = map;
    material.maps[MapKind::Emissive as usize] = map;
    let levels = levels(&[Painted::new(&quad, &material, &[Some(image)])], 1000);
    let surfaces = surfaces(&levels[0]);
    assert!(surfaces.len() > 400);
    for (at, surface) in surfaces.into_iter().filter(|(at, _)| at.x.abs() > 0.1) {
        assert_eq!(surface.opacity, f32::from(at.x < 0.0));
        assert!(surface.albedo.abs_diff_eq(Vec3::X * surface.opacity, 0.01));
        assert!(surface.emission.abs_diff_eq(Vec3::X * 5.0 * surface.opacity, 0.05));
    }
}

#[test]
fn blended_and_plain_low_poly_meshes_get_no_bricks() {
    let count = |mesh: Mesh, alpha_mode| {
        let geometry = SourceGeometry { primitives: vec![primitive(mesh)] };
        let input = Input { geometry: &geometry, materials: &[MaterialId(0)] };
        cook(&[input], &[Material { alpha_mode, ..Material::default() }], &[])[0].len()
    };
    assert_eq!(count(solids::cube(1.0), AlphaMode::Opaque), 0);
    assert_eq!(count(solids::sphere(1.0, 128, 64), AlphaMode::Blend), 0);
    assert!(count(solids::sphere(1.0, 128, 64), AlphaMode::Opaque) > 0);
}
