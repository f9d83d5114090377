//! What the window shows: a loaded file, and what the user has done to it.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use nanomesh_runtime::format::LightKind;
use nanomesh_runtime::{Error, Hit, Light, LightId, Player, Renderer};

use super::navigation::Navigation;
use crate::args::Args;
use crate::stage::Stage;

const POLL_INTERVAL: Duration = Duration::from_millis(150);

pub struct Session {
    pub args: Args,
    pub renderer: Renderer,
    pub stage: Stage,
    pub navigation: Navigation,
    /// The sun as the panel has set it.
    pub sun: Option<Light>,
    pub playing: bool,
    /// The size and time of each file, as loaded and at the last look.
    loaded: Vec<Option<(u64, SystemTime)>>,
    polled: (Vec<Option<(u64, SystemTime)>>, Instant),
}

impl Session {
    /// Fills a renderer that is not on show, so that a load which fails leaves the picture as it was.
    pub fn load(mut renderer: Renderer, args: Args) -> Result<Self> {
        let start = SystemTime::now();
        let stage = Stage::load(&mut renderer, &args)?;
        renderer.settings.timings = true;
        let navigation = Navigation::new(&stage.camera, renderer.scene.bounds());
        let (playing, polled) = (args.time.is_none(), (Vec::new(), Instant::now()));
        let mut session = Self {
            args,
            renderer,
            stage,
            navigation,
            sun: None,
            playing,
            loaded: Vec::new(),
            polled,
        };
        // A file that was written during the load may not be the one that was read.
        let during_load = start..SystemTime::now();
        let before_load = |stamp: Option<(u64, SystemTime)>| {
            stamp.filter(|(_, modified)| !during_load.contains(modified))
        };
        session.loaded = session.stamps().into_iter().map(before_load).collect();
        Ok(session)
    }

    /// Takes over the camera and the panel's settings from an earlier load of the same file.
    pub fn resume(&mut self, earlier: &Self) {
        // A scene file's own settings may be what was edited.
        if self.stage.packs.contains_key(&self.args.input) {
            self.renderer.settings = earlier.renderer.settings.clone();
            self.sun = earlier.sun;
            self.play(earlier.player().cloned());
        }
        (self.stage.camera, self.stage.view.mode) = (earlier.stage.camera, earlier.stage.view.mode);
        (self.navigation, self.playing) = (earlier.navigation, earlier.playing);
    }

    /// Whether a file has changed and its writing has ended. Says so once for each change.
    pub fn take_change(&mut self) -> bool {
        if self.polled.1.elapsed() < POLL_INTERVAL {
            return false;
        }
        let now = self.stamps();
        let changed = now != self.loaded && now == self.polled.0;
        if changed {
            self.loaded.clone_from(&now);
        }
        self.polled = (now, Instant::now());
        changed
    }

    fn stamps(&self) -> Vec<Option<(u64, SystemTime)>> {
        let stamp = |path: &PathBuf| {
            path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
        };
        self.stage.packs.keys().chain([&self.args.input]).map(stamp).collect()
    }

    /// The player of the first model that has one.
    pub fn player(&self) -> Option<&Player> {
        self.stage.actors.iter().find_map(|actor| actor.player.as_ref())
    }

    /// Gives `player` to every model whose pack has its clip.
    pub fn play(&mut self, player: Option<Player>) {
        let (Some(player), scene) = (player, &mut self.renderer.scene) else { return };
        for actor in &mut self.stage.actors {
            if scene.animate(actor.model, &player).is_ok() {
                actor.player = Some(player.clone());
            }
        }
    }

    /// Lets time pass.
    pub fn advance(&mut self, seconds: f32) -> Result<(), Error> {
        let scene = &mut self.renderer.scene;
        for actor in self.stage.actors.iter_mut().filter(|_| self.playing) {
            let Some(player) = &mut actor.player else { continue };
            player.advance(seconds);
            scene.animate(actor.model, player)?;
        }
        match (self.sun, self.scene_sun()) {
            (Some(sun), Some((id, current))) if sun != current => {
                self.renderer.scene.set_light(id, sun)?
            }
            (Some(sun), None) => drop(self.renderer.scene.add_light(sun)),
            _ => {}
        }
        Ok(())
    }

    /// The scene's first directional light.
    pub fn scene_sun(&self) -> Option<(LightId, Light)> {
        let mut lights = self.renderer.scene.lights().map(|(id, light)| (id, *light));
        lights.find(|(_, light)| light.emitter.kind == LightKind::Directional)
    }

    /// Whether further frames would differ.
    pub fn is_moving(&self) -> bool {
        self.playing && self.player().is_some() || !self.renderer.is_settled(&self.stage.view)
    }

    /// Names what a click has hit. Names are quoted, which also disarms control characters.
    pub fn describe(&self, hit: &Hit) -> Option<String> {
        let scene = &self.renderer.scene;
        let instance = scene.instance(hit.instance)?;
        let number = scene.instances().position(|(id, _)| id == hit.instance)?;
        let table = scene.pack(instance.pack)?.table();
        let node = instance
            .node
            .map(|(_, node)| format!(", node {:?}", table.graph.nodes[node.index()].name.as_str()));
        let (mesh, node) =
            (table.meshes[instance.mesh.index()].name.as_str(), node.unwrap_or_default());
        let Hit { cluster, level, triangle, page, position, .. } = hit;
        Some(format!(
            "instance {number}, mesh {mesh:?}{node}, cluster {cluster}, level {level}, triangle {triangle}, page {}, at {position:.3}",
            page.0
        ))
    }
}
