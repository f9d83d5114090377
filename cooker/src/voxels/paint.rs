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

/// A primitive with its material.
pub struct Painted<'a> {
    pub primitive: &'a Primitive,
    pub material: &'a Material,
    /// By [`MapKind`].
    layers: [Option<Layer<'a>>; MapKind::ALL.len()],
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
        Self { primitive, material, layers: MapKind::ALL.map(layer) }
    }

    /// Whether the material's factors alone do not give the colours.
    pub fn varies(&self) -> bool {
        [MapKind::BaseColor, MapKind::Emissive].iter().any(|&it| self.layers[it as usize].is_some())
            || !self.primitive.colors.is_empty()
    }

    /// What multiplies the base colour factor and the emissive factor at a point of a triangle;
    /// none where the alpha test cuts the point away.
    pub fn at(&self, corners: [u32; 3], weights: Vec3) -> Option<[Vec3; 2]> {
        let base = self.base(corners, weights);
        let glow = || self.color(MapKind::Emissive, corners, weights).truncate();
        (self.coverage(base.w) > 0.0).then(|| [base.truncate(), glow()])
    }

    pub fn is_opaque(&self) -> bool {
        self.material.alpha_mode == AlphaMode::Opaque && self.material.factors.transmission == 0.0
    }

    /// The base colour's map times the vertices' colours.
    pub fn base(&self, corners: [u32; 3], weights: Vec3) -> Vec4 {
        self.color(MapKind::BaseColor, corners, weights)
            * mix(&self.primitive.colors, corners, weights, Vec4::ONE)
    }

    /// A map of colours; white if there is none.
    #[inline]
    pub fn color(&self, kind: MapKind, corners: [u32; 3], weights: Vec3) -> Vec4 {
        self.layers[kind as usize].as_ref().map_or(Vec4::ONE, |it| it.color(corners, weights))
    }

    /// A map of linear values; ones if there is none.
    #[inline]
    pub fn data(&self, kind: MapKind, corners: [u32; 3], weights: Vec3) -> Vec4 {
        let texel = self.layers[kind as usize].as_ref().map(|it| it.texel(corners, weights));
        texel.map_or(Vec4::ONE, |texel| Vec4::from(texel.map(f32::from)) / 255.0)
    }

    /// The share of a point that is there at all, by the `alpha` of [`base`](Self::base).
    pub fn coverage(&self, alpha: f32) -> f32 {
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
