//! Sparse voxel bricks of a mesh, from which the runtime builds its voxel scene.
//!
//! A [`VoxelLevel`]'s blob holds, in turn:
//!
//! 1. three floats, the corner of cell (0, 0, 0) in mesh space;
//! 2. for each brick 76 bytes: its material slot (`u32`), its position in bricks (three `u16`
//!    and a zero) and 512 occupancy bits, where bit `x + 8y + 64z` stands for a voxel;
//! 3. twelve planes, one for each byte of a [`Voxel`]. A plane has a byte for each occupied voxel,
//!    brick by brick and bit by bit: the wrapping difference from the voxel before.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

use crate::error::require;
use crate::{Compressed, Pack, PackError, PackErrorKind, VoxelLevel};

/// Voxels along the side of a brick.
pub const BRICK_SIDE: u32 = 8;

const ORIGIN_BYTES: usize = size_of::<Vec3>();
const PLANES: usize = size_of::<Voxel>();
/// The code of an area of one voxel face. Each step from it is a factor of √2.
const UNIT_AREA: f32 = 128.0;

/// A colour of any brightness: three mantissas and a shared exponent that is biased by 128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rgbe(pub [u8; 4]);

impl Rgbe {
    /// Rounds to within 0.4% of the brightest channel. Negative values and NaN become zero.
    pub fn new(color: Vec3) -> Self {
        let color = color.map(|channel| channel.max(0.0)).min(Vec3::splat(1e30));
        if color.max_element() < 1e-30 {
            return Self::default();
        }
        let exponent = (color.max_element().to_bits() >> 23) as u8 + 2;
        let mantissas = (color * (255.0 / Self::power(exponent))).round();
        Self([mantissas.x as u8, mantissas.y as u8, mantissas.z as u8, exponent])
    }

    /// The colour.
    pub fn get(self) -> Vec3 {
        let [r, g, b, exponent] = self.0;
        Vec3::from([r, g, b].map(f32::from)) * (Self::power(exponent) / 255.0)
    }

    fn power(exponent: u8) -> f32 {
        f32::from_bits(u32::from(exponent.saturating_sub(1)) << 23)
    }
}

/// What the surfaces of one material within a voxel are like, on average.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VoxelSample {
    /// The linear base colour.
    pub albedo: Vec3,
    /// The share of the area that passes the alpha test.
    pub opacity: f32,
    /// The mean normal. It is short where the surfaces face different ways.
    pub normal: Vec3,
    /// The area before the alpha test, in voxel faces.
    pub area: f32,
    /// Emitted radiance.
    pub emission: Vec3,
}

/// A [`VoxelSample`] in twelve bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Voxel {
    /// The square root, out of 255.
    albedo: [u8; 3],
    /// Out of 255.
    opacity: u8,
    /// Out of 15.
    normal: [i8; 3],
    /// 128 plus twice the binary logarithm.
    area: u8,
    emission: Rgbe,
}

impl From<VoxelSample> for Voxel {
    fn from(surface: VoxelSample) -> Self {
        // The exponent of the square is twice the logarithm, with no call that could round
        // differently on another processor. The factor centres the steps.
        let squared = (surface.area * surface.area * std::f32::consts::SQRT_2).max(1e-30);
        Self {
            albedo: surface.albedo.to_array().map(|c| (c.sqrt() * 255.0).round() as u8),
            opacity: (surface.opacity * 255.0).round() as u8,
            normal: surface.normal.to_array().map(|c| (c * 15.0).round() as i8),
            area: ((squared.to_bits() >> 23) as u8).saturating_add(1),
            emission: Rgbe::new(surface.emission),
        }
    }
}

