//! A pack's source triangles as Bevy's meshlets, in the default pose.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::pbr::experimental::meshlet::{MeshletMesh, MeshletMesh3d};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use nanomesh_bevy::runtime::format::page::Cluster;
use nanomesh_bevy::runtime::format::{self, AlphaMode, Pack, Placement, Pose};

use crate::materials;

/// Positions are stored to 2⁻¹⁰ cm, about as finely as ours.
const QUANTIZATION: u8 = 10;

/// The triangles of one mesh that have one material, and where they are drawn.
pub struct Part {
    mesh: Mesh,
    /// Meshlets can only be opaque, so the other parts stay plain meshes, as they would in a game.
    meshlets: Option<MeshletMesh>,
    material: format::MaterialId,
    places: Vec<Transform>,
}

/// This takes minutes of CPU time, so each part gets a thread.
pub fn convert(pack: &Pack, scale: f32) -> Result<Vec<Part>> {
    let is_opaque = |part: &Part| {
        let material = &pack.table().materials[part.material.index()];
        material.alpha_mode == AlphaMode::Opaque && material.factors.transmission == 0.0
    };
    let with_meshlets = |part: Part| {
        let meshlets = is_opaque(&part).then(|| MeshletMesh::from_mesh(&part.mesh, QUANTIZATION));
        Ok(Part { meshlets: meshlets.transpose()?, ..part })
    };
    let parts = parts(pack, scale)?;
    std::thread::scope(|scope| {
        let threads =
            Vec::from_iter(parts.into_iter().map(|part| scope.spawn(|| with_meshlets(part))));
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| "Bevy's conversion panicked")?)
            .collect()
    })
}

/// Returns the entity that has them all as children.
pub fn spawn(world: &mut World, pack: &Pack, parts: Vec<Part>) -> Result<Entity> {
    let materials = materials::convert(world, pack)?;
    let root = world.spawn((Transform::IDENTITY, Visibility::Visible)).id();
    for Part { mesh, meshlets, material, places } in parts {
        let material = MeshMaterial3d(materials[material.index()].clone());
        let placed = places.into_iter().map(|place| (ChildOf(root), place, material.clone()));
        if let Some(meshlets) = meshlets {
            let mesh = MeshletMesh3d(world.add_asset(meshlets));
            world.spawn_batch(placed.map(|it| (it, mesh.clone())));
        } else {
            let mesh = Mesh3d(world.add_asset(mesh));
            world.spawn_batch(placed.map(|it| (it, mesh.clone())));
        }
    }
    Ok(root)
}

/// Bevy projects a meshlet's error as if its instance had no scale, so each mesh is given that of
/// its first instance.
fn parts(pack: &Pack, scale: f32) -> Result<Vec<Part>> {
    let (table, graph, mut parts) = (pack.table(), &pack.table().graph, Vec::new());
    let world_from_nodes = Pose::rest(graph).world_from_nodes(graph);
    let mut placements = graph.placements(0, &world_from_nodes);
    placements.sort_by_key(|it| (it.mesh, it.skin));
    let matrix = |it: &Placement| {
        Mat4::from_scale(Vec3::splat(scale))
            * bevy::math::Affine3A::from_cols_array(&it.world_from_mesh.to_cols_array())
    };
    for copies in placements.chunk_by(|a, b| (a.mesh, a.skin) == (b.mesh, b.skin)) {
        let (source, size) =
            (&table.meshes[copies[0].mesh.index()], matrix(&copies[0]).x_axis.length());
        let joints =
            copies[0].skin.map(|skin| graph.skins[skin.index()].world_from_mesh(&world_from_nodes));
        let joints = Vec::from_iter(joints.into_iter().flatten());
        let mut clusters =
            Vec::from_iter(pack.cut_within(source.geometry, 0.0)?.into_iter().map(|it| it.cluster));
        clusters.iter_mut().for_each(|cluster| cluster.deform(&[], &joints));
        clusters.sort_by_key(|cluster| cluster.slot);
        let place =
            |it| Transform::from_matrix(matrix(it) * Mat4::from_scale(Vec3::splat(size.recip())));
        parts.extend(clusters.chunk_by(|a, b| a.slot == b.slot).map(|clusters| Part {
            mesh: weld(clusters, size),
            meshlets: None,
            material: source.materials[clusters[0].slot as usize],
            places: copies.iter().map(place).collect(),
        }));
    }
    Ok(parts)
}

/// Joins the vertices that clusters share, which gives back the source's.
fn weld(clusters: &[Cluster], size: f32) -> Mesh {
    let (mut numbers, mut vertices, mut indices) = (HashMap::new(), Vec::new(), Vec::new());
    for cluster in clusters {
        let own = (0..cluster.positions.len()).map(|at| {
            let position = (cluster.positions[at] * size).to_array();
            let normal = cluster.normals.get(at).copied().unwrap_or_default().to_array();
            let uv = cluster.uvs[0].get(at).copied().unwrap_or_default().to_array();
            let bits = (position.map(f32::to_bits), normal.map(f32::to_bits), uv.map(f32::to_bits));
            *numbers.entry(bits).or_insert_with(|| {
                vertices.push((position, normal, uv));
                vertices.len() as u32 - 1
            })
        });
        let own = Vec::from_iter(own);
        indices.extend(cluster.triangles.as_flattened().iter().map(|&at| own[usize::from(at)]));
    }
    let (positions, normals, uvs): (Vec<_>, Vec<_>, Vec<_>) = vertices.into_iter().collect();
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices));
    if clusters.iter().any(|it| it.normals.is_empty()) {
        mesh.with_computed_smooth_normals()
    } else {
        mesh
    }
}
