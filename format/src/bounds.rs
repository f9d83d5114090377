//! Boxes, spheres and normal cones.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A};

records! {
    /// An axis-aligned box. It is empty where `min` exceeds `max`.
    #[derive(Pod, Zeroable)]
    #[repr(C)]
    pub struct Aabb {
        /// The lowest corner.
        pub min: [f32; 3],
        /// The highest corner.
        pub max: [f32; 3],
    }

    /// A bounding sphere.
    #[derive(Pod, Zeroable, Default)]
    #[repr(C)]
    pub struct Sphere {
        /// The centre.
        pub center: [f32; 3],
        /// The radius.
        pub radius: f32,
    }

    /// Bounds the face normals of a cluster. A shader reads it with `unpack4x8snorm`.
    #[derive(Pod, Zeroable)]
    #[repr(C, align(4))]
    pub struct Cone {
        /// The axis times 127; normalize it before use.
        pub axis: [i8; 3],
        /// The sine of the half angle times 127. A cone of 127 never culls.
        pub sine: i8,
    }
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Aabb {
    /// The box that holds nothing.
    pub const EMPTY: Self = Self { min: [f32::MAX; 3], max: [f32::MIN; 3] };

    /// The box between two corners.
    pub fn new(min: Vec3, max: Vec3) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// The tight box around `points`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let (min, max) = (points.into_iter().map(Vec3A::from))
            .fold((Vec3A::MAX, Vec3A::MIN), |(min, max), p| (min.min(p), max.max(p)));
        Self::new(min.into(), max.into())
    }

    /// The lowest and the highest corner.
    pub fn corners(&self) -> [Vec3; 2] {
        [self.min.into(), self.max.into()]
    }

    /// Whether the box holds no point.
    pub fn is_empty(&self) -> bool {
        self.min[0] > self.max[0]
    }

    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        Vec3::from(self.min) * 0.5 + Vec3::from(self.max) * 0.5
    }

    /// The lengths of the sides, zero for an empty box.
    pub fn size(&self) -> Vec3 {
        (Vec3::from(self.max) - Vec3::from(self.min)).max(Vec3::ZERO)
    }

    /// The box around both.
    pub fn union(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.corners(), other.corners());
        Self::new(a.min(c), b.max(d))
    }

    /// The box moved outwards by `margin` on every side.
    pub fn grown(self, margin: f32) -> Self {
        Self::new(Vec3::from(self.min) - margin, Vec3::from(self.max) + margin)
    }

    /// Whether `other` lies inside.
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).all(|i| self.min[i] <= other.min[i] && other.max[i] <= self.max[i])
    }

    /// The box around this one's image.
    pub fn transformed(&self, to_from: &Affine3A) -> Self {
        if self.is_empty() {
            return *self;
        }
        let center = to_from.transform_point3(self.center());
        let half = to_from.matrix3.abs() * (self.size() * 0.5);
        Self::new(center - half, center + half)
    }
}

impl Sphere {
    /// A sphere that encloses all of `spheres`, rounding included.
    pub fn enclosing(spheres: impl Iterator<Item = Self> + Clone) -> Self {
        let bounds = spheres.clone().map(|s| s.bounds()).fold(Aabb::EMPTY, Aabb::union);
        let center = bounds.center();
        let reach = spheres.map(|s| center.distance(s.center.into()) + s.radius);
        Self { center: center.into(), radius: reach.fold(0.0, f32::max) * (1.0 + 1e-5) }
    }

    /// Whether `other` lies inside.
    pub fn contains(&self, other: &Self) -> bool {
        Vec3::from(self.center).distance(other.center.into()) + other.radius <= self.radius
    }

    fn bounds(&self) -> Aabb {
        Aabb { min: self.center, max: self.center }.grown(self.radius)
    }
}

impl Cone {
    /// The cone that never culls.
    pub const OPEN: Self = Self { axis: [0, 0, 127], sine: 127 };

    /// The cone around unit `normals`, each free to turn by up to `slack` radians.
    pub fn around(normals: &[Vec3A], slack: f32) -> Self {
        let (min, max) =
            normals.iter().fold((Vec3A::ONE, Vec3A::NEG_ONE), |(a, b), &n| (a.min(n), b.max(n)));
        let Some(axis) = (min + max).try_normalize() else { return Self::OPEN };
        let cone = Self { axis: (axis * 127.0).round().to_array().map(|c| c as i8), sine: 127 };
        let axis = Vec3A::from(cone.direction());
        let cosine = normals.iter().map(|n| n.dot(axis)).fold(1.0, f32::min);
        // Only arithmetic and square roots, which round alike on every processor. The slack in
        // radians is at least its sine, and `1 - slack²/2` at most its cosine.
        let sine = (1.0 - cosine * cosine).max(0.0).sqrt();
        if cosine * (1.0 - slack * slack * 0.5) - sine * slack <= 0.0 || slack > 1.0 {
            return Self::OPEN;
        }
        Self { sine: ((sine + cosine * slack) * 127.0 + 1.25).min(127.0) as i8, ..cone }
    }

    /// The unit axis.
    pub fn direction(&self) -> Vec3 {
        Vec3::from(self.axis.map(f32::from)).normalize_or_zero()
    }

    /// Whether any viewpoint can be culled by this cone.
    pub fn can_cull(&self) -> bool {
        self.sine < 127
    }

    /// Whether the unit `normal` lies inside.
    pub fn holds(&self, normal: Vec3) -> bool {
        let (axis, sine) = (self.direction(), f32::from(self.sine) / 127.0);
        !self.can_cull() || (axis.dot(normal) > 0.0 && axis.cross(normal).length() <= sine)
    }

    /// Whether every triangle within `bounds` faces away from `eye`, all in one space.
    pub fn faces_away(&self, bounds: &Aabb, eye: Vec3) -> bool {
        let (offset, sine) = (bounds.center() - eye, f32::from(self.sine) / 127.0);
        let radius = bounds.size().length() * 0.5;
        self.can_cull() && offset.dot(self.direction()) >= sine * offset.length() + radius
    }
}
