//! The cook of one asset, in memory.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use nanomesh_format::owned::Table;
use nanomesh_format::{MeshId, Pack, PackWriter, VoxelLevel};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::clock::Clock;
use crate::error::{Cause, CookError};
use crate::far_field;
use crate::geometry::{self, Rig};
use crate::import::{self, AssetRoot, Reader};
use crate::settings::Settings;
use crate::source::{Source, SourceImage};
use crate::textures::{self, CookedTexture};
use crate::{alpha, clips, layers, memory, voxels};

/// A triangle takes about as long to cook as this many texels.
const TEXELS_PER_TRIANGLE: u64 = 24;

/// Is told the share of an asset's work that is done.
pub(crate) type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// What a cook has besides its source and settings.
#[derive(Clone, Copy)]
pub(crate) struct Means<'a> {
    pub cache: &'a Cache,
    /// The memory that its images may take at a time.
    pub image_budget: u64,
    pub clock: &'a Clock,
    pub progress: Progress<'a>,
}

/// A pack whose bytes are still in parts.
pub(crate) struct Built {
    pub parts: Vec<Vec<u8>>,
    pub summary: Summary,
}

/// A pack in memory.
#[derive(Clone, Debug)]
pub struct Cooked {
    /// The bytes of the file.
    pub pack: Vec<u8>,
    /// What it holds.
    pub summary: Summary,
}

/// What a pack holds, in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Source triangles of the default scene's meshes, each mesh counted once, as `stats` does.
    pub triangles: u64,
    /// Clusters of all levels.
    pub clusters: u64,
    /// Levels of the deepest hierarchy.
    pub levels: usize,
    /// Distinct textures.
    pub textures: usize,
    /// The size of the pack.
    pub bytes: u64,
    /// What was left out, or is drawn otherwise than the glTF says.
    pub warnings: Vec<String>,
}

impl Cooked {
    /// Opens the pack without writing it anywhere.
    pub fn open(self) -> Result<Pack, nanomesh_format::PackError> {
        Pack::from_source("the cooked pack", self.pack)
    }
}

/// Reads a glTF file and all that it refers to.
pub fn import(path: impl AsRef<Path>, settings: &Settings) -> Result<Source, CookError> {
    let (path, mut reader) = (path.as_ref(), Reader::new(settings, AssetRoot::Parent));
    rayon::scope(|_| import::import(path, settings, &mut reader))
        .map_err(|cause| CookError::new(path, cause))
}

/// Cooks one glTF file on the current rayon pool, and writes nothing.
///
/// ```no_run
/// let cooked = nanomesh_cooker::cook("dragon.glb", &Default::default())?;
/// println!("{} clusters", cooked.summary.clusters);
/// std::fs::write("dragon.nmpack", cooked.pack)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cook(path: impl AsRef<Path>, settings: &Settings) -> Result<Cooked, CookError> {
    cook_from(path.as_ref(), Reader::new(settings, AssetRoot::Parent), settings)
}

/// Cooks a GLB, or a glTF whose URIs all hold their data. Errors will carry `name`.
pub fn cook_bytes(
    name: impl AsRef<Path>,
    gltf: impl Into<Vec<u8>>,
    settings: &Settings,
) -> Result<Cooked, CookError> {
    cook_files(&name, [(name.as_ref(), gltf)], settings)
}

/// Cooks the glTF file at `path` among `files`, which stand in for the disk: its URIs and the
/// settings' animation files can reach nothing else.
///
/// ```no_run
/// # let [gltf, buffer, image]: [Vec<u8>; 3] = Default::default();
/// let files = [("oak/oak.gltf", gltf), ("oak/oak.bin", buffer), ("bark.png", image)];
/// let pack = nanomesh_cooker::cook_files("oak/oak.gltf", files, &Default::default())?.open()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn cook_files(
    path: impl AsRef<Path>,
    files: impl IntoIterator<Item = (impl AsRef<Path>, impl Into<Vec<u8>>)>,
    settings: &Settings,
) -> Result<Cooked, CookError> {
    let files = files.into_iter().map(|(path, bytes)| (path.as_ref().to_owned(), bytes.into()));
    cook_from(path.as_ref(), Reader::in_memory(files), settings)
}

fn cook_from(path: &Path, mut reader: Reader, settings: &Settings) -> Result<Cooked, CookError> {
    let mut cook = || {
        settings.validate()?;
        let source = rayon::scope(|_| import::import(path, settings, &mut reader))?;
        let (cache, clock) = (&Cache::default(), &Clock::default());
        let means = Means { cache, image_budget: memory::DEFAULT_BUDGET, clock, progress: &|_| {} };
        let Built { parts, summary } = build(source, settings, means)?;
        Ok(Cooked { pack: parts.concat(), summary })
    };
    cook().map_err(|cause: Cause| CookError::new(path, cause))
}

