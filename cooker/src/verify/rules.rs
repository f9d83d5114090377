//! The rules that make every cut whole, and the bounds that culling relies on.

use nanomesh_format::page::{Cluster, ClusterHeader, DecodedPage};
use nanomesh_format::{Aabb, Geometry, Group, GroupRef, Sphere, Table};

use super::borders::{self, Border};

/// What is wrong, as the rest of a sentence about a mesh.
pub(super) type Checked<T = ()> = Result<T, String>;

/// What later checks need to know of a cluster.
pub(super) struct ClusterFacts {
    pub finer: Option<usize>,
    pub triangles: u32,
    pub border: Border,
}

pub(super) fn holds(condition: bool, what: &str, index: usize, rule: &str) -> Checked {
    if condition { Ok(()) } else { Err(format!("{what} {index} {rule}")) }
}

pub(super) fn check_clusters(
    table: &Table,
    entry: &GroupRef,
    page: &DecodedPage,
) -> Checked<Vec<ClusterFacts>> {
    let groups = &table.geometries[entry.geometry.index()].groups;
    let group = &groups[entry.group as usize];
    let check = |(number, at): (usize, usize)| {
        let (header, cluster) = (&page.headers()[at], page.cluster(at));
        check_bounds(number, group, header, &cluster)?;
        if let Some(finer) = header.finer().map(|finer| &groups[finer]) {
            let rule = |condition, rule| holds(condition, "cluster", number, rule);
            rule(
                !finer.is_root() && finer.level < group.level,
                "was made from a group that is no finer",
            )?;
            let rises = finer.geometric_error <= group.geometric_error
                && finer.selection_error <= group.selection_error;
            rule(rises, "has a smaller error than a finer group")?;
            rule(
                group.sphere.contains(&finer.sphere),
                "has a sphere that does not enclose a finer group's",
            )?;
            let waits = finer.page == group.page
                || table.pages[finer.page.index()].dependencies.contains(&group.page);
            rule(waits, "is in a page that its finer group's does not depend on")?;
        }
        Ok(ClusterFacts {
            finer: header.finer(),
            triangles: header.triangle_count.into(),
            border: borders::of_cluster(&cluster),
        })
    };
    (group.first_cluster as usize..).zip(group.in_page()).map(check).collect()
}

fn check_bounds(
    number: usize,
    group: &Group,
    header: &ClusterHeader,
    cluster: &Cluster,
) -> Checked {
    let rule = |condition, rule| holds(condition, "cluster", number, rule);
    let bounds = Aabb::around(cluster.positions.iter().copied());
    rule(header.bounds().contains(&bounds) && group.bounds.contains(&bounds), "leaves its box")?;
    let inside = |&p: &glam::Vec3| group.sphere.contains(&Sphere { center: p.into(), radius: 0.0 });
    rule(cluster.positions.iter().all(inside), "leaves its group's sphere")?;
    rule(
        cluster.face_normals().all(|normal| header.cone.holds(normal.into())),
        "has a face outside its normal cone",
    )?;
    let whole = |influences: &[nanomesh_format::page::Influence; 8]| {
        influences.iter().map(|i| u32::from(i.weight)).sum::<u32>() == 65535
    };
    rule(cluster.influences.iter().all(whole), "has skin weights that do not sum to one")
}

/// `facts` has the clusters of each group.
pub(super) fn check_geometry(geometry: &Geometry, facts: &[&Vec<ClusterFacts>]) -> Checked {
    let mut replaced = vec![false; facts.len()];
    let (mut source, mut levels) = (0u64, vec![0u64; geometry.levels.len()]);
    for (group, clusters) in geometry.groups.iter().zip(facts) {
        for cluster in clusters.iter() {
            levels[usize::from(group.level)] += u64::from(cluster.triangles);
            match cluster.finer {
                Some(finer) => replaced[finer] = true,
                None => source += u64::from(cluster.triangles),
            }
        }
    }
    if source != u64::from(geometry.info.source_triangles) {
        return Err(format!(
            "its finest cut has {source} triangles, not {}",
            geometry.info.source_triangles
        ));
    }
    for (index, (level, counted)) in geometry.levels.iter().zip(levels).enumerate() {
        holds(u64::from(level.triangles) == counted, "level", index, "miscounts its triangles")?;
    }
    for (index, group) in geometry.groups.iter().enumerate() {
        let fits = |error: f32| error > 0.0 && error.is_infinite() == group.is_root();
        let rule = |condition, rule| holds(condition, "group", index, rule);
        rule(
            fits(group.geometric_error) && fits(group.selection_error),
            "needs positive errors, infinite just at a root",
        )?;
        rule(replaced[index] != group.is_root(), "is no root, yet nothing was made from it")?;
        rule(geometry.info.bounds.contains(&group.bounds), "leaves the mesh's box")?;
    }
    check_bvh(geometry)
}

fn check_bvh(geometry: &Geometry) -> Checked {
    for (index, node) in geometry.bvh.iter().enumerate() {
        let encloses = node.child_range().all(|child| {
            let (sphere, bounds, error) = if node.is_leaf() {
                let group = &geometry.groups[child];
                (group.sphere, group.bounds, group.selection_error)
            } else {
                let node = &geometry.bvh[child];
                (node.sphere, node.bounds, node.selection_error)
            };
            node.sphere.contains(&sphere)
                && node.bounds.contains(&bounds)
                && error <= node.selection_error
        });
        holds(encloses, "BVH node", index, "does not enclose its children")?;
    }
    Ok(())
}
