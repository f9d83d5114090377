//! What a voxel keeps of a material, which has more lobes than a voxel has fields.

use glam::{Vec3, Vec4};
use nanomesh_format::MapKind;

use crate::voxels::Painted;

/// What glTF's default material, and a clearcoat, reflect at normal incidence.
const DEFAULT_REFLECTANCE: f32 = 0.04;
/// The share of light that white sheen reflects, over all directions, from the smoothest to the
/// roughest. It is near enough to a line.
const SHEEN_ALBEDO: [f32; 2] = [0.0, 0.3];

/// A material at one point, with its factors applied. The fields are a voxel's.
pub(super) struct Paint {
    pub albedo: Vec3,
    pub emission: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub specular: f32,
    pub occlusion: f32,
    pub translucency: f32,
}

/// A point of a triangle of a painted primitive.
#[derive(Clone, Copy)]
pub(super) struct Point<'a> {
    pub on: &'a Painted<'a>,
    pub corners: [u32; 3],
    pub weights: Vec3,
}

impl Point<'_> {
    /// The share of what lies behind it that it hides.
    pub fn opacity(self) -> f32 {
        let base = self.on.base(self.corners, self.weights);
        self.on.coverage(base.w) * (1.0 - self.transmission() * mean(self.tinted(base)))
    }

    /// Of the share that [`opacity`](Self::opacity) gives.
    pub fn paint(self) -> Paint {
        let factors = &self.on.material.factors;
        let finish = self.data(MapKind::MetallicRoughness);
        let reflectance = (factors.reflectance() * mean(factors.specular_color.into())).min(1.0);
        let mut paint = Paint {
            albedo: self.tinted(self.on.base(self.corners, self.weights)),
            emission: self.color(MapKind::Emissive, factors.emissive),
            metallic: (finish.z * factors.metallic).clamp(0.0, 1.0),
            roughness: finish.y * factors.roughness,
            specular: factors.specular * reflectance / DEFAULT_REFLECTANCE,
            occlusion: 1.0 + (self.data(MapKind::Occlusion).x - 1.0) * factors.occlusion_strength,
            translucency: 0.0,
        };
        self.add_diffuse_transmission(&mut paint);
        self.add_transmission(&mut paint);
        self.add_sheen(&mut paint);
        self.add_clearcoat(&mut paint);
        paint
    }

    /// A voxel has one colour for both sides, so it gets that of all the light that is scattered.
    fn add_diffuse_transmission(self, paint: &mut Paint) {
        let factors = &self.on.material.factors;
        if factors.diffuse_transmission > 0.0 {
            let share = factors.diffuse_transmission * self.data(MapKind::DiffuseTransmission).w;
            let color =
                self.color(MapKind::DiffuseTransmissionColor, factors.diffuse_transmission_color);
            let share = share * (1.0 - paint.metallic);
            paint.albedo = paint.albedo.lerp(color, share);
            paint.translucency = share * mean(color) / mean(paint.albedo).max(f32::MIN_POSITIVE);
        }
    }

    /// The grey part of what glass transmits has passed by. The rest tints what is left.
    fn add_transmission(self, paint: &mut Paint) {
        let share = self.transmission();
        if share > 0.0 {
            let passed = share * mean(paint.albedo);
            paint.albedo =
                ((paint.albedo - passed) / (1.0 - passed)).max(Vec3::ZERO).min(Vec3::ONE);
        }
    }

    fn add_sheen(self, paint: &mut Paint) {
        let factors = &self.on.material.factors;
        if factors.sheen_color != [0.0; 3] {
            let roughness = factors.sheen_roughness * self.data(MapKind::SheenRoughness).w;
            let [smooth, rough] = SHEEN_ALBEDO;
            let sheen = self.color(MapKind::SheenColor, factors.sheen_color)
                * (smooth + (rough - smooth) * roughness);
            paint.albedo = sheen + paint.albedo * (1.0 - sheen.max_element());
        }
    }

    /// The two highlights become one, as rough as they are on average by what each reflects.
    fn add_clearcoat(self, paint: &mut Paint) {
        let factors = &self.on.material.factors;
        let coat = factors.clearcoat * self.data(MapKind::Clearcoat).x;
        if coat > 0.0 {
            let roughness = factors.clearcoat_roughness * self.data(MapKind::ClearcoatRoughness).y;
            let metal = mean(paint.albedo) / DEFAULT_REFLECTANCE;
            let under = paint.specular + (metal - paint.specular) * paint.metallic;
            paint.roughness += (roughness - paint.roughness) * coat / (coat + under);
            paint.specular += coat;
        }
    }

    /// Metal transmits nothing.
    fn transmission(self) -> f32 {
        let factors = &self.on.material.factors;
        if factors.transmission == 0.0 {
            return 0.0;
        }
        let metallic = factors.metallic * self.data(MapKind::MetallicRoughness).z;
        factors.transmission * self.data(MapKind::Transmission).x * (1.0 - metallic)
    }

    fn tinted(self, base: Vec4) -> Vec3 {
        (base * Vec4::from(self.on.material.factors.base_color)).truncate()
    }

    fn color(self, kind: MapKind, factor: [f32; 3]) -> Vec3 {
        self.on.color(kind, self.corners, self.weights).truncate() * Vec3::from(factor)
    }

    fn data(self, kind: MapKind) -> Vec4 {
        self.on.data(kind, self.corners, self.weights)
    }
}

fn mean(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}
