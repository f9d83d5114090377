//! Adds the lights and the sky.

use std::path::Path;

use anyhow::{Context, Result};
use nanomesh_runtime::{PackId, Scene, Sky, showcase};

use crate::description::{Description, SkySource};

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
    let sky = match &description.sky {
        Some(SkySource::Color(radiance)) => Sky::color(*radiance),
        Some(SkySource::Image(path)) => {
            read_sky(path).with_context(|| path.display().to_string())?
        }
        None => {
            let packs = packs.filter_map(|pack| scene.pack(pack)).map(|pack| &**pack);
            let Some((sun, sky)) = showcase::daylight(scene, packs) else { return Ok(()) };
            scene.add_light(sun);
            sky
        }
    };
    scene.set_sky(sky.scaled(description.sky_intensity.unwrap_or(1.0)));
    Ok(())
}

fn read_sky(path: &Path) -> Result<Sky> {
    let image = image::open(path)?.into_rgb32f();
    Ok(Sky::image(image.width(), image.height(), image.as_chunks().0)?)
}
