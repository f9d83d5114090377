//! Which pipelines the settings call for. What the scene holds has no say, so that no edit of it
//! makes a frame wait for one.

use nanomesh_shaders::Flags;

use super::{dense, inject, irradiance, probes, screen, shadows};
use crate::device::Capabilities;
use crate::gpu::PipelineKey;
use crate::settings::{Bounce, Gi, LightingSettings, Profile};
use crate::visibility::DepthView;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Passes {
    shadows: bool,
    gi: Gi,
    /// Whether the host may ask for the irradiance volume.
    for_host: bool,
    /// Whether there may be a volume, and whether light propagates through it.
    volume: Option<bool>,
}

impl Passes {
    pub fn new(settings: &LightingSettings, for_host: bool) -> Self {
        let LightingSettings { gi, bounce, .. } = *settings;
        let has_volume = gi == Gi::Cones || (gi == Gi::Bricks && !settings.volumes.is_empty());
        let volume = has_volume.then_some(bounce == Bounce::Propagation);
        Self { shadows: settings.shadows.enabled, gi, for_host, volume }
    }

    /// Those of shadows and global illumination.
    pub fn pipelines(
        &self,
        device: &Capabilities,
        profile: Profile,
        deformation: Flags,
    ) -> Vec<PipelineKey> {
        let mut keys = Vec::new();
        if self.shadows {
            keys.extend(DepthView::pipelines(
                shadows::rasterizes_in_compute(device, profile),
                deformation,
            ));
        }
        if self.gi != Gi::Off {
            keys.extend(inject::PIPELINES);
            keys.extend(self.for_host.then_some(irradiance::TRACE.key));
            keys.extend(probes::pipelines(self.gi, deformation));
            keys.extend(screen::pipelines(self.gi, self.volume.is_some(), deformation));
        }
        keys.extend(self.volume.into_iter().flat_map(dense::pipelines));
        keys
    }

    /// What shading may be given: with the camera outside every volume, and inside one.
    pub fn shading_flags(&self) -> impl Iterator<Item = Flags> + use<> {
        let outside = self.flags(self.gi == Gi::Bricks);
        [outside].into_iter().chain((self.gi == Gi::Cones).then(|| self.flags(true)))
    }

    /// Those of `package::lighting::apply`.
    pub(super) fn flags(&self, has_probes: bool) -> Flags {
        Flags::SHADOWS.when(self.shadows) | Flags::PROBES.when(has_probes)
    }
}
