//! The depth textures that hold the maps, and the room in them.

use glam::{UVec2, UVec3};

use crate::compat;
use crate::gpu::{Gpu, texture_descriptor};

/// A layer holds one cascade, or this many squared maps of lamps.
pub const TILES_ACROSS: u32 = 4;
const TILES: u32 = TILES_ACROSS.pow(2);
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const USAGE: wgpu::TextureUsages = wgpu::TextureUsages::RENDER_ATTACHMENT;

/// A square of the atlas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub layer: u32,
    pub corner: UVec2,
    pub side: u32,
}

pub struct Layer {
    pub target: wgpu::TextureView,
    /// The still casters alone, from when something first moves there.
    still: Option<wgpu::TextureView>,
    /// A bit for each tile that is taken.
    taken: u32,
}

/// An array of square depth textures.
pub struct Atlas {
    pub resolution: u32,
    pub layers: Vec<Layer>,
    pub whole: wgpu::TextureView,
}

impl Atlas {
    pub fn new(gpu: &Gpu, resolution: u32, layers: u32) -> Self {
        let size = UVec3::new(resolution, resolution, layers);
        let array = Some(wgpu::TextureViewDimension::D2Array);
        let descriptor = texture_descriptor("shadow atlas", size, FORMAT, USAGE);
        let texture = gpu.device.create_texture(&compat::bound_as_array(descriptor));
        let layer = |base_array_layer| {
            let target = texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                usage: Some(USAGE),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            Layer { target, still: None, taken: 0 }
        };
        let whole = texture
            .create_view(&wgpu::TextureViewDescriptor { dimension: array, ..Default::default() });
        Self { resolution, layers: (0..layers).map(layer).collect(), whole }
    }

    /// The layers that so many maps need.
    pub fn layers_for(cascades: usize, lamp_maps: usize) -> u32 {
        cascades as u32 + (lamp_maps as u32).div_ceil(TILES)
    }

    /// Cascades are taken from the front and tiles from the back, so that they seldom meet.
    pub fn take(&mut self, is_cascade: bool) -> Option<Place> {
        let mut layers = (0..self.layers.len() as u32).zip(&mut self.layers);
        if is_cascade {
            let (layer, free) = layers.find(|(_, layer)| layer.taken == 0)?;
            free.taken = u32::MAX;
            return Some(Place { layer, corner: UVec2::ZERO, side: self.resolution });
        }
        let (layer, free) = layers.rfind(|(_, layer)| layer.taken.trailing_ones() < TILES)?;
        let (tile, side) = (free.taken.trailing_ones(), self.resolution / TILES_ACROSS);
        free.taken |= 1 << tile;
        Some(Place {
            layer,
            corner: UVec2::new(tile, tile / TILES_ACROSS) % TILES_ACROSS * side,
            side,
        })
    }

    pub fn free(&mut self, Place { layer, corner, side }: Place) {
        let tile = (corner.x + corner.y * TILES_ACROSS) / side;
        self.layers[layer as usize].taken &= if side == self.resolution { 0 } else { !(1 << tile) };
    }

    pub fn still_casters(&mut self, gpu: &Gpu, layer: u32) -> wgpu::TextureView {
        let create = || gpu.texture("still casters", UVec2::splat(self.resolution), FORMAT, USAGE);
        self.layers[layer as usize].still.get_or_insert_with(create).clone()
    }
}
