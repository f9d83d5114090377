//! Lists, strips and fans, with or without indices, as triangles.

use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked::Valid;
use rayon::prelude::*;

use crate::import::data::{Gltf, Rows};
use crate::import::error::{Result, invalid};
use crate::import::file::json::{Document, Primitive};

/// How many triangles the JSON says that a primitive has.
pub(in crate::import) fn claimed(document: &Document, json: &Primitive) -> u64 {
    let corners = json.indices.or(json.attributes.get(&Valid(Semantic::Positions)).copied());
    let corners = corners.and_then(|id| document.accessors.get(id.value()));
    let corners = corners.map_or(0, |accessor| accessor.count.0);
    if json.mode == Valid(Mode::Triangles) { corners / 3 } else { corners.saturating_sub(2) }
}

pub(super) fn read(gltf: &Gltf, json: &Primitive, vertices: usize) -> Result<Vec<[u32; 3]>> {
    let mut corners = match json.indices {
        Some(indices) => gltf.accessor(indices.value())?.read_all::<u32, 1>()?.into_flattened(),
        None => {
            gltf.claim(4 * vertices as u64)?;
            (0..vertices as u32).collect()
        }
    };
    if json.mode == Valid(Mode::Triangles) {
        corners.truncate(corners.len() / 3 * 3);
        return Ok(bytemuck::try_cast_vec(corners)
            .unwrap_or_else(|(_, corners)| corners.as_chunks().0.into()));
    }
    gltf.claim(12 * corners.len() as u64)?;
    let triangle = |(at, &[a, b, c]): (usize, &[u32; 3])| match json.mode {
        Valid(Mode::TriangleFan) => [b, c, corners[0]],
        _ if at % 2 == 1 => [a, c, b],
        _ => [a, b, c],
    };
    Ok(corners.array_windows().enumerate().map(triangle).collect())
}

/// Checks the indices, and picks the vertices to decode.
///
/// Some exporters give every primitive the same large accessors. Reading those whole each time
/// would take quadratic time, so such triangles are renumbered to the vertices that they use.
pub(super) fn select_vertices(triangles: &mut [[u32; 3]], vertices: usize) -> Result<Rows> {
    let corners = triangles.as_flattened_mut();
    let highest = corners.par_chunks(1 << 16).filter_map(|chunk| chunk.iter().copied().max()).max();
    let Some(highest) = highest.map(|index| index as usize) else { return Ok(Rows::First(0)) };
    if highest >= vertices {
        return Err(invalid!("index {highest} is past the last of its {vertices} vertices"));
    }
    if highest < corners.len() {
        return Ok(Rows::First(highest + 1));
    }
    let mut used = corners.to_vec();
    used.par_sort_unstable();
    used.dedup();
    let renumber = |corner: &mut u32| *corner = used.partition_point(|row| row < corner) as u32;
    corners.par_iter_mut().with_min_len(1 << 12).for_each(renumber);
    Ok(Rows::Listed(used))
}
