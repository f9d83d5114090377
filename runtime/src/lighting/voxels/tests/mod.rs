//! Holds the voxel scene, as the GPU would have it, against plain references.

mod march;
mod updates;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, IVec3, Vec3};
use nanomesh_fixtures::{Gltf, Mesh};
use nanomesh_format::{Aabb, MeshId, Pack};
use nanomesh_shaders::NONE;
use nanomesh_shaders::lighting::{
    BRICK_HEADER_WORDS, Face, MAPPING_WORDS, VoxelGrid, WINDOW_CHUNKS,
};
use slotmap::KeyData;

use super::cells::from_morton;
use super::layout::Span;
use super::scene::{Patch, VoxelScene};
use super::{Capacity, Counts, Request, Shape};
use crate::lighting::casters::{Caster, Changes, Look};
use crate::scene::{InstanceId, Material};

/// A cooked mesh.
struct Model(Arc<Pack>);

impl Model {
    fn new(mesh: &Mesh) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.glb");
        Gltf::of(mesh).write(&path);
        let cooked = nanomesh_cooker::cook(&path, &Default::default()).unwrap();
        Self(Arc::new(cooked.open().unwrap()))
    }

    fn at(&self, instance: u64, world_from_mesh: Affine3A) -> (InstanceId, Option<Caster>) {
        let material = &self.0.table().materials[0];
        let caster = Caster {
            pack: self.0.clone(),
            mesh: MeshId(0),
            world_from_mesh,
            bounds: self.0.table().geometries[0].info.bounds.transformed(&world_from_mesh),
            pose: None,
            looks: vec![Look::new(
                material,
                &Material {
                    factors: material.factors,
                    alpha_mode: material.alpha_mode,
                    double_sided: false,
                    unlit: false,
                    hook: None,
                },
            )],
        };
        (id(instance), Some(caster))
    }
}

fn id(instance: u64) -> InstanceId {
    KeyData::from_ffi(instance).into()
}

/// Voxels of width 1 in a scene that reaches `half` from the origin, with no budget.
fn request(half: Vec3) -> Request {
    Request {
        shape: Shape::Fixed(1.0),
        capacity: Capacity::within(15_000_000),
        bounds: Aabb::new(-half, half),
        eye: Vec3::ZERO,
        forward: Vec3::X,
        budget: u32::MAX,
    }
}

/// Each occupied cell, by level and position from the anchor, with its faces.
type Contents = BTreeMap<(u32, [i32; 3]), Vec<Face>>;

/// A voxel scene, and the buffers that its patches have filled.
struct Mirror {
    scene: VoxelScene,
    grid: VoxelGrid,
    counts: Counts,
    words: Vec<u32>,
    faces: Vec<Face>,
}

impl Mirror {
    fn new(request: &Request, changes: Changes) -> Self {
        let mut mirror = Self {
            scene: VoxelScene::new(request.capacity),
            grid: VoxelGrid::default(),
            counts: Counts::default(),
            words: vec![0; request.capacity.words as usize],
            faces: vec![Face::default(); request.capacity.faces as usize],
        };
        mirror.update(request, changes);
        mirror
    }

    fn update(&mut self, request: &Request, changes: Changes) {
        let Patch { grid, words, faces, counts, errors, .. } = self.scene.update(request, changes);
        assert!(errors.is_empty());
        (self.grid, self.counts) = (grid, counts);
        for (first, run) in words.0 {
            self.words[first as usize..][..run.len()].copy_from_slice(&run);
        }
        for (first, run) in faces.0 {
            self.faces[first as usize..][..run.len()].copy_from_slice(&run);
        }
    }

    /// Walks the masks bit by bit, with none of the shader's shortcuts.
    fn contents(&self) -> Contents {
        let mut contents = Contents::new();
        let set = |mask: &[u32], bit: u32| mask[bit as usize / 32] >> (bit % 32) & 1 == 1;
        for (level, window) in (0..self.grid.level_count).zip(self.grid.levels) {
            let chunks = self.words[window.first_chunk as usize..].chunks(3);
            for (position, chunk) in Span::cube(IVec3::ZERO, WINDOW_CHUNKS).iter().zip(chunks) {
                for index in (0..64).filter(|&index| chunk[2] != NONE && set(chunk, index)) {
                    let corner = window.first_cell + position * 32 + from_morton(index) * 8;
                    let brick = &self.words
                        [(self.words[(chunk[2] + index) as usize] & 0xff_ffff) as usize..];
                    let bits = (0..512).filter(|&bit| set(brick, bit));
                    for (bit, entry) in bits.zip(
                        brick[BRICK_HEADER_WORDS as usize..].iter().step_by(MAPPING_WORDS as usize),
                    ) {
                        let faces = &self.faces[(entry >> 6) as usize..]
                            [..(entry & 63).count_ones() as usize];
                        contents
                            .insert((level, (corner + from_morton(bit)).into()), faces.to_vec());
                    }
                }
            }
        }
        contents
    }
}
