//! The one place where accessors are checked and decoded.

use bytemuck::{Pod, pod_read_unaligned};
use gltf::json::accessor::ComponentType;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::validation::Checked;
use rayon::prelude::*;

use super::Gltf;
use crate::import::error::{Result, Within, get, invalid};

/// Elements that one task decodes.
const BATCH: usize = 1 << 15;

/// Which elements of an accessor to read.
pub(crate) enum Rows {
    /// This many, from the start.
    First(usize),
    /// These, in rising order.
    Listed(Vec<u32>),
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::First(count) => *count,
            Self::Listed(rows) => rows.len(),
        }
    }

    fn get(&self, at: usize) -> usize {
        match self {
            Self::First(_) => at,
            Self::Listed(rows) => rows[at] as usize,
        }
    }

    fn position(&self, row: u32) -> Option<usize> {
        match self {
            Self::First(count) => Some(row as usize).filter(|row| row < count),
            Self::Listed(rows) => rows.binary_search(&row).ok(),
        }
    }

    fn end(&self) -> usize {
        self.len().checked_sub(1).map_or(0, |last| self.get(last) + 1)
    }
}

/// Evenly spaced elements that are known to lie inside their bytes.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: ComponentType,
    components: usize,
}

/// An accessor whose layout has been checked.
pub(crate) struct Accessor<'a> {
    gltf: &'a Gltf,
    pub index: usize,
    pub count: usize,
    pub components: usize,
    /// Whether integers stand for fractions of their range.
    pub normalized: bool,
    dense: Option<Elements<'a>>,
    /// The rows that are replaced, and their values.
    sparse: Option<(Vec<u32>, Elements<'a>)>,
}

/// A type that components are decoded to.
pub(crate) trait Scalar: Pod + Send + Sync {
    fn from_float(value: f32) -> Self;
    /// `range` is the integer that stands for one.
    fn from_integer(value: i64, range: f32) -> Self;
}

impl Scalar for f32 {
    fn from_float(value: f32) -> Self {
        value
    }

    fn from_integer(value: i64, range: f32) -> Self {
        if range == 1.0 { value as f32 } else { (value as f32 / range).max(-1.0) }
    }
}

impl Scalar for u32 {
    fn from_float(value: f32) -> Self {
        value as u32
    }

    fn from_integer(value: i64, _: f32) -> Self {
        value as u32
    }
}

impl Elements<'_> {
    /// Overwrites the leading components of `output[i]` with element `row(i)`.
    fn decode<T: Scalar, const N: usize>(
        &self,
        normalized: bool,
        row: impl Fn(usize) -> usize,
        output: &mut [[T; N]],
    ) {
        macro_rules! integers {
            ($type:ty) => {{
                let range = if normalized { <$type>::MAX as f32 } else { 1.0 };
                self.convert(row, output, |value: $type| T::from_integer(value.into(), range))
            }};
        }
        match self.component {
            ComponentType::F32 => self.convert(row, output, T::from_float),
            ComponentType::I8 => integers!(i8),
            ComponentType::U8 => integers!(u8),
            ComponentType::I16 => integers!(i16),
            ComponentType::U16 => integers!(u16),
            ComponentType::U32 => integers!(u32),
        }
    }

    fn convert<S: Pod, T, const N: usize>(
        &self,
        row: impl Fn(usize) -> usize,
        output: &mut [[T; N]],
        convert: impl Fn(S) -> T,
    ) {
        for (at, element) in output.iter_mut().enumerate() {
            let bytes = &self.bytes[row(at) * self.stride..];
            if self.components >= N {
                *element =
                    pod_read_unaligned::<[S; N]>(&bytes[..size_of::<[S; N]>()]).map(&convert);
            } else {
                let stored = bytes.chunks_exact(size_of::<S>()).take(self.components);
                for (component, bytes) in element.iter_mut().zip(stored) {
                    *component = convert(pod_read_unaligned(bytes));
                }
            }
        }
    }
}

impl<'a> Accessor<'a> {
    /// An accessor whose values were decompressed into `values`.
    pub(super) fn decoded(gltf: &'a Gltf, index: usize, values: &'a [f32], width: usize) -> Self {
        let bytes = bytemuck::cast_slice(values);
        let component = ComponentType::F32;
        let dense = Some(Elements { bytes, stride: 4 * width, component, components: width });
        let count = values.len() / width;
        Self { gltf, index, count, components: width, normalized: false, dense, sparse: None }
    }

