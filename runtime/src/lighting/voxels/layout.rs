//! How large the voxels are, and which cells each level of the clipmap holds.

use glam::{IVec3, Vec3};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::{CHUNK_SIDE, MAX_VOXEL_LEVELS, WINDOW_CHUNKS};

use crate::settings::Cube;

/// The finest voxels of a scene that needs several levels, in metres.
const DEFAULT_VOXEL: f32 = 0.5;
/// About how many faces a level that holds the whole scene is given.
const FITTED_FACES: f32 = 160_000.0;
/// Faces for each voxel face of area, between 1 along the axes and 1.7 across them.
const FACES_PER_AREA: f32 = 1.25;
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

/// What the voxel size is fitted to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Content {
    pub bounds: Aabb,
    /// Holds the instances that are much smaller than the scene.
    pub detail: Aabb,
    pub area: f32,
}

/// The lattice of every level. All bricks are rebuilt when it changes.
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

    /// One level for a small scene. A large one also gets finer levels around the camera, as many
    /// as are likely to fit `capacity` faces.
    pub fn fitted(content: &Content, capacity: u32) -> Self {
        let size = content.bounds.size();
        let whole = (FACES_PER_AREA * content.area / FITTED_FACES).sqrt();
        let whole = whole.max(size.max_element() / WINDOW_CELLS).max(1e-12);
        let wanted = content.finest_needed();

        let finest = wanted.max(whole / (1 << (MAX_VOXEL_LEVELS - 1)) as f32);
        let mut lattice =
            Self { anchor: Vec3::ZERO, finest, levels: levels_between(finest, whole) };
        while lattice.levels > 1 && lattice.likely_faces(content) > capacity as f32 * 0.9 {
            (lattice.finest, lattice.levels) = (lattice.finest * 2.0, lattice.levels - 1);
        }
        let single = lattice.levels == 1 || whole < wanted * 1.5;
        if single { Self { finest: whole, levels: 1, ..lattice } } else { lattice }
    }

    /// The lattice of a volume, with further levels until `also` is covered.
    pub fn of_volume(cube: &Cube, also: Option<&Aabb>) -> Self {
        let finest = cube.voxel_size();
        let further =
            also.map_or(1, |bounds| levels_between(cube.side, bounds.size().max_element()));
        Self { anchor: cube.min, finest, levels: cube.levels.max(further) }
    }

    /// Whether changing from `self` to `other` would gain too little to pay for a rebuild.
    pub fn is_close_to(&self, other: &Self) -> bool {
        let close = |a: f32, b: f32| (a / b).log2().abs() < 0.5;
        let coarsest = |lattice: &Self| lattice.finest * (lattice.levels as f32).exp2();
        close(self.finest, other.finest) && close(coarsest(self), coarsest(other))
    }

    fn likely_faces(&self, content: &Content) -> f32 {
        let faces = |voxel: f32| {
            let window = Vec3::splat(voxel * (WINDOW_CHUNKS * CHUNK_SIDE) as f32);
            let share = (window / content.bounds.size()).min(Vec3::ONE).element_product();
            FACES_PER_AREA * content.area * share / (voxel * voxel)
        };
        (0..self.levels).map(|level| faces(self.voxel_size(level))).sum()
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

    /// The scene's cells within the window around `eye`; on an axis where the scene fits the
    /// window, all of them. The coarsest window never slides off the scene.
    pub fn window(&self, level: u32, bounds: &Aabb, eye: Vec3) -> Span {
        let scene = self.span(level, bounds).grown(MARGIN);
        let chunks = scene.blocks(CHUNK_SIDE);
        let around = cell_of(self.in_cells(level, eye) / CHUNK_SIDE as f32) - WINDOW_CHUNKS / 2;
        let inside = around.min(chunks.max - WINDOW_CHUNKS).max(chunks.min);
        let fits = (chunks.max - chunks.min).cmple(IVec3::splat(WINDOW_CHUNKS));
        let first =
            if level + 1 == self.levels { inside } else { IVec3::select(fits, inside, around) };
        scene.and(Span::cube(first * CHUNK_SIDE, WINDOW_CHUNKS * CHUNK_SIDE))
    }

    /// The volume itself at level 0, and at the others a cube of as many cells around `eye`.
    pub fn volume_window(&self, level: u32, cube: &Cube, eye: Vec3) -> Span {
        let (side, step) = (cube.resolution as i32, cube.resolution as f32 / 8.0);
        let centre = cell_of(self.in_cells(level, eye) / step + 0.5) * step as i32;
        Span::cube(if level == 0 { IVec3::ZERO } else { centre - side / 2 }, side)
    }
}

impl Content {
    /// Finer than the default only for a few objects that stand on a far larger ground.
    fn finest_needed(&self) -> f32 {
        let (scene, detail) = (self.bounds.size(), self.detail.size().max_element());
        let on_ground = scene.min_element() < detail * 2.0 && scene.max_element() > detail * 8.0;
        if on_ground { DEFAULT_VOXEL.min(detail / 64.0) } else { DEFAULT_VOXEL }
    }
}

/// How many levels reach from `finest` to nearly `coarsest` or beyond.
fn levels_between(finest: f32, coarsest: f32) -> u32 {
    (((coarsest / finest).log2() - 0.15).ceil() as u32).min(MAX_VOXEL_LEVELS - 1) + 1
}
