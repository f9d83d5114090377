//! Sums over samples of the surface, and the voxel that they come to.

use glam::{Mat3A, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};
use nanomesh_format::page::Voxel;

use super::picture::Spot;
use super::subject::Subject;

/// Where more normals than this share point away from the eye, they are not the surface's own and
/// say nothing of its shape. Smooth shading alone averts under a tenth.
const BORROWED: f32 = 0.2;

#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    /// The mean, not the sum. W counts the samples.
    position: Vec4,
    /// The squared distances from that mean.
    scatter: f32,
    /// Weighted by the sum of the albedo.
    translucency: f32,
    /// Of the visible side. W counts the unlit samples.
    normal: Vec4,
    /// The normals that point away from the eye that saw them, and in W their number.
    averted: Vec4,
    /// XX, YY and ZZ of the normal; W is the occlusion.
    squares: Vec4,
    /// XY, YZ and ZX of the normal; W is the specular.
    products: Vec4,
    /// W is the metalness, weighted by the sum of the albedo.
    albedo: Vec4,
    /// W is the roughness.
    emission: Vec4,
}

/// One point of the surface.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub sums: Sums,
    pub joint: u16,
}

impl Sample {
    /// `to_eye` tells which side is seen.
    pub fn at(subject: &Subject, spot: Spot, to_eye: Vec3A) -> Self {
        let (part, weights) = (&subject.parts[spot.part as usize], spot.barycentrics());
        let (ids, material) =
            (part.paint.primitive.triangles[spot.triangle as usize], part.paint.material);
        let mix = |[a, b, c]: [Vec3A; 3]| a * weights.x + b * weights.y + c * weights.z;
        let corners @ [a, b, c] = part.corners(ids);
        let face = (b - a).cross(c - a) * if part.mirrored { -1.0 } else { 1.0 };
        let smooth = (!part.normals.is_empty()).then(|| mix(ids.map(|v| part.normals[v as usize])));
        let side = if face.dot(to_eye) < 0.0 { -1.0 } else { 1.0 };
        let normal = smooth.unwrap_or(face).normalize_or(Vec3A::Y) * side;

        let paint = part.point(ids, weights).paint();
        let sums = Sums {
            position: mix(corners).extend(1.0),
            scatter: 0.0,
            translucency: paint.translucency * paint.albedo.element_sum(),
            normal: normal.extend(f32::from(material.unlit)),
            averted: normal.extend(1.0) * f32::from(normal.dot(to_eye) < 0.0),
            squares: (normal * normal).extend(paint.occlusion),
            products: (normal * normal.yzx()).extend(paint.specular),
            albedo: paint.albedo.extend(paint.metallic * paint.albedo.element_sum()),
            emission: paint.emission.extend(paint.roughness),
        };
        Self { sums, joint: part.joint(ids[weights.max_position()]) }
    }
}

impl Sums {
    #[inline]
    pub fn add(&mut self, other: &Self) {
        let (count, apart) = (self.count() + other.count(), other.center() - self.center());
        let share = other.count() / count.max(1.0);
        self.scatter += other.scatter + apart.length_squared() * self.count() * share;
        self.position = (self.center() + apart * share).extend(count);
        self.translucency += other.translucency;
        self.normal += other.normal;
        self.averted += other.averted;
        self.squares += other.squares;
        self.products += other.products;
        self.albedo += other.albedo;
        self.emission += other.emission;
    }

    pub fn count(&self) -> f32 {
        self.position.w
    }

    #[inline]
    pub fn center(&self) -> Vec3A {
        Vec3A::from_vec4(self.position)
    }

    pub fn scatter(&self) -> f32 {
        self.scatter
    }

    /// Its length falls as the normals disagree.
    pub fn mean_normal(&self) -> Vec3A {
        Vec3A::from_vec4(self.normal / self.position.w)
    }

    /// The colour under white light, on a scale that is about even to the eye.
    pub fn brightness(&self) -> Vec3A {
        Vec3A::from_vec4(
            ((self.albedo + self.emission) / self.count()).min(Vec4::ONE).max(Vec4::ZERO).sqrt(),
        )
    }

    /// All but its radius, its joint and whether it is one-sided.
    pub fn voxel(&self) -> Voxel {
        let share = self.count().recip();
        let (axis, thickness) = self.shape();
        let albedos = self.albedo.xyz().element_sum().max(f32::MIN_POSITIVE);
        let is_borrowed = self.averted.w > BORROWED * (self.count() + 1.0) + 1.0;
        Voxel {
            position: self.center().into(),
            axis: axis.into(),
            thickness: if is_borrowed { 1.0 } else { thickness },
            averted: if is_borrowed { self.averted_shares(axis) } else { [0.0; 2] },
            albedo: self.albedo.xyz() * share,
            emission: self.emission.xyz() * share,
            metallic: self.albedo.w / albedos,
            translucency: self.translucency / albedos,
            roughness: self.emission.w * share,
            specular: self.products.w * share,
            occlusion: self.squares.w * share,
            unlit: self.normal.w * share > 0.5,
            ..Voxel::default()
        }
    }

    /// Seen from along `axis` and from against it. A normal that is averted from the one side points
    /// to the other. A side from which little was seen gets the share of both.
    fn averted_shares(&self, axis: Vec3A) -> [f32; 2] {
        let (averted, facing) = (self.averted, self.normal.with_w(self.count()) - self.averted);
        let along =
            |sums: Vec4, side: f32| (sums.w + side * axis.dot(Vec3A::from_vec4(sums))) / 2.0;
        [1.0, -1.0].map(|side| {
            let away = along(averted, -side);
            (away + averted.w / self.count()) / (away + along(facing, side) + 1.0)
        })
    }

    /// The axis and thickness of the ellipsoid whose normals spread as the samples' do, which is
    /// the SGGX distribution of Heitz et al. (2015) with two equal axes.
    fn shape(&self) -> (Vec3A, f32) {
        let (s, p, mean) =
            (self.squares / self.count(), self.products / self.count(), self.mean_normal());
        let moments = Mat3A::from_cols_array(&[s.x, p.x, p.z, p.x, s.y, p.y, p.z, p.y, s.z]);
        // The mean decides between faces that meet at a right angle, which the moments leave open.
        let step = |axis: Vec3A, _| (moments * axis + mean * mean.dot(axis)).normalize_or(axis);
        let longest = moments.col(s.xyz().max_position());
        let start = if mean.length_squared() > 0.1 { mean } else { longest };
        let axis = (0..3).fold(start.normalize_or(Vec3A::Y), step);
        let along = axis.dot(moments * axis).clamp(1.0 / 3.0, 1.0);
        let thickness = ((1.0 - along) / (2.0 * along)).sqrt().max(Voxel::LEAST_THICKNESS);
        (if axis.dot(mean) < 0.0 { -axis } else { axis }, thickness)
    }
}