impl From<Voxel> for VoxelSample {
    fn from(voxel: Voxel) -> Self {
        let root = Vec3::from(voxel.albedo.map(f32::from)) / 255.0;
        Self {
            albedo: root * root,
            opacity: f32::from(voxel.opacity) / 255.0,
            normal: (Vec3::from(voxel.normal.map(f32::from)) / 15.0).clamp_length_max(1.0),
            area: ((f32::from(voxel.area) - UNIT_AREA) * 0.5).exp2(),
            emission: voxel.emission.get(),
        }
    }
}

/// Which of 8³ voxels hold surfaces of one material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Brick {
    /// Indexes [`Mesh::materials`](crate::Mesh).
    pub slot: u32,
    /// In bricks; the last entry is zero.
    position: [u16; 4],
    occupancy: [u32; 16],
}

impl Brick {
    /// The brick's first cell.
    pub fn corner(&self) -> UVec3 {
        UVec3::from_array(std::array::from_fn(|axis| self.position[axis].into())) * BRICK_SIDE
    }

    /// The occupied cells, in the order of their voxels.
    pub fn cells(&self) -> impl Iterator<Item = UVec3> {
        let corner = self.corner();
        let bits = (0..).zip(self.occupancy).flat_map(|(word, bits): (u32, u32)| {
            let rest = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            rest.take_while(|&rest| rest != 0).map(move |rest| word * 32 + rest.trailing_zeros())
        });
        bits.map(move |bit| corner + UVec3::new(bit & 7, bit >> 3 & 7, bit >> 6))
    }

    fn len(&self) -> usize {
        self.occupancy.iter().map(|word| word.count_ones() as usize).sum()
    }
}

/// A mesh's voxels at one resolution.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bricks {
    /// The corner of cell (0, 0, 0) in mesh space.
    pub origin: Vec3,
    bricks: Vec<Brick>,
    voxels: Vec<Voxel>,
}

impl Bricks {
    /// Gathers voxels, each with its material slot and a cell of its own under 2¹⁹.
    pub fn new(origin: Vec3, mut voxels: Vec<(u32, UVec3, Voxel)>) -> Self {
        let place = |cell: UVec3| {
            let (brick, inside) = (cell / BRICK_SIDE, cell % BRICK_SIDE);
            (brick.extend(0).to_array().map(|c| c as u16), inside.dot(UVec3::new(1, 8, 64)))
        };
        voxels.sort_by_cached_key(|&(slot, cell, _)| (slot, place(cell)));
        let same = |a: &(u32, UVec3, _), b: &(u32, UVec3, _)| a.0 == b.0 && a.1 / 8 == b.1 / 8;
        let bricks = voxels.chunk_by(same).map(|members| {
            let (slot, cell, _) = members[0];
            let mut brick = Brick { slot, position: place(cell).0, ..Brick::default() };
            for bit in members.iter().map(|member| place(member.1).1) {
                brick.occupancy[bit as usize / 32] |= 1 << (bit % 32);
            }
            brick
        });
        Self { origin, bricks: bricks.collect(), voxels: voxels.iter().map(|v| v.2).collect() }
    }

