//! What the main world and the render world share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use nanomesh_runtime::{InstanceId, ModelId, Renderer, View, wgpu};

/// The runtime's renderer, for settings, materials, ray casts and statistics. It is in both worlds,
/// unless the device cannot draw packs.
#[derive(Resource, Clone)]
pub struct Nanomesh(Arc<Mutex<State>>);

/// The renderer, and which of its things are which entities.
pub struct State {
    /// Its scene follows the entities at the end of each frame.
    pub renderer: Renderer,
    pub(crate) models: EntityHashMap<ModelId>,
    pub(crate) entities: HashMap<ModelId, Entity>,
    pub(crate) views: EntityHashMap<Screen>,
    /// What Bevy's lights are multiplied by in the scene: the first camera's exposure. Bevy exposes
    /// light but not emission or unlit colours, and this does the same.
    pub(crate) light_scale: f32,
}

/// One camera's.
pub(crate) struct Screen {
    pub view: View,
    /// How far Bevy's jitter shifted the last picture, in UV.
    pub shift: Vec2,
    pub imported_depth: Option<wgpu::TextureView>,
}

impl Nanomesh {
    pub(crate) fn new(renderer: Renderer) -> Self {
        let (models, entities, views) = default();
        Self(Arc::new(Mutex::new(State { renderer, models, entities, views, light_scale: 1.0 })))
    }

    /// The render thread holds this while it records a camera, and waits while you do.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// The model of an entity with a [`PackRoot`](crate::PackRoot), once its pack has loaded.
    pub fn model(&self, entity: Entity) -> Option<ModelId> {
        self.models.get(&entity).copied()
    }

    /// The entity that an instance belongs to, such as one that a ray has hit.
    pub fn entity(&self, instance: InstanceId) -> Option<Entity> {
        self.entities.get(&self.renderer.scene.instance(instance)?.node?.0).copied()
    }

    /// The view of an entity with a [`NanomeshCamera`](crate::NanomeshCamera).
    pub fn view(&self, camera: Entity) -> Option<&View> {
        self.views.get(&camera).map(|screen| &screen.view)
    }
}
