//! The colliders that rays have needed so far.

use std::hash::Hash;
use std::sync::{Arc, RwLock};

use nanomesh_format::collision::Collider;
use nanomesh_format::{GeometryId, Pack, PackError, stretch};
use rustc_hash::FxHashMap;

use super::unpoisoned;
use crate::scene::{Instance, InstanceId, PackId};

/// A collider for the bits of each [`mesh_error`]; there are few.
type ByError = Vec<(u32, Arc<Collider>)>;

struct Cache<K>(RwLock<FxHashMap<K, ByError>>);

#[derive(Default)]
pub(super) struct Colliders {
    at_rest: Cache<(PackId, GeometryId)>,
    /// Until the instance is next edited.
    posed: Cache<InstanceId>,
}

impl Colliders {
    pub fn get(
        &self,
        pack: &Pack,
        id: InstanceId,
        instance: &Instance,
        error: f32,
    ) -> Result<Arc<Collider>, PackError> {
        let (geometry, error) = (instance.geometry, mesh_error(instance, error));
        let at_rest = || {
            let make = || Ok(Collider::new(pack, geometry, error));
            self.at_rest.get((instance.pack, geometry), error, make)
        };
        if !instance.is_deformed() {
            return at_rest();
        }
        self.posed.get(id, error, || at_rest()?.posed(instance.morph_weights(), instance.bones()))
    }

    pub fn forget_pose(&self, id: InstanceId) {
        unpoisoned(self.posed.0.write()).remove(&id);
    }

    /// Posed ones go too, since each keeps its pack's file open.
    pub fn forget_pack(&mut self, pack: PackId) {
        unpoisoned(self.at_rest.0.get_mut()).retain(|key, _| key.0 != pack);
        self.posed = Cache::default();
    }
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Eq + Hash> Cache<K> {
    /// No lock is held while one is made, so that other threads' rays go on.
    fn get(
        &self,
        key: K,
        error: f32,
        make: impl FnOnce() -> Result<Collider, PackError>,
    ) -> Result<Arc<Collider>, PackError> {
        let find = |all: &[(u32, Arc<Collider>)]| {
            all.iter().find(|it| it.0 == error.to_bits()).map(|it| it.1.clone())
        };
        if let Some(known) = unpoisoned(self.0.read()).get(&key).and_then(|all| find(all)) {
            return Ok(known);
        }
        let (made, mut map) = (Arc::new(make()?), unpoisoned(self.0.write()));
        let all = map.entry(key).or_default();
        Ok(find(all).unwrap_or_else(|| {
            all.push((error.to_bits(), made.clone()));
            made
        }))
    }
}

/// An error in world units as one in the mesh's, rounded down to a power of two, so that instances
/// of many sizes share few cuts.
pub(super) fn mesh_error(instance: &Instance, error: f32) -> f32 {
    const EXPONENT: u32 = 0x7f80_0000;
    let bones = instance.deformation.as_ref().map_or(1.0, |pose| pose.stretch());
    let error = (error / (stretch(&instance.world_from_mesh) * bones)).max(0.0);
    f32::from_bits(error.to_bits() & EXPONENT)
}
