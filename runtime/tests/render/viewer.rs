//! `nanomesh-view` with no window.
#![cfg(feature = "viewer")]

use assert_cmd::Command;
use glam::Vec3;
use nanomesh_fixtures::{Gltf, character, solids};
use serde_json::Value;
use tempfile::TempDir;

use crate::rig::{ROCK, cook, open};

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cube.nmpack"), cook(&Gltf::of(&solids::cube(1.0)))).unwrap();
    folder
}

fn view(folder: &TempDir, arguments: &str) -> assert_cmd::assert::Assert {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nanomesh-view"));
    command
        .current_dir(folder)
        .args(["--baseline", "--size", "33x33"])
        .args(arguments.split(' '))
        .assert()
}

fn exr(folder: &TempDir, arguments: &str) -> Vec<Vec3> {
    view(folder, &format!("{arguments} --screenshot out.exr")).success();
    image::open(folder.path().join("out.exr"))
        .unwrap()
        .into_rgb32f()
        .pixels()
        .map(|pixel| pixel.0.into())
        .collect()
}

#[test]
fn a_bare_pack_is_framed_and_lit() {
    let folder = folder();
    let output =
        view(&folder, "cube.nmpack --grid 2 --gi off --screenshot out.png --json").success();
    let report: Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    assert_eq!((&report["instances"], &report["triangles_rasterized"]), (&4.into(), &48.into()));
    assert!(report["resident_bytes"].as_u64() > Some(0));
    let picture = image::open(folder.path().join("out.png")).unwrap().into_rgb8();
    assert!(picture[(0, 0)] != picture[(16, 16)] && picture[(0, 0)][2] > 40);
}

#[test]
fn an_exr_holds_distances_and_zero_where_nothing_is() {
    let pixels = exr(&folder(), "cube.nmpack --view depth --eye -7,0,0 --target 0,0,0 --fov 20");
    assert!(pixels[16 * 33 + 16].abs_diff_eq(Vec3::splat(6.5), 1e-4) && pixels[0] == Vec3::ZERO);
}

#[test]
fn a_scene_file_places_packs_and_flags_win_over_it() {
    let (folder, scene) = (
        folder(),
        r#"
        camera = { eye = [0, 0, 9], target = [0, 0, 0], height = 33 }
        settings = { pixel_error = 2, lod_curve = { points = [[0, 1], [9, 2]] }, lighting = { gi = "off" } }
        light = [{ kind = "spot", position = [0, 5, 0], intensity = 10, angles = [10, 20] }]
        [[instance]]
        pack = "../cube.nmpack"
        translation = [0, 0, 1]
        rotation = [0, 90, 0]
        scale = [4, 3, 5]"#,
    );
    std::fs::create_dir(folder.path().join("scenes")).unwrap();
    std::fs::write(
        folder.path().join("scenes/one.toml"),
        format!("\u{feff}{}", scene.replace('\n', "\r\n")),
    )
    .unwrap();
    for (flags, distance) in [("", 6.0), (" --eye 0,0,19", 16.0)] {
        let pixels = exr(&folder, &format!("scenes/one.toml --view depth{flags}"));
        assert_eq!(pixels.iter().filter(|pixel| (pixel.x - distance).abs() < 1e-3).count(), 15);
    }
}

#[test]
fn a_clip_is_chosen_by_name_or_index() {
    let folder = folder();
    std::fs::write(folder.path().join("figure.nmpack"), cook(&character::character(2000, 2)))
        .unwrap();
    let [first, second] = ["--time 0.5", "--time 0.5 --animation 1"]
        .map(|flags| exr(&folder, &format!("figure.nmpack --view depth {flags}")));
    assert!(first != second);
    let refused = view(&folder, "figure.nmpack --animation run --json").code(1);
    assert!(
        String::from_utf8_lossy(&refused.get_output().stderr).contains(r#"["clip 0", "clip 1"]"#)
    );
}

#[test]
fn bad_input_is_named_and_writes_no_picture() {
    let (folder, mut damaged) = (folder(), ROCK.to_vec());
    let pack = open(&ROCK);
    damaged[(pack.table_size() + pack.table().pages[1].blob.offset) as usize] ^= 1;
    let files = [
        ("damaged.nmpack", &damaged[..]),
        ("short.nmpack", &ROCK[..999]),
        ("typo.toml", b"[camera]\neyes = 1"),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let cases = [
        ("missing.nmpack", 1, "missing.nmpack: "),
        ("short.nmpack", 1, "short.nmpack: damaged pack: it is truncated"),
        (
            "damaged.nmpack --pixel-error 0",
            1,
            "damaged.nmpack: damaged pack: wrong checksum of page 1",
        ),
        ("typo.toml", 1, "unknown field `eyes`"),
        ("model.glb", 1, "nanomesh cook"),
        ("cube.nmpack --eye 1,2", 2, "three numbers"),
        ("cube.nmpack --eye 1,2,3 --target 1,2,3", 1, "the same point"),
        ("cube.nmpack --culling maybe", 2, "on, off"),
    ];
    for (arguments, code, message) in cases {
        let output =
            view(&folder, &format!("{arguments} --view depth --screenshot out.png")).code(code);
        let stderr = String::from_utf8_lossy(&output.get_output().stderr);
        assert!(stderr.contains(message) && !folder.path().join("out.png").exists(), "{stderr}");
    }
}

#[test]
fn a_pack_at_map_coordinates_looks_as_its_twin_does() {
    let folder = folder();
    let [near, far] = [glam::DVec3::ZERO, crate::origin::SITE].map(|site| {
        std::fs::write(folder.path().join("posts.nmpack"), cook(&crate::origin::posts(site)))
            .unwrap();
        let [eye, target] =
            [3.0, 0.0].map(|back| format!("{},{},{}", site.x + 0.1, site.y + 0.4, site.z + back));
        exr(&folder, &format!("posts.nmpack --view depth --eye={eye} --target={target}"))
    });
    assert!(near.iter().filter(|pixel| pixel.x > 0.0).count() > 80);
    assert!(near.iter().zip(far).all(|(near, far)| near.abs_diff_eq(far, 1e-4)));
}

#[test]
fn a_variant_is_chosen_by_a_scene_file_or_a_flag() {
    let folder = folder();
    std::fs::write(folder.path().join("seasons.nmpack"), crate::variants::seasons()).unwrap();
    let scene = "instance = [{ pack = 'seasons.nmpack', variant = 'spring' }]";
    std::fs::write(folder.path().join("scene.toml"), scene).unwrap();
    for (flag, upper, lower) in [("", Vec3::Y, Vec3::X), (" --variant 1", Vec3::X, Vec3::Z)] {
        let pixels =
            exr(&folder, &format!("scene.toml --view albedo --eye 0,0,3 --target 0,0,0{flag}"));
        assert_eq!([pixels[12 * 33 + 16], pixels[20 * 33 + 16]], [upper, lower]);
    }
    let refused = view(&folder, "seasons.nmpack --variant autumn --screenshot out.png").code(1);
    let message = String::from_utf8_lossy(&refused.get_output().stderr).into_owned();
    assert!(["seasons.nmpack", "autumn", "winter"].iter().all(|word| message.contains(word)));
}
