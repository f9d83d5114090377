//! Cut selection on the CPU: the reference for the GPU's.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use crate::page::{Cluster, DecodedPage};
use crate::{GeometryId, Group, Pack, PackError, PageId};

/// A cluster of a cut.
#[derive(Clone, Debug)]
pub struct CutCluster {
    /// Its number among all of the geometry's clusters.
    pub number: u32,
    /// The index of its group.
    pub group: u32,
    /// Its contents.
    pub cluster: Cluster,
}

impl Pack {
    /// The clusters of a geometry that [`cut`] selects.
    pub fn cut(
        &self,
        geometry: GeometryId,
        too_coarse: impl Fn(usize, &Group) -> bool,
    ) -> Result<Vec<CutCluster>, PackError> {
        cut(&self.table().geometries[geometry.index()].groups, too_coarse, |page| {
            self.read_page(page)
        })
    }
}

/// The clusters that are drawn when `too_coarse` says, from a group's index and record, whether
/// the result of simplifying it would be too coarse. Roots are never asked.
///
/// The cut is closed provided that whenever a group is too coarse, all coarser ones are, as holds
/// for any threshold on either error.
pub fn cut<P: Borrow<DecodedPage>, E>(
    groups: &[Group],
    too_coarse: impl Fn(usize, &Group) -> bool,
    mut read_page: impl FnMut(PageId) -> Result<P, E>,
) -> Result<Vec<CutCluster>, E> {
    let wanted: Vec<bool> = groups
        .iter()
        .enumerate()
        .map(|(i, group)| group.is_root() || too_coarse(i, group))
        .collect();
    let mut by_page = BTreeMap::<PageId, Vec<usize>>::new();
    for index in (0..groups.len()).filter(|&index| wanted[index]) {
        by_page.entry(groups[index].page).or_default().push(index);
    }
    let mut cut = Vec::new();
    for (page, members) in by_page {
        let page = read_page(page)?;
        let page = page.borrow();
        for index in members {
            for (number, at) in (groups[index].first_cluster..).zip(groups[index].in_page()) {
                if page.headers()[at].finer().is_none_or(|finer| !wanted[finer]) {
                    cut.push(CutCluster { number, group: index as u32, cluster: page.cluster(at) });
                }
            }
        }
    }
    Ok(cut)
}
