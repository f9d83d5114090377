//! Quantizes clusters and codes them into planes.

use glam::{Vec3, Vec3A, Vec4};

use super::planes::{MARK, PLANES, Plane, PlaneWriter, zigzag};
use super::quantize::{
    EXPONENTS, extent, nearest, position_words, power_of_two, to_octahedral, uv_words,
};
use super::streams::{Links, Predictor, coding};
use super::topology::TopologyEncoder;
use super::{
    Cluster, ClusterHeader, MAX_TRIANGLES, MAX_VERTICES, Morphed, Streams, Voxel, VoxelCluster,
    guides, positions, voxel_codec,
};
use crate::file::Effort;
use crate::{Compressed, Cone, PageInfo};

/// How finely a geometry is quantized. Clusters that share vertices must share this too.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// Positions are rounded to multiples of two to this power, and must stay under 2³⁰ of them.
    pub position_exponent: i32,
    /// The same for each UV set.
    pub uv_exponents: [i32; 2],
    /// Bits of each octahedral coordinate of normals and tangents, from 2 to 16.
    pub normal_bits: u32,
    /// No coordinate of a morph displacement exceeds this.
    pub morph_scale: f32,
}

/// Encoded clusters, before compression.
#[derive(Clone, Debug, Default)]
pub struct EncodedClusters {
    planes: [Vec<u8>; PLANES],
    /// What they decode to.
    pub info: PageInfo,
}

impl EncodedClusters {
    /// Adds the clusters of `other` after these.
    pub fn append(&mut self, other: &Self) {
        self.planes
            .iter_mut()
            .zip(&other.planes)
            .for_each(|(plane, more)| plane.extend_from_slice(more));
        self.info.clusters += other.info.clusters;
        self.info.words += other.info.words;
    }

    /// The blob of a page with these clusters.
    pub fn compress(&self) -> Compressed {
        self.with_parts(|parts| Compressed::from_parts(parts, Effort::PLANES))
    }

    /// What that blob decompresses to, which [`decode`](super::decode) takes.
    pub fn to_vec(&self) -> Vec<u8> {
        self.with_parts(|parts| parts.concat())
    }

    fn with_parts<R>(&self, take: impl FnOnce(&[&[u8]]) -> R) -> R {
        let sizes = self.planes.each_ref().map(|plane| plane.len() as u32);
        let mut parts = vec![&MARK[..], bytemuck::bytes_of(&sizes)];
        parts.extend(self.planes.iter().map(Vec::as_slice));
        take(&parts)
    }
}

/// Encodes clusters. It reorders triangles and vertices, and drops vertices that none uses.
#[derive(Default)]
pub struct PageEncoder {
    writer: PlaneWriter,
    topology: TopologyEncoder,
    face_normals: Vec<Vec3A>,
    /// Of the current cluster: the first vertex at the place of each, if any are twins.
    firsts: Vec<u8>,
    info: PageInfo,
}

impl std::fmt::Debug for PageEncoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("PageEncoder").finish_non_exhaustive()
    }
}

impl PageEncoder {
    /// Appends a cluster and returns its normal cone. Its positions must lie on the grid of
    /// `precision` already, or the cone may not hold.
    ///
    /// # Panics
    /// If the cluster is empty or too large, or an index is out of range.
    pub fn push(&mut self, cluster: &Cluster, precision: &Precision) -> Cone {
        assert!(
            (1..=MAX_TRIANGLES).contains(&cluster.triangles.len())
                && cluster.positions.len() <= MAX_VERTICES
        );
        self.face_normals.clear();
        self.face_normals.extend(cluster.face_normals());
        let cone = Cone::around(&self.face_normals, 0.0);
        let used = |influences: &super::Influences| {
            influences.iter().rposition(|i| i.weight > 0).unwrap_or(0) + 1
        };
        let influences = cluster.influences.iter().map(used).max().unwrap_or(0);

        self.writer.number(cluster.triangles.len() as u32);
        self.writer.number(cluster.slot);
        self.writer.number(cluster.finer_group.map_or(0, |group| group + 1));
        self.writer.number(flags(cluster, influences).0);
        self.writer.number(cluster.morphs.len() as u32);
        self.writer.number(precision.normal_bits);
        self.writer.bits(bytemuck::cast(cone), 32);
        self.topology.encode(&cluster.triangles, &mut self.writer);
        let points = self.grid(precision.position_exponent, |v| cluster.positions[v].into());
        let contexts = &self.topology.region.contexts;
        self.firsts = positions::encode(&mut self.writer, contexts, &points);
        let has_linear =
            cluster.uvs.iter().any(|uvs| !uvs.is_empty()) || !cluster.morphs.is_empty();
        let unfolded = if has_linear { guides::unfolded(contexts, &points) } else { Vec::new() };
        let linear = Predictor::Unfolded(&unfolded);
        let words = ClusterHeader::WORDS
            + cluster.triangles.len()
            + position_words(extent(&points).1) * points.len()
            + self.attributes(cluster, precision, &points, linear)
            + self.skin(cluster, influences)
            + self.morphs(cluster, precision.morph_scale, linear);
        self.writer.end_cluster();
        self.info =
            PageInfo { clusters: self.info.clusters + 1, words: self.info.words + words as u32 };
        cone
    }

