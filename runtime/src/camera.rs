//! Cameras. Space is glTF's: right-handed, Y up, and a camera looks down its -Z.

use glam::camera::rh::{proj::directx, view};
use glam::{Affine3A, Mat4, Vec3};
use nanomesh_format::{Aabb, Lens, LensKind};

/// Where a view looks from, and through what lens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// A rotation and a translation.
    pub world_from_view: Affine3A,
    /// The lens. The width follows from the view's size.
    pub projection: Projection,
}

/// A camera's lens. Depth is reversed: 1 at the near plane, falling to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// With no far plane.
    Perspective {
        /// The vertical field of view in radians.
        fov_y: f32,
        /// The distance of the near plane.
        near: f32,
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
            Projection::Orthographic { height, near, far } => {
                let (x, y) = (height * aspect * 0.5, height * 0.5);
                directx::orthographic(-x, x, -y, y, far, near)
            }
        }
    }
}

fn facing(eye: Vec3, direction: Vec3, up: Vec3) -> Affine3A {
    let forward = direction.normalize_or(Vec3::NEG_Z);
    let up = up.normalize_or(Vec3::Y);
    let up = if forward.cross(up).length_squared() > 1e-10 { up } else { Vec3::NEG_Z };
    let matrix3 = view::look_to_mat3a(forward, up).transpose();
    Affine3A { matrix3, translation: eye.into() }
}
