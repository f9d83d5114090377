//! A copy of one instance.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use nanomesh_format::page::Cluster;
use nanomesh_format::voxels::VoxelSample;
use nanomesh_format::{
    Aabb, AlphaMode, Factors, Geometry, MapKind, MaterialId, Mesh, MeshId, Pack, VoxelLevel,
};

use crate::scene::{Instance, Material, MaterialKey, Scene};

/// What deforms a mesh.
#[derive(PartialEq)]
pub struct Deformation {
    pub bones: Vec<Affine3A>,
    pub morph_weights: Vec<f32>,
}

/// What a caster takes from a material.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    /// The base colour and emissive factors, as they are now and as they were cooked.
    factors: [Vec3; 2],
    cooked_factors: [Vec3; 2],
    pub double_sided: bool,
    pub masked: bool,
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
            masked: current.alpha_mode == AlphaMode::Mask,
            textured: cooked.map(MapKind::BaseColor).or(cooked.map(MapKind::Emissive)).is_some(),
        })
    }

    pub fn glows(&self) -> bool {
        self.factors[1] != Vec3::ZERO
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

/// Whether the looks of two materials differ. Roughness, for one, does not reach them.
pub fn differ(a: &Material, b: &Material) -> bool {
    let seen = |it: &Material| {
        (!is_clear(it)).then(|| (colors(&it.factors), it.double_sided, it.alpha_mode))
    };
    seen(a) != seen(b)
}

fn colors(factors: &Factors) -> [Vec3; 2] {
    [Vec3::from_slice(&factors.base_color), factors.emissive.into()]
}

fn is_clear(material: &Material) -> bool {
    match material.alpha_mode {
        _ if material.is_clear() => true,
        AlphaMode::Mask => material.factors.base_color[3] < material.factors.alpha_cutoff,
        _ => false,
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
    /// None for an instance that is hidden or nowhere.
    pub fn of(scene: &Scene, instance: &Instance) -> Option<Self> {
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

    /// Whether `newer`, which is the same instance, casts the same.
    pub fn is_like(&self, newer: &Self) -> bool {
        (self.world_from_mesh, &self.pose, &self.looks)
            == (newer.world_from_mesh, &newer.pose, &newer.looks)
    }

    /// The sum of its materials' emissive factors.
    pub fn emission(&self) -> Vec3 {
        self.looks.iter().flatten().map(|look| look.factors[1]).sum()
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

    /// One of its clusters in its pose.
    pub fn posed<'a>(&self, rest: &'a Cluster) -> Cow<'a, Cluster> {
        let mut cluster = Cow::Borrowed(rest);
        if let Some(pose) = &self.pose {
            cluster.to_mut().deform(&pose.morph_weights, &pose.bones);
        }
        cluster
    }
}
