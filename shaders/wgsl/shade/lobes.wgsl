// Evaluates what glTF's extensions add to a material. Each of the flags `clearcoat`, `sheen`,
// `transmission`, `diffuse_transmission` and `volume` compiles one in, and each map has its flag too.

import package::maps::{
    clearcoat_map, clearcoat_normal_map, clearcoat_roughness_map, diffuse_transmission_color_map,
    diffuse_transmission_map, sheen_color_map, sheen_roughness_map, thickness_map, transmission_map,
};
import package::scene::{instances, materials};
import package::shade::material::{Sample, lookup_at, map_uv, mapped_normal};
import package::shade::surface::{Surface, Uv};
import package::types::{
    MAP_CLEARCOAT, MAP_CLEARCOAT_NORMAL, MAP_CLEARCOAT_ROUGHNESS, MAP_DIFFUSE_TRANSMISSION,
    MAP_DIFFUSE_TRANSMISSION_COLOR, MAP_SHEEN_COLOR, MAP_SHEEN_ROUGHNESS, MAP_THICKNESS, MAP_TRANSMISSION,
};
import package::voxel::paint_of;

// At one point. All zero is a material that has none.
struct Lobes {
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal: vec3f,
    sheen: vec3f,
    sheen_roughness: f32,
    // The share of the diffuse lobe that the next two take.
    diverted: f32,
    // What passes straight through and what is diffused through, of the light that the dielectric
    // does not reflect.
    transmitted: vec3f,
    diffused: vec3f,
    transmitted_roughness: f32,
    // In world units.
    thickness: f32,
}

// Sheen is a ring on the outline below this, which its fitted masking no longer describes.
const SMOOTHEST_SHEEN = 0.07;

fn sample_lobes(surface: Surface, sample: Sample) -> Lobes {
    let material = &materials[surface.material];
    var lobes = Lobes();
    var uv: Uv;
    @if(clearcoat || sheen || transmission || diffuse_transmission) let lookup = lookup_at(surface);
    @if(clearcoat) {
        let factors = material.clearcoat;
        lobes.clearcoat = factors.x;
        lobes.clearcoat_roughness = factors.y;
        lobes.clearcoat_normal = surface.normal;
        @if(clearcoat_map) {
            uv = map_uv(lookup, MAP_CLEARCOAT);
            lobes.clearcoat *= clearcoat_map(lookup.layer, uv.at, uv.dx, uv.dy).r;
        }
        @if(clearcoat_roughness_map) {
            uv = map_uv(lookup, MAP_CLEARCOAT_ROUGHNESS);
            lobes.clearcoat_roughness *= clearcoat_roughness_map(lookup.layer, uv.at, uv.dx, uv.dy).g;
        }
        @if(clearcoat_normal_map) {
            uv = map_uv(lookup, MAP_CLEARCOAT_NORMAL);
            lobes.clearcoat_normal = mapped_normal(surface, uv, clearcoat_normal_map(lookup.layer, uv.at, uv.dx, uv.dy), factors.z);
        }
    }
    @if(sheen) {
        var sheen = material.sheen;
        @if(sheen_color_map) {
            uv = map_uv(lookup, MAP_SHEEN_COLOR);
            sheen *= vec4f(sheen_color_map(lookup.layer, uv.at, uv.dx, uv.dy).rgb, 1.0);
        }
        @if(sheen_roughness_map) {
            uv = map_uv(lookup, MAP_SHEEN_ROUGHNESS);
            sheen.a *= sheen_roughness_map(lookup.layer, uv.at, uv.dx, uv.dy).a;
        }
        lobes.sheen = sheen.rgb;
        lobes.sheen_roughness = clamp(sheen.a, SMOOTHEST_SHEEN, 1.0);
    }
    @if(diffuse_transmission) {
        var diffused = material.diffuse_transmission;
        @if(diffuse_transmission_map) {
            uv = map_uv(lookup, MAP_DIFFUSE_TRANSMISSION);
            diffused.a *= diffuse_transmission_map(lookup.layer, uv.at, uv.dx, uv.dy).a;
        }
        @if(diffuse_transmission_color_map) {
            uv = map_uv(lookup, MAP_DIFFUSE_TRANSMISSION_COLOR);
            diffused *= vec4f(diffuse_transmission_color_map(lookup.layer, uv.at, uv.dx, uv.dy).rgb, 1.0);
        }
        lobes.diverted = diffused.a;
        lobes.diffused = diffused.rgb * diffused.a;
    }
    @if(transmission) {
        var share = material.transmission;
        @if(transmission_map) {
            uv = map_uv(lookup, MAP_TRANSMISSION);
            share *= transmission_map(lookup.layer, uv.at, uv.dx, uv.dy).r;
        }
        lobes.diverted = mix(lobes.diverted, 1.0, share);
        lobes.diffused *= 1.0 - share;
        lobes.transmitted = sample.base_color.rgb * share;
        // Facets bend light less as the index nears that of air.
        lobes.transmitted_roughness = saturate(sample.roughness) * saturate(2.0 * material.clearcoat.w - 2.0);
    }
    var left = vec3f(1.0 - saturate(sample.metallic));
    @if(volume) {
        let volume = material.volume;
        lobes.thickness = volume.w * instances[surface.cluster.instance].scale;
        @if(thickness_map) {
            uv = map_uv(lookup, MAP_THICKNESS);
            lobes.thickness *= thickness_map(lookup.layer, uv.at, uv.dx, uv.dy).g;
        }
        left *= exp2(-volume.rgb * lobes.thickness);
    }
    lobes.transmitted *= left;
    lobes.diffused *= left;
    return lobes;
}

fn voxel_lobes(surface: Surface, sample: Sample) -> Lobes {
    var lobes = Lobes();
    @if(diffuse_transmission) {
        lobes.diverted = paint_of(surface.cluster, surface.indices.x).translucency;
        lobes.diffused = sample.base_color.rgb * lobes.diverted * (1.0 - sample.metallic);
    }
    return lobes;
}

// In half floats, as the base material waits. The normal is mostly the base's, and then takes no room.
struct PackedLobes {
    clearcoat_normal: vec3f,
    thickness: f32,
    words: array<u32, 7>,
}

fn pack_lobes(it: Lobes) -> PackedLobes {
    return PackedLobes(it.clearcoat_normal, it.thickness, array(
        pack2x16float(vec2f(it.clearcoat, it.clearcoat_roughness)),
        pack2x16float(it.sheen.rg), pack2x16float(vec2f(it.sheen.b, it.sheen_roughness)),
        pack2x16float(it.transmitted.rg), pack2x16float(vec2f(it.transmitted.b, it.transmitted_roughness)),
        pack2x16float(it.diffused.rg), pack2x16float(vec2f(it.diffused.b, it.diverted)),
    ));
}

fn unpack_lobes(packed: PackedLobes) -> Lobes {
    let coat = unpack2x16float(packed.words[0]);
    let sheen = vec4f(unpack2x16float(packed.words[1]), unpack2x16float(packed.words[2]));
    let transmitted = vec4f(unpack2x16float(packed.words[3]), unpack2x16float(packed.words[4]));
    let diffused = vec4f(unpack2x16float(packed.words[5]), unpack2x16float(packed.words[6]));
    return Lobes(
        coat.x, coat.y, packed.clearcoat_normal, sheen.rgb, sheen.a, diffused.a, transmitted.rgb, diffused.rgb,
        transmitted.a, packed.thickness,
    );
}
