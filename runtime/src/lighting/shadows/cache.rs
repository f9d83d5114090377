//! Which part of a map is out of date.

use glam::{BVec3, Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::ShadowMap;

use super::plan::Map;

/// Texels of a map, without `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub min: UVec2,
    pub max: UVec2,
}

pub struct Cached {
    pub map: Map,
    /// What must be redrawn before it is used.
    pub dirty: Option<Window>,
    /// Finer or coarser pages have come since it was drawn. It is still good enough to use.
    pub stale: bool,
}

impl Cached {
    pub fn new(map: Map) -> Self {
        Self { map, dirty: Some(map.whole()), stale: false }
    }

    /// Notes that a caster has entered or left `bounds`.
    pub fn touch(&mut self, bounds: &Aabb) {
        if self.dirty == Some(self.map.whole()) {
            return;
        }
        let join = |a: Window, b: Window| Window { min: a.min.min(b.min), max: a.max.max(b.max) };
        self.dirty = self.dirty.into_iter().chain(self.map.footprint(bounds)).reduce(join);
    }
}

impl Map {
    pub fn whole(&self) -> Window {
        Window { min: UVec2::ZERO, max: UVec2::splat(self.side) }
    }

    /// The texels that `bounds` may cover.
    fn footprint(&self, bounds: &Aabb) -> Option<Window> {
        let (clip_from_world, [min, max]) =
            (self.clip_from_view * self.view_from_world, bounds.corners());
        let corners: [Vec4; 8] = std::array::from_fn(|i| {
            let high = BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0);
            clip_from_world * Vec3::select(high, max, min).extend(1.0)
        });
        let beyond = |side: Vec4| corners.iter().all(|corner| corner.dot(side) > corner.w);
        if bounds.is_empty() || [Vec4::X, Vec4::NEG_X, Vec4::Y, Vec4::NEG_Y].into_iter().any(beyond)
        {
            return None;
        }
        if corners.iter().any(|corner| corner.w <= 0.0) {
            return Some(self.whole());
        }
        let texels =
            corners.map(|c| (c.xy() / c.w * Vec2::new(0.5, -0.5) + 0.5) * self.side as f32);
        let inside = |texel: Vec2| texel.as_uvec2().min(self.whole().max);
        let min = inside(texels.into_iter().fold(Vec2::MAX, Vec2::min) - 1.0);
        let max = inside(texels.into_iter().fold(Vec2::MIN, Vec2::max) + 2.0);
        min.cmplt(max).all().then_some(Window { min, max })
    }

    /// The projection whose whole picture is `window`.
    pub fn cropped(&self, window: Window) -> Mat4 {
        let (size, sum) =
            ((window.max - window.min).as_vec2(), (window.max + window.min).as_vec2());
        let shift = (self.side as f32 - sum) / size * Vec2::new(1.0, -1.0);
        Mat4::from_translation(shift.extend(0.0))
            * Mat4::from_scale((self.side as f32 / size).extend(1.0))
            * self.clip_from_view
    }

    pub fn uniform(&self) -> ShadowMap {
        ShadowMap {
            clip_from_world: self.clip_from_view * self.view_from_world,
            corner: self.corner.as_vec2(),
            side: self.side as f32,
            layer: self.layer,
            texel: 2.0 / (self.clip_from_view.x_axis.x * self.side as f32),
            ..Default::default()
        }
    }
}
