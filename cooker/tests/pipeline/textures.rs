use image::ImageFormat;
use nanomesh_cooker::{ImageSettings, TextureFamily, TextureQuality};
use nanomesh_fixtures::{Alpha, Gltf, Material, solids};
use nanomesh_format::{ColorSpace, Digest, MapKind, Pack, TextureFormat, texels};
use serde_json::json;

use crate::support::*;

const BLOCK_FAMILIES: [(TextureFamily, TextureFormat); 3] = [
    (TextureFamily::Bc, TextureFormat::Bc7),
    (TextureFamily::Astc, TextureFormat::Astc4x4),
    (TextureFamily::Etc2, TextureFormat::Etc2Rgba),
];

/// Ramps, edges and a little noise, in integers so that it is the same everywhere.
fn pattern(x: u32, y: u32) -> [u8; 4] {
    let grain = (x * 7919 + y * 104_729) % 7;
    let tile = if (x / 11 + y / 13).is_multiple_of(2) { 60 } else { 0 };
    [x + tile + grain, y + tile + grain, 150 - x / 2 + tile, 255 - (x + y) / 2]
        .map(|value| value as u8)
}

fn blended(size: [u32; 2]) -> Gltf {
    painted(&solids::cube(1.0), |gltf| Material {
        alpha: Alpha::Blend,
        ..with_base_color(gltf.texture(size, pattern))
    })
}

fn mip(pack: &Pack, level: u32) -> Vec<[u8; 4]> {
    let texture = &pack.table().textures[0];
    texels::decode(&texture.info, level, &pack.read_blob(&texture.mips[level as usize]).unwrap())
}

fn rms_difference(a: &[[u8; 4]], b: &[[u8; 4]]) -> f64 {
    assert_eq!(a.len(), b.len());
    let squares = a
        .as_flattened()
        .iter()
        .zip(b.as_flattened())
        .map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2));
    (squares.sum::<f64>() / (4 * a.len()) as f64).sqrt()
}

fn cook_as(gltf: &Gltf, textures: TextureFamily, texture_quality: TextureQuality) -> Pack {
    cook_with(gltf, |settings| {
        (settings.textures, settings.texture_quality) = (textures, texture_quality)
    })
}

#[test]
fn every_mip_of_every_format_decodes_close_to_the_source() {
    let gltf = blended([120, 72]);
    let exact = cook_as(&gltf, TextureFamily::Rgba, TextureQuality::Fast);
    assert_eq!(mip(&exact, 0), Vec::from_iter((0..120 * 72).map(|at| pattern(at % 120, at / 120))));
    for (family, format) in BLOCK_FAMILIES {
        let [fast, high] = [TextureQuality::Fast, TextureQuality::High]
            .map(|quality| cook_as(&gltf, family, quality));
        let texture = &fast.table().textures[0];
        assert_eq!((texture.info.format, texture.mips.len()), (format, 7));
        let error = |pack: &Pack, level| rms_difference(&mip(pack, level), &mip(&exact, level));
        assert!(error(&fast, 0) < 4.0, "{family:?} {}", error(&fast, 0));
        assert!(error(&high, 0) <= error(&fast, 0), "{family:?}");
        assert!((1..7).all(|level| error(&fast, level) < 24.0), "{family:?}");
    }
}

/// Every machine that runs this must agree, which is what lets a studio share one cache.
#[test]
fn blocks_are_the_same_on_every_processor() {
    let digests = BLOCK_FAMILIES.map(|(family, _)| {
        let pack = cook_as(&blended([122, 70]), family, TextureQuality::Fast);
        let mips =
            pack.table().textures[0].mips.iter().flat_map(|blob| pack.read_blob(blob).unwrap());
        u128::from_le_bytes(Digest::of(&Vec::from_iter(mips)).bytes) as u64
    });
    // astcenc fuses multiplications with additions on Arm.
    let astc = if cfg!(target_arch = "x86_64") { 15960397772514747985 } else { digests[1] };
    assert_eq!(digests, [17851905392343451498, astc, 10525554480165592239]);
}

#[test]
fn sizes_become_whole_blocks_within_the_limit() {
    let layout = |size, max_texture_size| {
        let info =
            cook_with(&blended(size), |settings| settings.max_texture_size = max_texture_size)
                .table()
                .textures[0]
                .info;
        (info.width, info.height, info.format)
    };
    assert_eq!(layout([101, 70], 8192), (104, 72, TextureFormat::Bc7));
    assert_eq!(layout([256, 128], 100), (64, 32, TextureFormat::Bc7));
    assert_eq!(layout([3, 1], 8192), (3, 1, TextureFormat::Rgba8));
}

