//! The maps on the GPU: which lights have them, and the passes that keep them current.

use glam::UVec2;
use nanomesh_format::Aabb;
use nanomesh_shaders::Light;
use nanomesh_shaders::lighting::{MOVING_CASTER, STILL_CASTER, Shadows as Uniform};

use super::atlas::Atlas;
use super::cache::{Cached, Window};
use super::plan::{Map, Planner, Role};
use super::{cascades, schedule};
use crate::device::Capabilities;
use crate::gpu::{Gpu, Recorder, Resources};
use crate::lighting::host::Caster;
use crate::lighting::inputs::LitView;
use crate::scene::LightId;
use crate::settings::{Profile, bounded, nearest_power_of_two};
use crate::stats::LightingStats;
use crate::visibility::{DepthPass, DepthView, Occluders, can_rasterize_in_compute};

const MAX_RESOLUTION: u32 = 4096;
/// Lamps that get their first maps in one frame. The others have their coarse ones meanwhile.
const NEW_LAMPS: usize = 2;
/// A map keeps its still casters apart once it has stood this many frames. One that is renewed
/// more often would draw them twice for nothing.
const STANDING: u32 = 8;

pub struct Maps {
    pub atlas: Atlas,
    /// Each light's maps follow each other in the uniform as they do here.
    lights: Vec<(LightId, Vec<Cached>)>,
    /// Whether a lamp waits for its first maps.
    has_queue: bool,
    /// Whether vertex hooks have moved anything for this frame.
    sways: bool,
    /// Whether a further view has used the maps since they were planned.
    pub is_shared: bool,
    view: DepthView,
    /// What the maps were drawn with.
    texel_error: f32,
    /// The maps and texels that this frame redrew.
    pub redrawn: [u64; 2],
}

/// Whether small clusters are rasterized in compute, which takes a buffer of up to 128 MiB.
pub fn rasterizes_in_compute(device: &Capabilities, profile: Profile) -> bool {
    let side = MAX_RESOLUTION.min(device.texture_side);
    profile == Profile::Desktop && can_rasterize_in_compute(device, UVec2::splat(side))
}

fn is_sun(maps: &[Map]) -> bool {
    maps[0].role != Role::Lamp
}

impl Maps {
    pub fn new(gpu: &Gpu) -> Self {
        let (atlas, view) = (Atlas::new(gpu, 1, 1), DepthView::new(gpu));
        Self {
            atlas,
            lights: Vec::new(),
            has_queue: false,
            sways: false,
            is_shared: false,
            view,
            texel_error: 0.0,
            redrawn: [0; 2],
        }
    }

