//! A page in GPU memory, and the CPU reference for reading it.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec2, Vec3, Vec4};

use super::quantize::{from_octahedral, unpack_snorm16};
use super::{Cluster, ClusterMorph, Influence, Influences, Morphed, Voxel};
use crate::{Aabb, Cone};

/// The 16 words that describe a cluster. A page starts with an array of them.
///
/// Offsets count words from the start of the page. With `T` triangles and `V` vertices:
///
/// - At `triangles`, `T` words of three 8-bit vertex indices, lowest byte first.
/// - Right after, `V` positions of [`Streams::position_words`] each. One word holds 11, 11 and 10
///   bits of X, Y and Z, and two words hold 21, 21 and 22, lowest first; the position is
///   `min + bits * step`, which is exact. Three words are three floats.
/// - At `attributes`, these arrays in turn, each only where [`Streams`] says so:
///   - `V` normals, octahedral, read with `unpack2x16snorm`;
///   - `V` tangents likewise, the lowest bit set where the bitangent's sign is negative;
///   - for each UV set three floats (origin U, origin V, step), then `V` UVs of
///     [`Streams::uv_words`] each: one word is `origin + step * (low half, high half)`, and two
///     words are two floats;
///   - `V` colours, read with `unpack4x8unorm`, whose red, green and blue are then squared.
/// - At `skin`, unless it is 0: a count, that many joints which move the cluster, then
///   [`Streams::influences`] words per vertex, each a joint (low half) and a weight out of 65535.
/// - At `morphs`, unless it is 0: a count `N`, a float `scale`, `N` pairs of a target and, as a
///   float, its longest displacement here, then for each target three words per vertex. Those
///   are six snorm16: the position's change over `scale`, and half the normal's. Each attribute
///   that [`Streams::morphs`] follows: a float, then for each target two words per vertex, which are
///   four snorm16 of its change over that float.
///
/// A cluster of [`Streams::VOXELS`] has `T` = `V` [`Voxel`]s at `triangles`, and may have a skin.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterHeader {
    /// The lowest corner of the undeformed box.
    pub min: [f32; 3],
    /// The step of the positions.
    pub step: f32,
    /// The highest corner of the undeformed box.
    pub max: [f32; 3],
    /// Holds the undeformed face normals.
    pub cone: Cone,
    /// The group of this geometry that the cluster was made from, or [`Self::NO_GROUP`].
    pub finer_group: u32,
    /// Indexes [`Mesh::materials`](crate::Mesh).
    pub slot: u32,
    /// `T`, from 1 to 128; the low half of its word.
    pub triangle_count: u16,
    /// `V`, from 1 to 256.
    pub vertex_count: u16,
    /// Which streams there are.
    pub streams: Streams,
    /// Offset of the triangles.
    pub triangles: u32,
    /// Offset of the attributes.
    pub attributes: u32,
    /// Offset of the skin data, or 0.
    pub skin: u32,
    /// Offset of the morph data, or 0.
    pub morphs: u32,
}

/// A cluster's vertex streams, as bit fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Streams(pub u32);

impl Streams {
    /// Set where there are normals.
    pub const NORMAL: u32 = 1 << 2;
    /// Set where there are tangents.
    pub const TANGENT: u32 = 1 << 3;
    /// Set where there are colours.
    pub const COLOR: u32 = 1 << 8;
    /// Set where the cluster holds voxels in place of triangles.
    pub const VOXELS: u32 = 1 << 9;
    /// The lowest of two bits per UV set.
    pub const UV_SHIFT: u32 = 4;
    /// The lowest of the four bits that count influences.
    pub const INFLUENCE_SHIFT: u32 = 12;
    /// The lowest of a bit for each [`Morphed`] attribute.
    pub const MORPHED_SHIFT: u32 = 16;

    /// Whether one of the flags above is set.
    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    /// Words per position, from the lowest two bits: 1, 2 or 3.
    pub fn position_words(self) -> usize {
        self.0 as usize & 3
    }

