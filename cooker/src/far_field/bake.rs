//! Takes the pictures of a subject, and bakes every level from them.

use rayon::prelude::*;

use super::grid::Grid;
use super::hierarchy::Clustered;
use super::merge::Patches;
use super::picture::{AXES, Picture, Spot, axis};
use super::subject::Subject;
use super::sums::Sample;
use super::{clusters, cover, reach};

/// A pixel is as wide as the finest cell, which gives a face in plain sight a dozen samples. But
/// the diagonal has at least this many, since coarse voxels are few and each one's noise shows.
const FEWEST_PIXELS: f32 = 64.0;

/// Their samples take megabytes a picture, and one thread can add no more than this many make.
const PAIRS_AT_A_TIME: usize = 4;

/// The width of a pixel, where the finest cells have this one.
pub(super) fn pitch(width: f32) -> f32 {
    width.min(FEWEST_PIXELS.recip())
}

/// The levels of these `widths`, finest first, of which each is twice the one before last.
pub(super) fn levels(subject: &Subject, widths: &[f32]) -> Vec<Clustered> {
    let mut grid = Grid::new(subject.size(), widths[0]);
    let (pictures, surfaces) =
        rayon::join(|| photograph(subject, &mut grid), || reach::surfaces(subject, widths[0]));
    grid.absorb(&{ surfaces }, |place| place);
    let grids = std::iter::successors(Some(grid), |finer| Some(finer.halved()));
    let pairs = Vec::from_iter(widths.chunks(2).zip(grids)).into_par_iter().with_max_len(1);
    pairs.flat_map_iter(|(widths, grid)| of_grid(subject, &grid, widths, &pictures)).collect()
}

fn of_grid(subject: &Subject, grid: &Grid, widths: &[f32], pictures: &[Picture]) -> Vec<Clustered> {
    let mut patches = Patches::new(grid, reach::patches(subject, grid));
    let level = |&width: &f32| {
        // A face is seen by half the pictures, on average at half its size.
        let face = (width / pictures[0].pitch).powi(2) * pictures.len() as f32 / 4.0;
        let voxels =
            cover::voxels(&patches.merge(width, face), width, grid.lattice.width, pictures);
        Clustered { width, clusters: clusters::split(voxels) }
    };
    widths.iter().map(level).collect()
}

/// Takes the pictures, a few pairs at a time. Meanwhile the last ones are added to
/// `grid`, in their order.
fn photograph(subject: &Subject, grid: &mut Grid) -> Vec<Picture> {
    let pitch = pitch(grid.lattice.width);
    let take =
        |&index: &usize| Picture::pair(subject, axis(index), pitch).map(|it| shade(subject, it));
    let (mut pictures, mut taken) = (Vec::new(), Vec::<(Picture, Vec<Sample>)>::new());
    let at_a_time = rayon::current_num_threads().min(PAIRS_AT_A_TIME);
    for axes in Vec::from_iter(0..AXES).chunks(at_a_time).chain([&[][..]]) {
        let add = || {
            for (picture, samples) in taken {
                grid.add(pictures.len(), &samples);
                pictures.push(picture);
            }
        };
        ((), taken) = rayon::join(add, || axes.par_iter().flat_map_iter(take).collect());
    }
    pictures
}

/// The picture, and a sample for each pixel that shows anything.
fn shade(subject: &Subject, (picture, spots): (Picture, Vec<Spot>)) -> (Picture, Vec<Sample>) {
    let shown =
        || spots.iter().zip(&picture.heights).filter(|(_, height)| **height > Picture::NOTHING);
    let mut samples = Vec::with_capacity(shown().count());
    samples.extend(shown().map(|(&spot, _)| Sample::at(subject, spot, picture.basis.z_axis)));
    (picture, samples)
}