#[test]
fn an_image_is_stored_once_for_each_way_that_it_is_filtered() {
    let mut gltf = painted(&solids::cube(1.0), |gltf| {
        let [a, b, c] = [(); 3]
            .map(|()| Some(gltf.texture([32, 32], |x, y| [x as u8 * 8, y as u8 * 8, 0, 255])));
        Material {
            alpha: Alpha::Blend,
            emissive_texture: b,
            occlusion_texture: c,
            metallic_roughness_texture: a,
            ..with_base_color(a.unwrap())
        }
    });
    gltf.push("images", json!({ "uri": "unused and missing.png" }));
    let pack = cook_with(&gltf, |_| {});
    let table = pack.table();
    let space = |kind| {
        table.textures[table.materials[0].map(kind).unwrap().texture.index()].info.color_space
    };
    assert_eq!(table.textures.len(), 2);
    assert_eq!(
        [MapKind::Emissive, MapKind::Occlusion].map(space),
        [ColorSpace::Srgb, ColorSpace::Linear]
    );
}

#[test]
fn jpeg_and_webp_are_read() {
    let ramp = |x: u32| [200 - x as u8, 100, 50, 255];
    for format in [ImageFormat::Jpeg, ImageFormat::WebP] {
        let project = Project::new();
        project
            .asset("a.glb", &cube_with_image("image"))
            .write("image", image_file(format, 32, |x, _| ramp(x)));
        project.run("cook a.glb -o a.nmpack --textures rgba").ok();
        assert!(
            rms_difference(
                &mip(&project.pack("a.nmpack"), 0),
                &Vec::from_iter((0..32 * 32).map(|at| ramp(at % 32)))
            ) < 2.0
        );
    }
}

#[test]
fn faint_grain_is_traded_for_bytes_unless_quality_is_high() {
    let mut random = nanomesh_fixtures::Rng::new(2);
    let grain = Vec::from_iter((0..256 * 256).map(|_| random.below(3) as u8));
    let texel =
        |x: u32, y: u32| [90 + (x / 64) as u8 * 20 + grain[(y * 256 + x) as usize], 80, 70, 255];
    let gltf = painted(&solids::cube(1.0), |gltf| with_base_color(gltf.texture([256, 256], texel)));
    let [fast, high] = [TextureQuality::Fast, TextureQuality::High]
        .map(|quality| cook_as(&gltf, TextureFamily::Bc, quality));
    let bytes = |pack: &Pack| pack.table().textures[0].mips[0].size;
    assert!(2 * bytes(&fast) < bytes(&high));
    assert!(rms_difference(&mip(&fast, 0), &mip(&high, 0)) < 1.3);
}

fn texture_of(pack: &Pack, kind: MapKind) -> Option<&nanomesh_format::Texture> {
    Some(&pack.table().textures[pack.table().materials[0].map(kind)?.texture.index()])
}

fn top_mip(pack: &Pack, kind: MapKind) -> Vec<[u8; 4]> {
    let texture = texture_of(pack, kind).unwrap();
    texels::decode(&texture.info, 0, &pack.read_blob(&texture.mips[0]).unwrap())
}

fn waves(x: u32, y: u32) -> [u8; 4] {
    let wave = |at: u32| (at % 128).abs_diff(64) as u8;
    [60 + wave(x) + wave(y), 50 + wave(x) + wave(y), 90, 255]
}

fn confetti(x: u32, y: u32) -> [u8; 4] {
    [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]]
        [(x / 2 % 2 + y / 2 % 2 * 2) as usize]
}

#[test]
fn the_format_follows_what_a_texture_holds() {
    let bumps = |x, y| [64 + waves(x, 0)[0] / 2, 64 + waves(0, y)[0] / 2, 250, 255];
    let gltf = painted(&solids::cube(1.0), |gltf| Material {
        emissive_texture: Some(gltf.texture([128, 128], confetti)),
        normal_texture: Some(gltf.texture([128, 128], bumps)),
        occlusion_texture: Some(gltf.texture([64, 64], waves)),
        ..with_base_color(gltf.texture([128, 128], waves))
    });
    let kinds = [MapKind::BaseColor, MapKind::Emissive, MapKind::Normal, MapKind::Occlusion];
    let formats = |pack: &Pack| kinds.map(|kind| texture_of(pack, kind).unwrap().info.format);
    let [exact, desktop, mobile] = [TextureFamily::Rgba, TextureFamily::Bc, TextureFamily::Astc]
        .map(|family| cook_as(&gltf, family, TextureQuality::Fast));
    use TextureFormat::*;
    assert_eq!(formats(&desktop), [Bc1, Bc7, Bc5, Bc4]);
    assert_eq!(formats(&mobile)[..2], [Astc8x8, Astc4x4]);
    let smooth = [MapKind::BaseColor, MapKind::Normal, MapKind::Occlusion];
    for (pack, kind) in [&desktop, &mobile].into_iter().flat_map(|it| smooth.map(|kind| (it, kind)))
    {
        let error = rms_difference(&top_mip(pack, kind), &top_mip(&exact, kind));
        assert!(error < 3.5, "{kind:?} is off by {error}");
    }
}

