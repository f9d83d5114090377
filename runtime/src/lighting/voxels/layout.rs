//! How large the voxels are, and which cells each level of the clipmap holds.

use glam::{IVec3, Vec3};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::{CHUNK_SIDE, MAX_VOXEL_LEVELS, WINDOW_CHUNKS};

use crate::lighting::casters::Caster;
use crate::settings::Cube;

/// The finest voxels across the radius of the place around the camera.
const PLACE_CELLS: f32 = 24.0;
/// A scene is never given fewer cells across than about this many, and its coarsest level no more.
const SCENE_CELLS: f32 = 128.0;
/// The voxels stay as they are until the place calls for ones this many doublings off. Over a half,
/// so that a camera on the border of two sizes does not switch back and forth.
const TOLERANCE: f32 = 0.8;
/// Chunks along the side of a fitted level's window, but for the coarsest. A voxel is then at most
/// a 32nd of its distance from the camera.
const NEAR_CHUNKS: i32 = 5;
/// A smaller instance, in cells, is not worth its faces.
const SMALLEST: f32 = 0.5;
/// A stamp may land a cell past its instance's box, and a face depends on the cell before it.
const REACH: i32 = 2;
/// Cells that a window holds however it is aligned.
const WINDOW_CELLS: f32 = ((WINDOW_CHUNKS - 1) * CHUNK_SIDE) as f32;
/// Empty cells around the scene, in which rays can start.
const MARGIN: i32 = 4;
/// Cell coordinates stay where floats are exact and sums cannot overflow.
const MAX_CELL: f32 = (1 << 24) as f32;

/// A box of cells, chunks or bricks, without `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub min: IVec3,
    pub max: IVec3,
}

impl Span {
    /// The cells that `bounds`, given in cells, touches.
    pub fn touched_by(bounds: &Aabb) -> Self {
        let [min, max] = bounds.corners().map(cell_of);
        Self { min, max: max + 1 }
    }

    pub fn cube(min: IVec3, side: i32) -> Self {
        Self { min, max: min + side }
    }

    pub fn is_empty(&self) -> bool {
        self.min.cmpge(self.max).any()
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.cmpge(self.min).all() && cell.cmplt(self.max).all()
    }

    pub fn grown(self, margin: i32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn and(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The blocks of `side` cells that the span touches.
    pub fn blocks(self, side: i32) -> Self {
        let block = |cell: IVec3| cell.div_euclid(IVec3::splat(side));
        let min = block(self.min);
        Self { min, max: if self.is_empty() { min } else { block(self.max - 1) + 1 } }
    }

    /// X varies fastest.
    pub fn iter(self) -> impl Iterator<Item = IVec3> {
        let Self { min, max } = self;
        let row = move |y, z| (min.x..max.x).map(move |x| IVec3::new(x, y, z));
        (min.z..max.z).flat_map(move |z| (min.y..max.y).flat_map(move |y| row(y, z)))
    }
}

/// The cell that holds a point given in cells.
pub fn cell_of(point: Vec3) -> IVec3 {
    point.min(Vec3::splat(MAX_CELL)).max(Vec3::splat(-MAX_CELL)).floor().as_ivec3()
}

/// The lattice of every level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lattice {
    /// The corner of cell (0, 0, 0) in world space.
    pub anchor: Vec3,
    pub finest: f32,
    pub levels: u32,
}

impl Lattice {
    /// As many levels from `finest` up as it takes for one to hold `bounds`.
    pub fn covering(bounds: &Aabb, finest: f32) -> Self {
        let levels = levels_between(finest, bounds.size().max_element() / WINDOW_CELLS);
        Self { anchor: Vec3::ZERO, finest, levels }
    }

    /// Voxels that suit a place of this `radius`, and levels up to the scene's size as far as they
    /// go. Their widths are powers of two, so a change keeps all levels that both have.
    pub fn fitted(&self, radius: f32, bounds: &Aabb) -> Self {
        let whole = bounds.size().max_element() / SCENE_CELLS;
        let wanted = (radius / PLACE_CELLS).min(whole).clamp(1e-12, 1e12).log2();
        let held = self.finest.log2().round();
        let exponent = if (wanted - held).abs() < TOLERANCE { held } else { wanted.round() };
        let finest = 2.0_f32.powi(exponent as i32);
        let levels = if whole < finest * 1.5 { 1 } else { levels_between(finest, whole) };
        Self { anchor: Vec3::ZERO, finest, levels }
    }