    fn all(&self) -> impl Iterator<Item = &Cached> {
        self.lights.iter().flat_map(|(_, maps)| maps)
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Cached> {
        self.lights.iter_mut().flat_map(|(_, maps)| maps)
    }

    pub fn touch(&mut self, boxes: impl Iterator<Item = Aabb>, is_still: bool) {
        for bounds in boxes {
            self.all_mut().for_each(|cached| cached.touch(&bounds, is_still));
        }
    }

    /// Notes that pages have come or gone.
    pub fn age(&mut self) {
        self.all_mut().for_each(|cached| cached.stale = true);
    }

    /// Notes that vertex hooks have moved what is in `bounds`, by up to `largest`.
    pub fn sway(&mut self, (bounds, largest): (Aabb, f32)) {
        self.sways = true;
        self.all_mut().for_each(|cached| cached.sway(&bounds, largest));
    }

    pub fn renew_if(&mut self, light: LightId, condition: bool) {
        let held = self.lights.iter_mut().filter(|(id, _)| condition && *id == light);
        held.flat_map(|(_, maps)| maps).for_each(Cached::renew);
    }

    pub fn are_current(&self) -> bool {
        !self.has_queue && !self.all().any(|it| it.lags() || it.swayed.is_some())
    }

    pub fn write_stats(&self, stats: &mut LightingStats) {
        stats.shadow_maps = self.all().count() as u64;
        [stats.shadow_maps_redrawn, stats.shadow_texels_redrawn] = self.redrawn;
        stats.shadow_triangles = self.view.triangles();
    }

    /// The `Light::shadow` of a light that has maps.
    pub fn word(&self, light: LightId) -> Option<u32> {
        let at = self.lights.iter().position(|(id, _)| *id == light)?;
        let first: usize = self.lights[..at].iter().map(|(_, maps)| maps.len()).sum();
        Some((first | (first + self.lights[at].1.len()) << 8) as u32)
    }

    pub fn uniform(&self) -> Uniform {
        let (texel_uv, caster_error) = (1.0 / self.atlas.resolution as f32, self.texel_error * 0.6);
        let mut uniform = Uniform { texel_uv, caster_error, ..Default::default() };
        uniform.maps.iter_mut().zip(self.all()).for_each(|(slot, cached)| *slot = cached.uniform());
        uniform
    }

    /// Decides what this frame draws. Returns whether that refines any map.
    pub fn plan(
        &mut self,
        gpu: &Gpu,
        lit: &LitView,
        scene: Aabb,
        suns: Vec<(LightId, Light)>,
        lamps: &[(LightId, Light)],
    ) -> bool {
        let (settings, offline) = (&lit.settings().shadows, lit.settings().offline);
        let desktop = lit.context.settings.profile == Profile::Desktop;
        let large = desktop && lit.view.size.y as f32 / lit.view.render_scale > 600.0;
        let resolution = settings.resolution.unwrap_or(if large { 2048 } else { 1024 });
        let resolution = nearest_power_of_two(resolution, 256, MAX_RESOLUTION)
            .min(1 << gpu.capabilities.texture_side.ilog2());
        let wanted = Planner { settings, resolution, scene, view: lit.view }.maps(suns, lamps);
        let count =
            |sun| wanted.iter().filter(|it| is_sun(&it.1) == sun).map(|it| it.1.len()).sum();
        let layers =
            Atlas::layers_for(count(true), count(false)).max(self.atlas.layers.len() as u32);
        let texel_error = bounded(settings.texel_error, 0.0, 64.0);
        let is_kept = (self.atlas.resolution, self.texel_error) == (resolution, texel_error);
        let new_lamps = if offline { usize::MAX } else { NEW_LAMPS };
        if !((is_kept || wanted.is_empty()) && self.admit(&wanted, new_lamps).is_some()) {
            (self.atlas, self.texel_error) = (Atlas::new(gpu, resolution, layers), texel_error);
            self.lights.clear();
            self.admit(&wanted, new_lamps).expect("an empty atlas has room for all");
        }
        let turns = (!offline).then_some(1 + usize::from(desktop));
        let refined = schedule::renew(self.lights.iter_mut().map(|(_, maps)| &mut maps[..]), turns);
        // What further views see is not known yet.
        let is_shared = std::mem::take(&mut self.is_shared);
        let seen = (std::mem::take(&mut self.sways) && !offline).then(|| match is_shared {
            true => cascades::box_corners(&scene).into(),
            false => cascades::seen_of(lit.view, &scene),
        });
        let lights = self.lights.iter_mut().map(|(_, maps)| &mut maps[..]);
        schedule::follow_sway(lights, seen.as_deref(), turns.unwrap_or(0));
        refined || self.has_queue
    }

    /// Maps keep their places while their light has as many. None if there is no room for a new one.
    fn admit(&mut self, wanted: &[(LightId, Vec<Map>)], mut new_lamps: usize) -> Option<()> {
        let is_like = |(id, held): &(LightId, Vec<Cached>), (light, maps): &(LightId, Vec<Map>)| {
            id == light && held.len() == maps.len() && is_sun(&[held[0].map]) == is_sun(maps)
        };
        let gone = self.lights.extract_if(.., |held| !wanted.iter().any(|it| is_like(held, it)));
        gone.flat_map(|(_, maps)| maps).for_each(|cached| self.atlas.free(cached.place));
        self.has_queue = false;
        for (light, maps) in wanted {
            if let Some((_, held)) = self.lights.iter_mut().find(|(id, _)| id == light) {
                held.iter_mut().zip(maps).for_each(|(cached, map)| cached.wanted = *map);
            } else if is_sun(maps) || new_lamps > 0 {
                new_lamps -= usize::from(!is_sun(maps));
                let new = |map: &Map| Some(Cached::new(*map, self.atlas.take(is_sun(maps))?));
                self.lights.push((*light, maps.iter().map(new).collect::<Option<_>>()?));
            } else {
                self.has_queue = true;
            }
        }
        Some(())
    }

    /// Redraws what is dirty. `wall` gives the coarse map of a lamp that has anything at its bulb.
    /// The host's casters count as moving, and are drawn with the uniform of a pass's camera.
    pub fn draw(
        &mut self,
        recorder: &mut Recorder,
        lit: &LitView,
        (wall, coarse_maps): (impl Fn(LightId) -> Option<u32>, &impl Resources),
        (hosts, draw_for_host): (
            &[Caster],
            &mut impl FnMut(&mut Recorder, &DepthPass, &wgpu::Buffer),
        ),
    ) {
        let Self { atlas, lights, view, texel_error, redrawn, .. } = self;
        let software =
            rasterizes_in_compute(&recorder.gpu.capabilities, lit.context.settings.profile);
        for (light, cached) in
            lights.iter_mut().flat_map(|(id, maps)| maps.iter_mut().map(|it| (*id, it)))
        {
            let Some(window) = cached.dirty.take() else { continue };
            let (place, mut occluders) = (cached.place, cached.occluders.take());
            let still =
                (cached.age >= STANDING).then(|| atlas.still_casters(recorder.gpu, place.layer));
            let target = &atlas.layers[place.layer as usize].target;
            // Lamps and small windows hide too little to pay for a second phase.
            let occludes = |window| {
                window == cached.whole()
                    && cached.map.role != Role::Lamp
                    && lit.context.settings.culling
            };
            let mut render = |window: Window, target, casters, under| {
                let new = || Occluders::new(recorder.gpu, UVec2::splat(place.side));
                let hides = casters != MOVING_CASTER && occludes(window);
                let mut pass = DepthPass {
                    view_from_world: cached.map.view_from_world,
                    clip_from_view: cached.cropped(window),
                    camera: lit.view,
                    target,
                    origin: place.corner + window.min,
                    size: window.size(),
                    pixel_error: *texel_error,
                    casters,
                    under,
                    coarse_map: wall(light).unwrap_or(0),
                    software,
                    occluders: if hides { Some(occluders.get_or_insert_with(new)) } else { None },
                };
                view.render(recorder, lit.context, &mut pass, coarse_maps);
                if casters & MOVING_CASTER != 0
                    && hosts.iter().any(|it| cached.shows(&it.bounds, window))
                {
                    draw_for_host(recorder, &pass, view.camera());
                }
            };
            match &still {
                Some(still) => {
                    cached
                        .still_dirty
                        .into_iter()
                        .for_each(|it| render(it, still, STILL_CASTER, None));
                    render(window, target, MOVING_CASTER, Some(still));
                }
                None => render(window, target, STILL_CASTER | MOVING_CASTER, None),
            }
            cached.still_dirty.take_if(|_| still.is_some());
            cached.occluders = occluders;
            *redrawn = [redrawn[0] + 1, redrawn[1] + u64::from(window.size().element_product())];
        }
    }
}
