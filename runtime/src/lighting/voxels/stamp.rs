//! Puts one instance into the cells of a box.
//!
//! Cooked bricks are stamped where they are finer than the cells. Where they are not, as on a
//! wall of two triangles, they would leave holes, so the shape comes from a coarse cut and only
//! the colours from the bricks. Deformed instances always go that way.

use glam::{Affine3A, IVec3, Vec3};
use nanomesh_format::page::Cluster;
use nanomesh_format::voxels::{BRICK_SIDE, VoxelSample};
use nanomesh_format::{Aabb, Group};
use nanomesh_shaders::lighting::VOXEL_ERROR;

use super::cells::Cells;
use super::layout::{Span, cell_of};
use super::raster::cut_triangle;
use crate::lighting::casters::{Caster, Library, Paint};

/// The widest cooked voxel, in cells, whose centres leave no gap for a ray between the cells.
const MAX_STAMPED_VOXEL: f32 = 0.4;
/// Surfaces are sunk by this many cells. One that lies on the border of two then falls into the
/// cell behind it, where it adds no thickness.
const SINK: f32 = 0.002;

/// An instance in the space of one level's cells.
pub struct Stamp<'a> {
    caster: &'a Caster,
    cell_from_mesh: Affine3A,
    mesh_from_cell: Affine3A,
    /// The most cells that one mesh unit covers.
    scale: f32,
}

impl<'a> Stamp<'a> {
    pub fn new(caster: &'a Caster, cell_from_world: Affine3A) -> Self {
        let cell_from_mesh = cell_from_world * caster.world_from_mesh;
        let scale = cell_from_world.x_axis.x * caster.scale();
        Self { caster, cell_from_mesh, mesh_from_cell: cell_from_mesh.inverse(), scale }
    }

    pub fn apply(&self, library: &mut Library, cells: &mut Cells) {
        let levels = self.caster.levels();
        let fine =
            levels.iter().rposition(|level| level.voxel_size * self.scale <= MAX_STAMPED_VOXEL);
        match fine.filter(|_| self.caster.pose.is_none()) {
            Some(level) => self.stamp_bricks(library, level, cells),
            None => self.voxelize_cut(library, cells),
        }
    }

    fn reaches(&self, bounds: &Aabb, cells: &Cells) -> bool {
        let touched = Span::touched_by(&bounds.transformed(&self.cell_from_mesh).grown(SINK));
        !touched.and(cells.span()).is_empty()
    }

    fn stamp_bricks(&self, library: &mut Library, level: usize, cells: &mut Cells) {
        let (bricks, size) =
            (library.bricks(self.caster, level), self.caster.levels()[level].voxel_size);
        // The cofactor matrix carries a normal, and its length the change of area.
        let volume = self.cell_from_mesh.matrix3.determinant().abs();
        let cofactors = self.mesh_from_cell.matrix3.transpose() * volume;
        for (brick, voxels) in bricks.iter() {
            let corner = bricks.origin + brick.corner().as_vec3() * size;
            let bounds = Aabb::new(corner, corner + size * BRICK_SIDE as f32);
            let reached = self.reaches(&bounds, cells);
            let Some(look) = reached.then(|| self.caster.look(brick.slot)).flatten() else {
                continue;
            };
            for (cell, &voxel) in brick.cells().zip(voxels) {
                let centre = bricks.origin + (cell.as_vec3() + 0.5) * size;
                let centre = self.cell_from_mesh.transform_point3(centre);
                if cells.span().contains(cell_of(centre)) {
                    let cooked = VoxelSample::from(voxel);
                    let stretched = cofactors * cooked.normal.normalize_or(Vec3::Y);
                    let normal = stretched.normalize_or_zero() * cooked.normal.length();
                    let area = cooked.area * size * size * stretched.length();
                    let surface = VoxelSample { normal, area, ..look.over(Some(cooked)) };
                    let extent = (&[centre][..], size * self.scale);
                    cells.add(cell_of(centre), extent, &surface, look.double_sided);
                }
            }
        }
    }

    fn voxelize_cut(&self, library: &mut Library, cells: &mut Cells) {
        let too_coarse = |group: &Group| group.geometric_error * self.scale > VOXEL_ERROR;
        for piece in library.cut(self.caster, too_coarse, |bounds| self.reaches(bounds, cells)) {
            let rest = &piece.cluster;
            let painted = self.caster.look(rest.slot).is_some_and(|look| look.textured);
            let paint = (painted || !rest.colors.is_empty()).then(|| library.paint(self.caster));
            self.voxelize_cluster(rest, paint.as_deref(), cells);
        }
    }

    fn voxelize_cluster(&self, rest: &Cluster, paint: Option<&Paint>, cells: &mut Cells) {
        let Some(look) = self.caster.look(rest.slot) else { return };
        let (span, facing) = (cells.span(), self.cell_from_mesh.matrix3.determinant().signum());
        for (corners, rest_corners) in self.caster.posed(rest).corners().zip(rest.corners()) {
            let [a, b, c] = corners.map(|corner| self.cell_from_mesh.transform_point3(corner));
            let Some(normal) = ((b - a).cross(c - a) * facing).try_normalize() else { continue };
            cut_triangle([a, b, c].map(|corner| corner - normal * SINK), &span, |cell, piece| {
                let (centre, area) = piece.measure();
                if only_touches(cell, centre, normal) {
                    return;
                }
                let in_mesh = || match self.caster.pose {
                    Some(_) => rest_corners.iter().sum::<Vec3>() / 3.0,
                    None => self.mesh_from_cell.transform_point3(centre),
                };
                let cooked =
                    paint.and_then(|paint| paint.at(rest.slot, in_mesh(), 1.0 / self.scale));
                let surface = VoxelSample { normal, area, ..look.over(cooked) };
                cells.add(cell, (piece.corners(), 0.0), &surface, look.double_sided);
            });
        }
    }
}

/// Whether a piece is just the edge of a surface that ends on the cell's wall. As a voxel it would
/// put a rim on every box that is aligned with the grid.
fn only_touches(cell: IVec3, centre: Vec3, normal: Vec3) -> bool {
    let at_wall = (centre - cell.as_vec3() - 0.5).abs().cmpgt(Vec3::splat(0.5 - 2.0 * SINK));
    (at_wall & normal.abs().cmplt(Vec3::splat(0.9))).any()
}
