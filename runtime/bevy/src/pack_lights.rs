//! A pack's lights become children of its entity, as a glTF's do in Bevy.

use std::f32::consts::PI;

use bevy::prelude::*;
use nanomesh_runtime::format::{Emitter, LightKind, Pose};

use crate::models::PackRoot;
use crate::pack::Pack;

#[derive(Component)]
#[relationship(relationship_target = PackLights)]
pub(crate) struct LightOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = LightOf, linked_spawn)]
pub(crate) struct PackLights(Vec<Entity>);

type Renewed = Or<(Changed<PackRoot>, AssetChanged<PackRoot>)>;

pub(crate) fn spawn(
    mut commands: Commands,
    packs: Res<Assets<Pack>>,
    renewed: Query<(Entity, &PackRoot), Renewed>,
    mut removed: RemovedComponents<PackRoot>,
) {
    for entity in removed.read().chain(renewed.iter().map(|it| it.0)) {
        if let Ok(mut entity) = commands.get_entity(entity) {
            entity.despawn_related::<PackLights>();
        }
    }
    for (entity, root) in &renewed {
        let table = packs.get(&root.0).map(|pack| pack.pack().table());
        let Some(table) = table.filter(|table| !table.lights.is_empty()) else { continue };
        let graph = &table.graph;
        let pack_from_nodes = Pose::rest(graph).world_from_nodes(graph);
        for node in graph.visible_nodes(0) {
            let Some(light) = graph.nodes[node.index()].light.get() else { continue };
            let columns = pack_from_nodes[node.index()].to_cols_array();
            let transform =
                Transform::from_matrix(bevy::math::Affine3A::from_cols_array(&columns).into());
            let name = Name::new(graph.nodes[node.index()].name.as_str().to_owned());
            let child = commands.spawn((ChildOf(entity), LightOf(entity), name, transform));
            insert(child, table.lights[light.index()].emitter);
        }
    }
}

fn insert(mut child: EntityCommands, emitter: Emitter) {
    let Emitter { kind, color: [red, green, blue], intensity, inner_angle, outer_angle, .. } =
        emitter;
    let (color, lumens) = (Color::linear_rgb(red, green, blue), intensity * 4.0 * PI);
    // Bevy's lamps cannot be endless.
    let range = if emitter.range.is_finite() { emitter.range } else { PointLight::default().range };
    match kind {
        LightKind::Directional => {
            child.insert(DirectionalLight { color, illuminance: intensity, ..default() })
        }
        LightKind::Point => {
            child.insert(PointLight { color, intensity: lumens, range, ..default() })
        }
        LightKind::Spot => child.insert(SpotLight {
            color,
            intensity: lumens,
            range,
            inner_angle,
            outer_angle,
            ..default()
        }),
    };
}