    /// Words per UV of a set: 0, 1 or 2.
    pub fn uv_words(self, set: usize) -> usize {
        (self.0 >> Self::UV_SHIFT) as usize >> (2 * set) & 3
    }

    /// Whether morph targets change an attribute.
    pub fn morphs(self, attribute: Morphed) -> bool {
        self.has(1 << Self::MORPHED_SHIFT << attribute as u32)
    }

    /// Influences per vertex, 0 to 8.
    pub fn influences(self) -> usize {
        (self.0 >> Self::INFLUENCE_SHIFT) as usize & 15
    }
}

impl ClusterHeader {
    /// The finer group of a cluster of the source.
    pub const NO_GROUP: u32 = u32::MAX;
    /// The size of a header in words.
    pub const WORDS: usize = size_of::<Self>() / 4;

    /// The group that the cluster was made from.
    pub fn finer(&self) -> Option<usize> {
        (self.finer_group != Self::NO_GROUP).then_some(self.finer_group as usize)
    }

    /// The undeformed box.
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.min, max: self.max }
    }
}

/// A page as it goes into GPU memory. All of its offsets and vertex indices are in range.
#[derive(Clone, Debug)]
pub struct DecodedPage {
    pub(super) words: Vec<u32>,
    pub(super) clusters: usize,
}

impl DecodedPage {
    /// The words to upload.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The clusters' headers.
    pub fn headers(&self) -> &[ClusterHeader] {
        bytemuck::cast_slice(&self.words[..self.clusters * ClusterHeader::WORDS])
    }

    /// The joints that move a cluster.
    pub fn joints(&self, cluster: usize) -> &[u32] {
        match self.headers()[cluster].skin as usize {
            0 => &[],
            at => &self.words[at + 1..][..self.words[at] as usize],
        }
    }

    /// The morph targets that change a cluster.
    pub fn morph_targets(&self, cluster: usize) -> impl Iterator<Item = u32> {
        let at = self.headers()[cluster].morphs as usize;
        let count = if at == 0 { 0 } else { self.words[at] as usize };
        (0..count).map(move |index| self.words[at + 2 + 2 * index])
    }

    /// Unpacks the voxels of a cluster, as a shader does; none where it holds triangles.
    pub fn voxels(&self, index: usize) -> Vec<Voxel> {
        let (header, influences) = (&self.headers()[index], self.influences(index));
        let count = if header.streams.has(Streams::VOXELS) { header.vertex_count } else { 0 };
        let words = self.words[header.triangles as usize..].chunks(Voxel::WORDS).take(count.into());
        let voxel = |(at, words)| {
            let joint = influences.get(at).map_or(0, |own: &Influences| own[0].joint);
            Voxel::from_words(words, header.min.into(), header.step, joint)
        };
        words.enumerate().map(voxel).collect()
    }

    /// Unpacks a cluster, as a shader does. One of voxels has no triangles and no vertices.
    pub fn cluster(&self, index: usize) -> Cluster {
        let header = &self.headers()[index];
        if header.streams.has(Streams::VOXELS) {
            return Cluster::default();
        }
        let (streams, vertices) = (header.streams, usize::from(header.vertex_count));
        let mut rest = &self.words[header.triangles as usize..];
        let mut take =
            |count: usize| rest.split_off(..count).expect("the decoder wrote every stream");
        let optional = |flag| vertices * usize::from(streams.has(flag));
        let triangles = take(header.triangle_count.into());
        let positions = take(vertices * streams.position_words());
        Cluster {
            slot: header.slot,
            finer_group: header.finer().map(|group| group as u32),
            triangles: triangles
                .iter()
                .map(|&w| [w as u8, (w >> 8) as u8, (w >> 16) as u8])
                .collect(),
            positions: positions
                .chunks(streams.position_words())
                .map(|w| position(header, w))
                .collect(),
            normals: take(optional(Streams::NORMAL)).iter().map(|&w| direction(w)).collect(),
            tangents: take(optional(Streams::TANGENT)).iter().map(|&w| tangent(w)).collect(),
            uvs: [0, 1].map(|set| match streams.uv_words(set) {
                0 => Vec::new(),
                width => uvs(take(3), take(vertices * width), width),
            }),
            colors: take(optional(Streams::COLOR)).iter().map(|&w| color(w)).collect(),
            influences: self.influences(index),
            morphs: self.morphs(index),
        }
    }

