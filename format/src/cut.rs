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
    let (selection, mut cut) = (Selection::new(groups, too_coarse), Vec::new());
    for (&page, members) in &selection.by_page {
        let page = read_page(page)?;
        for &index in members {
            cut.extend(selection.clusters(groups, index, page.borrow()));
        }
    }
    Ok(cut)
}

/// The groups that may hold clusters of a cut, which is all that the table can tell.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    wanted: Vec<bool>,
    pub by_page: BTreeMap<PageId, Vec<usize>>,
}

impl Selection {
    pub fn new(groups: &[Group], too_coarse: impl Fn(usize, &Group) -> bool) -> Self {
        let is_wanted =
            |(index, group): (usize, &Group)| group.is_root() || too_coarse(index, group);
        let wanted = Vec::from_iter(groups.iter().enumerate().map(is_wanted));
        let mut by_page = BTreeMap::<PageId, Vec<usize>>::new();
        for index in (0..groups.len()).filter(|&index| wanted[index]) {
            by_page.entry(groups[index].page).or_default().push(index);
        }
        Self { wanted, by_page }
    }

    /// The clusters of the cut that lie in one of the selected groups, from that group's page.
    pub fn clusters(
        &self,
        groups: &[Group],
        index: usize,
        page: &DecodedPage,
    ) -> impl Iterator<Item = CutCluster> {
        (groups[index].first_cluster..)
            .zip(groups[index].in_page())
            .filter(|&(_, at)| page.headers()[at].finer().is_none_or(|finer| !self.wanted[finer]))
            .map(move |(number, at)| CutCluster {
                number,
                group: index as u32,
                cluster: page.cluster(at),
            })
    }
}
