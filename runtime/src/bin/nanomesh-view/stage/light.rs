//! Adds the lights and the sky.

use std::path::Path;

use anyhow::{Context, Result};
use glam::Vec3;
use nanomesh_runtime::format::Material;
use nanomesh_runtime::{Light, PackId, Scene, Sky};

use crate::description::{Description, SkySource};

const SUN_DIRECTION: Vec3 = Vec3::new(0.55, -0.75, -0.5);
const SUN_LUX: Vec3 = Vec3::new(3.6, 3.4, 3.1);
const SKY_RADIANCE: Vec3 = Vec3::new(0.25, 0.3, 0.38);

/// A scene with no light of any kind gets a sun and a sky.
pub fn set_up(
    scene: &mut Scene,
    description: &Description,
    packs: impl Iterator<Item = PackId>,
) -> Result<()> {
    for entry in &description.lights {
        let light = scene.add_light(entry.light(scene.origin()));
        scene.set_light_casts_shadows(light, entry.shadows.unwrap_or(true))?;
    }
    let emits = packs
        .filter_map(|pack| scene.pack(pack))
        .any(|pack| pack.table().materials.iter().any(is_emitter));
    let sky = match &description.sky {
        Some(SkySource::Color(radiance)) => Sky::color(*radiance),
        Some(SkySource::Image(path)) => {
            read_sky(path).with_context(|| path.display().to_string())?
        }
        None if emits || scene.lights().next().is_some() => return Ok(()),
        None => {
            scene.add_light(Light::sun(SUN_DIRECTION, SUN_LUX));
            Sky::color(SKY_RADIANCE)
        }
    };
    scene.set_sky(sky.scaled(description.sky_intensity.unwrap_or(1.0)));
    Ok(())
}

/// Emission of 1 or less, all that plain glTF allows, is a glow and no light to see a scene by.
fn is_emitter(material: &Material) -> bool {
    material.factors.emissive.iter().any(|&radiance| radiance > 1.0)
}

fn read_sky(path: &Path) -> Result<Sky> {
    let image = image::open(path)?.into_rgb32f();
    Ok(Sky::image(image.width(), image.height(), image.as_chunks().0)?)
}
