//! A camera as culling sees it.

use glam::{Mat4, UVec2, Vec2, Vec3};
use nanomesh_shaders as shaders;

use crate::camera::Camera;

#[derive(Clone, Copy, Default)]
pub(crate) struct Viewpoint {
    pub clip_from_world: Mat4,
    pub orthographic: bool,
    pub(super) eye: Vec3,
    pub(super) forward: Vec3,
    pub(super) pixels_per_unit: f32,
    pub(super) near: f32,
    pub(super) size: UVec2,
}

impl Viewpoint {
    /// Also returns the uniform for drawing from it, with no history.
    pub fn new(
        view_from_world: Mat4,
        clip_from_view: Mat4,
        size: UVec2,
        jitter: Vec2,
    ) -> (Self, shaders::View) {
        let shift =
            Mat4::from_translation((jitter * Vec2::new(2.0, -2.0) / size.as_vec2()).extend(0.0));
        let (world_from_view, view_from_clip) =
            (view_from_world.inverse(), (shift * clip_from_view).inverse());
        let unjittered_clip_from_world = clip_from_view * view_from_world;
        let orthographic = clip_from_view.z_axis.w == 0.0;
        let viewpoint = Self {
            clip_from_world: shift * unjittered_clip_from_world,
            orthographic,
            eye: world_from_view.w_axis.truncate(),
            forward: -world_from_view.z_axis.truncate().normalize_or_zero(),
            pixels_per_unit: clip_from_view.y_axis.y.abs() * size.y as f32 * 0.5,
            near: (-view_from_clip.project_point3(Vec3::Z).z).max(1e-7),
            size,
        };
        let pixel = viewpoint.pixels_per_unit.recip();
        let uniform = shaders::View {
            clip_from_world: viewpoint.clip_from_world,
            world_from_clip: world_from_view * view_from_clip,
            unjittered_clip_from_world,
            previous_clip_from_world: unjittered_clip_from_world,
            eye: viewpoint.eye,
            orthographic: orthographic.into(),
            forward: viewpoint.forward,
            pixels_per_unit: viewpoint.pixels_per_unit,
            size,
            jitter,
            previous_from_clip: Mat4::IDENTITY,
            exposure: 1.0,
            render_scale: 1.0,
            mirrored: (unjittered_clip_from_world.as_dmat4().determinant() < 0.0).into(),
            hook_camera: viewpoint.eye.extend(if orthographic { -pixel } else { pixel }),
            ..Default::default()
        };
        (viewpoint, uniform)
    }

    pub fn of_camera(camera: &Camera, size: UVec2, jitter: Vec2) -> (Self, shaders::View) {
        let clip_from_view = camera.clip_from_view(size.x as f32 / size.y as f32);
        Self::new(camera.world_from_view.inverse().into(), clip_from_view, size, jitter)
    }
}
