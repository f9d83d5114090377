//! Sums the surfaces in each cell, side by side, and encodes the bricks that they make.

use glam::{IVec3, Vec3};
use nanomesh_format::voxels::{BRICK_SIDE, Rgbe, VoxelSample};
use nanomesh_shaders::lighting::{BRICK_HEADER_WORDS, FACE_CELL_PERIOD, Face, MAPPING_WORDS};

use super::layout::Span;
use super::raster::cross_section;
use super::shape::Shape;

pub const SIDES: [IVec3; 6] =
    [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];
/// A side that every surface in its cell turns from by more than this is the inside of a solid.
/// It gets no face, and rays that hit it see black.
const BACK: f32 = -0.3;
/// Below 1, so that light always dies away in a closed room.
const MAX_ALBEDO: f32 = 0.97;

/// The coordinates that the bits of a Morton index interleave.
pub fn from_morton(index: u32) -> IVec3 {
    let gather = |bits: u32| (bits & 1 | bits >> 2 & 2 | bits >> 4 & 4) as i32;
    IVec3::new(gather(index), gather(index >> 1), gather(index >> 2))
}

/// The surfaces of a cell, weighted by their area as seen from one side.
#[derive(Clone, Copy, Default)]
struct Side {
    weight: f32,
    albedo: Vec3,
    normal: Vec3,
    /// Within the cell.
    centre: Vec3,
    /// Radiance times the share of the cell's cross-section that emits it, times the cosine.
    emission: Vec3,
    /// The largest cosine of an emitter.
    emitter_cosine: f32,
    /// The radiance of the brightest emitter, which layers of them cannot exceed.
    brightest: Vec3,
}

/// A brick as the GPU holds it, but with its faces counted from 0.
#[derive(Debug, PartialEq)]
pub struct Brick {
    pub words: Vec<u32>,
    pub faces: Vec<Face>,
}

/// The cells of a box. Its allocations serve one box after another.
#[derive(Default)]
pub struct Cells {
    span: Span,
    /// For each cell, one more than its index in `sums`, or 0 where it is empty.
    entries: Vec<u32>,
    sums: Vec<([Side; 6], Shape)>,
    /// What the shapes must hold: an index in `sums`, a point within that cell, and a radius.
    points: Vec<(u32, Vec3, f32)>,
}

impl Cells {
    pub fn reset(&mut self, span: Span) {
        self.span = span;
        self.entries.clear();
        self.entries.resize((span.max - span.min).element_product() as usize, 0);
        self.sums.clear();
        self.points.clear();
    }

    pub fn span(&self) -> Span {
        self.span
    }

    fn index(&self, cell: IVec3) -> usize {
        let (at, size) = (cell - self.span.min, self.span.max - self.span.min);
        (at.x + size.x * (at.y + size.y * at.z)) as usize
    }

    /// Adds a piece of surface in `cell` that stays within `radius` of the hull of `corners`, all
    /// given in cells.
    pub fn add(
        &mut self,
        cell: IVec3,
        (corners, radius): (&[Vec3], f32),
        surface: &VoxelSample,
        double_sided: bool,
    ) {
        if surface.opacity < opacity_threshold(cell) {
            return;
        }
        let index = self.index(cell);
        if self.entries[index] == 0 {
            self.sums.push(Default::default());
            self.entries[index] = self.sums.len() as u32;
        }
        let (entry, within) = (self.entries[index] - 1, |corner: &Vec3| corner - cell.as_vec3());
        self.points.extend(corners.iter().map(|corner| (entry, within(corner), radius)));
        let centre = corners.iter().map(within).sum::<Vec3>() / corners.len() as f32;
        let area = surface.area * surface.opacity + 1e-6;
        let emission = if surface.emission == Vec3::ZERO {
            Vec3::ZERO
        } else {
            // An emitter smaller than its cell keeps its power, not its radiance.
            let normal = surface.normal.normalize_or(Vec3::Y);
            let whole = cross_section(normal, normal.dot(centre - 0.5));
            surface.emission * (area / whole.max(1e-6)).min(1.0)
        };
        // A short mean normal stands for surfaces that face every way.
        let spread = (0.9 - surface.normal.length()).max(0.0);
        let (sides, shape) = &mut self.sums[entry as usize];
        shape.face(surface.normal * area);
        shape.glowing += if emission == Vec3::ZERO { 0.0 } else { area };
        for (side, axis) in sides.iter_mut().zip(SIDES) {
            let axis = axis.as_vec3();
            let flip = double_sided && surface.normal.dot(axis) < 0.0;
            let normal = if flip { -surface.normal } else { surface.normal } + axis * spread;
            side.add(&VoxelSample { normal, area, ..*surface }, centre, normal.dot(axis), emission);
        }
    }

