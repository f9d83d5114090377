//! Which glTF extensions are read, which can be done without, and which stop a file.

use std::collections::BTreeSet;

use super::Warnings;
use super::error::{ImportError, Result};
use super::file::json::Document;

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
];

/// Shading that the base material can stand in for, even where a file requires it.
const SHADING: &[&str] =
    &["KHR_materials_anisotropy", "KHR_materials_dispersion", "KHR_materials_iridescence"];

/// How the names start of those that leave the picture as it is: metadata, sound, physics, coarser
/// meshes, and images that come with a fallback.
const UNSEEN: &[&str] = &[
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "EXT_texture_avif",
    "KHR_audio",
    "KHR_implicit_shapes",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics",
    "KHR_xmp",
    "MSFT_audio",
    "MSFT_lod",
    "MSFT_texture_dds",
    "OMI_physics",
];

/// Names each extension that is passed over and may change the picture, once.
pub(super) fn check(json: &Document) -> Result<Warnings> {
    let is_in = |list: &[&str], name: &str| list.contains(&name);
    let is_unknown = |name: &&String| !is_in(READ, name) && !is_in(SHADING, name);
    if let Some(name) = json.extensions_required.iter().find(is_unknown) {
        return Err(ImportError::RequiredExtension(name.clone()));
    }
    let on_materials = json.materials.iter().flat_map(|material| material.extensions.unread.keys());
    let on_materials = BTreeSet::from_iter(on_materials);
    let shows =
        |name: &&String| !is_in(READ, name) && !UNSEEN.iter().any(|it| name.starts_with(it));
    let all = BTreeSet::from_iter(used(json).chain(on_materials.iter().copied()).filter(shows));
    let (shading, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|name| on_materials.contains(name) || is_in(SHADING, name));
    let warn = |(start, names): (&str, Vec<&String>)| {
        let names = Vec::from_iter(names.into_iter().map(String::as_str)).join(", ");
        (!names.is_empty()).then(|| format!("{start} {names}"))
    };
    let kinds = [
        ("the base material is drawn in place of", shading),
        ("the scene is drawn without", others),
    ];
    Ok(kinds.into_iter().filter_map(warn).collect())
}

/// Exporters forget to declare some, so the places where most of them sit are searched too.
fn used(json: &Document) -> impl Iterator<Item = &String> {
    let root = json.extensions.iter().map(|extensions| &extensions.others);
    let nodes = json.nodes.iter().filter_map(|node| Some(&node.extensions.as_ref()?.others));
    let primitives = json.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let holders = root.chain(nodes).chain(primitives.filter_map(|it| it.extensions.as_ref()));
    json.extensions_used.iter().chain(holders.flat_map(|holder| holder.keys()))
}
