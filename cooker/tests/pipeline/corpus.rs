//! Real files from many exporters.

use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use nanomesh_cooker::Settings;
use nanomesh_cooker::stats::PackStats;
use nanomesh_format::texels;
use rayon::prelude::*;

use crate::support::*;

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus")
}

fn check_row(row: &str) -> Result<(), Box<dyn std::error::Error>> {
    let cells: Vec<_> = row.split('\t').collect();
    let pack = nanomesh_cooker::cook(corpus().join(cells[0]), &Settings::default())?.open()?;
    nanomesh_cooker::verify::verify(&pack)?;
    let stats = PackStats::of(&pack);
    if (stats.source_triangles, stats.drawn_triangles) != (cells[1].parse()?, cells[2].parse()?) {
        return Err(
            format!("{} stored, {} drawn", stats.source_triangles, stats.drawn_triangles).into()
        );
    }
    let Ok(numbers) = cells[3..].iter().map(|cell| cell.parse()).collect::<Result<Vec<f32>, _>>()
    else {
        return Ok(());
    };
    let (min, max) = (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]));
    let tolerance = 1e-4 * min.distance(max);
    let agrees = min.abs_diff_eq(stats.bounds.min.into(), tolerance)
        && max.abs_diff_eq(stats.bounds.max.into(), tolerance);
    if agrees { Ok(()) } else { Err(format!("{:?}", stats.bounds).into()) }
}

#[test]
#[ignore = "needs ../shared"]
fn every_file_cooks_and_verifies_with_its_counts_and_bounds() {
    let table = fs::read_to_string(corpus().join("expected.tsv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).collect();
    let wrong: Vec<_> = rows
        .par_iter()
        .filter_map(|row| Some(format!("{row}: {}", check_row(row).err()?)))
        .collect();
    assert!(rows.len() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn invalid_files_fail_by_name_or_lose_only_the_faulty_part() {
    let project = Project::new();
    let folder = corpus().join("invalid");
    let run = Run::of(project.command(NANOMESH, &["cook", "-o", "out", "--json"]).arg(folder))
        .exits(1, &[]);
    let causes = [
        ("index_buffer_oob", "past the last"),
        ("invalid_length", "has only"),
        ("invalid_magic", "not a glTF"),
        ("invalid_version", "only glTF 2.0"),
        ("node_loop", "cycle"),
        ("only_bin", "no JSON"),
        ("truncated", "truncated"),
        ("unresolved", "does not exist"),
        ("Compatibility_04", "glTF 2.1"),
        ("Compatibility_05", "FAKE_materials_quantumRendering"),
    ];
    let report = run.json();
    assert_eq!(report["assets"].as_array().unwrap().len(), 20);
    for asset in report["assets"].as_array().unwrap() {
        let input = asset["input"].as_str().unwrap();
        match causes.iter().find(|(name, _)| input.contains(name)) {
            Some((_, cause)) => assert_mentions(&asset["error"].to_string(), &[input, cause]),
            None => assert!(
                asset["status"] == "cooked" || asset["error"].to_string().contains(input),
                "{asset}"
            ),
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn ktx2_images_match_their_png_fallbacks() {
    let (project, folder) = (Project::new(), corpus().join("conformance/FrankaLinkKtx2"));
    let texels = ["link5_color.ktx2", "link5_color.png"].map(|name| {
        project
            .write(name, fs::read(folder.join(name)).unwrap())
            .asset("a.glb", &cube_with_image(name));
        project.run("cook a.glb -o a.nmpack --max-texture-size 64 --textures rgba").ok();
        let pack = project.pack("a.nmpack");
        let texture = &pack.table().textures[0];
        texels::decode(&texture.info, 0, &pack.read_blob(&texture.mips[0]).unwrap())
            .into_flattened()
    });
    let difference: usize =
        texels[0].iter().zip(&texels[1]).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(difference < 3 * texels[0].len());
}