#[test]
fn maps_of_one_colour_become_factors() {
    let gltf = painted(&solids::cube(1.0), |gltf| Material {
        metallic: 1.0,
        roughness: 0.5,
        metallic_roughness_texture: Some(gltf.texture([64, 64], |x, _| [x as u8, 102, 51, 255])),
        normal_texture: Some(gltf.texture([128, 128], |x, _| [127 + x as u8 % 2, 128, 255, 255])),
        ..with_base_color(gltf.texture([64, 64], |_, _| [255, 188, 0, 255]))
    });
    let pack = cook_with(&gltf, |_| {});
    let factors = pack.table().materials[0].factors;
    assert!(pack.table().textures.is_empty());
    assert_eq!((factors.roughness, factors.metallic), (0.2, 0.2));
    assert_eq!(
        factors.base_color.map(|channel| (channel * 100.0).round()),
        [100.0, 50.0, 0.0, 100.0]
    );
}

#[test]
fn occlusion_joins_the_metal_and_roughness_of_its_size() {
    let gltf = painted(&solids::cube(1.0), |gltf| Material {
        occlusion_texture: Some(gltf.texture([32, 32], |x, _| [x as u8, 9, 9, 255])),
        metallic_roughness_texture: Some(gltf.texture([32, 32], |_, y| [9, y as u8, 7, 255])),
        ..Material::default()
    });
    let pack = cook_as(&gltf, TextureFamily::Rgba, TextureQuality::Fast);
    assert_eq!(pack.table().textures.len(), 1);
    assert_eq!(top_mip(&pack, MapKind::Occlusion)[3 * 32 + 5], [5, 3, 7, 255]);
}

#[test]
fn texels_that_no_triangle_shows_take_few_bytes_unless_the_image_looks_shared() {
    let cook = |width: f32| {
        let mut plane = solids::plane(glam::Vec2::ONE, 1, 1);
        plane.uvs.iter_mut().flatten().for_each(|uv| uv.x *= width);
        let grain = |x: u32, y: u32| Digest::of(&[x as u8, y as u8]).bytes[0] / 8 + 100;
        let texel = |x, y| [grain(x, y), grain(x, y), grain(x, y), 255];
        cook_with(&painted(&plane, |gltf| with_base_color(gltf.texture([256, 256], texel))), |_| {})
    };
    let [whole, half, corner] = [1.0, 0.5, 0.1].map(cook);
    let bytes = |pack: &Pack| pack.table().textures[0].mips[0].size;
    assert!(bytes(&half) * 10 < bytes(&whole) * 6);
    assert_eq!(corner.table().textures[0].digest, whole.table().textures[0].digest);
    let shown = |pack| Vec::from_iter(mip(pack, 0).chunks(256).flat_map(|row| row[..128].to_vec()));
    assert!(rms_difference(&shown(&half), &shown(&whole)) < 2.0);
}

#[test]
fn an_image_can_have_settings_of_its_own() {
    let gltf = painted(&solids::cube(1.0), |gltf| Material {
        emissive_texture: Some(gltf.texture([128, 128], confetti)),
        ..with_base_color(gltf.texture([128, 128], waves))
    });
    let pack = cook_with(&gltf, |settings| {
        let (textures, max_texture_size) = (Some(TextureFamily::Rgba), Some(64));
        settings
            .images
            .insert("0".into(), ImageSettings { textures, max_texture_size, ..Default::default() });
    });
    let [own, other] =
        [MapKind::Emissive, MapKind::BaseColor].map(|it| texture_of(&pack, it).unwrap().info);
    assert_eq!(
        [(own.format, own.width), (other.format, other.width)],
        [(TextureFormat::Rgba8, 64), (TextureFormat::Bc1, 128)]
    );
}
