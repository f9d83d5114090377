//! The checks that make a table safe to follow: every index is in range and every walk ends.
//!
//! They run when a pack is opened. Whether errors and bounds are *true* is `nanomesh verify`'s job.

use super::*;
use crate::PackErrorKind;
use crate::error::require;
use crate::page::MAX_PAGE_WORDS;

type Checked = Result<(), PackErrorKind>;

pub(crate) fn validate(table: &Table, blob_bytes: u64) -> Checked {
    for blob in table.blobs() {
        let end = blob.offset.checked_add(blob.size.into());
        require!(end.is_some_and(|end| end <= blob_bytes), "a blob lies outside the file");
        require!(blob.raw_size <= MAX_BLOB_BYTES, "a blob claims {} bytes", blob.raw_size);
    }
    for (index, geometry) in table.geometries.iter().enumerate() {
        groups(index, geometry)?;
        bvh(index, geometry)?;
    }
    pages(table)?;
    far_fields(table)?;
    meshes(table)?;
    materials(table)?;
    nodes(table)?;
    animation(table)
}

fn groups(index: usize, geometry: &Geometry) -> Checked {
    let mut clusters = 0;
    for group in geometry.groups.iter() {
        let count = usize::from(group.cluster_count);
        let follows = group.first_cluster as usize == clusters;
        require!(
            follows && (1..=MAX_GROUP_CLUSTERS).contains(&count),
            "geometry {index} misnumbers its clusters"
        );
        require!(
            usize::from(group.level) < geometry.levels.len(),
            "geometry {index} lacks a level"
        );
        clusters += count;
    }
    require!(
        clusters == geometry.info.clusters as usize,
        "geometry {index} miscounts its clusters"
    );
    Ok(())
}

fn bvh(index: usize, geometry: &Geometry) -> Checked {
    let mut reached = vec![false; geometry.groups.len()];
    let (mut next, mut depth, mut depth_end) = (1, 1, 1);
    for (at, node) in geometry.bvh.iter().enumerate() {
        if at == depth_end {
            (depth, depth_end) = (depth + 1, next);
        }
        let children = node.child_range();
        let linked = if node.is_leaf() {
            let unreached = |reached: &mut bool| !std::mem::replace(reached, true);
            reached.get_mut(children).is_some_and(|groups| groups.iter_mut().all(unreached))
        } else {
            children.start == std::mem::replace(&mut next, children.end)
        };
        require!(
            linked && at < depth_end && depth <= MAX_BVH_DEPTH,
            "the BVH of geometry {index} is no tree"
        );
    }
    let whole = next == geometry.bvh.len().max(1) && !reached.contains(&false);
    require!(whole, "the BVH of geometry {index} misses groups or nodes");
    Ok(())
}

fn pages(table: &Table) -> Checked {
    let mut listed = 0;
    for (index, page) in table.pages.iter().enumerate() {
        let mut clusters = 0;
        for entry in page.groups.iter() {
            let geometry = table.geometries.get(entry.geometry.index());
            let group = geometry.and_then(|geometry| geometry.groups.get(entry.group as usize));
            let here = |group: &Group| {
                group.page.index() == index
                    && group.is_root() == page.root
                    && group.in_page().start
                        == std::mem::replace(&mut clusters, group.in_page().end)
            };
            require!(group.is_some_and(here), "page {index} lists a group that is not in it");
        }
        listed += page.groups.len();
        require!(
            clusters > 0 && clusters == page.info.clusters as usize,
            "page {index} miscounts its clusters"
        );
        require!(
            page.info.words <= MAX_PAGE_WORDS,
            "page {index} claims {} words",
            page.info.words
        );
        let ordered = match page.root {
            true => page.dependencies.is_empty() && (index == 0 || table.pages[index - 1].root),
            false => page.dependencies.iter().all(|other| other.index() < index),
        };
        require!(ordered, "page {index} is out of order");
    }
    let groups: usize = table.geometries.iter().map(|geometry| geometry.groups.len()).sum();
    require!(listed == groups, "a group is in no page");
    Ok(())
}

fn far_fields(table: &Table) -> Checked {
    let first = table.geometries.len().checked_sub(table.far_fields.len());
    for (index, far_field) in table.far_fields.iter().enumerate() {
        let follows = first.is_some_and(|first| far_field.geometry.index() == first + index);
        require!(follows, "far field {index} names another's geometry");
        let geometry = &table.geometries[far_field.geometry.index()];
        let nodes =
            far_field.joints.iter().map(|joint| &joint.node).chain(far_field.movable.iter());
        let known = nodes.into_iter().all(|node| node.index() < table.graph.nodes.len())
            && far_field.mesh.as_ref().is_none_or(|id| id.index() < table.meshes.len())
            && geometry.joint_bounds.len() <= far_field.joints.len() + 1
            && geometry.info.slots == 1;
        require!(known, "far field {index} names something missing");
        let ends = geometry.groups.last().is_some_and(|root| root.selection_error == f32::INFINITY);
        require!(
            ends && (0.0..1e20).contains(&far_field.error),
            "far field {index} has wrong errors"
        );
    }
    Ok(())
}

