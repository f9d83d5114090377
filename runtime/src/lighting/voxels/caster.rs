//! The voxel scene's own copy of the instances.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use nanomesh_format::voxels::VoxelSample;
use nanomesh_format::{
    Aabb, AlphaMode, Factors, Geometry, MapKind, MaterialId, Mesh, MeshId, Pack, VoxelLevel,
};
use rustc_hash::FxHashMap;

use super::layout::{Content, Lattice, Span};
use crate::scene::{Instance, InstanceId, Material, MaterialKey, Scene};

/// A smaller instance, in cells, would block far more light as a voxel than it really does.
const SMALLEST: f32 = 0.5;
/// A stamp may land a cell past its instance's box, and a face depends on the cell before it.
const REACH: i32 = 2;

/// What deforms a mesh.
#[derive(PartialEq)]
pub struct Deformation {
    pub bones: Vec<Affine3A>,
    pub morph_weights: Vec<f32>,
}

/// What the voxel scene takes from a material.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    /// The base colour and emissive factors, as they are now and as they were cooked.
    factors: [Vec3; 2],
    cooked_factors: [Vec3; 2],
    pub double_sided: bool,
    /// The cooked voxels know the colours better than the factors.
    pub textured: bool,
}

impl Look {
    /// `current` is the host's edit of `cooked`, or its replacement. None if light passes through.
    pub fn new(cooked: &nanomesh_format::Material, current: &Material) -> Option<Self> {
        (!is_clear(current)).then(|| Self {
            factors: colors(&current.factors),
            cooked_factors: colors(&cooked.factors),
            double_sided: current.double_sided,
            textured: cooked.map(MapKind::BaseColor).or(cooked.map(MapKind::Emissive)).is_some(),
        })
    }

    /// Whether the voxels of two materials differ. Roughness, for one, does not reach them.
    pub fn tells_apart(a: &Material, b: &Material) -> bool {
        let seen = |it: &Material| (!is_clear(it)).then(|| (colors(&it.factors), it.double_sided));
        seen(a) != seen(b)
    }

    /// The colours and opacity at a point where the cooker found `cooked`.
    pub fn over(&self, cooked: Option<VoxelSample>) -> VoxelSample {
        let Some(cooked) = cooked else {
            let [albedo, emission] = self.factors;
            return VoxelSample { albedo, emission, opacity: 1.0, ..VoxelSample::default() };
        };
        let retint = |color: Vec3, i: usize| {
            let was = self.cooked_factors[i];
            self.factors[i] * Vec3::select(was.cmpgt(Vec3::ZERO), color / was, Vec3::ONE)
        };
        VoxelSample {
            albedo: retint(cooked.albedo, 0),
            emission: retint(cooked.emission, 1),
            ..cooked
        }
    }
}

fn colors(factors: &Factors) -> [Vec3; 2] {
    [Vec3::from_slice(&factors.base_color), factors.emissive.into()]
}

fn is_clear(material: &Material) -> bool {
    match material.alpha_mode {
        AlphaMode::Opaque => false,
        AlphaMode::Mask => material.factors.base_color[3] < material.factors.alpha_cutoff,
        AlphaMode::Blend => true,
    }
}

/// An instance as it was when it last changed.
pub struct Caster {
    pub pack: Arc<Pack>,
    pub mesh: MeshId,
    pub world_from_mesh: Affine3A,
    pub bounds: Aabb,
    pub pose: Option<Deformation>,
    /// For each material slot; none where light passes through.
    pub looks: Vec<Option<Look>>,
}

impl Caster {
    /// None for an instance that is gone, hidden or nowhere.
    pub fn of(scene: &Scene, id: InstanceId) -> Option<Self> {
        let instance = scene.instance(id)?;
        let (bounds, pack) = (instance.drawn_bounds()?, scene.pack(instance.pack)?);
        let look = |(own, key): (&MaterialId, MaterialKey)| {
            Look::new(&pack.table().materials[own.index()], scene.material(key)?)
        };
        let pose = instance.is_deformed().then(|| Deformation {
            bones: instance.bones().to_vec(),
            morph_weights: instance.morph_weights().to_vec(),
        });
        let cooked = pack.table().meshes[instance.mesh.index()].materials.iter();
        let looks = cooked.zip(scene.materials_of(instance)).map(look).collect();
        let Instance { mesh, world_from_mesh, .. } = *instance;
        Some(Self { pack: pack.clone(), mesh, world_from_mesh, bounds, pose, looks })
    }

