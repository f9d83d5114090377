//! Checks that a pack is undamaged, keeps every rule of the hierarchy, and tells the truth about
//! its distance from the source.

mod borders;
mod distance;
mod rules;
pub(crate) mod soup;

use nanomesh_format::{Pack, PackError, PageId};
use rayon::prelude::*;

use self::borders::Rims;
pub use distance::{LevelDistance, TOLERANCE, against_source};

/// A pack failed a check.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// It is damaged or malformed.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// The source could not be read.
    #[error(transparent)]
    Source(#[from] crate::CookError),
    /// A mesh breaks a rule.
    #[error("{pack}: mesh {mesh:?}: {broken}")]
    Rule {
        /// The pack's name.
        pack: String,
        /// The mesh's name, or its geometry's number.
        mesh: String,
        /// What is wrong.
        broken: String,
    },
    /// It was not cooked from the given source.
    #[error("{pack}: not cooked from this source: its meshes or their triangles differ")]
    OtherSource {
        /// The pack's name.
        pack: String,
    },
}

impl VerifyError {
    fn rule(pack: &Pack, geometry: usize, broken: String) -> Self {
        let mesh = pack
            .table()
            .meshes
            .iter()
            .find(|mesh| mesh.geometry.index() == geometry && !mesh.name.is_empty());
        let mesh = mesh.map_or_else(|| geometry.to_string(), |mesh| mesh.name.to_string());
        Self::Rule { pack: pack.name().into(), mesh, broken }
    }
}

/// Reads the whole pack and checks it.
///
/// ```no_run
/// use nanomesh_cooker::{Settings, format::Pack, verify};
///
/// let pack = Pack::open("dragon.nmpack")?;
/// verify::verify(&pack)?;
/// verify::against_source(&pack, "dragon.glb", &Settings::default())?;
/// # Ok::<(), verify::VerifyError>(())
/// ```
pub fn verify(pack: &Pack) -> Result<(), VerifyError> {
    pack.check_integrity()?;
    let table = pack.table();
    let check_page = |id: usize| {
        let page = pack.read_page(PageId(id as u32))?;
        let check = |entry: &nanomesh_format::GroupRef| {
            let (geometry, group) = (entry.geometry.index(), entry.group as usize);
            let facts = rules::check_clusters(table, entry, &page);
            facts
                .map(|facts| (geometry, group, facts))
                .map_err(|broken| VerifyError::rule(pack, geometry, broken))
        };
        table.pages[id].groups.iter().map(check).collect::<Result<Vec<_>, VerifyError>>()
    };
    let pages: Vec<_> = (0..table.pages.len()).into_par_iter().map(check_page).collect();
    let mut groups: Vec<_> =
        pages.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    groups.sort_unstable_by_key(|&(geometry, group, _)| (geometry, group));

    let failure = groups.par_chunk_by(|a, b| a.0 == b.0).find_map_first(|groups| {
        let (geometry, facts) = (
            &table.geometries[groups[0].0],
            groups.iter().map(|group| &group.2).collect::<Vec<_>>(),
        );
        // Finding rims takes all the clusters, so it is left until they are missed.
        let with_rims = |_| {
            let rims = Rims::find(pack, &geometry.groups);
            borders::check(&geometry.groups, &facts, &rims.map_err(|error| error.to_string())?)
        };
        let checked = rules::check_geometry(geometry, &facts).and_then(|()| {
            borders::check(&geometry.groups, &facts, &Rims::default()).or_else(with_rims)
        });
        checked.err().map(|broken| VerifyError::rule(pack, groups[0].0, broken))
    });
    failure.map_or(Ok(()), Err)?;

    let mips: Vec<_> = table.textures.iter().flat_map(|texture| texture.mips.iter()).collect();
    mips.par_iter().try_for_each(|blob| pack.read_blob(blob).map(drop))?;
    let levels: Vec<_> = table.meshes.iter().flat_map(|mesh| mesh.voxels.iter()).collect();
    levels
        .par_iter()
        .try_for_each(|level| nanomesh_format::voxels::Bricks::read(pack, level).map(drop))?;
    Ok(())
}
