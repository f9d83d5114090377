//! The colours of a primitive's surface, from its textures and vertices.

use std::sync::LazyLock;

use glam::{Affine2, Vec2, Vec3, Vec4};
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, MapKind, Wrap};

use crate::source::Primitive;

/// A small mip of a colour texture.
#[derive(Clone, Debug)]
pub struct Thumbnail {
    pub size: [u32; 2],
    /// sRGB and alpha, row by row.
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
    fn at(&self, corners: [u32; 3], weights: Vec3) -> Vec4 {
        let uv = self.texture_from_uv.transform_point2(mix(self.uvs, corners, weights, Vec2::ZERO));
        let [x, y] = [0, 1].map(|axis| {
            let size = self.image.size[axis];
            self.wrap[axis].texel((uv[axis] * size as f32).floor() as i64, size)
        });
        let [r, g, b, a] = self.image.texels[(y * self.image.size[0] + x) as usize];
        Vec3::from([r, g, b].map(|c| LINEAR_FROM_SRGB[usize::from(c)])).extend(f32::from(a) / 255.0)
    }
}

/// A primitive with its material.
pub struct Painted<'a> {
    pub primitive: &'a Primitive,
    pub material: &'a Material,
    base_color: Option<Layer<'a>>,
    emissive: Option<Layer<'a>>,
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
        let (base_color, emissive) = (layer(MapKind::BaseColor), layer(MapKind::Emissive));
        Self { primitive, material, base_color, emissive }
    }

    /// Whether the material's factors alone do not give the colours.
    pub fn varies(&self) -> bool {
        self.base_color.is_some() || self.emissive.is_some() || !self.primitive.colors.is_empty()
    }

    /// What multiplies the base colour factor and the emissive factor at a point of a triangle;
    /// none where the alpha test cuts the point away.
    pub fn at(&self, corners: [u32; 3], weights: Vec3) -> Option<[Vec3; 2]> {
        let texel =
            |layer: &Option<Layer>| layer.as_ref().map_or(Vec4::ONE, |l| l.at(corners, weights));
        let base =
            texel(&self.base_color) * mix(&self.primitive.colors, corners, weights, Vec4::ONE);
        let factors = &self.material.factors;
        let cut = self.material.alpha_mode == AlphaMode::Mask
            && base.w * factors.base_color[3] < factors.alpha_cutoff;
        (!cut).then(|| [base.truncate(), texel(&self.emissive).truncate()])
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
