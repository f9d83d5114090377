//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshopt::ffi;
use serde::Deserialize;

use crate::import::error::{Result, invalid};

pub(super) const EXTENSIONS: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompressedView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: u64,
    pub byte_length: u64,
    byte_stride: u16,
    count: u32,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl CompressedView {
    pub fn decoded_len(&self) -> u64 {
        u64::from(self.count) * u64::from(self.byte_stride)
    }

    /// The preconditions of meshopt's decoders, which they only assert.
    fn is_decodable(&self) -> bool {
        let stride = self.byte_stride;
        match (self.mode, self.filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                (4..=256).contains(&stride) && stride.is_multiple_of(4)
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => {
                matches!(stride, 2 | 4) && self.count.is_multiple_of(3)
            }
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            _ => false,
        }
    }

    /// Decodes into words, which give the filters the alignment they need.
    pub fn decode(&self, encoded: &[u8]) -> Result<Vec<u32>> {
        if !self.is_decodable() {
            return Err(invalid!("its meshopt mode, filter, count and stride do not fit together"));
        }
        let decoder = match self.mode {
            Mode::Attributes => ffi::meshopt_decodeVertexBuffer,
            Mode::Triangles => ffi::meshopt_decodeIndexBuffer,
            Mode::Indices => ffi::meshopt_decodeIndexSequence,
        };
        let filter: Option<unsafe extern "C" fn(_, _, _)> = match self.filter {
            Filter::None => None,
            Filter::Octahedral => Some(ffi::meshopt_decodeFilterOct),
            Filter::Quaternion => Some(ffi::meshopt_decodeFilterQuat),
            Filter::Exponential => Some(ffi::meshopt_decodeFilterExp),
            Filter::Color => Some(ffi::meshopt_decodeFilterColor),
        };
        let (count, stride) = (self.count as usize, usize::from(self.byte_stride));
        let mut words = vec![0u32; (count * stride).div_ceil(4)];
        let output = words.as_mut_ptr().cast();
        // SAFETY: `output` holds `count * stride` aligned bytes, the stride suits the mode, and the
        // decoders check untrusted input against its length.
        if unsafe { decoder(output, count, stride, encoded.as_ptr(), encoded.len()) } != 0 {
            return Err(invalid!("its meshopt data is damaged"));
        }
        if let Some(filter) = filter {
            // SAFETY: as above, and the stride suits the filter.
            unsafe { filter(output, count, stride) };
        }
        Ok(words)
    }
}
