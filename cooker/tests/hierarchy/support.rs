//! Cooking fixtures, and looking at cuts.

use std::collections::HashMap;

use glam::Vec3;
use nanomesh_cooker::GeometrySettings;
use nanomesh_cooker::Settings;
use nanomesh_fixtures::{Gltf, Material, Mesh, Node};
use nanomesh_format::page::Cluster;
use nanomesh_format::{Geometry, GeometryId, Pack};

pub type Triangle = [Vec3; 3];

/// A verified pack and its source.
pub struct Cooked {
    pub pack: Pack,
    pub bytes: Vec<u8>,
    pub source: tempfile::TempPath,
}

pub fn cook(mesh: &Mesh) -> Cooked {
    cook_with(&Gltf::of(mesh), |_| {})
}

pub fn cook_with(gltf: &Gltf, change: impl FnOnce(&mut GeometrySettings)) -> Cooked {
    let path = tempfile::NamedTempFile::with_suffix(".glb").unwrap().into_temp_path();
    gltf.write(&path);
    let mut settings = Settings::default();
    change(&mut settings.geometry);
    let bytes = nanomesh_cooker::cook(&path, &settings).unwrap().pack;
    let pack = Pack::from_source("test", bytes.clone()).unwrap();
    nanomesh_cooker::verify::verify(&pack).unwrap();
    Cooked { pack, bytes, source: path }
}

/// One mesh whose parts take `materials` materials in turn.
pub fn with_materials(parts: &[Mesh], materials: usize) -> Gltf {
    let mut gltf = Gltf::new();
    let ids: Vec<_> = (0..materials)
        .map(|i| gltf.material(&Material::matte([i as f32 / materials as f32; 3])))
        .collect();
    let primitives: Vec<_> =
        parts.iter().zip(ids.iter().cycle()).map(|(part, &id)| (part, Some(id))).collect();
    let mesh = gltf.mesh("parts", &primitives);
    gltf.node(Node::mesh(mesh));
    gltf
}

/// Each mesh on a node of its own.
pub fn side_by_side(meshes: &[Mesh]) -> Gltf {
    let mut gltf = Gltf::new();
    for mesh in meshes {
        let id = gltf.mesh("part", &[(mesh, None)]);
        gltf.node(Node::mesh(id));
    }
    gltf
}

impl Cooked {
    pub fn geometry(&self) -> &Geometry {
        &self.pack.table().geometries[0]
    }

    pub fn clusters(&self, geometry: u32, error: f32) -> Vec<Cluster> {
        let cut =
            self.pack.cut(GeometryId(geometry), |_, group| group.geometric_error > error).unwrap();
        cut.into_iter().map(|entry| entry.cluster).collect()
    }

    pub fn cut(&self, error: f32) -> Vec<Triangle> {
        triangles(&self.clusters(0, error))
    }

    /// Zero and about `count` of the groups' errors, the largest among them.
    pub fn thresholds(&self, count: usize) -> Vec<f32> {
        let mut errors: Vec<f32> = self
            .geometry()
            .groups
            .iter()
            .filter(|g| !g.is_root())
            .map(|g| g.geometric_error)
            .collect();
        errors.sort_by(|a, b| b.total_cmp(a));
        let last = errors.len().saturating_sub(1) as f32;
        let ranks =
            (0..count).map(|i| ((last + 1.0).powf(i as f32 / (count - 1) as f32) - 1.0) as usize);
        let mut chosen: Vec<f32> =
            ranks.filter_map(|rank| errors.get(rank).copied()).chain([0.0]).collect();
        chosen.dedup();
        chosen
    }

    pub fn root_clusters(&self) -> usize {
        self.geometry()
            .groups
            .iter()
            .filter(|group| group.is_root())
            .map(|group| usize::from(group.cluster_count))
            .sum()
    }
}

pub fn triangles(clusters: &[Cluster]) -> Vec<Triangle> {
    clusters.iter().flat_map(Cluster::corners).collect()
}

/// The directed edges that have no opposite, by position.
pub fn open_edges(triangles: &[Triangle]) -> Vec<[Vec3; 2]> {
    let mut balance = HashMap::<_, (i32, [Vec3; 2])>::new();
    for (from, to) in
        triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).filter(|(a, b)| a != b)
    {
        let [a, b] = [from, to].map(|p| p.to_array().map(f32::to_bits));
        balance.entry((a.min(b), a.max(b))).or_insert((0, [from, to])).0 +=
            if a < b { 1 } else { -1 };
    }
    balance.into_values().filter(|edge| edge.0 != 0).map(|edge| edge.1).collect()
}

pub fn area(triangles: &[Triangle]) -> f32 {
    triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).length() * 0.5).sum()
}
