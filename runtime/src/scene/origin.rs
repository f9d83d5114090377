//! The floating origin.

use std::hash::Hash;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{InstanceId, Light, LightId, Scene};

#[derive(Default)]
pub(super) struct Origin {
    pub point: DVec3,
    instances: Shifted<InstanceId>,
    lights: Shifted<LightId>,
}

/// Where the last shift put each thing, and its absolute position. One that has not moved since
/// keeps all of its digits, however far the origin wanders.
type Shifted<K> = FxHashMap<K, (Vec3, DVec3)>;

impl Scene {
    /// The absolute position from which every 32-bit coordinate of the API counts: those of
    /// transforms, lights, cameras, boxes and hits. It is zero at first.
    pub fn origin(&self) -> DVec3 {
        self.origin.point
    }

    /// Moves the origin, and leaves all that is placed where it is in absolute coordinates. Keep it
    /// within a few thousand units of the camera. It costs as much as moving everything; move the
    /// camera to match, and [`cut`](crate::View::cut) each view.
    pub fn set_origin(&mut self, origin: DVec3) {
        let shift = [std::mem::replace(&mut self.origin.point, origin), origin];
        let of_models =
            FxHashSet::from_iter(self.models.keys().flat_map(|id| self.model_lights(id)));
        let lights = self.lights().filter(|(id, _)| !of_models.contains(id));
        let lights = shifted(lights.map(|(id, it)| (id, it.position)), &self.origin.lights, shift);
        // A part that the host has moved off its node counts as loose, like a single mesh.
        let loose = self.instances().filter(|(_, it)| !self.is_at_its_node(it));
        let loose = Vec::from_iter(loose.map(|(id, it)| (id, it.world_from_mesh)));
        let positions = loose.iter().map(|&(id, transform)| (id, transform.translation.into()));
        let instances = shifted(positions, &self.origin.instances, shift);
        for id in Vec::from_iter(self.models.keys()) {
            self.place(id, &self.models[id].rig.clone());
        }
        for (id, transform) in loose {
            drop(
                self.set_transform(
                    id,
                    Affine3A { translation: instances[&id].0.into(), ..transform },
                ),
            );
        }
        for (&id, &(position, _)) in &lights {
            drop(self.set_light(id, Light { position, ..self.lights[id] }));
        }
        self.origin.lights = lights;
        self.origin.instances = instances;
    }

    pub(super) fn absolute(&self, transform: Affine3A) -> DAffine3 {
        DAffine3::from_translation(self.origin.point) * transform.as_daffine3()
    }
}

fn shifted<K: Eq + Hash>(
    positions: impl Iterator<Item = (K, Vec3)>,
    last: &Shifted<K>,
    [from, to]: [DVec3; 2],
) -> Shifted<K> {
    let shift = |(id, position): (K, Vec3)| {
        let known = last.get(&id).filter(|(put, _)| *put == position);
        let absolute = known.map_or(from + position.as_dvec3(), |&(_, absolute)| absolute);
        (id, ((absolute - to).as_vec3(), absolute))
    };
    positions.map(shift).collect()
}
