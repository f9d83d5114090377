//! Meshes: which of them share a geometry, and decoding each geometry once.

mod influences;
mod morphs;
mod primitive;
mod shading;
mod triangles;
mod variants;

use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked::Valid;
use nanomesh_format::GeometryId;
use nanomesh_format::owned::Mesh;
use rustc_hash::FxHashMap;
use serde::Deserialize;

pub(super) use self::triangles::claimed as claimed_triangles;
use self::variants::{Choices, Slots};
use super::Warnings;
use super::data::{Gltf, draco, map_in_order};
use super::error::{Result, Within, check_limit, invalid};
use super::file::json::{self, Accessors, labels};
use super::materials::Needs;
use crate::limits;
use crate::source::SourceGeometry;

pub(super) struct Meshes {
    /// One for each of the file's.
    pub meshes: Vec<Mesh>,
    pub geometries: Vec<SourceGeometry>,
    pub variants: Vec<String>,
}

/// A primitive that has triangles, with all that decides how it is decoded.
struct Part<'a> {
    index: usize,
    json: &'a json::Primitive,
    slot: u32,
    needs: Needs,
    /// Whether some node skins the mesh, and some primitive has joints.
    skinned: bool,
    /// Of the mesh, whose primitives may have fewer.
    morph_targets: usize,
}

pub(super) fn import(gltf: &Gltf, needs: &[Needs], warnings: &mut Warnings) -> Result<Meshes> {
    let document = &gltf.json;
    let mut skinned = vec![false; document.meshes.len()];
    let skinned_nodes = document.nodes.iter().filter(|node| node.skin.is_some());
    for mesh in skinned_nodes.filter_map(|node| node.mesh) {
        skinned.get_mut(mesh.value()).into_iter().for_each(|skinned| *skinned = true);
    }
    let variant_names = variants::names(document)?;
    let (mut meshes, mut distinct, mut ids) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (index, json) in document.meshes.iter().enumerate() {
        let found = parts(json, (document, needs, variant_names.len()), skinned[index], warnings);
        let (parts, Slots { materials, variants, .. }) =
            found.within("mesh", index, json.name.as_deref())?;
        let geometry =
            *ids.entry(parts.iter().map(Part::key).collect::<Vec<_>>()).or_insert_with(|| {
                distinct.push((index, parts));
                GeometryId(distinct.len() as u32 - 1)
            });
        let (name, extras) = labels(&json.name, &json.extras);
        let morph_names = morph_names(&extras);
        meshes.push(Mesh {
            name,
            extras,
            geometry,
            materials,
            morph_names,
            voxels: Vec::new(),
            variants,
        });
    }
    let claimed = distinct
        .iter()
        .flat_map(|(_, parts)| parts)
        .map(|part| claimed_triangles(document, part.json));
    check_limit("triangles", claimed.fold(0, u64::saturating_add), limits::TRIANGLES)?;
    let geometries = map_in_order(&distinct, |_, (mesh, parts)| {
        decode(gltf, parts).within("mesh", mesh, document.meshes[*mesh].name.as_deref())
    })?;
    Ok(Meshes { meshes, geometries, variants: variant_names })
}

/// The parts of a mesh, and their slots. The file has so many `variants`.
fn parts<'a>(
    mesh: &'a json::Mesh,
    (document, needs, variants): (&json::Document, &[Needs], usize),
    has_skin: bool,
    warnings: &mut Warnings,
) -> Result<(Vec<Part<'a>>, Slots)> {
    let has = |json: &json::Primitive, semantic| json.attributes.contains_key(&Valid(semantic));
    let skinned = has_skin && mesh.primitives.iter().any(|json| has(json, Semantic::Joints(0)));
    let morph_targets = morph_targets(mesh);
    check_limit("morph targets", morph_targets as u64, limits::MORPH_TARGETS)?;
    let (mut parts, mut slots) = (Vec::new(), Slots::default());
    for (index, json) in mesh.primitives.iter().enumerate() {
        let Valid(mode) = json.mode else {
            return Err(invalid!("primitive {index} has an unknown mode"));
        };
        if !matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
            warnings.insert("points and lines are left out".into());
        } else if !has(json, Semantic::Positions) {
            warnings.insert("primitives without positions are left out".into());
        } else {
            let choices = Choices::of(json, document.materials.len(), variants);
            let choices = choices.within("primitive", index, None)?;
            let (needs, slot) = (choices.needs(needs, warnings), slots.of(choices));
            parts.push(Part { index, json, slot, needs, skinned, morph_targets });
        }
    }
    Ok((parts, slots))
}

impl Part<'_> {
    /// Equal for parts that decode to the same primitive.
    fn key(&self) -> impl Eq + std::hash::Hash + use<> {
        let json::Primitive { attributes, indices, mode, targets, extensions, .. } = self.json;
        let ids = |all: &Accessors| {
            Vec::from_iter(all.iter().map(|(name, id)| (name.clone(), id.value())))
        };
        let targets: Vec<_> = targets.iter().flatten().map(ids).collect();
        let draco = extensions.as_ref().and_then(|all| all.get(draco::EXTENSION)).cloned();
        let source =
            (ids(attributes), indices.map(|id| id.value()), mode.unwrap() as u32, targets, draco);
        (source, self.slot, self.needs, self.skinned, self.morph_targets)
    }
}

fn decode(gltf: &Gltf, parts: &[Part]) -> Result<SourceGeometry> {
    let mut primitives = map_in_order(parts, |_, part| {
        primitive::decode(gltf, part).within("primitive", part.index, None)
    })?;
    primitives.retain(|primitive| !primitive.triangles.is_empty());
    Ok(SourceGeometry { primitives })
}

pub(super) fn morph_targets(mesh: &json::Mesh) -> usize {
    mesh.primitives.iter().flat_map(|primitive| &primitive.targets).map(Vec::len).max().unwrap_or(0)
}

/// The names that exporters put in a mesh's extras by convention.
fn morph_names(extras: &str) -> Vec<String> {
    #[derive(Deserialize)]
    struct Extras {
        #[serde(rename = "targetNames")]
        names: Vec<String>,
    }
    serde_json::from_str(extras).map(|extras: Extras| extras.names).unwrap_or_default()
}