fn meshes(table: &Table) -> Checked {
    for (index, mesh) in table.meshes.iter().enumerate() {
        let slots =
            table.mesh_geometries().get(mesh.geometry.index()).map(|g| g.info.slots as usize);
        require!(
            slots.is_some_and(|slots| slots <= mesh.materials.len()),
            "mesh {index} does not fit its geometry"
        );
        let known = mesh.materials.iter().all(|id| id.index() < table.materials.len());
        require!(known, "mesh {index} names a missing material");
        let fits = mesh.variants.iter().all(|it| {
            it.variant.index() < table.variants.len()
                && (it.slot as usize) < mesh.materials.len()
                && it.material.index() < table.materials.len()
        });
        require!(fits, "a variant of mesh {index} names something missing");
    }
    Ok(())
}

fn materials(table: &Table) -> Checked {
    for (index, material) in table.materials.iter().enumerate() {
        let mut maps = material.maps.iter().flat_map(|map| map.as_ref());
        let known = maps.all(|map| map.texture.index() < table.textures.len() && map.uv_set < 2);
        require!(known, "material {index} names a missing texture or UV set");
    }
    for (index, texture) in table.textures.iter().enumerate() {
        let info = texture.info;
        let fits = |side: u32| {
            (1..=MAX_TEXTURE_SIDE).contains(&side) && side.is_multiple_of(info.format.block_side())
        };
        require!(fits(info.width) && fits(info.height), "texture {index} has a wrong size");
        let whole = (1..=info.max_mips() as usize).contains(&texture.mips.len())
            && (0..)
                .zip(texture.mips.iter())
                .all(|(mip, blob)| blob.raw_size == info.mip_bytes(mip));
        require!(whole, "texture {index} has wrong mips");
    }
    Ok(())
}

fn nodes(table: &Table) -> Checked {
    let graph = &table.graph;
    for (index, node) in graph.nodes.iter().enumerate() {
        let known = node.parent.as_ref().is_none_or(|id| id.index() < index)
            && node.mesh.as_ref().is_none_or(|id| id.index() < table.meshes.len())
            && node.skin.as_ref().is_none_or(|id| id.index() < graph.skins.len())
            && node.camera.as_ref().is_none_or(|id| id.index() < table.cameras.len())
            && node.light.as_ref().is_none_or(|id| id.index() < table.lights.len());
        require!(known, "node {index} names something missing");
        let Some(mesh) = node.mesh.as_ref() else { continue };
        let geometry = &table.geometries[table.meshes[mesh.index()].geometry.index()];
        let joints = node.skin.as_ref().map(|skin| graph.skins[skin.index()].joints.len());
        require!(
            joints.is_none_or(|n| n >= geometry.joint_bounds.len()),
            "the skin of node {index} lacks joints"
        );
        require!(
            node.weights.len() >= geometry.morph_reach.len(),
            "node {index} lacks morph weights"
        );
    }
    let mut roots = graph.scenes.iter().flat_map(|scene| scene.roots.iter());
    require!(roots.all(|id| id.index() < graph.nodes.len()), "a scene names a missing node");
    Ok(())
}

fn animation(table: &Table) -> Checked {
    let graph = &table.graph;
    let mut joints = graph.skins.iter().flat_map(|skin| skin.joints.iter());
    require!(
        joints.all(|joint| joint.node.index() < graph.nodes.len()),
        "a skin names a missing node"
    );
    for (index, clip) in graph.clips.iter().enumerate() {
        for channel in clip.channels.iter() {
            let width = graph.nodes.get(channel.node.index()).map(|node| match channel.property {
                Property::Translation | Property::Scale => 3,
                Property::Rotation => 4,
                Property::Weights => node.weights.len(),
                Property::Visible => 1,
            });
            let parts = if channel.interpolation == Interpolation::CubicSpline { 3 } else { 1 };
            let values = width.map(|width| width * parts * channel.times.len());
            let whole = !channel.times.is_empty() && values == Some(channel.values.len());
            require!(whole, "a channel of clip {index} does not fit its node");
        }
    }
    for bounds in table.skin_bounds.iter() {
        let clusters =
            table.geometries.get(bounds.geometry.index()).map(|g| g.info.clusters as usize);
        let fits = graph.skins.get(bounds.skin.index()).is_some_and(|skin| {
            bounds.clusters.iter().all(|cluster| (cluster.joint as usize) < skin.joints.len())
        });
        require!(
            fits && clusters == Some(bounds.clusters.len()),
            "skin bounds do not fit their geometry"
        );
    }
    Ok(())
}
