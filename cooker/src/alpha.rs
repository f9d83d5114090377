//! Settles each material's alpha mode: by the settings, or else by finding that it is a cut-out.
//!
//! Exporters write `BLEND` for any material with an alpha channel. Drawn so, leaves cost a blended
//! layer each, cast no shadow and hide nothing. A cut-out is told from glass by the alpha that its
//! triangles show: that is clear or solid, but for steep edges between the two.

use glam::{Affine2, Vec2, Vec3};
use image::RgbaImage;
use nanomesh_format::owned::Material;
use nanomesh_format::{AlphaMode, MapKind};
use rayon::prelude::*;

use crate::settings::Settings;
use crate::source::{Primitive, Source, SourceTexture};
use crate::textures::{self, Usage};

/// Samples of a material's surface. A pane of a hundredth of its area gets eighty.
const SAMPLES: u32 = 8192;
/// Alpha outside this range passes for clear or solid.
const PARTIAL: std::ops::Range<f32> = 0.1..0.9;
/// Partial alpha is on an edge if it changes by this much ...
const EDGE_CONTRAST: f32 = 0.15;
/// ... within this share of the image to either side, or within two texels.
const EDGE_WIDTH: f32 = 1.0 / 256.0;
/// Of what shows of a cut-out, at most this share is partial, ...
const MAX_PARTIAL: f32 = 0.6;
/// ... and at most this share is partial away from edges, as glass and smoke are.
const MAX_TRANSLUCENT: f32 = 0.02;

pub(crate) fn settle(source: &mut Source, settings: &Settings) {
    let materials = &source.table.materials;
    let mut modes: Vec<_> =
        (materials.iter().enumerate()).map(|(at, m)| settings.alpha_mode(at, &m.name)).collect();
    let is_open = |at: usize| {
        settings.find_cutouts && modes[at].is_none() && materials[at].alpha_mode == AlphaMode::Blend
    };
    let users = source.users();
    let image_of = |&at: &usize| {
        let map = materials[at].maps[MapKind::BaseColor as usize];
        map.map(|map| source.textures[map.texture.index()].image)
    };
    let mut open: Vec<usize> = (0..materials.len()).filter(|&at| is_open(at)).collect();
    open.sort_by_key(image_of);
    // One image at a time, so that this takes no more memory than cooking it will.
    for sharing in open.chunk_by(|a, b| image_of(a) == image_of(b)) {
        let image = image_of(&sharing[0]).map(|image| textures::decode(&source.images[image].file));
        // An image that does not decode fails the cook later.
        let Ok(image) = image.transpose() else { continue };
        let judge = |&at: &usize| judge(&materials[at], &users[at], image.as_ref());
        let found: Vec<_> = sharing.par_iter().map(judge).collect();
        sharing.iter().zip(found).for_each(|(&at, mode)| modes[at] = mode);
    }
    change_modes(source, &modes);
}

/// The mode that draws a blended material as it is meant, if that is another.
fn judge(
    material: &Material,
    users: &[&Primitive],
    image: Option<&RgbaImage>,
) -> Option<AlphaMode> {
    let map = material.maps[MapKind::BaseColor as usize].zip(image);
    let [mut clear, mut solid, mut partial, mut translucent] = [0.0f32; 4];
    let mut is_whole = true;
    for_samples(users, |primitive, corners, weights| {
        let vertex = |at: u32| primitive.colors.get(at as usize).map_or(1.0, |color| color.w);
        let factor = material.factors.base_color[3] * weights.dot(corners.map(vertex).into());
        let alpha = |step: Vec2| {
            let Some((map, image)) = map else { return factor };
            let uvs = &primitive.uvs[map.uv_set as usize];
            let [a, b, c] = corners.map(|at| uvs.get(at as usize).copied().unwrap_or_default());
            let uv = Affine2::from_cols_array_2d(&map.texture_from_uv)
                .transform_point2(a * weights.x + b * weights.y + c * weights.z);
            let size = Vec2::new(image.width() as f32, image.height() as f32);
            let at = (uv * size + step * (size * EDGE_WIDTH).max(Vec2::splat(2.0))).floor();
            let x = map.sampler.wrap_u.texel(at.x as i64, image.width());
            let y = map.sampler.wrap_v.texel(at.y as i64, image.height());
            factor * f32::from(image[(x, y)][3]) / 255.0
        };
        let own = alpha(Vec2::ZERO);
        is_whole &= own > 0.99;
        if PARTIAL.contains(&own) {
            let steps = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
            partial += 1.0;
            translucent += f32::from(steps.iter().all(|&s| (alpha(s) - own).abs() < EDGE_CONTRAST));
        } else if own < PARTIAL.start {
            // Faint, even alpha is a pane of clean glass, which a mask would remove.
            translucent +=
                f32::from(own > 0.02 && alpha(Vec2::ONE) == own && alpha(-Vec2::ONE) == own);
            clear += 1.0;
        } else {
            solid += 1.0;
        }
    });
    let shown = solid + partial;
    let is_cutout = partial <= MAX_PARTIAL * shown && translucent <= MAX_TRANSLUCENT * shown;
    // Samples may miss a pinhole, so the test is dropped only where the whole image is solid.
    let has_holes = || map.is_some_and(|(_, image)| image.pixels().any(|texel| texel[3] < 128));
    match solid > 0.0 {
        true if is_whole && !has_holes() => Some(AlphaMode::Opaque),
        true if is_cutout && (clear > 0.0 || is_whole) => Some(AlphaMode::Mask),
        _ => None,
    }
}

/// Visits places spread evenly over the area: a primitive, a triangle of it and its corners' weights.
fn for_samples(users: &[&Primitive], mut visit: impl FnMut(&Primitive, [u32; 3], Vec3)) {
    let triangles = users.iter().flat_map(|&primitive| {
        primitive.triangles.iter().map(move |&corners| {
            let [a, b, c] = corners.map(|at| primitive.positions[at as usize].as_dvec3());
            (primitive, corners, (b - a).cross(c - a).length())
        })
    });
    let pitch = triangles.clone().map(|triangle| triangle.2).sum::<f64>() / f64::from(SAMPLES);
    let (mut passed, mut taken) = (0.0, 0);
    for (primitive, corners, area) in triangles {
        passed += area;
        while (f64::from(taken) + 0.5) * pitch < passed {
            let spot = textures::spread(taken);
            let spot = if spot.element_sum() > 1.0 { 1.0 - spot } else { spot };
            visit(primitive, corners, spot.extend(1.0 - spot.element_sum()));
            taken += 1;
        }
    }
}

/// Also lists the textures anew, since the mode decides how a base colour is filtered.
fn change_modes(source: &mut Source, modes: &[Option<AlphaMode>]) {
    for (material, &mode) in source.table.materials.iter_mut().zip(modes) {
        material.alpha_mode = mode.unwrap_or(material.alpha_mode);
    }
    textures::relist(source, |texture, material, kind| match kind {
        MapKind::BaseColor => SourceTexture { usage: Usage::of_base_color(material), ..texture },
        _ => texture,
    });
}
