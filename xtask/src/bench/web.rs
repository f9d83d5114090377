//! The browser: what a page downloads, what it waits for, and how true its picture is.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};
use flate2::{Compression, write::GzEncoder};

use super::report::{Target::AtMost, check};
use super::{dragon, files};
use crate::{shell, web};

#[derive(clap::Args)]
pub struct Options {
    /// Packs to measure beside the dragon
    #[arg(value_name = "PACK")]
    packs: Vec<std::path::PathBuf>,
    /// The pictures' size
    #[arg(long, value_name = "WxH", default_value = "640x360")]
    size: String,
}

/// What `measure.js` prints.
#[derive(serde::Deserialize)]
struct Visit {
    first_bytes: f64,
    round_trips: f64,
    settled_bytes: f64,
    requests: u32,
    difference: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let site = web::site()?;
    let bytes = gzipped(&site)? + gzipped(&site.join("nanomesh"))?;
    check("wasm and JavaScript, each file under gzip -9", bytes as f64 / 1e6, " MB", AtMost(1.5));
    let dragon = files::cooked(&dragon::glb(1)?)?;
    for pack in [&dragon].into_iter().chain(&options.packs) {
        println!("{}", pack.file_name().unwrap_or_default().display());
        let Visit { first_bytes, round_trips, settled_bytes, requests, difference } =
            visit(pack, &options.size)?;
        if *pack == dragon {
            check("fetched before the first picture", first_bytes / 1e3, " kB", AtMost(100.0));
            check("round trips for that", round_trips, "", AtMost(3.0));
        } else {
            println!("  first picture: {:.0} kB in {round_trips} round trips", first_bytes / 1e3);
        }
        println!("  settled: {:.0} kB in {requests} requests", settled_bytes / 1e3);
        check("mean difference from the native picture", difference, "/255", AtMost(2.0));
    }
    Ok(())
}

fn gzipped(folder: &Path) -> Result<usize> {
    let mut total = 0;
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "js" || it == "wasm") {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(&std::fs::read(path)?)?;
            total += encoder.finish()?.len();
        }
    }
    Ok(total)
}

fn visit(pack: &Path, size: &str) -> Result<Visit> {
    let mut node = web::node()?;
    node.arg("tests/measure.js").arg(std::path::absolute(pack)?).arg(size);
    node.env("NANOMESH_VIEW", shell::binary("nanomesh-view")?).stderr(Stdio::inherit());
    let output = node.output()?;
    ensure!(output.status.success(), "the browser could not show {}", pack.display());
    Ok(serde_json::from_slice(&output.stdout)?)
}