    /// Appends a cluster of voxels.
    ///
    /// # Panics
    /// If it is empty or too large.
    pub fn push_voxels(&mut self, cluster: &VoxelCluster) {
        let count = cluster.voxels.len();
        assert!((1..=MAX_TRIANGLES).contains(&count));
        let streams = Streams::VOXELS | u32::from(cluster.jointed) << Streams::INFLUENCE_SHIFT;
        let finer_group = cluster.finer_group.map_or(0, |group| group + 1);
        [count as u32, 0, finer_group, streams].into_iter().for_each(|n| self.writer.number(n));
        voxel_codec::encode(&mut self.writer, cluster);
        let mut words = ClusterHeader::WORDS + count * Voxel::WORDS;
        if cluster.jointed {
            let mut joints = Vec::from_iter(cluster.voxels.iter().map(|v| [i32::from(v.joint)]));
            voxel_codec::links(count).encode(&mut self.writer, coding::LABEL, &joints);
            joints.sort_unstable();
            joints.dedup();
            words += 1 + joints.len() + count;
        }
        self.writer.end_cluster();
        self.info.clusters += 1;
        self.info.words += words as u32;
    }

    /// Returns the clusters pushed since the last call.
    pub fn take(&mut self) -> EncodedClusters {
        let planes = self.writer.planes.clone();
        self.writer.planes.iter_mut().for_each(Vec::clear);
        EncodedClusters { planes, info: std::mem::take(&mut self.info) }
    }

    /// Each of these stages returns the words that it takes in GPU memory.
    fn attributes(
        &mut self,
        cluster: &Cluster,
        precision: &Precision,
        points: &[[i32; 3]],
        linear: Predictor,
    ) -> usize {
        let (mut words, mut first_uvs) = (0, None);
        for (uvs, exponent) in cluster.uvs.iter().zip(precision.uv_exponents) {
            if !uvs.is_empty() {
                let uvs = self.grid(exponent, |v| uvs[v].into());
                words += 3 + self.values((Plane::Uv, linear), &uvs) * uv_words(extent(&uvs).1);
                first_uvs.get_or_insert(uvs);
            }
        }
        let steps = (1 << (precision.normal_bits - 1)) - 1;
        if !cluster.normals.is_empty() {
            let guides = guides::normals(&self.topology.region, points, steps);
            words += self.directions(Some(guides), steps, |v| cluster.normals[v]);
        }
        if !cluster.tangents.is_empty() {
            let region = &self.topology.region;
            let guides = first_uvs.map(|uvs| guides::tangents(region, points, &uvs, steps));
            words += self.directions(guides, steps, |v| cluster.tangents[v].truncate());
            self.stream(coding::LABEL, |v| [i32::from(cluster.tangents[v].w < 0.0)]);
        }
        if !cluster.colors.is_empty() {
            words += self.stream(coding::NOISY, |v| {
                let [r, g, b, a] = cluster.colors[v].to_array().map(|c| c.clamp(0.0, 1.0));
                [r.sqrt(), g.sqrt(), b.sqrt(), a].map(|c| nearest(c * 255.0))
            });
        }
        words
    }

    /// Artists bend normals, so the `guides` are used only where they predict better.
    fn directions(
        &mut self,
        guides: Option<Vec<[i32; 2]>>,
        steps: i32,
        direction: impl Fn(usize) -> Vec3,
    ) -> usize {
        let values = self.gather(|v| {
            let point = to_octahedral(direction(v)) * steps as f32;
            [nearest(point.x), nearest(point.y)]
        });
        let cost = |predictor: Predictor| predictor.cost(&self.topology.region.contexts, &values);
        let guided = guides.as_deref().map(Predictor::Guided);
        let guided = guided.filter(|&guided| cost(guided) < cost(Predictor::Midpoint));
        self.writer.bits(guided.is_some().into(), 1);
        self.values((Plane::Direction, guided.unwrap_or(Predictor::Midpoint)), &values)
    }

    fn skin(&mut self, cluster: &Cluster, width: usize) -> usize {
        let mut joints = Vec::new();
        for rank in 0..width {
            // An unused influence repeats the first joint, which adds none to the cluster's list.
            let joint = |v: usize| {
                let influences = &cluster.influences[v];
                influences[if influences[rank].weight > 0 { rank } else { 0 }].joint
            };
            joints.extend(self.topology.order.iter().map(|&v| joint(v.into())));
            self.stream(coding::LABEL, |v| [joint(v).into()]);
            self.stream(coding::NOISY, |v| [cluster.influences[v][rank].weight.into()]);
        }
        joints.sort_unstable();
        joints.dedup();
        usize::from(width > 0) + joints.len() + width * self.topology.order.len()
    }

