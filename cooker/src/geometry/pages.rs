//! Puts groups into pages: the roots of all geometries first, then each geometry coarse to fine.

use nanomesh_format::owned::{Geometry, Page};
use nanomesh_format::page::EncodedClusters;
use nanomesh_format::{Compressed, GeometryId, GroupRef, PageId};
use rayon::prelude::*;

use super::hierarchy::Hierarchy;

/// A page takes no further group once it would decode to more than this: 128 KiB.
const PAGE_WORDS: u32 = 1 << 15;

/// Returns the geometries with their groups placed, and the pages, whose blobs are yet to be set.
pub(super) fn paginate(
    mut hierarchies: Vec<Hierarchy>,
) -> (Vec<Geometry>, Vec<(Page, Compressed)>) {
    let mut pages: Vec<Page> = Vec::new();
    for root in [true, false] {
        for (geometry, Hierarchy { geometry: Geometry { groups, .. }, contents }) in
            (0..).zip(&mut hierarchies)
        {
            for (index, group) in
                groups.iter_mut().enumerate().rev().filter(|(_, group)| group.is_root() == root)
            {
                let info = contents[index].clusters.info;
                if pages.last().is_none_or(|page| {
                    page.root != root || page.info.words + info.words > PAGE_WORDS
                }) {
                    pages.push(Page { root, ..Page::default() });
                }
                let id = pages.len() - 1;
                let page = &mut pages[id];
                (group.page, group.first_in_page) = (PageId(id as u32), page.info.clusters as u16);
                page.groups.push(GroupRef { geometry: GeometryId(geometry), group: index as u32 });
                page.info.clusters += info.clusters;
                page.info.words += info.words;
            }
        }
    }
    for Hierarchy { geometry: Geometry { groups, .. }, contents } in &hierarchies {
        for (group, contents) in groups.iter().zip(contents) {
            let finer_pages = contents.finer.iter().map(|&finer| groups[finer as usize].page);
            finer_pages
                .filter(|&page| page != group.page)
                .for_each(|page| pages[page.index()].dependencies.push(group.page));
        }
    }
    let finish = |mut page: Page| {
        page.dependencies.sort_unstable();
        page.dependencies.dedup();
        let mut clusters = EncodedClusters::default();
        for entry in &page.groups {
            clusters.append(
                &hierarchies[entry.geometry.index()].contents[entry.group as usize].clusters,
            );
        }
        (page, clusters.compress())
    };
    let pages = pages.into_par_iter().map(finish).collect();
    (hierarchies.into_iter().map(|hierarchy| hierarchy.geometry).collect(), pages)
}
