//! From glTF files to checked triangles, encoded images and the records of a pack's table.

mod data;
mod error;
mod extensions;
mod file;
mod materials;
mod mesh;
mod scene;
mod size;

use std::collections::BTreeSet;
use std::path::Path;

use data::Gltf;
pub use error::ImportError;
use error::{Result, Within};
pub(crate) use file::{AssetRoot, Reader};
use nanomesh_format::owned::{SceneGraph, Table};
pub(crate) use size::{Size, claimed};

use crate::settings::Settings;
use crate::source::Source;

/// What was left out or drawn otherwise than the file says, each said once.
type Warnings = BTreeSet<String>;

pub(crate) fn import(path: &Path, settings: &Settings, reader: &mut Reader) -> Result<Source> {
    let gltf = Gltf::open(path, reader)?;
    let json = &gltf.json;
    let mut warnings = extensions::check(json)?;
    let materials = materials::import(&gltf, path, reader, &mut warnings)?;
    let meshes = mesh::import(&gltf, &materials.needs, &mut warnings)?;
    let order = scene::Order::of(json)?;
    let mut graph = SceneGraph {
        skins: scene::skins(&gltf, &order)?,
        nodes: scene::nodes(&gltf, &order, &meshes)?,
        scenes: scene::scenes(json, &order)?,
        clips: Vec::new(),
    };
    graph.clips = scene::clips(&gltf, &graph, |node| order.id(node).map(Some), &mut warnings)?;
    for (index, file) in settings.animations.iter().enumerate() {
        let added = scene::add_clips(file, reader, &mut graph, &mut warnings);
        added.within("animation file", index, Some(&file.to_string_lossy()))?;
    }
    scene::release_animated_matrices(&mut graph);
    let mut table = Table {
        copyright: json.copyright(),
        extras: file::json::labels(&None, &json.extras).1,
        graph,
        meshes: meshes.meshes,
        variants: meshes.variants,
        materials: materials.materials,
        cameras: scene::cameras(json)?,
        lights: scene::lights(json)?,
        ..Table::default()
    };
    reader.release();
    drop(gltf);
    scene::measure(&mut table, &meshes.geometries)?;
    if table.graph.scenes[0].bounds.is_empty() {
        warnings.insert("the default scene has no triangles".into());
    }
    Ok(Source {
        geometries: meshes.geometries,
        table,
        images: materials.images,
        textures: materials.textures,
        warnings: warnings.into_iter().collect(),
    })
}
