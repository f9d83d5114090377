//! Cameras. Space is glTF's: right-handed, Y up, and a camera looks down its -Z.

use glam::camera::rh::{proj::directx, view};
use glam::{Affine3A, Mat4, Vec3};
use nanomesh_format::{Aabb, Lens, LensKind};

/// Where a view looks from, and through what lens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// A rotation and a translation, and for a mirror's picture a reflection.
    pub world_from_view: Affine3A,
    /// The lens. The width follows from the view's size.
    pub projection: Projection,
}

/// A camera's lens. Depth is reversed: 1 at the near plane, falling to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// With no far plane.
    Perspective {
        /// The vertical field of view in radians.
        fov_y: f32,
        /// The distance of the near plane.
        near: f32,
    },
    /// The same with one.
    FinitePerspective {
        /// The vertical field of view in radians.
        fov_y: f32,
        /// The distance of the near plane.
        near: f32,
        /// The distance of the far plane.
        far: f32,
    },
    /// Parallel rays.
    Orthographic {
        /// The height of the picture in world units.
        height: f32,
        /// The distance of the near plane.
        near: f32,
        /// The distance of the far plane.
        far: f32,
    },
    /// Any matrix from view space to wgpu's clip space, where depth runs from 0 to 1: off centre,
    /// with an oblique near plane, or mirrored. If its depth rises with distance, it is reversed.
    Custom(Mat4),
}

impl Projection {
    /// The vertical field of view in radians, of either kind of perspective.
    pub fn fov_y(&self) -> Option<f32> {
        match *self {
            Self::Perspective { fov_y, .. } | Self::FinitePerspective { fov_y, .. } => Some(fov_y),
            _ => None,
        }
    }
}

impl Camera {
    /// A perspective camera with Y up. Its near plane is a thousandth of the way to `target`, and
    /// at most 0.05 away.
    pub fn look_at(eye: Vec3, target: Vec3, fov_y: f32) -> Self {
        let near = (eye.distance(target) * 1e-3).clamp(1e-7, 0.05);
        let projection = Projection::Perspective { fov_y, near };
        Self { world_from_view: facing(eye, target - eye, Vec3::Y), projection }
    }

    /// A perspective camera that looks along `direction` at the whole of `bounds`, in a view
    /// `aspect` times as wide as it is high.
    pub fn framing(bounds: Aabb, direction: Vec3, fov_y: f32, aspect: f32) -> Self {
        let (center, half) = (bounds.center(), bounds.size() * 0.5);
        let turn = facing(Vec3::ZERO, direction, Vec3::Y);
        let slope = (fov_y * 0.5).tan() * 0.92;
        let needed = (0..8).map(|corner| {
            let signs = Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 }));
            let seen = turn.inverse().transform_vector3(half * signs);
            seen.z + (seen.x.abs() / aspect).max(seen.y.abs()) / slope
        });
        let distance = needed.fold(half.length() * 1.05, f32::max);
        let back = Vec3::from(turn.z_axis) * if distance > 0.0 { distance } else { 1.0 };
        Self::look_at(center + back, center, fov_y)
    }

    /// A pack's camera at a node. The node's scale is left out.
    pub fn from_lens(lens: &Lens, world_from_node: Affine3A) -> Self {
        let Lens { vertical, near, far, .. } = *lens;
        let projection = match lens.kind {
            LensKind::Perspective if far.is_finite() && far > near => {
                Projection::FinitePerspective { fov_y: vertical, near: near.max(1e-7), far }
            }
            LensKind::Perspective => {
                Projection::Perspective { fov_y: vertical, near: near.max(1e-7) }
            }
            LensKind::Orthographic => {
                Projection::Orthographic { height: 2.0 * vertical, near, far }
            }
        };
        let [_, up, back, eye] = world_from_node.to_cols_array_2d().map(Vec3::from);
        Self { world_from_view: facing(eye, -back, up), projection }
    }

    /// Its position.
    pub fn eye(&self) -> Vec3 {
        self.world_from_view.translation.into()
    }

    /// The unit vector along which it looks.
    pub fn forward(&self) -> Vec3 {
        (-self.world_from_view.z_axis).into()
    }

    /// The projection for a view `aspect` times as wide as it is high.
    pub fn clip_from_view(&self, aspect: f32) -> Mat4 {
        match self.projection {
            Projection::Perspective { fov_y, near } => {
                directx::perspective_infinite_reverse(fov_y, aspect, near)
            }
            Projection::FinitePerspective { fov_y, near, far } => {
                let mut matrix = directx::perspective_infinite_reverse(fov_y, aspect, near);
                matrix.z_axis.z = near / (far - near);
                matrix.w_axis.z *= 1.0 + matrix.z_axis.z;
                matrix
            }
            Projection::Custom(matrix) => with_reversed_depth(matrix),
            Projection::Orthographic { height, near, far } => {
                let (x, y) = (height * aspect * 0.5, height * 0.5);
                directx::orthographic(-x, x, -y, y, far, near)
            }
        }
    }
}

fn with_reversed_depth(matrix: Mat4) -> Mat4 {
    // The sign of the change of z / w along the line of sight.
    let rises = matrix.w_axis.z * matrix.z_axis.w > matrix.z_axis.z * matrix.w_axis.w;
    let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
    if rises { Mat4::from_cols(x, y, w - z, w).transpose() } else { matrix }
}

fn facing(eye: Vec3, direction: Vec3, up: Vec3) -> Affine3A {
    let forward = direction.normalize_or(Vec3::NEG_Z);
    let up = up.normalize_or(Vec3::Y);
    let up = if forward.cross(up).length_squared() > 1e-10 { up } else { Vec3::NEG_Z };
    let matrix3 = view::look_to_mat3a(forward, up).transpose();
    Affine3A { matrix3, translation: eye.into() }
}
