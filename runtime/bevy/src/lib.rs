#![doc = include_str!("../../../docs/bevy.md")]
#![warn(missing_docs)]

mod math;
mod pack;
mod shared;

mod lights;
mod models;
mod pack_lights;

mod merge;

mod cameras;
mod draw;

pub use cameras::NanomeshCamera;
pub use models::{PackPlayer, PackRoot};
pub use nanomesh_runtime as runtime;
pub use pack::Pack;
pub use shared::{Nanomesh, State};

use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::schedule::{Core3d, Core3dSystems, camera_driver};
use bevy::pbr::main_transmissive_pass_3d;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{
    RenderAdapter, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use runtime::Renderer;

/// Loads `.nmpack` files, and draws each [`PackRoot`] for each [`NanomeshCamera`]. Add it after
/// `DefaultPlugins`.
#[derive(Clone, Copy, Debug, Default)]
pub struct NanomeshPlugin;

impl Plugin for NanomeshPlugin {
    fn build(&self, app: &mut App) {
        let loader = pack::Loader::new(app);
        app.init_asset::<Pack>().register_asset_loader(loader).add_systems(
            PostUpdate,
            (
                models::advance_players,
                cameras::let_depth_be_read,
                pack_lights::spawn.before(TransformSystems::Propagate),
            ),
        );
    }

    /// By now Bevy has its device.
    fn finish(&self, app: &mut App) {
        let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
        let world = render_app.world();
        let (adapter, queue) = (world.resource::<RenderAdapter>(), world.resource::<RenderQueue>());
        let device = world.resource::<RenderDevice>().wgpu_device();
        let (merger, nanomesh) = match Renderer::new(adapter, device, queue) {
            Ok(renderer) => (merge::Merger::new(device), Nanomesh::new(renderer)),
            Err(error) => return error!("nanomesh draws nothing: {error}"),
        };
        let draw = draw::camera
            .in_set(Core3dSystems::MainPass)
            .after(main_opaque_pass_3d)
            .before(main_transmissive_pass_3d)
            .before(main_transparent_pass_3d);
        render_app
            .insert_resource(nanomesh.clone())
            .insert_resource(merger)
            .add_systems(
                ExtractSchedule,
                (cameras::extract, models::extract, lights::extract).chain(),
            )
            .add_systems(
                RenderGraph,
                draw::update.in_set(RenderGraphSystems::Render).before(camera_driver),
            )
            .add_systems(Core3d, draw);
        app.insert_resource(nanomesh);
    }
}
