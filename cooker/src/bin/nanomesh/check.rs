//! `nanomesh verify` and `export`.

use std::path::{Path, PathBuf};

use clap::Args;
use nanomesh_cooker::internals::counted;
use nanomesh_cooker::{Config, export, stats, verify};
use nanomesh_format::Pack;
use rayon::prelude::*;

use crate::console::Console;
use crate::{Verdict, WrongCall};

/// Tells an exported cut from a source that has the same name.
const GENERATOR: &[u8] = br#""generator":"nanomesh""#;

/// Check packs' checksums and every rule of their hierarchies
#[derive(Args)]
#[command(
    after_help = "Examples:\n  nanomesh verify packs\n  nanomesh verify dragon.nmpack --source dragon.glb"
)]
pub struct Verify {
    /// Packs, or folders of packs
    #[arg(required = true, value_name = "PACK_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Also measure each level's distance from the glTF that the pack was cooked from
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// The folder that the source's URIs may read from
    #[arg(long, value_name = "DIR", requires = "source")]
    asset_root: Option<PathBuf>,
}

/// Write one cut of a pack's default scene as GLB
#[derive(Args)]
#[command(after_help = "Example:\n  nanomesh export dragon.nmpack --error 0.001 -o cut.glb")]
pub struct Export {
    /// The pack
    pack: PathBuf,
    /// The largest geometric error, in world units; 0 gives the source triangles
    #[arg(long, value_name = "E", value_parser = distance, allow_negative_numbers = true)]
    error: f32,
    /// The .glb file to write
    #[arg(short, long, value_name = "CUT.glb")]
    output: PathBuf,
}

fn distance(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&error| error >= 0.0).ok_or("expected a distance of 0 or more")
}

impl Verify {
    pub fn run(&self, console: &Console) -> Verdict {
        let packs: Vec<_> = self.paths.iter().flat_map(|path| stats::find_packs(path)).collect();
        if self.source.is_some() && packs.len() > 1 {
            return Err(WrongCall(format!(
                "--source is for one pack, but there are {}",
                packs.len()
            ))
            .into());
        }
        let results: Vec<_> = packs.into_par_iter().map(|path| self.check(&path?)).collect();
        for result in &results {
            match result {
                Ok(lines) => lines.iter().for_each(|line| console.done(line)),
                Err(error) => console.error(error),
            }
        }
        Ok(results.iter().all(Result::is_ok))
    }

    /// What to print for a pack that passes.
    fn check(&self, path: &Path) -> anyhow::Result<Vec<String>> {
        let pack = Pack::open(path)?;
        verify::verify(&pack)?;
        let mut lines = vec![format!("{}: ok", path.display())];
        let Some(source) = &self.source else { return Ok(lines) };
        let mut settings = Config::discover(source)?.settings_for(source);
        settings.asset_root = self.asset_root.clone().or(settings.asset_root);
        lines.extend(verify::against_source(&pack, source, &settings)?.iter().map(|distance| {
            let verify::LevelDistance { geometry, level, claimed, measured, .. } = distance;
            format!(
                "  geometry {} level {level}: distance {measured:.3e}, error {claimed:.3e}",
                geometry.0
            )
        }));
        Ok(lines)
    }
}

impl Export {
    pub fn run(&self, console: &Console) -> Verdict {
        if !self.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("glb")) {
            return Err(WrongCall(format!("{} must end in .glb", self.output.display())).into());
        }
        let is_export = |glb: Vec<u8>| {
            glb.is_empty() || glb.windows(GENERATOR.len()).any(|text| text == GENERATOR)
        };
        if self.output.is_file() && !std::fs::read(&self.output).is_ok_and(is_export) {
            anyhow::bail!(
                "{} exists and is not an exported cut, so it is left alone",
                self.output.display()
            );
        }
        let triangles = export::export(&Pack::open(&self.pack)?, self.error, &self.output)?;
        console.done(format_args!("{}: {}", self.output.display(), counted(triangles, "triangle")));
        Ok(true)
    }
}
