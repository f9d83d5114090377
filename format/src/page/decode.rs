//! Turns the planes of a page into the words that go into GPU memory.

use glam::IVec3;

use super::planes::{Malformed, Plane, PlaneReader, ensure, unzigzag};
use super::quantize::{
    EXPONENTS, extent, nearest, pack_halves, position_words, power_of_two, uv_words,
};
use super::streams::{Links, Predictor, coding};
use super::topology::Region;
use super::{
    ClusterHeader, DecodedPage, MAX_INFLUENCES, MAX_PAGE_WORDS, MAX_TRIANGLES, Morphed, Streams,
    guides, positions, voxel_codec,
};
use crate::{PackErrorKind, PageInfo};

/// Decodes the decompressed bytes of a page, which must give just what `info` says.
pub fn decode(bytes: &[u8], info: PageInfo) -> Result<DecodedPage, PackErrorKind> {
    let (clusters, limit) = (info.clusters as usize, info.words as usize);
    ensure(info.words <= MAX_PAGE_WORDS && clusters <= limit / ClusterHeader::WORDS)?;
    let mut words = Vec::with_capacity(limit);
    words.resize(clusters * ClusterHeader::WORDS, 0);
    let mut decoder = Decoder {
        reader: PlaneReader::new(bytes)?,
        region: Region::default(),
        firsts: Vec::new(),
        words,
        limit,
    };
    for index in 0..clusters {
        let header = decoder.cluster()?;
        decoder.words[index * ClusterHeader::WORDS..][..ClusterHeader::WORDS]
            .copy_from_slice(bytemuck::cast_slice(&[header]));
        ensure(decoder.words.len() <= limit)?;
    }
    ensure(decoder.words.len() == limit && decoder.reader.is_empty())?;
    Ok(DecodedPage { words: decoder.words, clusters })
}

struct Decoder<'a> {
    reader: PlaneReader<'a>,
    region: Region,
    /// Of the current cluster: the first vertex at the place of each, if any are twins.
    firsts: Vec<u8>,
    words: Vec<u32>,
    limit: usize,
}

/// Points on a grid.
struct Grid<const N: usize> {
    values: Vec<[i32; N]>,
    min: [i32; N],
    size: [u32; N],
    step: f32,
}

impl<const N: usize> Grid<N> {
    fn new(values: Vec<[i32; N]>, step: f32) -> Self {
        let (min, size) = extent(&values);
        Self { values, min, size, step }
    }

    fn point(&self, value: [i32; N]) -> [f32; N] {
        value.map(|c| c as f32 * self.step)
    }

    fn offsets(&self) -> impl Iterator<Item = [u32; N]> {
        self.values.iter().map(|value| std::array::from_fn(|i| value[i].abs_diff(self.min[i])))
    }

    fn float_bits(&self) -> impl Iterator<Item = u32> {
        self.values.iter().flat_map(|&value| self.point(value).map(f32::to_bits))
    }
}

