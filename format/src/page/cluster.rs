//! A cluster as plain floats.

use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use crate::mirrors;

/// The most joints that move one vertex.
pub const MAX_INFLUENCES: usize = 8;

/// One joint's pull on a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Influence {
    /// Indexes the skin's joints.
    pub joint: u16,
    /// Out of 65535, which a vertex's weights sum to.
    pub weight: u16,
}

/// A vertex's influences, heaviest first. Unused ones have weight zero.
pub type Influences = [Influence; MAX_INFLUENCES];

/// What one morph target does to a cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterMorph {
    /// The index of the target.
    pub target: u32,
    /// Per vertex, the change of the position and of the normal at weight one.
    pub deltas: Vec<[Vec3; 2]>,
    /// The same of each [`Morphed`] attribute; empty for one that it leaves as it is.
    pub attributes: [Vec<Vec4>; Morphed::ALL.len()],
}

/// What a morph target may change besides positions and normals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Morphed {
    /// The tangent, in X, Y and Z.
    Tangent,
    /// The colour and alpha.
    Color,
    /// The first UV set in X and Y, and the second in Z and W.
    Uvs,
}

impl Morphed {
    /// In the order of [`ClusterMorph::attributes`].
    pub const ALL: [Self; 3] = [Self::Tangent, Self::Color, Self::Uvs];
}

/// Triangles of one material. Each stream is empty or has a value per vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    /// Indexes [`Mesh::materials`](crate::Mesh).
    pub slot: u32,
    /// The group that this cluster was made from; none at level 0.
    pub finer_group: Option<u32>,
    /// Counter-clockwise vertex indices.
    pub triangles: Vec<[u8; 3]>,
    /// Positions in mesh space.
    pub positions: Vec<Vec3>,
    /// Unit normals. A cluster without them is shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit tangents, with the bitangent's sign in W.
    pub tangents: Vec<Vec4>,
    /// Two sets of texture coordinates.
    pub uvs: [Vec<Vec2>; 2],
    /// Linear colours and alpha.
    pub colors: Vec<Vec4>,
    /// Skin influences.
    pub influences: Vec<Influences>,
    /// The morph targets that change this cluster, in rising order.
    pub morphs: Vec<ClusterMorph>,
}

impl Influence {
    /// The weight as a share of one.
    pub fn share(self) -> f32 {
        f32::from(self.weight) / 65535.0
    }

    /// The weighted sum of the skinning matrices of `influences`.
    pub fn blend(influences: &[Self], joints: &[Affine3A]) -> Affine3A {
        let (mut matrix3, mut translation) = (Mat3A::ZERO, Vec3A::ZERO);
        for influence in influences.iter().filter(|influence| influence.weight > 0) {
            let joint = &joints[usize::from(influence.joint)];
            matrix3 += joint.matrix3 * influence.share();
            translation += joint.translation * influence.share();
        }
        Affine3A { matrix3, translation }
    }
}

impl Cluster {
    /// The corners of each triangle.
    pub fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|v| self.positions[usize::from(v)]))
    }

    /// The unit normal of each triangle that has an area.
    #[inline]
    pub fn face_normals(&self) -> impl Iterator<Item = Vec3A> {
        let position = |vertex: u8| Vec3A::from(self.positions[usize::from(vertex)]);
        self.triangles.iter().filter_map(move |&[a, b, c]| {
            let (u, v) = (position(b) - position(a), position(c) - position(a));
            // Scaled first, since the squared area of a small triangle underflows.
            let scale = u.abs().max(v.abs()).max_element().recip();
            (u * scale).cross(v * scale).try_normalize()
        })
    }

    /// Applies morph `weights`, then the skinning matrices `joints` unless there are none. Where
    /// those [mirror](mirrors) it, the triangles are turned so that they stay counter-clockwise.
    pub fn deform(&mut self, weights: &[f32], joints: &[Affine3A]) {
        for morph in &self.morphs {
            let weight = weights.get(morph.target as usize).copied().unwrap_or(0.0);
            self.positions.iter_mut().zip(&morph.deltas).for_each(|(p, d)| *p += d[0] * weight);
            self.normals.iter_mut().zip(&morph.deltas).for_each(|(n, d)| *n += d[1] * weight);
            let [tangents, colors, uvs] = &morph.attributes;
            self.tangents.iter_mut().zip(tangents).for_each(|(t, d)| *t += d.with_w(0.0) * weight);
            self.colors.iter_mut().zip(colors).for_each(|(c, d)| *c += d * weight);
            self.uvs[0].iter_mut().zip(uvs).for_each(|(uv, d)| *uv += d.xy() * weight);
            self.uvs[1].iter_mut().zip(uvs).for_each(|(uv, d)| *uv += d.zw() * weight);
        }
        for (vertex, influences) in
            self.influences.iter().enumerate().filter(|_| !joints.is_empty())
        {
            let skin = Influence::blend(influences, joints);
            self.positions[vertex] = skin.transform_point3(self.positions[vertex]);
            if let Some(normal) = self.normals.get_mut(vertex) {
                *normal = skin.matrix3.inverse().transpose() * *normal;
            }
            if let Some(tangent) = self.tangents.get_mut(vertex) {
                *tangent = (skin.matrix3 * tangent.truncate()).extend(tangent.w);
            }
        }
        if !self.influences.is_empty() && mirrors(joints) {
            self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
            self.tangents.iter_mut().for_each(|tangent| tangent.w = -tangent.w);
        }
        self.tangents.iter_mut().for_each(|t| *t = t.truncate().normalize_or(Vec3::X).extend(t.w));
        self.colors.iter_mut().for_each(|color| *color = color.clamp(Vec4::ZERO, Vec4::ONE));
        self.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Z));
    }
}
