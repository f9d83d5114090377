//! The far field's primitive, and its four words in GPU memory.

use glam::{UVec3, Vec2, Vec3};

use super::quantize::{from_octahedral, nearest, power_of_two, to_octahedral};
use crate::{Aabb, Cone};

/// What can be seen of the surfaces in one cell of a grid, as an ellipsoid of revolution. Its
/// outline covers what they cover, and its normals spread as theirs do.
///
/// In GPU memory it is four words. Their fields are, from the lowest bit:
///
/// 1. X and Y (12 and 12 bits), in steps from the cluster's `min`, and translucency (4);
/// 2. the square roots of the albedo (7, 7 and 7), the radius in quarter steps (5), the square
///    root of the thickness (3) and metalness (3);
/// 3. the octahedral axis plus 31, over 31 (6 and 6), roughness (5), specular (4), occlusion (4),
///    whether it is unlit (1), whether it is one-sided (1), and the two averted shares (2 and 2);
/// 4. three mantissas of emission over 31 (5, 5 and 5), their exponent plus 15 (5), and Z (12).
///
/// Shares count up to all ones, but specular counts eighths, and an averted share is 0, ¼, ½ or 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Voxel {
    /// The centre.
    pub position: Vec3,
    /// The radius around the axis, under eight steps of its cluster.
    pub radius: f32,
    /// The unit axis, which is the mean normal.
    pub axis: Vec3,
    /// The radius along the axis, as a share of the other.
    pub thickness: f32,
    /// It is not seen from behind.
    pub one_sided: bool,
    /// The share of its normals that point away from the eye, seen from along the axis and from
    /// against it. Both are zero unless the normals are not the surface's own, as in a crown of
    /// leaves that has those of a ball. The voxel is then round, and its normal is the axis.
    pub averted: [f32; 2],
    /// The linear base colour.
    pub albedo: Vec3,
    /// Emitted radiance.
    pub emission: Vec3,
    /// Metalness.
    pub metallic: f32,
    /// Perceptual roughness.
    pub roughness: f32,
    /// The dielectric reflection over that of glTF's default material, under 2.
    pub specular: f32,
    /// The share of indirect light that arrives.
    pub occlusion: f32,
    /// The share of its diffuse light that leaves by the other side.
    pub translucency: f32,
    /// The albedo is shown without lighting.
    pub unlit: bool,
    /// Indexes [`FarField::joints`](crate::FarField), where that is not empty.
    pub joint: u16,
}

/// Up to 128 voxels, which take the place of a cluster's triangles.
#[derive(Clone, Debug)]
pub struct VoxelCluster {
    /// The group that is drawn in its place from nearer by; none at level 0.
    pub finer_group: Option<u32>,
    /// The step of the positions. The voxels span fewer than 4,080 along each axis.
    pub step: f32,
    /// Nothing of the cluster is seen from where this cone faces away.
    pub cone: Cone,
    /// Whether the voxels have joints.
    pub jointed: bool,
    /// The voxels. They take fewest bytes where each lies next to the one before.
    pub voxels: Vec<Voxel>,
}

/// The word, lowest bit and width of each field.
#[rustfmt::skip]
pub(super) const FIELDS: [[u32; 3]; 23] = [
    [0, 0, 12], [0, 12, 12], [3, 20, 12],
    [1, 0, 7], [1, 7, 7], [1, 14, 7], [1, 21, 5], [1, 26, 3], [1, 29, 3], [2, 26, 1],
    [2, 0, 6], [2, 6, 6], [2, 12, 5], [2, 17, 4], [2, 21, 4], [2, 25, 1],
    [3, 0, 5], [3, 5, 5], [3, 10, 5], [3, 15, 5], [2, 27, 2], [2, 29, 2], [0, 24, 4],
];

pub(super) type Fields = [i32; FIELDS.len()];

impl Voxel {
    /// Its words in GPU memory.
    pub const WORDS: usize = 4;
    /// No voxel is flatter, so that its matrix can be inverted. It is stored as zero.
    pub const LEAST_THICKNESS: f32 = 0.005;
    /// A one-sided voxel is seen from behind up to this sine, plus its thickness.
    pub const FACING_SLACK: f32 = 0.08;

