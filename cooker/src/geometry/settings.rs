//! What users can set about the hierarchy and its precision.

use std::str::FromStr;

use nanomesh_format::RoomToGrow;
use serde::{Deserialize, Serialize};

/// How meshes become cluster hierarchies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GeometrySettings {
    /// How fast the levels shrink.
    pub merge_coefficient: MergeCoefficient,
    /// What groups neighbouring clusters.
    pub partitioner: Partitioner,
    /// What the simplifier and the selection error care about.
    pub weights: Weights,
    /// Shares of the triangles to draw at given sizes on screen, at one pixel of error.
    pub match_lods: Vec<LodTarget>,
    /// Keeps every vertex of an open border at every level, so that tiles meet without a seam.
    pub lock_borders: bool,
    /// Grows the loose parts that remain as others are removed, so that foliage keeps its cover.
    pub keep_coverage: bool,
    /// The longest side of a mesh is cut into at least 2 to this power of steps. Thin features
    /// and open borders get finer ones.
    pub position_bits: u32,
    /// The step of every mesh, rounded down to a power of two; packs that abut should share it.
    pub position_step: Option<f32>,
    /// Bits of each of the two coordinates of a normal or tangent.
    pub normal_bits: u32,
    /// The unit square of texture coordinates is cut into 2 to this power of steps a side.
    pub uv_bits: u32,
    #[doc(hidden)]
    #[serde(skip)]
    pub _room_to_grow: RoomToGrow,
}

/// How fast the levels shrink.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a base such as 2, or a list of factors such as [2, 2, 4]")]
#[non_exhaustive]
pub enum MergeCoefficient {
    /// Level `l` aims at `1 / floor(base^l)` of the source's triangles.
    Base(f64),
    /// Each merge divides the triangles by its factor, and the last factor repeats.
    Factors(Vec<f64>),
}

/// What groups neighbouring clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Partitioner {
    /// meshoptimizer's, on all cores.
    #[default]
    Meshopt,
    /// METIS, on one core at a time.
    Metis,
}

/// How much each kind of change counts. Zero ignores it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    /// Distance from the source.
    pub position: f32,
    /// Change of the shading normal.
    pub normal: f32,
    /// Sliding of the texture over the surface.
    pub uv: f32,
    /// Change of the vertex colour.
    pub color: f32,
    /// Distance from the source that changed skin weights cause when the mesh is posed.
    pub skin: f32,
    /// Distance from the source under morph targets.
    pub morph: f32,
    #[doc(hidden)]
    #[serde(skip)]
    pub _room_to_grow: RoomToGrow,
}

/// One hand-made LOD to line up with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LodTarget {
    /// The diagonal of the mesh's box on screen, in pixels.
    pub screen_size: f32,
    /// The share of the source's triangles to draw there, between 0 and 1.
    pub share: f32,
}

/// A setting is out of its range.
#[derive(Debug, thiserror::Error)]
#[error("{key} must be {expected}")]
#[non_exhaustive]
pub struct SettingError {
    /// The setting's name.
    pub key: &'static str,
    /// What is allowed.
    pub expected: &'static str,
}

impl Default for GeometrySettings {
    fn default() -> Self {
        Self {
            merge_coefficient: MergeCoefficient::Base(2.0),
            partitioner: Partitioner::default(),
            weights: Weights::default(),
            match_lods: Vec::new(),
            lock_borders: false,
            keep_coverage: true,
            position_bits: 16,
            position_step: None,
            normal_bits: 9,
            uv_bits: 15,
            _room_to_grow: RoomToGrow::default(),
        }
    }
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            position: 1.0,
            normal: 1.0,
            uv: 1.0,
            color: 1.0,
            skin: 1.0,
            morph: 1.0,
            _room_to_grow: RoomToGrow::default(),
        }
    }
}

fn check(holds: bool, key: &'static str, expected: &'static str) -> Result<(), SettingError> {
    if holds { Ok(()) } else { Err(SettingError { key, expected }) }
}

impl GeometrySettings {
    /// Checks that every setting is within its range.
    pub fn validate(&self) -> Result<(), SettingError> {
        self.merge_coefficient.validate()?;
        let Weights { position, normal, uv, color, skin, morph, .. } = self.weights;
        let weights = [normal, uv, color, skin, morph];
        check(weights.iter().all(|w| (0.0..=1000.0).contains(w)), "weights", "from 0 to 1000")?;
        check((0.001..=1000.0).contains(&position), "weights.position", "from 0.001 to 1000")?;
        check((8..=24).contains(&self.position_bits), "position_bits", "from 8 to 24")?;
        let step = self.position_step.is_none_or(|step| (1e-20..=1e9).contains(&step));
        check(step, "position_step", "from 1e-20 to 1e9")?;
        check((4..=15).contains(&self.normal_bits), "normal_bits", "from 4 to 15")?;
        check((8..=24).contains(&self.uv_bits), "uv_bits", "from 8 to 24")?;
        let lods = &self.match_lods;
        let in_range = |lod: &LodTarget| {
            (1.0..=1e6).contains(&lod.screen_size) && lod.share > 0.0 && lod.share < 1.0
        };
        check(
            lods.iter().all(in_range),
            "match_lods",
            "sizes from 1 to 1e6 pixels and shares between 0 and 1",
        )?;
        let falling =
            lods.windows(2).all(|w| w[0].screen_size > w[1].screen_size && w[0].share > w[1].share);
        check(falling, "match_lods", "ordered by falling size and falling share")
    }
}

impl MergeCoefficient {
    fn validate(&self) -> Result<(), SettingError> {
        let valid = match self {
            Self::Base(base) => (2.0..=16.0).contains(base),
            Self::Factors(list) => {
                !list.is_empty() && list.iter().all(|f| (1.5..=16.0).contains(f))
            }
        };
        check(
            valid,
            "merge_coefficient",
            "a base from 2 to 16, or a list of factors from 1.5 to 16",
        )
    }

    /// The source's triangles over those that `level` aims at.
    pub(super) fn divisor(&self, level: usize) -> f64 {
        match self {
            Self::Base(base) => std::iter::repeat_n(base, level).product::<f64>().floor(),
            Self::Factors(list) => {
                (0..level).map(|merge| list[merge.min(list.len() - 1)]).product()
            }
        }
    }
}

impl FromStr for MergeCoefficient {
    type Err = SettingError;

    /// Reads a base, `2`, or a list, `2,2,4`.
    fn from_str(text: &str) -> Result<Self, SettingError> {
        let list: Vec<f64> =
            text.split(',').map(|part| part.trim().parse().unwrap_or(f64::NAN)).collect();
        let parsed = if let [base] = list[..] { Self::Base(base) } else { Self::Factors(list) };
        parsed.validate().map(|()| parsed)
    }
}
