//! A material's numbers, with glTF's defaults and within its ranges.

use nanomesh_format::Factors;

use super::json::{Color, Extensions, Material};
use crate::import::error::{Result, check_finite};

/// So high that the reflectance at normal incidence is the specular colour itself.
const MIRROR_IOR: f32 = 10_000.0;

pub(super) fn of(json: &Material) -> Result<Factors> {
    let extensions = &json.extensions;
    let mut factors = base(json);
    if let Some(gloss) = &extensions.specular_glossiness {
        factors = Factors {
            base_color: gloss.diffuse_factor.or(1.0),
            metallic: 0.0,
            roughness: 1.0 - share(gloss.glossiness_factor, 1.0),
            specular_color: gloss.specular_factor.or(1.0),
            specular: 1.0,
            ior: MIRROR_IOR,
            ..factors
        };
    }
    if extensions.unlit.is_none() {
        factors = with_lobes(factors, extensions);
    }
    let bounded = [Factors { attenuation_distance: 0.0, ..factors }];
    check_finite("a factor", bytemuck::cast_slice(&bounded)).map(|()| factors)
}

fn share(value: Option<f32>, default: f32) -> f32 {
    value.unwrap_or(default).clamp(0.0, 1.0)
}

fn shares(color: &Color, default: f32) -> [f32; 3] {
    color.or(default).map(|channel: f32| channel.clamp(0.0, 1.0))
}

fn base(json: &Material) -> Factors {
    let (pbr, extensions) = (&json.pbr_metallic_roughness, &json.extensions);
    let strength = extensions.emission.emissive_strength.unwrap_or(1.0);
    Factors {
        base_color: pbr.base_color_factor.or(1.0),
        emissive: json.emissive_factor.or(0.0).map(|channel: f32| (channel * strength).max(0.0)),
        metallic: share(pbr.metallic_factor, 1.0),
        roughness: share(pbr.roughness_factor, 1.0),
        normal_scale: json.normal_texture.as_ref().and_then(|map| map.scale).unwrap_or(1.0),
        occlusion_strength: share(json.occlusion_texture.as_ref().and_then(|it| it.strength), 1.0),
        alpha_cutoff: json.alpha_cutoff.unwrap_or(0.5),
        specular_color: extensions.specular.specular_color_factor.or(1.0),
        specular: share(extensions.specular.specular_factor, 1.0),
        ior: match extensions.refraction.ior {
            Some(0.0) => MIRROR_IOR,
            ior => ior.unwrap_or(1.5).max(1.0),
        },
        ..Factors::default()
    }
}

fn with_lobes(base: Factors, extensions: &Extensions) -> Factors {
    let Extensions { clearcoat, sheen, transmission, volume, diffuse_transmission, .. } =
        extensions;
    let clearcoat_normal = clearcoat.clearcoat_normal_texture.as_ref();
    Factors {
        clearcoat: share(clearcoat.clearcoat_factor, 0.0),
        clearcoat_roughness: share(clearcoat.clearcoat_roughness_factor, 0.0),
        clearcoat_normal_scale: clearcoat_normal.and_then(|map| map.scale).unwrap_or(1.0),
        sheen_color: shares(&sheen.sheen_color_factor, 0.0),
        sheen_roughness: share(sheen.sheen_roughness_factor, 0.0),
        transmission: share(transmission.transmission_factor, 0.0),
        thickness: volume.thickness_factor.unwrap_or(0.0).max(0.0),
        attenuation_color: shares(&volume.attenuation_color, 1.0),
        // Exporters write 0 for no limit.
        attenuation_distance: (volume.attenuation_distance)
            .filter(|&distance| distance > 0.0)
            .unwrap_or(f32::INFINITY),
        diffuse_transmission: share(diffuse_transmission.diffuse_transmission_factor, 0.0),
        diffuse_transmission_color: shares(
            &diffuse_transmission.diffuse_transmission_color_factor,
            1.0,
        ),
        ..base
    }
}
