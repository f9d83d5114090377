//! Entities that place packs.

use bevy::asset::AsAssetId;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::light::NotShadowCaster;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use nanomesh_runtime::{Error, ModelId, PackId, Player, Scene};

use crate::math;
use crate::pack::Pack;
use crate::shared::{Nanomesh, State};

/// Draws a pack's default scene at this entity. Its parts are no entities, but its lights are.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref)]
#[require(Transform, Visibility)]
pub struct PackRoot(pub Handle<Pack>);

/// Plays a clip of the [`PackRoot`] on this entity, by Bevy's virtual time.
#[derive(Component, Clone, Debug, Deref, DerefMut)]
pub struct PackPlayer(pub Player);

impl AsAssetId for PackRoot {
    type Asset = Pack;

    fn as_asset_id(&self) -> AssetId<Pack> {
        self.0.id()
    }
}

pub(crate) fn advance_players(time: Res<Time>, players: Query<&mut PackPlayer>) {
    players.into_iter().for_each(|mut player| player.advance(time.delta_secs()));
}

type Root = (
    &'static PackRoot,
    &'static GlobalTransform,
    &'static InheritedVisibility,
    Has<NotShadowCaster>,
    Option<&'static PackPlayer>,
);
type Edited = Or<(
    Changed<PackRoot>,
    AssetChanged<PackRoot>,
    Changed<GlobalTransform>,
    Changed<InheritedVisibility>,
    Changed<NotShadowCaster>,
    Changed<PackPlayer>,
)>;

/// What has happened in the main world since the last frame.
#[derive(SystemParam)]
pub(crate) struct Changes<'w, 's> {
    roots: Query<'w, 's, Root>,
    edited: Query<'w, 's, Entity, (With<PackRoot>, Edited)>,
    removed: RemovedComponents<'w, 's, PackRoot>,
    casting: RemovedComponents<'w, 's, NotShadowCaster>,
    assets: Res<'w, Assets<Pack>>,
    events: MessageReader<'w, 's, AssetEvent<Pack>>,
}

#[derive(Default)]
pub(crate) struct Placed {
    packs: HashMap<AssetId<Pack>, PackId>,
    /// Of each model, its pack, and whether it is shown and casts shadows.
    models: HashMap<ModelId, (PackId, [bool; 2])>,
}

pub(crate) fn extract(
    nanomesh: Res<Nanomesh>,
    mut changes: Extract<Changes>,
    mut placed: Local<Placed>,
) {
    let (state, changes) = (&mut *nanomesh.lock(), &mut *changes);
    let edited = changes.removed.read().chain(changes.casting.read()).chain(&changes.edited);
    let mut touched = EntityHashSet::from_iter(edited);
    for event in changes.events.read() {
        let (AssetEvent::Modified { id } | AssetEvent::Removed { id }) = event else { continue };
        let Some(pack) = placed.packs.remove(id) else { continue };
        let models = placed.models.iter().filter(|(_, it)| it.0 == pack);
        touched.extend(models.map(|(model, _)| state.entities[model]));
        _ = state.renderer.scene.remove_pack(pack);
    }
    for entity in touched {
        if let Err(error) = placed.follow(state, entity, changes) {
            error!("the pack of {entity}: {error}");
        }
    }
    state.renderer.scene.take_errors().into_iter().for_each(|error| error!("{error}"));
}

impl Placed {
    fn follow(
        &mut self,
        state: &mut State,
        entity: Entity,
        changes: &Changes,
    ) -> Result<(), Error> {
        let root = changes.roots.get(entity).ok();
        let pack = root.map(|root| self.pack(&mut state.renderer.scene, root.0, &changes.assets));
        let pack = pack.transpose()?.flatten();
        if let Some(old) = state.model(entity).filter(|old| Some(self.models[old].0) != pack) {
            state.models.remove(&entity);
            state.entities.remove(&old);
            self.models.remove(&old);
            // It has gone already if its pack has.
            _ = state.renderer.scene.despawn(old);
        }
        let Some((pack, (_, transform, visible, shadowless, player))) = pack.zip(root) else {
            return Ok(());
        };
        let (known, scene) = (state.model(entity), &mut state.renderer.scene);
        let model = match known {
            Some(model) => scene.move_model(model, math::affine(transform)).map(|()| model)?,
            None => scene.spawn(pack, math::affine(transform))?,
        };
        state.models.insert(entity, model);
        state.entities.insert(model, entity);
        let now = [visible.get(), !shadowless];
        let before = self.models.insert(model, (pack, now)).map_or([true; 2], |it| it.1);
        switch(scene, model, before, now)?;
        player.map(|player| scene.animate(model, player)).transpose()?;
        // They come back as entities, which light Bevy's meshes too.
        let lights = Vec::from_iter(scene.model_lights(model));
        lights.into_iter().for_each(|light| _ = scene.remove_light(light));
        Ok(())
    }

    /// None until it has loaded.
    fn pack(
        &mut self,
        scene: &mut Scene,
        root: &PackRoot,
        assets: &Assets<Pack>,
    ) -> Result<Option<PackId>, Error> {
        let Some(Pack(asset)) = assets.get(&root.0) else { return Ok(None) };
        if !self.packs.contains_key(&root.id()) {
            self.packs.insert(root.id(), scene.add_pack(asset.clone())?);
        }
        Ok(self.packs.get(&root.id()).copied())
    }
}

/// Sets only what has changed, so that the host's edits of single parts last.
fn switch(
    scene: &mut Scene,
    model: ModelId,
    before: [bool; 2],
    [shown, casts]: [bool; 2],
) -> Result<(), Error> {
    if before[0] != shown {
        scene.show_model(model, shown)?;
    }
    if before[1] != casts {
        // The host may have removed some.
        scene
            .model_instances(model)
            .to_vec()
            .into_iter()
            .for_each(|part| _ = scene.set_casts_shadows(part, casts));
    }
    Ok(())
}
