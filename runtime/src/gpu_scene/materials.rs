//! The materials on the GPU, and which of them a view may show.
//!
//! Each material has a box around its users. Culling's own result would come back frames late, and
//! a material that turns into view must be shaded at once, so the boxes decide what is drawn.

use glam::{Mat4, Vec3, Vec4};
use nanomesh_format::Aabb;
use nanomesh_shaders as shaders;

use super::{material_record, samplers::Samplers};
use crate::gpu::{Gpu, Mirror};
use crate::scene::{MaterialKey, RasterClass, Scene, ShadeClass, TextureKey, slot};

pub(crate) struct Materials {
    pub samplers: Samplers,
    /// How many numbers each kind of class has given out.
    pub raster_classes: u32,
    pub shade_classes: u32,
    pub blend_classes: u32,
    /// The greatest emission of any.
    pub brightest: f32,
    brightest_is_stale: bool,
    pub(super) records: Mirror<shaders::Material>,
    /// These three are by slot.
    classes: Vec<Option<(MaterialKey, RasterClass, ShadeClass)>>,
    extents: Vec<Aabb>,
    /// The users that the box was fitted to, and the changes since, which can only have grown it.
    wear: Vec<(u32, u32)>,
    loose: Vec<u32>,
}

/// The classes that a view may show, each once and with its number.
#[derive(Default)]
pub(crate) struct InView<'a> {
    /// Masked ones last.
    pub raster: Vec<(u32, &'a RasterClass)>,
    pub shade: Vec<(u32, &'a ShadeClass)>,
    pub blend: Vec<(u32, &'a ShadeClass)>,
}

impl Materials {
    pub(super) fn new(gpu: &Gpu) -> Self {
        Self {
            samplers: Samplers::new(gpu),
            raster_classes: 0,
            shade_classes: 0,
            blend_classes: 0,
            brightest: 0.0,
            brightest_is_stale: false,
            records: Mirror::new(gpu, "materials"),
            classes: Vec::new(),
            extents: Vec::new(),
            wear: Vec::new(),
            loose: Vec::new(),
        }
    }

    /// The length of the GPU's array.
    pub fn slots(&self) -> u32 {
        self.classes.len() as u32
    }

    /// Uploads a material, or forgets it, as the scene has.
    pub(super) fn follow(&mut self, key: MaterialKey, scene: &Scene) {
        let at = slot(key) as usize;
        if at >= self.classes.len() {
            self.classes.resize(at + 1, None);
            self.extents.resize(at + 1, Aabb::EMPTY);
            self.wear.resize(at + 1, (0, 0));
        }
        let entry = scene.materials.get(key).filter(|_| slot(key) < self.records.limit());
        if self.classes[at].is_none_or(|(held, ..)| held != key) || entry.is_none() {
            (self.extents[at], self.wear[at]) = (Aabb::EMPTY, (0, 0));
            self.loose.push(slot(key));
        }
        self.brightest_is_stale = true;
        self.classes[at] = entry.map(|entry| {
            let (raster, shade) = entry.classes();
            shade.maps.iter().flatten().for_each(|&(_, sampler)| self.samplers.prepare(sampler));
            *self.records.edit_one(slot(key)) = material_record::of(entry);
            (key, raster, shade)
        });
    }

    /// Notes that a user of the material in `slot` has changed, and where it is now.
    pub(super) fn note_user(&mut self, slot: u32, bounds: Option<Aabb>) {
        let Some((users, changes)) = self.wear.get_mut(slot as usize) else { return };
        *changes += 1;
        // Fitting visits every user, so it waits until as many changes have paid for it.
        if *changes == (*users).max(1) {
            self.loose.push(slot);
        }
        if let Some(bounds) = bounds {
            self.extents[slot as usize] = self.extents[slot as usize].union(bounds);
        }
    }

    /// Ends an update.
    pub(super) fn refit(&mut self, scene: &Scene) {
        self.raster_classes = scene.materials.raster_classes.len();
        self.shade_classes = scene.materials.shade_classes.len();
        self.blend_classes = scene.materials.blend_classes.len();
        if std::mem::take(&mut self.brightest_is_stale) {
            let held = self.classes.iter().zip(self.records.items()).filter(|(it, _)| it.is_some());
            self.brightest =
                held.map(|(_, it)| it.emission.truncate().max_element()).fold(0.0, f32::max);
        }
        for slot in self.loose.drain(..).map(|slot| slot as usize) {
            let Some((key, ..)) = self.classes[slot] else { continue };
            let (mut extent, mut count) = (Aabb::EMPTY, 0);
            for (_, instance) in scene.users(key) {
                (extent, count) =
                    (extent.union(instance.drawn_bounds().unwrap_or_default()), count + 1);
            }
            (self.extents[slot], self.wear[slot]) = (extent, (count, 0));
        }
    }

    pub(super) fn textures(&self, slot: u32) -> impl Iterator<Item = TextureKey> {
        let classes = self.classes.get(slot as usize).into_iter().flatten();
        classes.flat_map(|(.., shade)| shade.maps.iter().flatten().map(|&(texture, _)| texture))
    }

    pub fn in_view(&self, clip_from_world: &Mat4) -> InView<'_> {
        let (sides, mut seen) = (Sides::of(clip_from_world), InView::default());
        for (slot, _) in self.extents.iter().enumerate().filter(|(_, it)| sides.may_hold(it)) {
            let Some((_, raster, shade)) = &self.classes[slot] else { continue };
            let record = &self.records.items()[slot];
            seen.raster.push((record.raster_class, raster));
            seen.shade.push((record.shade_bin - 1, shade));
            seen.blend.extend(shade.blended.then_some((record.blend_class, shade)));
        }
        seen.raster
            .sort_unstable_by_key(|&(number, it)| (it.mask.is_some(), it.double_sided, number));
        seen.raster.dedup_by_key(|class| class.0);
        for classes in [&mut seen.shade, &mut seen.blend] {
            classes.sort_unstable_by_key(|class| class.0);
            classes.dedup_by_key(|class| class.0);
        }
        seen
    }
}

/// The four side planes of a frustum, one in each component.
struct Sides([Vec4; 4]);

impl Sides {
    fn of(clip_from_world: &Mat4) -> Self {
        let columns = clip_from_world.to_cols_array_2d();
        Self(columns.map(|[x, y, _, w]| Vec4::new(x, -x, y, -y) + w))
    }

    fn may_hold(&self, bounds: &Aabb) -> bool {
        let ([min, max], [x, y, z, w]) = (bounds.corners(), self.0);
        // Well over the rounding of any transform, however far from the origin.
        let slack = Vec3::splat(min.abs().max(max.abs()).max_element() * 1e-5);
        let (min, max) = (min - slack, max + slack);
        let inmost =
            (x * min.x).max(x * max.x) + (y * min.y).max(y * max.y) + (z * min.z).max(z * max.z);
        !bounds.is_empty() && !(inmost + w).cmplt(Vec4::ZERO).any()
    }
}
