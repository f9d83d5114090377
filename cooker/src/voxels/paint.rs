//! The colours of a primitive's surface, from its textures and vertices.

use std::sync::LazyLock;

use glam::{Affine2, Vec2, Vec3, Vec4};
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, MapKind, Wrap};

use crate::source::Primitive;

/// A small mip of a texture.
#[derive(Clone, Debug)]
pub struct Thumbnail {
    pub size: [u32; 2],
    /// Row by row.
    pub texels: Vec<[u8; 4]>,
}

/// A cubic within 0.002 of the sRGB curve. Unlike `powf`, it rounds alike on every processor.
static LINEAR_FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    let curve = |c: f32| c * (c * (c * 0.305_306 + 0.682_171) + 0.012_523);
    std::array::from_fn(|byte| curve(byte as f32 / 255.0))
});

/// A texture as it lies on a primitive.
struct Layer<'a> {
    image: &'a Thumbnail,
    uvs: &'a [Vec2],
    texture_from_uv: Affine2,
    wrap: [Wrap; 2],
}

impl Layer<'_> {
    fn texel(&self, corners: [u32; 3], weights: Vec3) -> [u8; 4] {
        let uv = self.texture_from_uv.transform_point2(mix(self.uvs, corners, weights, Vec2::ZERO));
        let [x, y] = [0, 1].map(|axis| {
            let size = self.image.size[axis];
            self.wrap[axis].texel((uv[axis] * size as f32).floor() as i64, size)
        });
        self.image.texels[(y * self.image.size[0] + x) as usize]
    }

    fn color(&self, corners: [u32; 3], weights: Vec3) -> Vec4 {
        let [r, g, b, a] = self.texel(corners, weights);
        Vec3::from([r, g, b].map(|c| LINEAR_FROM_SRGB[usize::from(c)])).extend(f32::from(a) / 255.0)
    }
}

/// A material at one point, with its factors applied.
pub struct Paint {
    pub albedo: Vec3,
    pub emission: Vec3,
    pub metallic: f32,
    pub roughness: f32,
    pub occlusion: f32,
}

/// A primitive with its material.
pub struct Painted<'a> {
    pub primitive: &'a Primitive,
    pub material: &'a Material,
    base_color: Option<Layer<'a>>,
    emissive: Option<Layer<'a>>,
    metallic_roughness: Option<Layer<'a>>,
    occlusion: Option<Layer<'a>>,
}

impl<'a> Painted<'a> {
    pub fn new(
        primitive: &'a Primitive,
        material: &'a Material,
        thumbnails: &'a [Option<Thumbnail>],
    ) -> Self {
        let layer = |kind: MapKind| {
            let map = material.maps[kind as usize]?;
            Some(Layer {
                image: thumbnails.get(map.texture.index())?.as_ref()?,
                uvs: &primitive.uvs[map.uv_set as usize],
                texture_from_uv: Affine2::from_cols_array_2d(&map.texture_from_uv),
                wrap: [map.sampler.wrap_u, map.sampler.wrap_v],
            })
        };
        Self {
            primitive,
            material,
            base_color: layer(MapKind::BaseColor),
            emissive: layer(MapKind::Emissive),
            metallic_roughness: layer(MapKind::MetallicRoughness),
            occlusion: layer(MapKind::Occlusion),
        }
    }

    /// Whether the material's factors alone do not give the colours.
    pub fn varies(&self) -> bool {
        self.base_color.is_some() || self.emissive.is_some() || !self.primitive.colors.is_empty()
    }

    /// What multiplies the base colour factor and the emissive factor at a point of a triangle;
    /// none where the alpha test cuts the point away.
    pub fn at(&self, corners: [u32; 3], weights: Vec3) -> Option<[Vec3; 2]> {
        let base = self.base(corners, weights);
        (self.opacity_of(base.w) > 0.0).then(|| [base.truncate(), self.glow(corners, weights)])
    }

    pub fn is_opaque(&self) -> bool {
        self.material.alpha_mode == AlphaMode::Opaque
    }

    /// The share of what lies behind a point that it hides.
    pub fn opacity(&self, corners: [u32; 3], weights: Vec3) -> f32 {
        self.opacity_of(self.base(corners, weights).w)
    }

    pub fn evaluate(&self, corners: [u32; 3], weights: Vec3) -> Paint {
        let data = |layer: &Option<Layer>, channel: usize| {
            layer
                .as_ref()
                .map_or(1.0, |layer| f32::from(layer.texel(corners, weights)[channel]) / 255.0)
        };
        let factors = &self.material.factors;
        Paint {
            albedo: (self.base(corners, weights) * Vec4::from(factors.base_color)).truncate(),
            emission: self.glow(corners, weights) * Vec3::from(factors.emissive),
            metallic: (data(&self.metallic_roughness, 2) * factors.metallic).clamp(0.0, 1.0),
            roughness: data(&self.metallic_roughness, 1) * factors.roughness,
            occlusion: 1.0 + (data(&self.occlusion, 0) - 1.0) * factors.occlusion_strength,
        }
    }

    fn base(&self, corners: [u32; 3], weights: Vec3) -> Vec4 {
        let texel =
            self.base_color.as_ref().map_or(Vec4::ONE, |layer| layer.color(corners, weights));
        texel * mix(&self.primitive.colors, corners, weights, Vec4::ONE)
    }

    fn glow(&self, corners: [u32; 3], weights: Vec3) -> Vec3 {
        self.emissive.as_ref().map_or(Vec3::ONE, |layer| layer.color(corners, weights).truncate())
    }

    fn opacity_of(&self, alpha: f32) -> f32 {
        let (factors, mode) = (&self.material.factors, self.material.alpha_mode);
        match alpha * factors.base_color[3] {
            alpha if mode == AlphaMode::Blend => alpha,
            alpha => f32::from(mode == AlphaMode::Opaque || alpha >= factors.alpha_cutoff),
        }
    }
}

/// Interpolates a stream that may be absent.
fn mix<T>(stream: &[T], corners: [u32; 3], weights: Vec3, absent: T) -> T
where
    T: Copy + std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>,
{
    if stream.is_empty() {
        return absent;
    }
    let [a, b, c] = corners.map(|i| stream[i as usize]);
    a * weights.x + b * weights.y + c * weights.z
}