    /// Whether `newer`, which is the same instance, gives the same voxels.
    pub fn is_like(&self, newer: &Self) -> bool {
        (self.world_from_mesh, &self.pose, &self.looks)
            == (newer.world_from_mesh, &newer.pose, &newer.looks)
    }

    /// Tells its pack from all others that are alive.
    pub fn pack_key(&self) -> usize {
        Arc::as_ptr(&self.pack).addr()
    }

    fn record(&self) -> &Mesh {
        &self.pack.table().meshes[self.mesh.index()]
    }

    pub fn geometry(&self) -> &Geometry {
        &self.pack.table().geometries[self.record().geometry.index()]
    }

    pub fn levels(&self) -> &[VoxelLevel] {
        &self.record().voxels
    }

    pub fn look(&self, slot: u32) -> Option<Look> {
        *self.looks.get(slot as usize)?
    }

    /// The most world units that one mesh unit covers. A skin may scale as well as its node.
    pub fn scale(&self) -> f32 {
        let bone = self.pose.as_ref().and_then(|pose| pose.bones.first());
        let matrix = self.world_from_mesh.matrix3 * bone.unwrap_or(&Affine3A::IDENTITY).matrix3;
        matrix.x_axis.length().max(matrix.y_axis.length()).max(matrix.z_axis.length())
    }

    /// Roughly, in world units. Layers of leaves share voxels, so the box caps it.
    fn area(&self) -> f32 {
        let (info, size) = (&self.geometry().info, self.bounds.size());
        let of_box = |size: Vec3| 2.0 * size.dot(Vec3::new(size.y, size.z, size.x));
        let own = info.bounds.size();
        let stretched = match self.pose {
            Some(_) => own * self.scale(),
            None => {
                own * Vec3::from([0, 1, 2].map(|i| self.world_from_mesh.matrix3.col(i).length()))
            }
        };
        let sides =
            1.0 + f32::from(self.looks.iter().flatten().all(|look| look.double_sided)) * 0.5;
        (sides * info.area * of_box(stretched) / of_box(own)).min(of_box(size) * 2.5)
    }

    /// The cells of a level that it may affect; none if it is too small to count there.
    pub fn cells(&self, lattice: &Lattice, level: u32) -> Option<Span> {
        let glows = || self.looks.iter().flatten().any(|look| look.factors[1] != Vec3::ZERO);
        let large = self.bounds.size().max_element() >= SMALLEST * lattice.voxel_size(level);
        (large || glows()).then(|| lattice.span(level, &self.bounds).grown(REACH))
    }
}

/// All instances, and a summary of them that is renewed once a good share has changed.
#[derive(Default)]
pub struct Casters {
    by_id: FxHashMap<InstanceId, Caster>,
    content: Content,
    changes: usize,
}

impl Casters {
    pub fn get(&self, id: InstanceId) -> Option<&Caster> {
        self.by_id.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (InstanceId, &Caster)> {
        self.by_id.iter().map(|(&id, caster)| (id, caster))
    }

    /// Returns the instance as it was.
    pub fn replace(&mut self, id: InstanceId, new: Option<Caster>) -> Option<Caster> {
        self.changes += 1;
        match new {
            Some(caster) => self.by_id.insert(id, caster),
            None => self.by_id.remove(&id),
        }
    }

    pub fn content(&mut self, bounds: &Aabb) -> Content {
        if self.changes * 8 > self.by_id.len() || self.content.bounds != *bounds {
            let limit = bounds.size().max_element() / 8.0;
            let small =
                self.by_id.values().map(|c| c.bounds).filter(|b| b.size().max_element() < limit);
            let area: f64 = self.by_id.values().map(|caster| f64::from(caster.area())).sum();
            let detail = small.fold(Aabb::EMPTY, Aabb::union);
            (self.content, self.changes) =
                (Content { bounds: *bounds, detail, area: area as f32 }, 0);
        }
        self.content
    }
}
