//! The job that draws the lamps' coarse maps, those that have waited longest first.

use half::f16;
use nanomesh_format::{Aabb, PackError};
use rustc_hash::FxHashMap;

use crate::lighting::casters::{Casters, Changes, Cube, Eye};
use crate::scene::LightId;

/// The largest finite half float stands for no caster.
const FARTHEST: f32 = 65504.0;

/// A lamp whose map a job is to keep current.
#[derive(Clone, Copy, PartialEq)]
pub struct Order {
    pub id: LightId,
    pub eye: Eye,
    /// It has maps on the GPU, so while things move only the walls at its bulb matter.
    pub has_maps: bool,
}

/// How many maps the texture holds, and their side. All are drawn again when it changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Layout {
    pub capacity: u32,
    pub side: u32,
}

struct Drawn {
    eye: Eye,
    /// Whether it holds all that is in range, and whether it holds all that is at the bulb.
    current: [bool; 2],
    /// The jobs since.
    waited: u32,
}

#[derive(Default)]
pub struct Painter {
    casters: Casters,
    drawn: FxHashMap<LightId, Drawn>,
    layout: Layout,
}

pub struct Delivery {
    /// Each with whether anything is at its bulb.
    pub maps: Vec<(LightId, Vec<f16>, bool)>,
    pub is_complete: bool,
    pub errors: Vec<PackError>,
}

impl Painter {
    pub fn update(
        &mut self,
        orders: &[Order],
        changes: Changes,
        layout: Layout,
        budget: usize,
    ) -> Delivery {
        self.casters.library.begin();
        let touched = self.apply(changes);
        let mut old = std::mem::take(&mut self.drawn);
        old.retain(|_, _| self.layout == layout);
        self.layout = layout;
        let mut queue = Vec::new();
        for &Order { id, eye, has_maps } in orders {
            let new = Drawn { eye, current: [false; 2], waited: u32::MAX };
            let mut drawn = old.remove(&id).unwrap_or(new);
            let nearest =
                touched.iter().map(|it| eye.distance_to(it)).fold(f32::INFINITY, f32::min);
            let reaches = [eye.reach, eye.bulb * 2.0];
            let changed = reaches.map(|reach| nearest < reach || drawn.eye != eye);
            drawn.current = [0, 1].map(|i| drawn.current[i] && !changed[i]);
            let extent = usize::from(has_maps && changed[0]);
            if !drawn.current[extent] {
                drawn.waited = drawn.waited.saturating_add(1);
                queue.push((drawn.waited, id, Eye { reach: reaches[extent], ..eye }, extent));
            }
            self.drawn.insert(id, Drawn { eye, ..drawn });
        }
        queue.sort_by_key(|&(waited, ..)| std::cmp::Reverse(waited));
        let maps = queue
            .into_iter()
            .take(budget)
            .filter_map(|(_, id, eye, extent)| self.draw(id, eye, extent))
            .collect();
        let is_complete = self.drawn.values().all(|drawn| drawn.current[0]);
        if is_complete {
            self.casters.library.rest();
        }
        Delivery { maps, is_complete, errors: std::mem::take(&mut self.casters.library.errors) }
    }

    /// Returns the boxes in which anything has changed.
    fn apply(&mut self, changes: Changes) -> Vec<Aabb> {
        let mut touched = Vec::new();
        for (id, new) in changes {
            if self.casters.is_news(id, new.as_ref()) {
                touched.extend(new.as_ref().map(|caster| caster.bounds));
                touched.extend(self.casters.replace(id, new).map(|caster| caster.bounds));
            }
        }
        // Before the first map there is nothing to touch, and all of the scene would be tried.
        touched.retain(|_| !self.drawn.is_empty());
        touched
    }

    /// None while bytes have yet to arrive.
    fn draw(&mut self, id: LightId, eye: Eye, extent: usize) -> Option<(LightId, Vec<f16>, bool)> {
        let (misses, side) = (self.casters.library.misses, self.layout.side as usize);
        let depths = Cube::draw(&mut self.casters, eye, side).depths;
        let drawn = self.drawn.get_mut(&id).filter(|_| self.casters.library.misses == misses)?;
        (drawn.current, drawn.waited) = ([extent == 0, true], 0);
        let rows = (0..side).flat_map(|row| (0..6).map(move |face| (face * side + row) * side));
        let texels = rows.flat_map(|first| &depths[first..first + side]);
        let halves = texels.map(|depth| f16::from_f32(depth.min(FARTHEST))).collect();
        Some((id, halves, depths.iter().any(|&depth| depth < eye.bulb * 2.0)))
    }
}
