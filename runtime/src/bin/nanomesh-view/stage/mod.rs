//! Sets up what the arguments describe, for a window or a screenshot alike.

mod camera;
mod light;
mod place;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use nanomesh_runtime::{Camera, ModelId, PackId, Player, Renderer, View};

use crate::args::Args;
use crate::description::Description;

#[cfg_attr(not(feature = "viewer"), expect(dead_code, reason = "the window reads the rest"))]
pub struct Stage {
    pub view: View,
    pub camera: Camera,
    pub packs: BTreeMap<PathBuf, PackId>,
    pub actors: Vec<Actor>,
}

/// A placed pack.
#[cfg_attr(not(feature = "viewer"), expect(dead_code, reason = "the window reads the rest"))]
pub struct Actor {
    pub pack: PackId,
    pub model: ModelId,
    pub player: Option<Player>,
}

impl Stage {
    /// Fills the renderer's scene, which should be empty, and replaces its settings.
    pub fn load(renderer: &mut Renderer, args: &Args) -> Result<Self> {
        let description = Description::from_args(args)?;
        renderer.settings = description.settings.clone();
        let scene = &mut renderer.scene;
        let mut placer = place::Placer::new(scene);
        let at_rest =
            placer.place_all(&description.instances, args.grid, description.camera.eye)?;
        let place::Placer { packs, actors, .. } = placer;
        light::set_up(scene, &description, packs.values().copied())?;
        let own = actors.first().and_then(|actor| scene.model_camera(actor.model));
        let posed = actors.iter().any(|actor| actor.player.is_some());
        // The box in a remote pack has been rounded to its coarse coordinates.
        let bounds =
            if posed || scene.origin() != glam::DVec3::ZERO { scene.bounds() } else { at_rest };
        let camera = camera::choose(description.camera, scene.origin(), own, bounds, args.size);
        let mut view = View::new(args.size.x, args.size.y);
        view.mode = args.view;
        Ok(Self { view, camera, packs, actors })
    }
}
