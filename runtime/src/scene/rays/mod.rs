//! Ray casts and collision meshes of the scene as it stands, on the CPU.
//!
//! An edit only marks its instance. The next ray moves the marked ones in a BVH of boxes, and then
//! enters each instance on its way through a [`Collider`], which instances of one mesh share.

mod colliders;
mod index;

pub(super) use index::Unindexed;

use std::sync::{Arc, PoisonError};

use glam::Vec3;
use nanomesh_format::collision::{Collider, CollisionMesh, Ray};
use nanomesh_format::{Pack, PackError};

use super::{Instance, InstanceId, Material, MaterialKey, PackId, Scene};
use crate::asset::is_pending;
use crate::error::{Error, Item};
use colliders::{Colliders, mesh_error};

#[derive(Default)]
pub(super) struct Rays {
    index: index::Index,
    colliders: Colliders,
}

/// Where a ray meets the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// The instance.
    pub instance: InstanceId,
    /// The material there, overrides included.
    pub material: MaterialKey,
    /// The point, in world space.
    pub position: Vec3,
    /// The unit normal of the triangle, on the side that the ray came from.
    pub normal: Vec3,
    /// How far along the ray.
    pub distance: f32,
    /// Whether that side is the triangle's front. A ray from within a solid meets a back.
    pub front: bool,
}

/// One material of one instance, which a filter lets stop a ray or not.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Obstacle<'a> {
    /// Names the instance.
    pub id: InstanceId,
    /// The instance, whose [`node`](Instance::node) names its model.
    pub instance: &'a Instance,
    /// Names the material.
    pub key: MaterialKey,
    /// The material.
    pub material: &'a Material,
}

impl Rays {
    pub fn forget_pack(&mut self, pack: PackId) {
        self.colliders.forget_pack(pack);
    }
}

impl Scene {
    /// The nearest surface along a ray, among all visible instances as they stand now. It lies
    /// within `error` of the source in world units; 0 casts against the source itself.
    ///
    /// Both sides of a triangle stop the ray, and so do masked and blended ones. Pages that no ray
    /// has needed before are read in this call. Threads may cast at the same time.
    pub fn cast_ray(&self, ray: Ray, error: f32) -> Result<Option<RayHit>, Error> {
        self.cast_ray_filtered(ray, error, |_| true)
    }

    /// Like [`cast_ray`](Self::cast_ray), but passes through whatever `stops` refuses. It may be
    /// asked more than once. An instance that it refuses altogether is neither read nor posed.
    pub fn cast_ray_filtered(
        &self,
        ray: Ray,
        error: f32,
        mut stops: impl FnMut(Obstacle) -> bool,
    ) -> Result<Option<RayHit>, Error> {
        let mut nearest = Ok(None);
        self.indexed().cast(&ray, |id, limit| {
            nearest =
                self.cast_into(id, ray.within(limit), error, &mut stops).transpose()?.map(Some);
            // After an error no box is near enough, which ends the search.
            Some(nearest.iter().flatten().next().map_or(f32::NEG_INFINITY, |hit| hit.distance))
        });
        nearest
    }

    /// An instance as it stands now, hidden or not, in world space: the very triangles that rays of
    /// this `error` meet. For a mesh in its own space, use [`Pack::collision_mesh`].
    pub fn collision_mesh(&self, id: InstanceId, error: f32) -> Result<CollisionMesh, Error> {
        let instance = self.instance(id).ok_or(Error::NotFound(Item::Instance))?;
        let (reader, error) =
            (&self.loaded(instance.pack)?.asset.reader, mesh_error(instance, error));
        let pack: &Pack = &reader.pack;
        let pages = pack.pages_within(instance.geometry, error);
        if !reader.request(pages.iter().map(|page| &pack.table().pages[page.index()].blob)) {
            return Err(Error::NotArrived(pack.name().into()));
        }
        let cut = pack.cut_within(instance.geometry, error).map_err(unread)?;
        let mut mesh = CollisionMesh::weld(cut.into_iter().map(|mut it| {
            it.cluster.deform(instance.morph_weights(), instance.bones());
            it.cluster
        }));
        mesh.transform(&instance.world_from_mesh);
        Ok(mesh)
    }

    /// Frees the triangles that rays have read. Later rays read what they need again.
    pub fn clear_ray_cache(&mut self) {
        self.rays.colliders = Colliders::default();
    }

    fn cast_into(
        &self,
        id: InstanceId,
        ray: Ray,
        error: f32,
        stops: &mut dyn FnMut(Obstacle) -> bool,
    ) -> Result<Option<RayHit>, Error> {
        let instance = &self.instances[id];
        let mut stops = |key| {
            self.material(key)
                .is_some_and(|material| stops(Obstacle { id, instance, key, material }))
        };
        let mesh_from_world = instance.world_from_mesh.inverse();
        if !mesh_from_world.is_finite() || !self.materials_of(instance).any(&mut stops) {
            return Ok(None);
        }
        let material = |slot: u32| self.materials_of(instance).nth(slot as usize);
        let local = ray.transformed(&mesh_from_world);
        let hit =
            self.collider(id, error)?.cast(local, |slot| material(slot).is_some_and(&mut stops));
        Ok(hit.map_err(unread)?.and_then(|hit| {
            let normal =
                (mesh_from_world.matrix3.transpose() * hit.normal).normalize_or(-ray.direction);
            let front = normal.dot(ray.direction) <= 0.0;
            Some(RayHit {
                instance: id,
                material: material(hit.slot)?,
                position: ray.at(hit.distance),
                normal: if front { normal } else { -normal },
                distance: hit.distance,
                front,
            })
        }))
    }

    fn collider(&self, id: InstanceId, error: f32) -> Result<Arc<Collider>, Error> {
        let instance = &self.instances[id];
        let pack = self.loaded(instance.pack)?.asset.pack();
        self.rays.colliders.get(pack, id, instance, error).map_err(unread)
    }
}

fn unread(error: PackError) -> Error {
    if is_pending(&error) { Error::NotArrived(error.name) } else { error.into() }
}

/// Only a filter can panic under one of these locks, and it is called while nothing is half done.
fn unpoisoned<T>(locked: Result<T, PoisonError<T>>) -> T {
    locked.unwrap_or_else(PoisonError::into_inner)
}