    /// Each brick with its voxels.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Brick, &[Voxel])> {
        let mut rest = self.voxels.as_slice();
        self.bricks.iter().map(move |brick| {
            (brick, rest.split_off(..brick.len()).expect("each set bit has a voxel"))
        })
    }

    /// The contents of a blob.
    pub fn compress(&self, zstd_level: i32) -> Compressed {
        let voxels: &[[u8; PLANES]] = bytemuck::cast_slice(&self.voxels);
        let plane = |index: usize| -> Vec<u8> {
            let bytes = voxels.iter().map(|voxel| voxel[index]);
            let before = std::iter::once(0).chain(bytes.clone());
            bytes.zip(before).map(|(byte, before)| byte.wrapping_sub(before)).collect()
        };
        let planes: [_; PLANES] = std::array::from_fn(plane);
        let mut parts = vec![bytemuck::bytes_of(&self.origin), bytemuck::cast_slice(&self.bricks)];
        parts.extend(planes.iter().map(Vec::as_slice));
        Compressed::from_parts(&parts, crate::file::Effort::level(zstd_level))
    }

    /// Reads and validates one level of a mesh of `pack`.
    pub fn read(pack: &Pack, level: &VoxelLevel) -> Result<Self, PackError> {
        Self::from_stored(pack, level, &pack.read_stored(&level.blob)?)
    }

    /// Like [`Self::read`], from the bytes at the level's [`Pack::blob_range`].
    pub fn from_stored(pack: &Pack, level: &VoxelLevel, stored: &[u8]) -> Result<Self, PackError> {
        let bytes = pack.decode_blob(&level.blob, stored)?;
        Self::decode(&bytes, level.bricks as usize).map_err(|kind| pack.error(kind))
    }

    fn decode(bytes: &[u8], brick_count: usize) -> Result<Self, PackErrorKind> {
        let header = brick_count.saturating_mul(size_of::<Brick>()).saturating_add(ORIGIN_BYTES);
        require!(header <= bytes.len(), "a voxel level has too few bytes for its bricks");
        let origin: Vec3 = bytemuck::pod_read_unaligned(&bytes[..ORIGIN_BYTES]);
        require!(origin.is_finite(), "a voxel level's origin is not finite");
        let bricks: Vec<Brick> = bytemuck::pod_collect_to_vec(&bytes[ORIGIN_BYTES..header]);
        let count: usize = bricks.iter().map(Brick::len).sum();
        let planes = &bytes[header..];
        require!(planes.len() == count * PLANES, "a voxel level's masks and voxels disagree");
        let mut running = [0u8; PLANES];
        let voxels = (0..count).map(|voxel| {
            for (plane, byte) in running.iter_mut().enumerate() {
                *byte = byte.wrapping_add(planes[plane * count + voxel]);
            }
            bytemuck::cast::<_, Voxel>(running)
        });
        Ok(Self { origin, bricks, voxels: voxels.collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn surface(seed: u32) -> VoxelSample {
        let unit = (seed * 37 % 101) as f32 / 100.0;
        VoxelSample {
            albedo: Vec3::new(unit, 0.5, 1.0),
            opacity: 1.0 - unit,
            normal: Vec3::new(unit, -0.4, 0.3).normalize(),
            area: 0.001 + unit * 3.0,
            emission: Vec3::new(1.0, 0.5, 0.0) * (unit * 40.0 - 20.0).exp2(),
        }
    }

    #[test]
    fn a_voxel_keeps_its_surface() {
        for exact in (0..101).map(surface) {
            let kept = VoxelSample::from(Voxel::from(exact));
            assert!(kept.albedo.abs_diff_eq(exact.albedo, 0.005));
            assert!(kept.normal.abs_diff_eq(exact.normal, 0.06));
            assert!((kept.opacity - exact.opacity).abs() < 0.003);
            assert!((kept.area / exact.area).log2().abs() <= 0.251);
            assert!(kept.emission.abs_diff_eq(exact.emission, exact.emission.x * 0.004));
        }
    }

    #[test]
    fn bricks_round_trip_and_every_truncation_is_refused() {
        let voxel = |i: u32| (i % 3, UVec3::new(i % 19, i / 19, i % 11), surface(i).into());
        let bricks = Bricks::new(Vec3::X, (0..200).map(voxel).collect());
        for (brick, voxels) in bricks.iter() {
            for (cell, &stored) in brick.cells().zip(voxels) {
                assert_eq!((brick.slot, cell, stored), voxel(cell.y * 19 + cell.x));
            }
        }
        let (bytes, count) = (bricks.compress(3).decompress().unwrap(), bricks.iter().len());
        assert_eq!(Bricks::decode(&bytes, count).unwrap(), bricks);
        assert!((0..bytes.len()).all(|end| Bricks::decode(&bytes[..end], count).is_err()));
    }
}
