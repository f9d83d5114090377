//! The camera and the light of a scene that brings none.

use glam::{UVec2, Vec3};
use nanomesh_format::{Aabb, Material, Pack};

use crate::camera::Camera;
use crate::scene::{Light, Scene, Sky};

const FOV_DEGREES: f32 = 45.0;
/// From the front, a little to the right and above.
const FRAMING_DIRECTION: Vec3 = Vec3::new(-0.5, -0.4, -1.0);
const SUN_DIRECTION: Vec3 = Vec3::new(0.55, -0.75, -0.5);
const SUN_LUX: Vec3 = Vec3::new(3.6, 3.4, 3.1);
const SKY_RADIANCE: Vec3 = Vec3::new(0.25, 0.3, 0.38);

/// The vertical field of view of a perspective `camera` in radians, or else the usual one.
pub fn fov_y(camera: Option<&Camera>) -> f32 {
    camera.and_then(|camera| camera.projection.fov_y()).unwrap_or(FOV_DEGREES.to_radians())
}

/// A camera that shows all of `bounds` in a picture of this `size`.
pub fn overview(bounds: Aabb, fov_y: f32, size: UVec2) -> Camera {
    Camera::framing(bounds, FRAMING_DIRECTION, fov_y, size.x as f32 / size.y as f32)
}

/// A sun and a sky, unless `scene` has a light or one of its `packs` an emitter.
pub fn daylight<'a>(
    scene: &Scene,
    packs: impl IntoIterator<Item = &'a Pack>,
) -> Option<(Light, Sky)> {
    let emits = packs.into_iter().any(|pack| pack.table().materials.iter().any(is_emitter));
    let is_dark = !emits && scene.lights().next().is_none();
    is_dark.then(|| (Light::sun(SUN_DIRECTION, SUN_LUX), Sky::color(SKY_RADIANCE)))
}

/// Emission of 1 or less, all that plain glTF allows, is a glow and no light to see a scene by.
fn is_emitter(material: &Material) -> bool {
    material.factors.emissive.iter().any(|&radiance| radiance > 1.0)
}
