//! Which part of a map is out of date.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use nanomesh_format::Aabb;
use nanomesh_shaders::lighting::ShadowMap;

use super::atlas::Place;
use super::cascades::box_corners;
use super::plan::{Map, Role};
use crate::visibility::Occluders;

/// Texels of a map, without `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub min: UVec2,
    pub max: UVec2,
}

impl Window {
    pub fn size(&self) -> UVec2 {
        self.max - self.min
    }

    fn overlap(self, other: Self) -> Option<Self> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmplt(max).all().then_some(Self { min, max })
    }

    fn join(windows: [Option<Self>; 2]) -> Option<Self> {
        let around = |a: Self, b: Self| Self { min: a.min.min(b.min), max: a.max.max(b.max) };
        windows.into_iter().flatten().reduce(around)
    }
}

pub struct Cached {
    /// As it is drawn and looked up, and as it should be by now.
    pub map: Map,
    pub wanted: Map,
    pub place: Place,
    /// What must be redrawn before it is used.
    pub dirty: Option<Window>,
    /// The same for the copy that holds its still casters alone.
    pub still_dirty: Option<Window>,
    /// Finer or coarser pages have come since it was drawn. It is still good enough to use.
    pub stale: bool,
    /// Where vertex hooks have moved its casters since, and the frames since any of that was redrawn.
    pub swayed: Option<Window>,
    pub sway_age: u32,
    /// Frames since it was drawn whole.
    pub age: u32,
    pub occluders: Option<Occluders>,
}

impl Cached {
    pub fn new(map: Map, place: Place) -> Self {
        let whole = Some(Window { min: UVec2::ZERO, max: UVec2::splat(place.side) });
        let (dirty, still_dirty) = (whole, whole);
        Self {
            map,
            wanted: map,
            place,
            dirty,
            still_dirty,
            stale: false,
            swayed: None,
            sway_age: 0,
            age: 0,
            occluders: None,
        }
    }

    /// Has all of it redrawn, as it should be by now.
    pub fn renew(&mut self) {
        *self = Self { occluders: self.occluders.take(), ..Self::new(self.wanted, self.place) };
    }

    pub fn whole(&self) -> Window {
        Window { min: UVec2::ZERO, max: UVec2::splat(self.place.side) }
    }

    /// Whether it is good enough to use, but could be better.
    pub fn lags(&self) -> bool {
        self.stale || self.map != self.wanted
    }

    /// Notes that a caster has entered or left `bounds`.
    pub fn touch(&mut self, bounds: &Aabb, is_still: bool) {
        let whole = Some(self.whole());
        if self.dirty != whole || (is_still && self.still_dirty != whole) {
            let footprint = self.footprint(bounds);
            self.dirty = Window::join([self.dirty, footprint]);
            self.still_dirty = Window::join([self.still_dirty, footprint.filter(|_| is_still)]);
        }
    }

    /// A cascade is left alone where that is under a texel.
    pub fn sway(&mut self, bounds: &Aabb, largest: f32) {
        let shows = self.map.role == Role::Lamp || largest > self.uniform().square.w;
        self.swayed = Window::join([self.swayed, self.footprint(bounds).filter(|_| shows)]);
    }

    /// Has what has swayed redrawn: all of it, or as far as the points that are `seen` span it.
    pub fn follow_sway(&mut self, seen: Option<&[Vec3]>) {
        let window = match seen {
            Some(points) => {
                self.swayed.zip(self.spanned_by(points)).and_then(|(a, b)| a.overlap(b))
            }
            None => self.swayed.take(),
        };
        (self.dirty, self.sway_age) = (Window::join([self.dirty, window]), 0);
    }

    pub fn shows(&self, bounds: &Aabb, window: Window) -> bool {
        self.footprint(bounds).and_then(|it| it.overlap(window)).is_some()
    }

    /// The texels that `bounds` may cover.
    fn footprint(&self, bounds: &Aabb) -> Option<Window> {
        self.spanned_by(&box_corners(bounds)).filter(|_| !bounds.is_empty())
    }

    /// The texels that the hull of `points` may cover.
    fn spanned_by(&self, points: &[Vec3]) -> Option<Window> {
        let clip_from_world = self.map.clip_from_view * self.map.view_from_world;
        let corners = || points.iter().map(|point| clip_from_world * point.extend(1.0));
        let beyond = |side: Vec4| corners().all(|corner| corner.dot(side) > corner.w);
        if [Vec4::X, Vec4::NEG_X, Vec4::Y, Vec4::NEG_Y].into_iter().any(beyond) {
            return None;
        }
        if corners().any(|corner| corner.w <= 0.0) {
            return Some(self.whole());
        }
        let side = self.place.side as f32;
        let texels = corners().map(|c| (c.xy() / c.w * Vec2::new(0.5, -0.5) + 0.5) * side);
        let (min, max) =
            texels.fold((Vec2::MAX, Vec2::MIN), |(min, max), it| (min.min(it), max.max(it)));
        Window { min: (min - 1.0).as_uvec2(), max: (max + 2.0).as_uvec2() }.overlap(self.whole())
    }

    /// The projection whose whole picture is `window`.
    pub fn cropped(&self, window: Window) -> Mat4 {
        let (size, sum) = (window.size().as_vec2(), (window.max + window.min).as_vec2());
        let side = self.place.side as f32;
        let shift = (side - sum) / size * Vec2::new(1.0, -1.0);
        Mat4::from_translation(shift.extend(0.0))
            * Mat4::from_scale((side / size).extend(1.0))
            * self.map.clip_from_view
    }

    pub fn uniform(&self) -> ShadowMap {
        let Place { layer, corner, side } = self.place;
        let clip_from_world = self.map.clip_from_view * self.map.view_from_world;
        let texel = 2.0 / (self.map.clip_from_view.x_axis.x * side as f32);
        ShadowMap {
            clip_from_world: [0, 1, 2, 3].map(|row| clip_from_world.row(row)),
            square: corner.as_vec2().extend(side as f32 + layer as f32 / 256.0).extend(texel),
        }
    }
}