    /// Comes after the last surface, and before the first brick.
    pub fn fit_shapes(&mut self) {
        self.sums.iter_mut().for_each(|(_, shape)| shape.fix_normal());
        for &(entry, point, radius) in &self.points {
            self.sums[entry as usize].1.hold(point, radius);
        }
        self.sums.iter_mut().for_each(|(_, shape)| shape.spread_small_emitter());
    }

    /// The brick whose first cell is `corner`, unless it is empty. The box must reach one cell
    /// past it.
    pub fn brick(&self, corner: IVec3, voxel_size: f32) -> Option<Brick> {
        let entry = |cell: IVec3| self.entries[self.index(cell)] as usize;
        let mut brick = Brick { words: vec![0; BRICK_HEADER_WORDS as usize], faces: Vec::new() };
        for bit in 0..BRICK_SIDE.pow(3) {
            let (word, cell) = (bit as usize / 32, corner + from_morton(bit));
            if bit % 32 == 0 {
                let before = (brick.words.len() as u32 - BRICK_HEADER_WORDS) / MAPPING_WORDS;
                brick.words[16 + word / 2] |= before << (word % 2 * 16);
            }
            let Some((sums, shape)) = entry(cell).checked_sub(1).map(|i| &self.sums[i]) else {
                continue;
            };
            brick.words[word] |= 1 << (bit % 32);
            let mut mapping = (brick.faces.len() as u32) << 6;
            for side in (0..6).filter(|&i| sums[i].weight > 0.0 && entry(cell + SIDES[i]) == 0) {
                mapping |= 1 << side;
                brick.faces.push(sums[side].face(cell, side, shape, voxel_size));
            }
            brick.words.push(mapping);
            brick.words.extend(shape.words());
        }
        (brick.words.len() > BRICK_HEADER_WORDS as usize).then_some(brick)
    }
}

impl Side {
    fn add(&mut self, surface: &VoxelSample, centre: Vec3, cosine: f32, emission: Vec3) {
        let VoxelSample { albedo, normal, area, .. } = *surface;
        if cosine > BACK {
            let weight = area * (cosine.max(0.0) + 0.01);
            self.weight += weight;
            self.albedo += albedo * weight;
            self.normal += normal * weight;
            self.centre += centre * weight;
        }
        if cosine > 0.0 && emission != Vec3::ZERO {
            self.emission += emission * cosine;
            self.emitter_cosine = self.emitter_cosine.max(cosine);
            self.brightest = self.brightest.max(surface.emission);
        }
    }

    fn face(&self, cell: IVec3, side: usize, shape: &Shape, voxel_size: f32) -> Face {
        let (spot, exponent) =
            (shape.spot(self.centre / self.weight, side), voxel_size.to_bits() >> 23);
        let at = (cell & (FACE_CELL_PERIOD - 1)).as_uvec3();
        let albedo = (self.albedo / self.weight).min(Vec3::splat(MAX_ALBEDO));
        let [r, g, b] = albedo.to_array().map(|c| (c.sqrt() * 255.0).round() as u8);
        let normal = (self.normal / self.weight).normalize_or(SIDES[side].as_vec3()).extend(0.0);
        let emission = (self.emission / self.emitter_cosine.max(0.05)).min(self.brightest);
        Face {
            place: at.x | at.y << 9 | at.z << 18 | (side as u32) << 27,
            albedo: u32::from_le_bytes([r, g, b, 0]) | (exponent & 15) << 24 | (spot >> 8) << 28,
            normal: u32::from_le_bytes(normal.to_array().map(|c| (c * 127.0).round() as i8 as u8))
                | spot << 24,
            emission: u32::from_le_bytes(Rgbe::new(emission).0),
        }
    }
}

/// Cut-out surfaces fill about as large a share of their cells as passes the alpha test.
fn opacity_threshold(cell: IVec3) -> f32 {
    let hash = (cell.as_uvec3().to_array().into_iter())
        .fold(0u32, |hash, c| (hash.rotate_left(13) ^ c).wrapping_mul(0x9e37_79b1));
    0.05 + 0.8 * (hash >> 8) as f32 / (1 << 24) as f32
}
