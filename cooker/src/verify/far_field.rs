//! The rules of a far field: every view finds one whole level, within the boxes that cull it.

use nanomesh_format::page::{DecodedPage, Voxel};
use nanomesh_format::{Aabb, GroupRef, Table};

use super::rules::{Checked, holds};

pub(super) fn check_group(table: &Table, entry: &GroupRef, page: &DecodedPage) -> Checked {
    let (geometry, index) = (&table.geometries[entry.geometry.index()], entry.group as usize);
    let group = &geometry.groups[index];
    let rule = |condition, rule| holds(condition, "far field group", index, rule);
    rule(geometry.info.bounds.contains(&group.bounds), "leaves the far field's box")?;
    if let Some(before) = geometry.groups[..index].last() {
        let (error, finer) = (group.selection_error, before.selection_error);
        let rises = if before.level == group.level { finer == error } else { finer < error };
        rule(rises && before.sphere == group.sphere, "is not selected with its level")?;
        let waits = before.page == group.page
            || before.is_root()
            || table.pages[before.page.index()].dependencies.contains(&group.page);
        rule(waits, "is in a page that the group before does not depend on")?;
    }
    let finer_level = geometry.groups.iter().position(|finer| finer.level + 1 == group.level);
    for at in group.in_page() {
        let header = &page.headers()[at];
        rule(header.finer() == finer_level, "does not name the first group of the finer level")?;
        // Positions are counted from the box's corner, and so are rounded once more.
        let bounds = header.bounds().grown(header.step / 2.0);
        let inside =
            |voxel: &Voxel| bounds.contains(&Aabb::around([voxel.position]).grown(voxel.radius));
        rule(
            group.bounds.contains(&header.bounds()) && page.voxels(at).iter().all(inside),
            "has a voxel outside its box",
        )?;
    }
    Ok(())
}
