//! Rounding in inner loops, where `f32::round` would be a library call on baseline x86-64.

/// Adding this and taking it away again rounds a float of under 2²² to the nearest integer.
pub(crate) const ROUNDER: f32 = 12_582_912.0;
