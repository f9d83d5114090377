//! Counts the triangles of Bevy's cut. Its counters stay on the GPU and its meshes' fields are
//! private, so this reads a mesh as Bevy saves it, and applies its one-pixel rule.

use std::io::Read;

use bevy::asset::saver::{AssetSaver, SavedAsset};
use bevy::pbr::experimental::meshlet::{MeshletMesh, MeshletMeshSaver};
use bevy::prelude::*;

/// A magic number, a version, a box and a depth precede the compressed arrays.
const HEADER_BYTES: usize = 44;
/// Of each array's items, in their order: positions, normals, UVs, indices, nodes, meshlets, bounds.
const ITEM_BYTES: [usize; 7] = [4, 4, 8, 1, 400, 32, 48];
/// The child count of a child that is a node.
const INNER: u8 = 255;

pub struct Hierarchy {
    nodes: Vec<u8>,
    meshlets: Vec<u8>,
    bounds: Vec<u8>,
}

/// A camera and an instance.
pub struct Sight {
    pub eye: Vec3,
    pub near: f32,
    /// Pixels that a unit covers at a distance of one.
    pub focal_length: f32,
    pub world_from_mesh: Mat4,
}

impl Sight {
    /// `aabb` holds an error after its centre.
    fn sees_error(&self, aabb: &[u8], sphere: &[u8]) -> bool {
        let (error, [x, y, z, radius]): (f32, [f32; 4]) = (read(&aabb[12..]), read(sphere));
        let centre = self.world_from_mesh.transform_point3(Vec3::new(x, y, z));
        let distance = centre.distance(self.eye) - radius * self.world_from_mesh.x_axis.length();
        // Bevy 0.19.1 does not scale the error with the instance under a perspective camera.
        error * self.focal_length >= distance.max(self.near)
    }
}

impl Hierarchy {
    pub fn of(mesh: &MeshletMesh) -> Result<Self> {
        let (mut saved, mut arrays) = (Vec::new(), Vec::new());
        let asset = SavedAsset::from_asset(mesh);
        bevy::tasks::block_on(MeshletMeshSaver.save(&mut saved, asset, &(), "mesh".into()))?;
        lz4_flex::frame::FrameDecoder::new(&saved[HEADER_BYTES..]).read_to_end(&mut arrays)?;
        let mut rest = &arrays[..];
        let [.., nodes, meshlets, bounds] = ITEM_BYTES.map(|item| {
            let array;
            (array, rest) = rest[8..].split_at(read::<u64>(rest) as usize * item);
            array.to_vec()
        });
        rest.is_empty()
            .then_some(Self { nodes, meshlets, bounds })
            .ok_or("Bevy's layout has changed".into())
    }

    /// Under a node, before any culling. The root is node 0.
    pub fn triangles(&self, node: usize, sight: &Sight) -> u64 {
        let node = &self.nodes[node * ITEM_BYTES[4]..];
        let of_child = |child: usize| {
            let (aabb, count) = (&node[32 * child..], node[384 + child]);
            let first = read::<u32>(&aabb[28..]) as usize;
            match count {
                _ if count == 0 || !sight.sees_error(aabb, &node[256 + 16 * child..]) => 0,
                INNER => self.triangles(first, sight),
                _ => (first..first + usize::from(count)).map(|it| self.of_meshlet(it, sight)).sum(),
            }
        };
        (0..8).map(of_child).sum()
    }

    fn of_meshlet(&self, index: usize, sight: &Sight) -> u64 {
        let bounds = &self.bounds[index * ITEM_BYTES[6]..];
        let triangles = self.meshlets[index * ITEM_BYTES[5] + 13];
        if sight.sees_error(bounds, &bounds[32..]) { 0 } else { triangles.into() }
    }
}

fn read<T: bytemuck::Pod>(bytes: &[u8]) -> T {
    bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
}