    fn influences(&self, cluster: usize) -> Vec<Influences> {
        let header = &self.headers()[cluster];
        let width = header.streams.influences();
        let first = header.skin as usize + 1 + self.joints(cluster).len();
        let vertices = if width == 0 { 0 } else { usize::from(header.vertex_count) };
        let influence = |word: u32| Influence { joint: word as u16, weight: (word >> 16) as u16 };
        (0..vertices)
            .map(|vertex| {
                let words = &self.words[first + vertex * width..][..width];
                std::array::from_fn(|i| words.get(i).copied().map(influence).unwrap_or_default())
            })
            .collect()
    }

    fn morphs(&self, cluster: usize) -> Vec<ClusterMorph> {
        let header = &self.headers()[cluster];
        let (at, vertices) = (header.morphs as usize, usize::from(header.vertex_count));
        let delta = |words: &[u32]| {
            let [a, b, c] = [0, 1, 2].map(|i| unpack_snorm16(words[i]));
            [a.extend(b.x) * f32::from_bits(self.words[at + 1]), Vec3::new(b.y, c.x, c.y) * 2.0]
        };
        let morph = |(index, target)| {
            let count = self.words[at] as usize;
            let mut rest = &self.words[at + 2 + 2 * count..];
            let mut take = |words: usize| rest.split_off(..words).expect("the decoder wrote it");
            let own = |width: usize| index * vertices * width..(index + 1) * vertices * width;
            let deltas = take(3 * count * vertices)[own(3)].chunks(3).map(delta).collect();
            let attributes = Morphed::ALL.map(|attribute| match header.streams.morphs(attribute) {
                true => changes(take(1)[0], &take(2 * count * vertices)[own(2)]),
                false => Vec::new(),
            });
            ClusterMorph { target, deltas, attributes }
        };
        self.morph_targets(cluster).enumerate().map(morph).collect()
    }
}

fn changes(scale: u32, words: &[u32]) -> Vec<Vec4> {
    let change = |&[low, high]: &[u32; 2]| Vec4::from((unpack_snorm16(low), unpack_snorm16(high)));
    words.as_chunks().0.iter().map(|words| change(words) * f32::from_bits(scale)).collect()
}

fn position(header: &ClusterHeader, words: &[u32]) -> Vec3 {
    let steps = match *words {
        [a] => UVec3::new(a & 0x7ff, a >> 11 & 0x7ff, a >> 22),
        [a, b] => UVec3::new(a & 0x1f_ffff, a >> 21 | (b & 0x3ff) << 11, b >> 10),
        _ => return Vec3::from_slice(bytemuck::cast_slice(words)),
    };
    Vec3::from(header.min) + steps.as_vec3() * header.step
}

fn direction(word: u32) -> Vec3 {
    from_octahedral(unpack_snorm16(word))
}

fn tangent(word: u32) -> Vec4 {
    direction(word).extend(if word & 1 == 0 { 1.0 } else { -1.0 })
}

fn uvs(grid: &[u32], words: &[u32], width: usize) -> Vec<Vec2> {
    let grid = Vec3::from_slice(bytemuck::cast_slice(grid));
    let uv = |words: &[u32]| match *words {
        [word] => grid.truncate() + Vec2::new((word & 0xffff) as f32, (word >> 16) as f32) * grid.z,
        _ => Vec2::from_slice(bytemuck::cast_slice(words)),
    };
    words.chunks(width).map(uv).collect()
}

fn color(word: u32) -> Vec4 {
    let stored = Vec4::from(word.to_le_bytes().map(f32::from)) / 255.0;
    stored * stored.truncate().extend(1.0)
}
