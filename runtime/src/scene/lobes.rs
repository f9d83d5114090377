//! What follows from a material's factors: its lobes, the pass that draws it and the maps that it reads.

use nanomesh_format::{AlphaMode, Map, MapKind};
use nanomesh_shaders::Flags;

use super::{Material, MaterialEntry, TextureKey};

/// The textures that a hook may bind.
const HOOK_TEXTURES: usize = 2;

impl Material {
    /// The flags of those whose factors are not zero.
    pub(crate) fn lobes(&self) -> Flags {
        let it = &self.factors;
        let lobes = Flags::CLEARCOAT.when(it.clearcoat > 0.0)
            | Flags::SHEEN.when(it.sheen_color != [0.0; 3])
            | Flags::TRANSMISSION.when(it.transmission > 0.0)
            | Flags::DIFFUSE_TRANSMISSION.when(it.diffuse_transmission > 0.0);
        lobes.when(!self.unlit)
    }

    fn is_glass(&self) -> bool {
        self.lobes().contains(Flags::TRANSMISSION)
    }

    /// Whether it is drawn over the opaque picture.
    pub(crate) fn is_blended(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || self.is_glass()
    }

    /// Whether light passes it by, so that it casts no shadow and bounces none.
    pub(crate) fn is_clear(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || (self.is_glass() && self.factors.is_clear())
    }

    /// The front of a volume stands for the whole way through it.
    pub(crate) fn shows_back_faces(&self) -> bool {
        self.double_sided && !(self.is_glass() && self.factors.thickness > 0.0)
    }

    fn reads(&self, kind: MapKind) -> bool {
        use MapKind::*;
        let has = |lobe| self.lobes().contains(lobe);
        match kind {
            BaseColor | MetallicRoughness | Normal | Occlusion | Emissive | Specular
            | SpecularColor => true,
            Clearcoat | ClearcoatRoughness | ClearcoatNormal => has(Flags::CLEARCOAT),
            SheenColor | SheenRoughness => has(Flags::SHEEN),
            Transmission => has(Flags::TRANSMISSION),
            Thickness => has(Flags::TRANSMISSION) || has(Flags::DIFFUSE_TRANSMISSION),
            DiffuseTransmission | DiffuseTransmissionColor => has(Flags::DIFFUSE_TRANSMISSION),
        }
    }
}

impl MaterialEntry {
    /// Those that its lobes read, as far as a shader has room.
    pub fn drawn_maps(&self) -> [Option<(TextureKey, Map)>; MapKind::ALL.len()] {
        let room = MapKind::MOST_DRAWN - HOOK_TEXTURES * usize::from(self.material.hook.is_some());
        let is_wanted =
            |&kind: &MapKind| self.maps[kind as usize].is_some() && self.material.reads(kind);
        let mut drawn = [None; _];
        for kind in MapKind::BY_IMPORTANCE.into_iter().filter(is_wanted).take(room) {
            drawn[kind as usize] = self.maps[kind as usize];
        }
        drawn
    }
}