    /// The lattice of a volume, with further levels until `also` is covered.
    pub fn of_volume(cube: &Cube, also: Option<&Aabb>) -> Self {
        let finest = cube.voxel_size();
        let further =
            also.map_or(1, |bounds| levels_between(cube.side, bounds.size().max_element()));
        Self { anchor: cube.min, finest, levels: cube.levels.max(further) }
    }

    /// What to add to a level's number to find the same cells in `other`, if it has such levels.
    pub fn shift_to(&self, other: &Self) -> Option<i32> {
        let shift = (self.finest / other.finest).log2().round() as i32;
        let same = self.anchor == other.anchor && self.finest == other.finest * 2.0_f32.powi(shift);
        same.then_some(shift)
    }

    pub fn voxel_size(&self, level: u32) -> f32 {
        self.finest * (1 << level) as f32
    }

    /// A point of world space, in cells of `level`.
    pub fn in_cells(&self, level: u32, point: Vec3) -> Vec3 {
        (point - self.anchor) / self.voxel_size(level)
    }

    /// The cells of `level` that a box of world space touches.
    pub fn span(&self, level: u32, bounds: &Aabb) -> Span {
        let [min, max] = bounds.corners().map(|corner| self.in_cells(level, corner));
        Span::touched_by(&Aabb::new(min, max))
    }

    /// The cells of a level that an instance may affect; none if it is too small to count there.
    pub fn cells_of(&self, caster: &Caster, level: u32) -> Option<Span> {
        let large = caster.bounds.size().max_element() >= SMALLEST * self.voxel_size(level);
        (large || caster.emission() != Vec3::ZERO)
            .then(|| self.span(level, &caster.bounds).grown(REACH))
    }

    /// The scene's cells within the window around `eye`, a small one if it is to stay `near`. On an
    /// axis where the scene fits the window, all of them. The coarsest never slides off the scene.
    pub fn window(&self, level: u32, bounds: &Aabb, eye: Vec3, near: bool) -> Span {
        let (scene, last) = (self.span(level, bounds).grown(MARGIN), level + 1 == self.levels);
        let side = if near && !last { NEAR_CHUNKS } else { WINDOW_CHUNKS };
        let chunks = scene.blocks(CHUNK_SIDE);
        let around = cell_of(self.in_cells(level, eye) / CHUNK_SIDE as f32) - side / 2;
        let inside = around.min(chunks.max - side).max(chunks.min);
        let fits = (chunks.max - chunks.min).cmple(IVec3::splat(side));
        let first = if last { inside } else { IVec3::select(fits, inside, around) };
        scene.and(Span::cube(first * CHUNK_SIDE, side * CHUNK_SIDE))
    }

    /// A cube of `side` cells of the finest level, as near to `eye` as the scene lets it be.
    pub fn dense_window(&self, side: u32, bounds: &Aabb, eye: Vec3) -> Span {
        let (scene, side, step) =
            (self.span(0, bounds).grown(MARGIN), side as i32, side as i32 / 8);
        let around = cell_of(self.in_cells(0, eye) / step as f32 + 0.5) * step - side / 2;
        // Mips are made of aligned pairs of cells.
        Span::cube(around.min(scene.max + 1 - side).max(scene.min) & !1, side)
    }

    /// The volume itself at level 0, and at the others a cube of as many cells around `eye`.
    pub fn volume_window(&self, level: u32, cube: &Cube, eye: Vec3) -> Span {
        let (side, step) = (cube.resolution as i32, cube.resolution as f32 / 8.0);
        let centre = cell_of(self.in_cells(level, eye) / step + 0.5) * step as i32;
        Span::cube(if level == 0 { IVec3::ZERO } else { centre - side / 2 }, side)
    }
}

/// How many levels reach from `finest` to nearly `coarsest` or beyond.
fn levels_between(finest: f32, coarsest: f32) -> u32 {
    (((coarsest / finest).log2() - 0.15).ceil() as u32).min(MAX_VOXEL_LEVELS - 1) + 1
}