    fn morphs(&mut self, cluster: &Cluster, scale: f32, linear: Predictor) -> usize {
        if cluster.morphs.is_empty() {
            return 0;
        }
        self.writer.bits(scale.to_bits(), 32);
        let snorm = |d: Vec3| (d.clamp(Vec3::NEG_ONE, Vec3::ONE) * 32767.0).to_array().map(nearest);
        for morph in &cluster.morphs {
            self.writer.number(morph.target);
            self.stream((Plane::Attribute, linear), |v| {
                snorm(morph.deltas[v][0] / scale.max(f32::MIN_POSITIVE))
            });
            self.stream(coding::NOISY, |v| snorm(morph.deltas[v][1] * 0.5));
        }
        let attributes = morphed(cluster).map(|it| self.morphed_attribute(cluster, it));
        attributes.sum::<usize>() + 2 + cluster.morphs.len() * (2 + 3 * self.topology.order.len())
    }

    fn morphed_attribute(&mut self, cluster: &Cluster, attribute: Morphed) -> usize {
        let targets = || cluster.morphs.iter().map(|morph| &morph.attributes[attribute as usize]);
        let sizes = targets().flatten().map(|change| change.abs().max_element());
        let scale = sizes.fold(f32::MIN_POSITIVE, f32::max);
        self.writer.bits(scale.to_bits(), 32);
        let snorm = |change: &Vec4| (change / scale * 32767.0).to_array().map(nearest);
        let code = |changes: &Vec<Vec4>| {
            self.stream(coding::NOISY, |v| changes.get(v).map_or([0; 4], snorm))
        };
        1 + 2 * targets().map(code).sum::<usize>()
    }

    /// Puts points on the coarsest grid that holds them all, and writes its exponent.
    fn grid<const N: usize>(
        &mut self,
        exponent: i32,
        point: impl Fn(usize) -> [f32; N],
    ) -> Vec<[i32; N]> {
        let exponent = exponent.clamp(*EXPONENTS.start(), *EXPONENTS.end());
        let scale = power_of_two(-exponent);
        let mut values = self.gather(|v| point(v).map(|c| nearest(c * scale)));
        let all_bits = values.as_flattened().iter().fold(1 << 30, |all, value| all | value);
        let shift = (all_bits.trailing_zeros() as i32).min(EXPONENTS.end() - exponent);
        values.as_flattened_mut().iter_mut().for_each(|value| *value >>= shift);
        self.writer.number(zigzag(exponent + shift));
        values
    }

    /// Codes a value per vertex of the input, and returns how many there are.
    fn stream<const N: usize>(
        &mut self,
        coding: (Plane, Predictor),
        value: impl Fn(usize) -> [i32; N],
    ) -> usize {
        self.values(coding, &self.gather(value))
    }

    /// The same for values that are in the coded order.
    fn values<const N: usize>(&mut self, coding: (Plane, Predictor), values: &[[i32; N]]) -> usize {
        let links = Links { contexts: &self.topology.region.contexts, firsts: &self.firsts };
        links.encode(&mut self.writer, coding, values);
        values.len()
    }

    fn gather<const N: usize>(&self, value: impl Fn(usize) -> [i32; N]) -> Vec<[i32; N]> {
        self.topology.order.iter().map(|&vertex| value(vertex.into())).collect()
    }
}

/// The cluster's streams, with one word for each UV set and none for positions: the decoder
/// finds the true widths.
fn flags(cluster: &Cluster, influences: usize) -> Streams {
    let present = [
        (cluster.normals.len(), Streams::NORMAL),
        (cluster.tangents.len(), Streams::TANGENT),
        (cluster.uvs[0].len(), 1 << Streams::UV_SHIFT),
        (cluster.uvs[1].len(), 4 << Streams::UV_SHIFT),
        (cluster.colors.len(), Streams::COLOR),
    ];
    let flags = present.iter().filter(|(count, _)| *count > 0).map(|(_, flag)| flag).sum::<u32>();
    let morphed = morphed(cluster).map(|attribute| 1 << attribute as u32).sum::<u32>();
    Streams(
        flags | (influences as u32) << Streams::INFLUENCE_SHIFT | morphed << Streams::MORPHED_SHIFT,
    )
}

/// The attributes that any of the cluster's targets changes.
fn morphed(cluster: &Cluster) -> impl Iterator<Item = Morphed> {
    Morphed::ALL.into_iter().filter(|&attribute| {
        cluster.morphs.iter().any(|morph| !morph.attributes[attribute as usize].is_empty())
    })
}
