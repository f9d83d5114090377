//! Bevy and the runtime are on different releases of glam.

use bevy::prelude::*;
use nanomesh_runtime::glam;

pub fn vector(vector: impl Into<Vec3>) -> glam::Vec3 {
    vector.into().to_array().into()
}

pub fn matrix(matrix: Mat4) -> glam::Mat4 {
    glam::Mat4::from_cols_array(&matrix.to_cols_array())
}

pub fn affine(transform: &GlobalTransform) -> glam::Affine3A {
    glam::Affine3A::from_cols_array(&transform.affine().to_cols_array())
}

pub fn linear(color: Color) -> glam::Vec3 {
    vector(color.to_linear().to_vec3())
}
