// Which draw or dispatch shades a pixel. With the flag `batched`, several classes of materials may
// share one, and each has its own layer in the banks of textures.

import package::lists::{id_index, visible};
import package::scene::materials;
import package::types::{LAYER_BITS, Tiling};

var<uniform> tiling: Tiling;
var<storage> bin_places: array<u32>;

fn place(material: u32) -> u32 {
    @if(batched) {
        return bin_places[materials[material].shade_bin];
    }
    @if(!batched) {
        return materials[material].shade_bin << LAYER_BITS;
    }
}

// The sky's is 0.
fn shade_bin(id: u32) -> u32 {
    if id == 0u {
        return 0u;
    }
    return place(visible[id_index(id)].material) >> LAYER_BITS;
}

fn material_layer(material: u32) -> u32 {
    return place(material) & ((1u << LAYER_BITS) - 1u);
}
