//! Bounded places with dense radiance mips.

use glam::Vec3;

use super::{RoomToGrow, nearest_power_of_two};

const DEFAULT_RESOLUTION: u32 = 128;
const MAX_LEVELS: u32 = 4;
/// The share of a volume's side over which its light fades to the sky's, at each end.
pub(crate) const FADE: f32 = 1.0 / 32.0;

/// A place that is lit by cone tracing, or that gives the brick tracer's reflections a cone.
///
/// ```
/// use glam::Vec3;
/// use nanomesh_runtime::lighting::GiVolume;
///
/// let bounds = [Vec3::new(-4.0, -2.0, 0.0), Vec3::new(4.0, 6.0, 8.0)];
/// let volume = GiVolume { resolution: 16, ..GiVolume::new(bounds) };
/// assert_eq!(volume.grid_coordinates(Vec3::new(1.0, 1.0, 3.0)), Vec3::new(10.0, 6.0, 6.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(deny_unknown_fields))]
pub struct GiVolume {
    /// Two opposite corners of what is voxelized. The box grows to a cube about its centre.
    pub bounds: [Vec3; 2],
    /// Two opposite corners of where the camera must be for the volume to apply; unset, anywhere.
    pub influence: Option<[Vec3; 2]>,
    /// Voxels along a side, from 16 to 256, rounded to the nearest power of two. It is halved
    /// until the mips fit the device's 3D textures.
    #[cfg_attr(feature = "serde", serde(default = "default_resolution"))]
    pub resolution: u32,
    /// How many further cubes, up to 3, follow the camera, each twice as wide as the one before.
    #[cfg_attr(feature = "serde", serde(default))]
    pub clipmap_levels: u32,
    /// Keeps a literal from naming every field, so that fields can be added.
    #[doc(hidden)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub _room_to_grow: RoomToGrow,
}

#[cfg(feature = "serde")]
fn default_resolution() -> u32 {
    DEFAULT_RESOLUTION
}

impl GiVolume {
    /// One level of 128³ voxels that applies wherever the camera is.
    pub fn new(bounds: [Vec3; 2]) -> Self {
        let (resolution, _room_to_grow) = (DEFAULT_RESOLUTION, RoomToGrow::default());
        Self { bounds, influence: None, resolution, clipmap_levels: 0, _room_to_grow }
    }

    /// Where a point lies in the grid, which spans 0 to the resolution on each axis.
    pub fn grid_coordinates(&self, point: Vec3) -> Vec3 {
        self.cube().grid_coordinates(point)
    }

    /// A volume with no size never applies.
    pub(crate) fn applies(&self, eye: Vec3) -> bool {
        let holds = |[a, b]: [Vec3; 2]| eye.cmpge(a.min(b)).all() && eye.cmple(a.max(b)).all();
        let cube = self.cube();
        self.influence.is_none_or(holds) && cube.voxel_size().is_normal() && cube.min.is_finite()
    }

    pub(crate) fn cube(&self) -> Cube {
        let [a, b] = self.bounds;
        let side = (b - a).abs().max_element();
        Cube {
            min: (a + b) * 0.5 - side * 0.5,
            side,
            resolution: nearest_power_of_two(self.resolution, 16, 256),
            levels: self.clipmap_levels.min(MAX_LEVELS - 1) + 1,
        }
    }
}

/// The most whose mips fit 3D textures of this `side`. Mip 1 has half the resolution, and holds six
/// directions side by side.
fn finest_resolution(side: u32) -> u32 {
    1 << (side / 3).ilog2()
}

/// That of the cube around the camera, where no volume is given.
pub(crate) fn fitted_resolution(side: u32) -> u32 {
    DEFAULT_RESOLUTION.min(finest_resolution(side))
}

/// The grid of a volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cube {
    pub min: Vec3,
    pub side: f32,
    pub resolution: u32,
    pub levels: u32,
}

impl Cube {
    pub fn voxel_size(&self) -> f32 {
        self.side / self.resolution as f32
    }

    /// At a resolution whose mips fit 3D textures of this `side`.
    pub fn within(self, side: u32) -> Self {
        Self { resolution: self.resolution.min(finest_resolution(side)), ..self }
    }

    fn grid_coordinates(&self, point: Vec3) -> Vec3 {
        (point - self.min) / self.voxel_size()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_lands_on_the_centre_of_its_voxel() {
        let volume = GiVolume::new([Vec3::new(-4.0, -2.0, 0.0), Vec3::new(4.0, 6.0, 8.0)]);
        let cube = Cube { resolution: 4, ..volume.cube() };
        assert_eq!(cube.grid_coordinates(Vec3::new(1.0, 1.0, 3.0)), Vec3::new(2.5, 1.5, 1.5));
    }

    #[test]
    fn bounds_grow_to_a_cube_and_the_resolution_to_a_power_of_two() {
        let volume = GiVolume::new([Vec3::ZERO, Vec3::new(8.0, 2.0, 4.0)]);
        assert_eq!((volume.cube().min, volume.cube().side), (Vec3::new(0.0, -3.0, -2.0), 8.0));
        for (asked, given) in [(0, 16), (23, 16), (24, 32), (95, 64), (100, 128), (999, 256)] {
            assert_eq!(GiVolume { resolution: asked, ..volume }.cube().resolution, given);
        }
    }

    #[test]
    fn only_the_influence_decides_where_a_volume_applies() {
        let influence = Some([Vec3::splat(5.0), Vec3::splat(6.0)]);
        let volume = GiVolume { influence, ..GiVolume::new([Vec3::ZERO, Vec3::ONE]) };
        assert!(volume.applies(Vec3::splat(5.5)) && !volume.applies(Vec3::splat(0.5)));
    }
}