    /// The sine of the greatest angle from which it is seen behind its own plane.
    pub fn facing_sine(&self) -> f32 {
        if self.one_sided { (Self::FACING_SLACK + self.thickness).min(1.0) } else { 1.0 }
    }

    /// Whether it is hidden from where the unit vector `to_eye` points.
    pub fn faces_away(&self, to_eye: Vec3) -> bool {
        self.one_sided && self.axis.dot(to_eye) < -self.facing_sine()
    }

    /// With its axis and thickness as they will be stored, so that its cone holds for those.
    pub fn rounded(self) -> Self {
        let root = nearest(self.thickness.clamp(0.0, 1.0).sqrt() * 7.0) as f32 / 7.0;
        let axis =
            Vec2::from((to_octahedral(self.axis) * 31.0).to_array().map(|c| nearest(c) as f32));
        Self {
            axis: from_octahedral(axis / 31.0),
            thickness: (root * root).max(Self::LEAST_THICKNESS),
            ..self
        }
    }

    pub(super) fn fields(&self, min: Vec3, step: f32) -> Fields {
        let share = |value: f32, most: f32| nearest(value.clamp(0.0, 1.0) * most);
        let [x, y, z] = ((self.position - min) / step).to_array().map(nearest);
        let [r, g, b] = self.albedo.to_array().map(|c| share(c.max(0.0).sqrt(), 127.0));
        let [u, v] = (to_octahedral(self.axis) * 31.0).to_array().map(|c| nearest(c) + 31);
        let brightest = self.emission.max_element().max(0.0);
        let exponent = ((brightest.to_bits() >> 23) as i32 - 126).clamp(-15, 16);
        let [er, eg, eb] =
            (self.emission / power_of_two(exponent)).to_array().map(|c| share(c, 31.0));
        let [front, back] =
            self.averted.map(|it| if it > 0.75 { 3 } else { share(it, 4.0).min(2) });
        #[rustfmt::skip]
        let fields = [
            x, y, z,
            r, g, b, nearest(self.radius / step * 4.0).clamp(0, 31), share(self.thickness.sqrt(), 7.0),
            share(self.metallic, 7.0), self.one_sided.into(),
            u, v, share(self.roughness, 31.0), share(self.specular * 8.0 / 15.0, 15.0),
            share(self.occlusion, 15.0), self.unlit.into(),
            er, eg, eb, exponent + 15, front, back, share(self.translucency, 15.0),
        ];
        fields
    }

    pub(super) fn from_words(words: &[u32], min: Vec3, step: f32, joint: u16) -> Self {
        let fields =
            FIELDS.map(|[word, shift, bits]| words[word as usize] >> shift & ((1 << bits) - 1));
        let triple = |first: usize| UVec3::from_slice(&fields[first..]).as_vec3();
        let number = |field: usize| fields[field] as f32;
        Self {
            position: min + triple(0) * step,
            albedo: (triple(3) / 127.0).powf(2.0),
            radius: number(6) * step / 4.0,
            thickness: (number(7) / 7.0).powi(2).max(Self::LEAST_THICKNESS),
            metallic: number(8) / 7.0,
            one_sided: fields[9] != 0,
            averted: [20, 21].map(|field| [0.0, 0.25, 0.5, 1.0][fields[field] as usize]),
            axis: from_octahedral(Vec2::new(number(10), number(11)) / 31.0 - 1.0),
            roughness: number(12) / 31.0,
            specular: number(13) / 8.0,
            occlusion: number(14) / 15.0,
            translucency: number(22) / 15.0,
            unlit: fields[15] != 0,
            emission: triple(16) / 31.0 * power_of_two(fields[19] as i32 - 15),
            joint,
        }
    }
}

impl VoxelCluster {
    /// The box around the voxels, whose corners lie whole steps from their centres.
    pub fn bounds(&self) -> Aabb {
        let radius = self.voxels.iter().map(|voxel| voxel.radius).fold(0.0, f32::max);
        let steps = (nearest(radius / self.step * 4.0).clamp(0, 31) as u32).div_ceil(4);
        Aabb::around(self.voxels.iter().map(|voxel| voxel.position)).grown(steps as f32 * self.step)
    }
}
