//! The factor by which distance loosens the pixel error.

use glam::Vec4;
use nanomesh_shaders::{Cull, MAX_CURVE_SEGMENTS};

use crate::error::{Error, InvalidArgument};

/// A factor on the pixel error by distance in world units. It never falls, or cuts would crack.
///
/// ```
/// use nanomesh_runtime::LodCurve;
///
/// let curve = LodCurve::points(&[[10.0, 1.0], [110.0, 3.0]])?;
/// assert_eq!([5.0, 60.0, 900.0].map(|distance| curve.factor(distance)), [1.0, 2.0, 3.0]);
/// assert!(LodCurve::points(&[[10.0, 2.0], [20.0, 1.0]]).is_err());
/// # Ok::<(), nanomesh_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(try_from = "Written"))]
pub struct LodCurve(Vec<[f32; 2]>);

impl LodCurve {
    /// 1 everywhere.
    pub fn flat() -> Self {
        Self(vec![[0.0, 1.0]])
    }

    /// From 1 near the camera to 3 beyond about 100 units.
    pub fn balanced() -> Self {
        Self::sampled_logistic(3.0, 60.0, 12.0)
    }

    /// From 1 near the camera to 8 beyond about 50 units.
    pub fn aggressive() -> Self {
        Self::sampled_logistic(8.0, 30.0, 6.0)
    }

    /// Straight lines through 1 to 17 pairs of distance and factor, and level beyond them.
    pub fn points(points: &[[f32; 2]]) -> Result<Self, Error> {
        let rising = points.is_sorted_by(|a, b| a[0] < b[0] && a[1] <= b[1]);
        let sane = |&[distance, factor]: &[f32; 2]| (distance + factor).is_finite() && factor > 0.0;
        if !(1..=MAX_CURVE_SEGMENTS as usize + 1).contains(&points.len()) {
            Err(InvalidArgument::CurveLength.into())
        } else if !rising || !points.iter().all(sane) {
            Err(InvalidArgument::CurveShape.into())
        } else {
            Ok(Self(points.into()))
        }
    }

    /// An S from 1 to `far_factor`, half way at `midpoint`. Nearly half of its rise lies within
    /// `width` of there.
    pub fn logistic(far_factor: f32, midpoint: f32, width: f32) -> Result<Self, Error> {
        Self::points(&Self::sampled_logistic(far_factor, midpoint, width).0)
    }

    /// The factor at `distance`.
    pub fn factor(&self, distance: f32) -> f32 {
        let rise = |ramp: Vec4| ((distance - ramp.x) * ramp.y).clamp(0.0, 1.0) * ramp.z;
        self.0[0][1] + self.ramps().map(rise).sum::<f32>()
    }

    fn sampled_logistic(far_factor: f32, midpoint: f32, width: f32) -> Self {
        let point = |index| {
            let x = (index as f32 / MAX_CURVE_SEGMENTS as f32 - 0.5) * 12.0;
            [midpoint + x * width, 1.0 + (far_factor - 1.0) / (1.0 + (-x).exp())]
        };
        Self((0..=MAX_CURVE_SEGMENTS).map(point).collect())
    }

    fn ramps(&self) -> impl Iterator<Item = Vec4> {
        self.0
            .iter()
            .zip(&self.0[1..])
            .map(|(a, b)| Vec4::new(a[0], 1.0 / (b[0] - a[0]), b[1] - a[1], 0.0))
    }

    pub(crate) fn write_to(&self, cull: &mut Cull) {
        (cull.curve_start, cull.curve_segments) = (self.0[0][1], self.0.len() as u32 - 1);
        cull.curve.iter_mut().zip(self.ramps()).for_each(|(slot, ramp)| *slot = ramp);
    }
}

/// A curve as a scene file gives it.
#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Written {
    Flat,
    Balanced,
    Aggressive,
    Points(Vec<[f32; 2]>),
    Logistic { far_factor: f32, midpoint: f32, width: f32 },
}

#[cfg(feature = "serde")]
impl TryFrom<Written> for LodCurve {
    type Error = Error;

    fn try_from(written: Written) -> Result<Self, Error> {
        match written {
            Written::Flat => Ok(Self::flat()),
            Written::Balanced => Ok(Self::balanced()),
            Written::Aggressive => Ok(Self::aggressive()),
            Written::Points(points) => Self::points(&points),
            Written::Logistic { far_factor, midpoint, width } => {
                Self::logistic(far_factor, midpoint, width)
            }
        }
    }
}
