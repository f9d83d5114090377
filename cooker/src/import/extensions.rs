//! Which glTF extensions are read, which can be done without, and which stop a file.

use super::Warnings;
use super::error::{ImportError, Result};
use super::file::json::Document;

/// Read, or without effect on what is drawn.
const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
];

/// Shading that the base material can stand in for, even where a file requires it.
const SHADING: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_sheen",
    "KHR_materials_transmission",
    "KHR_materials_variants",
    "KHR_materials_volume",
];

pub(super) fn check(json: &Document) -> Result<Warnings> {
    let is_in = |list: &[&str], name: &String| list.contains(&name.as_str());
    let is_unknown = |name: &&String| !is_in(READ, name) && !is_in(SHADING, name);
    if let Some(name) = json.extensions_required.iter().find(is_unknown) {
        return Err(ImportError::RequiredExtension(name.clone()));
    }
    let on_materials = json.materials.iter().flat_map(|material| material.extensions.unread.keys());
    let declared = json.extensions_used.iter().filter(|name| is_in(SHADING, name));
    let undrawn: Warnings =
        on_materials.chain(declared).filter(|name| !is_in(READ, name)).cloned().collect();
    let names = Vec::from_iter(undrawn).join(", ");
    let warning = format!("the base material is drawn in place of {names}");
    Ok((!names.is_empty()).then_some(warning).into_iter().collect())
}
