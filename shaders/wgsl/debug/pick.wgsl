// Describes what lies under one pixel.

import package::lists::{id_index, id_triangle, visible};
import package::scene::load_group;
import package::shade::surface::{surface_at, visibility};
import package::types::{Picked, NONE};
import package::view::view;

var<uniform> picked_pixel: vec2u;
var<storage, read_write> picked: Picked;

@compute @workgroup_size(1)
fn main() {
    picked.instance = NONE;
    let id = textureLoad(visibility, min(picked_pixel, view.size - 1u), 0).x;
    if id == 0u || any(picked_pixel >= view.size) {
        return;
    }
    let entry = visible[id_index(id)];
    let group = load_group(entry.instance, entry.member >> 8u);
    let surface = surface_at(id, picked_pixel);
    picked = Picked(
        surface.position, entry.instance, surface.normal, entry.material,
        group.first_cluster + (entry.member & 0xffu), id_triangle(id), group.level, group.page,
    );
}