fn triangles(source: &Source) -> u64 {
    source.geometries.iter().map(|geometry| geometry.triangle_count() as u64).sum()
}

pub(crate) fn build(
    mut source: Source,
    settings: &Settings,
    Means { cache, image_budget, clock, progress }: Means,
) -> Result<Built, Cause> {
    let total = triangles(&source) * TEXELS_PER_TRIANGLE
        + source.images.iter().map(SourceImage::texels).sum::<u64>();
    let done = AtomicU64::new(0);
    let advance = |texels| {
        progress((done.fetch_add(texels, Ordering::Relaxed) + texels) as f64 / total.max(1) as f64)
    };
    let jobs = clock.on_pool(|| {
        textures::measure_stretch(&mut source);
        alpha::settle(&mut source, settings);
        layers::measure(&mut source);
        clips::compress(&mut source);
        textures::plan(&mut source, settings)
    });
    let mesh_geometries: Vec<_> = source.table.meshes.iter().map(|mesh| mesh.geometry).collect();
    let rig = Rig { graph: &source.table.graph, mesh_geometries: &mesh_geometries };

    let mut hierarchies = None;
    let (textures, bricks, thumbnails) = rayon::in_place_scope(|scope| {
        scope.spawn(|_| {
            let advance = |triangles| advance(triangles * TEXELS_PER_TRIANGLE);
            hierarchies =
                Some(clock.time(|| {
                    geometry::cook(&source.geometries, rig, &settings.geometry, &advance)
                }));
        });
        // This thread may wait for the claim; it then hands the work to the pool.
        let claim = cache.claim(jobs.iter().map(|job| job.key).collect());
        let textures = clock
            .on_pool(|| textures::cook(&source.images, &jobs, cache, image_budget, &advance))?;
        drop(claim);
        let bricks = settings.voxels.then(|| clock.on_pool(|| voxelize(&source, &textures)));
        // These are decoded while the geometry may still be cooking.
        let side = far_field::thumbnail_side(textures.len());
        let thumbnails = settings.far_field.then(|| clock.on_pool(|| thumbnails(&textures, side)));
        Ok::<_, Cause>((textures, bricks.unwrap_or_default(), thumbnails))
    })?;

    let mut hierarchies = hierarchies.expect("the scope has ended");
    let far_fields = thumbnails.map(|thumbnails| {
        clock.on_pool(|| far_field::cook(&source, &thumbnails, &mut hierarchies))
    });

    let Source { mut table, warnings, geometries, images, .. } = source;
    drop((geometries, images));
    let mut writer = PackWriter::default();
    hierarchies.store(&mut writer, &mut table);
    table.far_fields = far_fields.unwrap_or_default();
    textures::store(textures, &mut writer, &mut table);
    for (mesh, levels) in table.meshes.iter_mut().zip(bricks) {
        let store = |voxels::Level { blob, voxel_size, bricks }| VoxelLevel {
            blob: writer.add(blob),
            voxel_size,
            bricks,
        };
        mesh.voxels = levels.into_iter().map(store).collect();
    }
    let parts = writer.into_parts(&table);
    let bytes = parts.iter().map(|part| part.len() as u64).sum();
    Ok(Built { summary: summarize(&table, bytes, warnings), parts })
}

/// The voxel levels of each mesh.
fn voxelize(source: &Source, textures: &[CookedTexture]) -> Vec<Vec<voxels::Level>> {
    let meshes = source.table.meshes.iter().map(|mesh| voxels::Input {
        geometry: &source.geometries[mesh.geometry.index()],
        materials: &mesh.materials,
    });
    let thumbnails = thumbnails(textures, voxels::THUMBNAIL_SIDE);
    voxels::cook(&Vec::from_iter(meshes), &source.table.materials, &thumbnails)
}

fn thumbnails(textures: &[CookedTexture], side: u32) -> Vec<Option<voxels::Thumbnail>> {
    textures.par_iter().map(|texture| texture.thumbnail(side)).collect()
}

fn summarize(table: &Table, bytes: u64, warnings: Vec<String>) -> Summary {
    let geometries =
        || table.geometries.iter().take(table.geometries.len() - table.far_fields.len());
    let shown = table.graph.with_in_place(|graph| {
        let nodes = graph.visible_nodes(0).into_iter();
        BTreeSet::from_iter(nodes.filter_map(|node| graph.nodes[node.index()].mesh.get()))
    });
    let info = |mesh: MeshId| table.geometries[table.meshes[mesh.index()].geometry.index()].info;
    Summary {
        triangles: shown.into_iter().map(|mesh| u64::from(info(mesh).source_triangles)).sum(),
        clusters: geometries().map(|geometry| u64::from(geometry.info.clusters)).sum(),
        levels: geometries().map(|geometry| geometry.levels.len()).max().unwrap_or(0),
        textures: table.textures.len(),
        bytes,
        warnings,
    }
}
