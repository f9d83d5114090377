//! What a host adds to single instances or whole models: a fade, a vertex hook, and values for hooks.

use glam::{Vec3, Vec4};
use nanomesh_format::Aabb;

use super::{Change, Instance, InstanceId, ModelId, Scene};
use crate::error::{Error, Item};

/// What a vertex hook may do, in world units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Displacement {
    /// The farthest that it moves a vertex. Longer offsets are cut to this.
    pub largest: f32,
    /// The shortest distance over which its offset swings there and back. Surfaces keep enough
    /// vertices to show that, where their source has them.
    pub wavelength: f32,
}

/// Names a hook from [`Renderer::add_vertex_hook`](crate::Renderer::add_vertex_hook).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VertexHookId {
    pub(crate) number: u32,
    pub(crate) displacement: Displacement,
}

/// A displacement is never NaN.
impl Eq for VertexHookId {}

/// One instance, or all of a model's. Both kinds of id turn into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placed {
    /// By its id.
    Instance(InstanceId),
    /// By its id.
    Model(ModelId),
}

impl From<InstanceId> for Placed {
    fn from(id: InstanceId) -> Self {
        Self::Instance(id)
    }
}

impl From<ModelId> for Placed {
    fn from(id: ModelId) -> Self {
        Self::Model(id)
    }
}

/// What the host has added to an instance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Effects {
    /// The share of its pixels that cameras leave out.
    pub fade: f32,
    /// What moves its vertices.
    pub vertex_hook: Option<VertexHookId>,
    /// What its vertex hook and its materials' hooks are told.
    pub hook_values: Vec4,
    /// The model that was given the vertex hook as a whole, and whose origin that is told.
    hooked_model: Option<ModelId>,
}

impl Effects {
    pub(crate) fn largest_displacement(&self) -> f32 {
        self.vertex_hook.map_or(0.0, |hook| hook.displacement.largest)
    }

    /// Whether a far field with `other` shows a part with these, to within `error`.
    pub(super) fn look_like(&self, other: &Self, error: f32) -> bool {
        let moves = self.largest_displacement() + other.largest_displacement() > error;
        self == other || (self.fade == other.fade && !moves)
    }
}

/// The scene's clock, and what moves by it.
#[derive(Default)]
pub(super) struct Displaced {
    time: f32,
    /// Of the instances that have a vertex hook.
    bounds: super::bounds::Bounds,
    largest: f32,
}

impl Displaced {
    /// Notes where the instance in `slot` is drawn.
    pub fn follow(&mut self, slot: u32, instance: Option<&Instance>) {
        let largest = instance.map_or(0.0, |it| it.effects.largest_displacement());
        let bounds = instance.filter(|_| largest > 0.0).and_then(Instance::drawn_bounds);
        if bounds.is_some() || self.bounds.get(slot).is_some() {
            self.bounds.replace(slot, bounds);
            self.largest = self.largest.max(largest);
        }
    }

    pub fn refit(&mut self) {
        self.bounds.refit();
        if self.bounds.whole().is_empty() {
            self.largest = 0.0;
        }
    }
}

impl Scene {
    /// Leaves this share of an instance's or a model's pixels out, from 0 to 1, by a dither that
    /// TAA smooths. Its shadow and its part in global illumination stay.
    pub fn set_fade(&mut self, of: impl Into<Placed>, fade: f32) -> Result<(), Error> {
        let fade = if fade > 0.0 { fade.min(1.0) } else { 0.0 };
        self.edit_effects(of.into(), |effects| effects.fade = fade)
    }

    /// Has a hook move the vertices of an instance or of a model, or with `None` no longer.
    pub fn set_vertex_hook(
        &mut self,
        of: impl Into<Placed>,
        hook: Option<VertexHookId>,
    ) -> Result<(), Error> {
        let placed = of.into();
        let model = match placed {
            Placed::Model(model) => hook.and(Some(model)),
            Placed::Instance(_) => None,
        };
        self.edit_effects(placed, |it| (it.vertex_hook, it.hooked_model) = (hook, model))
    }

    /// Sets what hooks are told of an instance or of a model. It is zero at first.
    pub fn set_hook_values(&mut self, of: impl Into<Placed>, values: Vec4) -> Result<(), Error> {
        self.edit_effects(of.into(), |effects| effects.hook_values = values)
    }

    /// Sets the time that vertex hooks are told. Shadows and motion vectors follow a hook in the
    /// frames in which this changes.
    pub fn set_time(&mut self, seconds: f32) {
        let changed = std::mem::replace(&mut self.displaced.time, seconds) != seconds;
        if changed && self.displaced.largest > 0.0 {
            self.note(Change::Hooks);
        }
    }

    /// As [`set_time`](Self::set_time) has left it; zero at first.
    pub fn time(&self) -> f32 {
        self.displaced.time
    }

    /// The box around what has a vertex hook, and at least how far any moves it.
    pub(crate) fn displaced(&self) -> (Aabb, f32) {
        (self.displaced.bounds.whole(), self.displaced.largest)
    }

    /// What an instance's vertex hook is told that it stands on.
    pub(crate) fn hook_origin(&self, instance: &Instance) -> Vec3 {
        let model = instance.effects.hooked_model.and_then(|id| self.models.get(id));
        model.map_or(instance.world_from_mesh, |it| it.world_from_model).translation.into()
    }

    fn edit_effects(&mut self, placed: Placed, edit: impl Fn(&mut Effects)) -> Result<(), Error> {
        let ids = match placed {
            Placed::Instance(id) => {
                self.instance(id).ok_or(Error::NotFound(Item::Instance))?;
                vec![id]
            }
            Placed::Model(id) => {
                let model = self.models.get(id).ok_or(Error::NotFound(Item::Model))?;
                model.instances.iter().copied().chain(model.whole.map(|it| it.instance)).collect()
            }
        };
        for id in ids {
            let Some(mut effects) = self.instances.get(id).map(|it| it.effects) else { continue };
            edit(&mut effects);
            self.set_effects(id, effects);
        }
        Ok(())
    }

    pub(super) fn set_effects(&mut self, id: InstanceId, effects: Effects) {
        let instance = &mut self.instances[id];
        if std::mem::replace(&mut instance.effects, effects) != effects {
            instance.log(id, &mut self.log);
            instance.move_to(instance.world_from_mesh);
        }
    }
}
