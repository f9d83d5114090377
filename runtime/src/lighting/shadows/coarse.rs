//! A small cube of depths for every lamp, which jobs beside the frame draw on the CPU.
//!
//! A map on the GPU costs six passes, which hundreds of lamps cannot have. These cost the GPU one
//! lookup, and are drawn again only when their lamp moves or something moves within its range.

use glam::UVec2;
use nanomesh_format::PackError;
use nanomesh_shaders::lighting::COARSE_MAP;
use rustc_hash::{FxHashMap, FxHashSet};

use super::painter::{Delivery, Layout, Order, Painter};
use crate::gpu::Gpu;
use crate::lighting::casters::{Feed, Worker};
use crate::scene::{Change, LightId, Scene};
use crate::tasks::Tasks;

/// The texture is no larger than this each way, which is 8 MB.
const TEXTURE_SIDE: u32 = 2048;
/// The side of a map where there is room. With more lamps it shrinks, to 9 texels for the most.
const FINEST: u32 = 64;
pub const MAX_LAMPS: usize = 8192;
/// Lamps that a job draws, and one that takes the frame's own time.
const LAMPS_PER_JOB: [usize; 2] = [48, 2];

/// Where a lamp's map lies.
#[derive(Clone, Copy)]
struct Slot {
    index: u32,
    /// None until it is drawn, and then whether anything is at its bulb.
    is_walled: Option<bool>,
}

pub struct CoarseMaps {
    worker: Worker<Painter, Delivery>,
    feed: Feed,
    sent: Vec<Order>,
    is_complete: bool,
    slots: FxHashMap<LightId, Slot>,
    free: Vec<u32>,
    pub layout: Layout,
    pub texture: wgpu::TextureView,
    pub errors: Vec<PackError>,
}

impl CoarseMaps {
    pub fn new(gpu: &Gpu, scene: &Scene, tasks: &Tasks) -> Self {
        Self {
            worker: Worker::new(tasks, Painter::default()),
            feed: Feed::new(scene),
            sent: Vec::new(),
            is_complete: true,
            slots: FxHashMap::default(),
            free: Vec::new(),
            layout: Layout { capacity: 0, side: FINEST },
            texture: texture(gpu, UVec2::ONE),
            errors: Vec::new(),
        }
    }

    pub fn follow(&mut self, scene: &Scene, changes: &[Change]) {
        self.feed.follow(scene, changes);
    }

    pub fn is_current(&self) -> bool {
        self.is_complete && !self.worker.is_busy() && (self.feed.is_empty() || self.sent.is_empty())
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// A lamp's `Light::shadow` once its map is drawn, and whether anything is at its bulb.
    pub fn word(&self, id: LightId) -> Option<(u32, bool)> {
        let Slot { index, is_walled } = *self.slots.get(&id)?;
        let corner = self.corner(index);
        Some((COARSE_MAP | corner.x | corner.y << 12, is_walled?))
    }

    fn corner(&self, index: u32) -> UVec2 {
        let (columns, side) = (columns(self.layout.side), self.layout.side);
        UVec2::new(index % columns * 6, index / columns) * side
    }

    /// Takes the last job's maps and starts the next job. Returns the lamps whose maps have come,
    /// each with whether that concerns its bulb.
    pub fn update(
        &mut self,
        gpu: &Gpu,
        scene: &Scene,
        orders: Vec<Order>,
        wait: bool,
    ) -> Vec<(LightId, bool)> {
        let mut come = self.receive(gpu, wait);
        if self.worker.is_busy() {
            return come;
        }
        // The order says which lamps go first, and alone is no reason for a job.
        let mut sorted = orders.clone();
        sorted.sort_unstable_by_key(|order| order.id);
        if std::mem::replace(&mut self.sent, sorted) != self.sent || !self.is_current() {
            self.assign_slots(gpu, &orders);
            let changes = self.feed.take(scene, |instance| instance.casts_shadows);
            let share = LAMPS_PER_JOB[usize::from(self.worker.shares_the_frame())];
            let (layout, budget) = (self.layout, if wait { usize::MAX } else { share });
            self.worker.start(move |painter| painter.update(&orders, changes, layout, budget));
            come.extend(if wait { self.receive(gpu, wait) } else { Vec::new() });
        }
        come
    }

    fn assign_slots(&mut self, gpu: &Gpu, orders: &[Order]) {
        if orders.len() > self.layout.capacity as usize {
            let capacity = (orders.len() as u32).next_power_of_two().max(16);
            let fits = |&side: &u32| columns(side) * (TEXTURE_SIDE / side) >= capacity;
            let side = (2..=FINEST).rev().find(fits).unwrap_or(2);
            let size = UVec2::new(TEXTURE_SIDE, capacity.div_ceil(columns(side)) * side);
            (self.layout, self.texture) = (Layout { capacity, side }, texture(gpu, size));
            (self.slots, self.free) = (FxHashMap::default(), (0..capacity).rev().collect());
        }
        let ordered = FxHashSet::from_iter(orders.iter().map(|order| order.id));
        let gone = self.slots.extract_if(|id, _| !ordered.contains(id));
        self.free.extend(gone.map(|(_, slot)| slot.index));
        for order in orders {
            let new = || Slot { index: self.free.pop().expect("all orders fit"), is_walled: None };
            self.slots.entry(order.id).or_insert_with(new);
        }
    }

    fn receive(&mut self, gpu: &Gpu, wait: bool) -> Vec<(LightId, bool)> {
        let Some(mut delivery) = self.worker.finish(wait) else { return Vec::new() };
        self.is_complete = delivery.is_complete;
        self.errors.append(&mut delivery.errors);
        let (side, mut come) = (self.layout.side, Vec::new());
        for (id, texels, is_walled) in delivery.maps {
            let Some(slot) = self.slots.get_mut(&id) else { continue };
            come.push((id, slot.is_walled.replace(is_walled) == Some(true) || is_walled));
            let index = slot.index;
            let [x, y] = self.corner(index).into();
            let origin = wgpu::Origin3d { x, y, z: 0 };
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..self.texture.texture().as_image_copy() },
                bytemuck::cast_slice(&texels),
                wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(12 * side),
                    ..Default::default()
                },
                wgpu::Extent3d { width: 6 * side, height: side, depth_or_array_layers: 1 },
            );
        }
        come
    }
}

/// How many lamps a row of the texture holds.
fn columns(side: u32) -> u32 {
    TEXTURE_SIDE / (6 * side)
}

pub fn texture(gpu: &Gpu, size: UVec2) -> wgpu::TextureView {
    gpu.texture("coarse maps", size, wgpu::TextureFormat::R16Float, wgpu::TextureUsages::COPY_DST)
}
