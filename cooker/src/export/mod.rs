//! Writes a cut of a pack's default scene as a GLB.

mod factors;
mod glb;
mod materials;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glam::Affine3A;
use nanomesh_format::page::{Cluster, DecodedPage};
use nanomesh_format::{MeshId, NodeId, Pack, PackError, PageId, Placement, Pose, stretch};

use self::glb::Glb;

/// A cut could not be exported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The pack could not be read.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// The file could not be written.
    #[error("{}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
}

/// What makes two placements share a mesh in the GLB.
#[derive(PartialEq, Eq, Hash)]
struct CutKey {
    mesh: MeshId,
    /// How many groups are drawn from, which tells the cuts of one geometry apart.
    groups: usize,
    /// The node, where it deforms the mesh.
    posed_by: Option<NodeId>,
}

struct Exporter<'a> {
    pack: &'a Pack,
    glb: Glb<'a>,
    world_from_nodes: Vec<Affine3A>,
    pose: Pose,
    /// The GLB's mesh and its triangles.
    meshes: HashMap<CutKey, (usize, u64)>,
    /// Per geometry, the errors of its groups, largest first.
    errors: Vec<Vec<f32>>,
    /// Small meshes share pages, which would otherwise be decoded once for each.
    shared_pages: HashMap<PageId, Rc<DecodedPage>>,
}

/// Writes the default scene in its default pose, each instance as the coarsest cut whose geometric
/// error is at most `error` in world units. Returns the number of triangles drawn.
pub fn export(pack: &Pack, error: f32, path: &Path) -> Result<u64, ExportError> {
    let table = pack.table();
    let pose = Pose::rest(&table.graph);
    let errors = table.geometries.iter().map(|geometry| {
        let mut errors: Vec<f32> =
            geometry.groups.iter().map(|group| group.geometric_error).collect();
        errors.sort_unstable_by(|a, b| b.total_cmp(a));
        errors
    });
    let mut exporter = Exporter {
        pack,
        glb: Glb::new(table),
        world_from_nodes: pose.world_from_nodes(&table.graph),
        pose,
        meshes: HashMap::new(),
        errors: errors.collect(),
        shared_pages: HashMap::new(),
    };
    let placements = table.graph.placements(0, &exporter.world_from_nodes);
    let triangles = placements
        .iter()
        .map(|placement| exporter.place(placement, error))
        .sum::<Result<_, _>>()?;
    let written =
        exporter.glb.finish(pack)?.and_then(|bytes| crate::atomic::write(path, &[&bytes]));
    written.map(|_| triangles).map_err(|cause| ExportError::Write { path: path.into(), cause })
}

impl Exporter<'_> {
    fn place(&mut self, placement: &Placement, error: f32) -> Result<u64, PackError> {
        let table = self.pack.table();
        let geometry = table.meshes[placement.mesh.index()].geometry.index();
        let skin = placement.skin.map(|skin| &table.graph.skins[skin.index()]);
        let joints: Vec<Affine3A> =
            skin.iter().flat_map(|skin| skin.world_from_mesh(&self.world_from_nodes)).collect();
        let skinning = joints.iter().map(stretch).reduce(f32::max);
        let stretch = stretch(&placement.world_from_mesh) * skinning.unwrap_or(1.0);
        let error = error / stretch.max(f32::MIN_POSITIVE);
        let key = CutKey {
            mesh: placement.mesh,
            groups: self.errors[geometry].partition_point(|&other| other > error),
            posed_by: (skin.is_some() || !self.pose.weights[placement.node.index()].is_empty())
                .then_some(placement.node),
        };
        if self.errors[geometry].is_empty() {
            return Ok(0);
        }
        let (mesh, triangles) = match self.meshes.get(&key) {
            Some(&found) => found,
            None => {
                let mut clusters = self.cut(geometry, error)?;
                clusters.iter_mut().for_each(|cluster| {
                    cluster.deform(&self.pose.weights[placement.node.index()], &joints)
                });
                let triangles = clusters.iter().map(|cluster| cluster.triangles.len() as u64).sum();
                *self
                    .meshes
                    .entry(key)
                    .or_insert((self.glb.mesh(placement.mesh, &clusters), triangles))
            }
        };
        self.glb.node(
            &table.graph.nodes[placement.node.index()].name,
            mesh,
            placement.world_from_mesh,
        );
        Ok(triangles)
    }

    fn cut(&mut self, geometry: usize, error: f32) -> Result<Vec<Cluster>, PackError> {
        let table = self.pack.table();
        let read = |id: PageId| {
            if let Some(page) = self.shared_pages.get(&id) {
                return Ok(page.clone());
            }
            let page = Rc::new(self.pack.read_page(id)?);
            if table.pages[id.index()].groups.iter().any(|entry| entry.geometry.index() != geometry)
            {
                self.shared_pages.insert(id, page.clone());
            }
            Ok(page)
        };
        let cut = nanomesh_format::cut(
            &table.geometries[geometry].groups,
            |_, group| group.geometric_error > error,
            read,
        )?;
        Ok(cut.into_iter().map(|entry| entry.cluster).collect())
    }
}
