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

/// Adds `hierarchies` to geometries that are in pages already. Root pages stay first.
pub(super) fn append(
    geometries: &mut Vec<Geometry>,
    pages: &mut Vec<(Page, Compressed)>,
    hierarchies: Vec<Hierarchy>,
) {
    let (mut added, mut new_pages) = paginate(hierarchies);
    let roots = |pages: &[(Page, Compressed)]| pages.partition_point(|(page, _)| page.root) as u32;
    let (old_roots, new_roots, old_count) = (roots(pages), roots(&new_pages), pages.len() as u32);
    renumber(geometries, pages, |id| if id < old_roots { id } else { id + new_roots });
    renumber(&mut added, &mut new_pages, |id| {
        id + if id < new_roots { old_roots } else { old_count }
    });
    for entry in new_pages.iter_mut().flat_map(|(page, _)| &mut page.groups) {
        entry.geometry.0 += geometries.len() as u32;
    }
    geometries.append(&mut added);
    pages.append(&mut new_pages);
    pages.sort_by_key(|(page, _)| !page.root);
}

fn renumber(
    geometries: &mut [Geometry],
    pages: &mut [(Page, Compressed)],
    new: impl Fn(u32) -> u32,
) {
    let homes = geometries
        .iter_mut()
        .flat_map(|geometry| &mut geometry.groups)
        .map(|group| &mut group.page);
    let dependencies = pages.iter_mut().flat_map(|(page, _)| &mut page.dependencies);
    homes.chain(dependencies).for_each(|id| id.0 = new(id.0));
}