impl Decoder<'_> {
    fn cluster(&mut self) -> Result<ClusterHeader, Malformed> {
        let triangle_count = self.reader.number_in(1..=MAX_TRIANGLES)?;
        let slot = self.reader.number()?;
        let finer_group = self.reader.number()?.wrapping_sub(1);
        let stored = Streams(self.reader.number()?);
        if stored.has(Streams::VOXELS) {
            return self.voxels(triangle_count, slot, finer_group, stored.influences() > 0);
        }
        let morph_count = self.reader.number_in(0..=usize::from(u16::MAX))?;
        let normal_bits = self.reader.number_in(2..=16)?;
        let cone = bytemuck::cast(self.reader.bits(32));
        ensure(stored.influences() <= MAX_INFLUENCES)?;

        self.region.decode(&mut self.reader, triangle_count)?;
        let triangles = self.offset();
        self.words.extend(
            self.region.triangles.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])),
        );
        let grid = self.positions()?;
        let has_linear = stored.uv_words(0) + stored.uv_words(1) + morph_count > 0;
        let unfolded = (has_linear && !self.reader.is_v1())
            .then(|| guides::unfolded(&self.region.contexts, &grid.values));
        let linear = unfolded.as_deref().map_or(Predictor::Parallelogram, Predictor::Unfolded);
        let attributes = self.offset();
        let streams = self.attributes(stored, normal_bits, &grid.values, linear)?
            | position_words(grid.size) as u32
            | (stored.influences() as u32) << Streams::INFLUENCE_SHIFT
            | stored.0 & ((1 << Morphed::ALL.len()) - 1) << Streams::MORPHED_SHIFT;
        let header = ClusterHeader {
            min: grid.point(grid.min),
            step: grid.step,
            max: grid
                .point(std::array::from_fn(|i| grid.min[i].wrapping_add_unsigned(grid.size[i]))),
            cone,
            finer_group,
            slot,
            triangle_count: triangle_count as u16,
            vertex_count: grid.values.len() as u16,
            streams: Streams(streams),
            triangles,
            attributes,
            skin: self.skin(stored.influences())?,
            morphs: self.morphs(morph_count, linear)?,
        };
        for _ in Morphed::ALL.into_iter().filter(|&attribute| stored.morphs(attribute)) {
            self.morphed_attribute(morph_count)?;
        }
        self.reader.end_cluster().map(|()| header)
    }

    fn voxels(
        &mut self,
        count: usize,
        slot: u32,
        finer_group: u32,
        jointed: bool,
    ) -> Result<ClusterHeader, Malformed> {
        let triangles = self.offset();
        let (cone, bounds, step) = voxel_codec::decode(&mut self.reader, count, &mut self.words)?;
        let (attributes, mut skin) = (self.offset(), 0);
        if jointed {
            let joints = voxel_codec::links(count).decode(&mut self.reader, coding::LABEL)?;
            skin = self
                .add_skin(joints.into_iter().map(|[joint]| pack_halves(joint, 0xffff)).collect());
        }
        self.reader.end_cluster()?;
        Ok(ClusterHeader {
            min: bounds.min,
            step,
            max: bounds.max,
            cone,
            finer_group,
            slot,
            triangle_count: count as u16,
            vertex_count: count as u16,
            streams: Streams(Streams::VOXELS | u32::from(jointed) << Streams::INFLUENCE_SHIFT),
            triangles,
            attributes,
            skin,
            morphs: 0,
        })
    }

    fn positions(&mut self) -> Result<Grid<3>, Malformed> {
        let (step, values);
        (step, (values, self.firsts)) =
            (self.step()?, positions::decode(&mut self.reader, &self.region.contexts)?);
        let grid = Grid::new(values, step);
        match position_words(grid.size) {
            1 => self.words.extend(grid.offsets().map(|[x, y, z]| x | y << 11 | z << 22)),
            2 => self
                .words
                .extend(grid.offsets().flat_map(|[x, y, z]| [x | y << 21, y >> 11 | z << 10])),
            _ => self.words.extend(grid.float_bits()),
        }
        Ok(grid)
    }

    /// Returns the bits of [`Streams`] for what was written.
    fn attributes(
        &mut self,
        stored: Streams,
        normal_bits: usize,
        points: &[[i32; 3]],
        linear: Predictor,
    ) -> Result<u32, Malformed> {
        let mut streams = stored.0 & (Streams::NORMAL | Streams::TANGENT | Streams::COLOR);
        // Version 1 has the UVs after the directions, which they now help to predict.
        let is_v1 = self.reader.is_v1();
        let mut uvs = if is_v1 { Vec::new() } else { self.uvs(stored, linear)? };
        let steps = (1 << (normal_bits - 1)) - 1;
        let widen = 32767.0 / steps as f32;
        let direction =
            |&[x, y]: &[i32; 2]| pack_halves(nearest(x as f32 * widen), nearest(y as f32 * widen));
        if stored.has(Streams::NORMAL) {
            let normals = self.directions(|region| Some(guides::normals(region, points, steps)))?;
            self.words.extend(normals.iter().map(direction));
        }
        if stored.has(Streams::TANGENT) {
            let guides =
                |region: &_| Some(guides::tangents(region, points, &uvs.first()?.1.values, steps));
            let (tangents, signs) = (self.directions(guides)?, self.stream(coding::LABEL)?);
            self.words.extend(
                tangents.iter().zip(signs).map(|(t, [sign])| direction(t) & !1 | sign as u32 & 1),
            );
        }
        if is_v1 {
            uvs = self.uvs(stored, linear)?;
        }
        for (set, grid) in uvs {
            let [u, v] = grid.point(grid.min);
            self.words.extend([u, v, grid.step].map(f32::to_bits));
            match uv_words(grid.size) {
                1 => self.words.extend(grid.offsets().map(|[u, v]| u | v << 16)),
                _ => self.words.extend(grid.float_bits()),
            }
            streams |= (uv_words(grid.size) as u32) << Streams::UV_SHIFT << (2 * set);
        }
        if stored.has(Streams::COLOR) {
            let colors = self.stream::<4>(coding::NOISY)?;
            self.words
                .extend(colors.iter().map(|color| u32::from_le_bytes(color.map(|c| c as u8))));
        }
        Ok(streams)
    }

    /// Each UV set that there is, with its number.
    fn uvs(
        &mut self,
        stored: Streams,
        linear: Predictor,
    ) -> Result<Vec<(usize, Grid<2>)>, Malformed> {
        let read = |set| {
            let step = self.step()?;
            Ok((set, Grid::new(self.stream((Plane::Uv, linear))?, step)))
        };
        (0..2).filter(|&set| stored.uv_words(set) > 0).map(read).collect()
    }

    fn directions(
        &mut self,
        guides: impl FnOnce(&Region) -> Option<Vec<[i32; 2]>>,
    ) -> Result<Vec<[i32; 2]>, Malformed> {
        let is_guided = !self.reader.is_v1() && self.reader.bits(1) == 1;
        let guides = is_guided.then(|| guides(&self.region).ok_or(Malformed)).transpose()?;
        let predictor = guides.as_deref().map_or(Predictor::Midpoint, Predictor::Guided);
        self.stream((Plane::Direction, predictor))
    }

    fn skin(&mut self, width: usize) -> Result<u32, Malformed> {
        if width == 0 {
            return Ok(0);
        }
        let mut influences = vec![0; width * self.region.contexts.len()];
        for rank in 0..width {
            let (joints, weights) = (self.stream(coding::LABEL)?, self.stream(coding::NOISY)?);
            for (vertex, ([joint], [weight])) in joints.into_iter().zip(weights).enumerate() {
                influences[vertex * width + rank] = pack_halves(joint, weight);
            }
        }
        Ok(self.add_skin(influences))
    }

    /// Returns its offset.
    fn add_skin(&mut self, influences: Vec<u32>) -> u32 {
        let mut joints: Vec<u32> = influences.iter().map(|word| word & 0xffff).collect();
        joints.sort_unstable();
        joints.dedup();
        let offset = self.offset();
        self.words.push(joints.len() as u32);
        self.words.extend(joints.into_iter().chain(influences));
        offset
    }

    fn morphs(&mut self, count: usize, linear: Predictor) -> Result<u32, Malformed> {
        if count == 0 {
            return Ok(0);
        }
        let (at, scale) = (self.words.len(), f32::from_bits(self.reader.bits(32)));
        ensure(
            scale.is_finite() && at + count * (2 + 3 * self.region.contexts.len()) <= self.limit,
        )?;
        self.words.extend([count as u32, scale.to_bits()]);
        self.words.resize(at + 2 + 2 * count, 0);
        for index in 0..count {
            let target = self.reader.number()?;
            let (moves, turns) =
                (self.stream((Plane::Attribute, linear))?, self.stream(coding::NOISY)?);
            let longest =
                moves.iter().map(|&m| IVec3::from(m).as_vec3().length()).fold(0.0, f32::max);
            let reach = longest / 32767.0 * scale;
            self.words[at + 2 + 2 * index..][..2].copy_from_slice(&[target, reach.to_bits()]);
            for ([a, b, c], [d, e, f]) in moves.into_iter().zip(turns) {
                self.words.extend([pack_halves(a, b), pack_halves(c, d), pack_halves(e, f)]);
            }
        }
        Ok(at as u32)
    }

    fn morphed_attribute(&mut self, targets: usize) -> Result<(), Malformed> {
        let (scale, words) = (self.reader.bits(32), 2 * targets * self.region.contexts.len());
        ensure(f32::from_bits(scale).is_finite() && self.words.len() + words <= self.limit)?;
        self.words.push(scale);
        for _ in 0..targets {
            for [x, y, z, w] in self.stream(coding::NOISY)? {
                self.words.extend([pack_halves(x, y), pack_halves(z, w)]);
            }
        }
        Ok(())
    }

    fn offset(&self) -> u32 {
        self.words.len() as u32
    }

    /// The step of a grid.
    fn step(&mut self) -> Result<f32, Malformed> {
        let exponent = unzigzag(self.reader.number()?);
        ensure(EXPONENTS.contains(&exponent)).map(|()| power_of_two(exponent))
    }

    #[inline]
    fn stream<const N: usize>(
        &mut self,
        coding: (Plane, Predictor),
    ) -> Result<Vec<[i32; N]>, Malformed> {
        Links { contexts: &self.region.contexts, firsts: &self.firsts }
            .decode(&mut self.reader, coding)
    }
}
