//! The vertex streams that a material reads.

use glam::Mat2;
use nanomesh_format::owned::Material;
use nanomesh_format::{Map, MapKind};

use crate::import::Warnings;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    /// The glTF UV set that becomes each of the pack's two, where a map reads it.
    uv_sets: [Option<u32>; 2],
    pub tangents: Option<TangentSpace>,
}

/// The coordinates of a normal map, whose directions its tangents follow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TangentSpace {
    /// Of the pack.
    pub uv_set: usize,
    /// The bits of the linear part of the map's transform, over its largest entry.
    turn: [u32; 4],
}

impl TangentSpace {
    fn of(map: Map) -> Self {
        let [[a, b], [c, d], _] = map.texture_from_uv;
        let largest = [a, b, c, d].into_iter().map(f32::abs).fold(f32::MIN_POSITIVE, f32::max);
        Self { uv_set: map.uv_set as usize, turn: [a, b, c, d].map(|it| (it / largest).to_bits()) }
    }

    pub fn turn(self) -> Mat2 {
        Mat2::from_cols_array(&self.turn.map(f32::from_bits))
    }
}

impl Needs {
    /// Renumbers the maps' UV sets to the two that a pack has.
    pub(super) fn assign(material: &mut Material, warnings: &mut Warnings) -> Self {
        let is_read = |set| material.maps.iter().flatten().any(|map| map.uv_set == set);
        let mut uv_sets = [0, 1].map(|set| is_read(set).then_some(set));
        for slot in &mut material.maps {
            let Some(map) = slot else { continue };
            let holding = |wanted| uv_sets.iter().position(|&set| set == wanted);
            match holding(Some(map.uv_set)).or(holding(None)) {
                Some(place) => (uv_sets[place], map.uv_set) = (Some(map.uv_set), place as u32),
                None => {
                    warnings.insert("maps that need a third UV set are left out".into());
                    *slot = None;
                }
            }
        }
        let [base, coat] =
            [MapKind::Normal, MapKind::ClearcoatNormal].map(|kind| material.maps[kind as usize]);
        Self { uv_sets, tangents: base.or(coat).map(TangentSpace::of) }
    }

    /// The glTF UV sets to keep. The first is kept even where no map reads it, since a host may draw
    /// the mesh with a material of its own.
    pub fn uv_sets(&self) -> [Option<u32>; 2] {
        [self.uv_sets[0].or(Some(0)), self.uv_sets[1]]
    }

    /// Those of a primitive that a variant gives the `other` material.
    pub fn and(self, other: Self, warnings: &mut Warnings) -> Self {
        let uv_sets = [0, 1].map(|place| self.uv_sets[place].or(other.uv_sets[place]));
        if other.uv_sets.iter().zip(uv_sets).any(|(&wanted, kept)| wanted.or(kept) != kept) {
            warnings.insert("variants that need a third UV set are drawn with another".into());
        }
        Self { uv_sets, tangents: self.tangents.or(other.tangents) }
    }
}
