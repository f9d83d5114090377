//! meshoptimizer's clusterlod, as its own demo sets it up: the default configuration, normals at
//! weight 0.5, and UV seams protected.

use glam::{Vec2, Vec3};
use meshopt::{ClodMesh, VertexDataAdapter};
use nanomesh_cooker::internals::SourceGeometry;

use super::quality::Triangle;

/// A geometry's primitives as one mesh.
pub struct Input {
    positions: Vec<Vec3>,
    /// The normal, then the UV.
    attributes: Vec<[f32; 5]>,
    indices: Vec<u32>,
}

struct Cluster {
    finer: Option<usize>,
    group: usize,
    indices: Vec<u32>,
}

pub struct Hierarchy {
    errors: Vec<f32>,
    clusters: Vec<Cluster>,
}

impl Input {
    pub fn new(geometry: &SourceGeometry) -> Self {
        let mut input = Self { positions: Vec::new(), attributes: Vec::new(), indices: Vec::new() };
        for part in &geometry.primitives {
            let first = input.positions.len() as u32;
            input.indices.extend(part.triangles.as_flattened().iter().map(|index| first + index));
            input.positions.extend(&part.positions);
            input.attributes.extend((0..part.positions.len()).map(|vertex| {
                let normal = part.normals.get(vertex).copied().unwrap_or_default();
                let uv = part.uvs[0].get(vertex).copied().unwrap_or(Vec2::ZERO);
                [normal.x, normal.y, normal.z, uv.x, uv.y]
            }));
        }
        input
    }

    /// Calls `clod_build`, and hands each group to `output`.
    pub fn build_with(
        &self,
        output: impl FnMut(meshopt::ClodGroup, &[meshopt::ClodCluster]) -> i32,
    ) {
        let vertices =
            VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), size_of::<Vec3>(), 0)
                .expect("whole positions");
        let mesh = ClodMesh {
            vertex_attributes: self.attributes.as_flattened(),
            vertex_attributes_stride: size_of::<[f32; 5]>(),
            attribute_weights: &[0.5; 3],
            attribute_protect_mask: 0b11000,
            ..ClodMesh::new(&self.indices, &vertices)
        };
        meshopt::clod_build(meshopt::clod_default_config(128), &mesh, output);
    }

    pub fn build(&self) -> Hierarchy {
        let mut built = Hierarchy { errors: Vec::new(), clusters: Vec::new() };
        self.build_with(|output, clusters| {
            let group = built.errors.len();
            built.errors.push(output.simplified.error);
            built.clusters.extend(clusters.iter().map(|c| Cluster {
                finer: c.refined.try_into().ok(),
                group,
                indices: c.indices.to_vec(),
            }));
            group as i32
        });
        built
    }

    pub fn source(&self) -> Vec<Triangle> {
        self.triangles(&self.indices).collect()
    }

    pub fn cut(&self, built: &Hierarchy, error: f32) -> Vec<Triangle> {
        let drawn = |c: &&Cluster| {
            built.errors[c.group] > error
                && c.finer.is_none_or(|finer| built.errors[finer] <= error)
        };
        built
            .clusters
            .iter()
            .filter(drawn)
            .flat_map(|cluster| self.triangles(&cluster.indices))
            .collect()
    }

    fn triangles(&self, indices: &[u32]) -> impl Iterator<Item = Triangle> {
        indices.as_chunks::<3>().0.iter().map(|corners| Triangle {
            positions: corners.map(|vertex| self.positions[vertex as usize]),
            normals: corners.map(|vertex| Vec3::from_slice(&self.attributes[vertex as usize])),
        })
    }
}