    /// Decodes `rows`. Components that the accessor lacks are zero, and surplus ones are dropped.
    pub fn read<T: Scalar, const N: usize>(&self, rows: &Rows) -> Result<Vec<[T; N]>> {
        let (index, count) = (self.index, self.count);
        if rows.end() > count {
            return Err(invalid!(
                "accessor {index} has {count} elements, and {} are needed",
                rows.end()
            ));
        }
        let bytes = (rows.len() as u64).saturating_mul(size_of::<[T; N]>() as u64);
        self.gltf.claim(bytes).within("accessor", index, None)?;
        let mut output = bytemuck::zeroed_vec(rows.len());
        if let Some(dense) = self.dense {
            output.par_chunks_mut(BATCH).enumerate().for_each(|(batch, output)| {
                dense.decode(self.normalized, |at| rows.get(batch * BATCH + at), output);
            });
        }
        if let Some((replaced, values)) = &self.sparse {
            for (value, &row) in replaced.iter().enumerate() {
                if let Some(at) = rows.position(row) {
                    values.decode(self.normalized, |_| value, &mut output[at..=at]);
                }
            }
        }
        Ok(output)
    }

    /// Decodes every element.
    pub fn read_all<T: Scalar, const N: usize>(&self) -> Result<Vec<[T; N]>> {
        self.read(&Rows::First(self.count))
    }
}

impl Gltf {
    pub fn accessor(&self, index: usize) -> Result<Accessor<'_>> {
        let json = get(&self.json.accessors, "accessor", index)?;
        self.check_accessor(index, json).within("accessor", index, json.name.as_deref())
    }

    fn check_accessor(&self, index: usize, json: &gltf::json::Accessor) -> Result<Accessor<'_>> {
        let (Checked::Valid(component), Checked::Valid(shape)) = (json.component_type, json.type_)
        else {
            return Err(invalid!("its type or component type is unknown"));
        };
        let count = u32::try_from(json.count.0)
            .map_err(|_| invalid!("it claims {} elements", json.count.0))?;
        let element = (component.0, shape.multiplicity());
        let offset = json.byte_offset.unwrap_or_default().0;
        let dense =
            json.buffer_view.map(|view| self.elements(view.value(), offset, count.into(), element));
        let sparse = json.sparse.as_ref().map(|sparse| self.sparse(sparse, count, element));
        Ok(Accessor {
            gltf: self,
            index,
            count: count as usize,
            components: element.1,
            normalized: json.normalized,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
        })
    }

    fn elements(
        &self,
        view: usize,
        offset: u64,
        count: u64,
        (component, components): (ComponentType, usize),
    ) -> Result<Elements<'_>> {
        let bytes = self.view(view)?;
        let size = component.size() * components;
        let end = |stride: usize| match count {
            0 => offset,
            _ => (count - 1)
                .saturating_mul(stride as u64)
                .saturating_add(offset)
                .saturating_add(size as u64),
        };
        // Indices and keyframes are always tightly packed, yet exporters put strides on their views.
        let stated = self.json.buffer_views[view].byte_stride.map_or(0, |stride| stride.0);
        let is_stray = components == 1 && end(stated) > bytes.len() as u64;
        let stride = if is_stray { size } else { stated.max(size) };
        if end(stride) > bytes.len() as u64 {
            let (end, has) = (end(stride), bytes.len());
            return Err(invalid!("it ends at byte {end}, but buffer view {view} has only {has}"));
        }
        Ok(Elements { bytes: &bytes[offset as usize..], stride, component, components })
    }

    fn sparse(
        &self,
        Sparse { count, indices, values, .. }: &Sparse,
        rows: u32,
        element: (ComponentType, usize),
    ) -> Result<(Vec<u32>, Elements<'_>)> {
        let Checked::Valid(index_type) = indices.component_type else {
            return Err(invalid!("the type of its sparse indices is unknown"));
        };
        let index_view = indices.buffer_view.value();
        let indices =
            self.elements(index_view, indices.byte_offset.0, count.0, (index_type.0, 1))?;
        let values =
            self.elements(values.buffer_view.value(), values.byte_offset.0, count.0, element)?;
        self.claim(4 * count.0)?;
        let mut replaced = vec![[0u32]; count.0 as usize];
        indices.decode(false, |at| at, &mut replaced);
        match replaced.iter().find(|[row]| *row >= rows) {
            Some([row]) => Err(invalid!("its sparse index {row} is past its {rows} elements")),
            None => Ok((replaced.into_flattened(), values)),
        }
    }
}
