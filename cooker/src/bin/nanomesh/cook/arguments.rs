//! The flags of `nanomesh cook`.

use std::path::PathBuf;

use clap::Args;
use nanomesh_cooker::{Batch, Preset, TextureFamily, TextureQuality};
use nanomesh_cooker::{MergeCoefficient, Partitioner};
use serde::Serialize;

use crate::WrongCall;

const EXAMPLES: &str = "\
Examples:
  nanomesh cook dragon.glb -o dragon.nmpack
  nanomesh cook assets -o packs --preset mobile --cache ~/.cache/nanomesh
  nanomesh cook hero.glb -o hero.nmpack --animations walk.glb run.glb
  nanomesh cook tiles -o packs --lock-borders --set weights.normal=1 --watch";

/// Cook glTF files, or folders of them, into packs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Cook {
    /// .gltf or .glb files, and folders to search for them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A pack's path if it ends in .nmpack, else a folder that mirrors the inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The settings file [default: the nanomesh.toml nearest above each asset]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Let URIs name these files and no others, whatever the asset root
    #[arg(long, num_args = 0.., value_name = "FILE")]
    only_files: Option<Vec<PathBuf>>,
    /// Cook everything, even what is up to date or cached
    #[arg(long)]
    force: bool,
    /// Remove the packs whose sources have been renamed or deleted
    #[arg(long, conflicts_with = "no_state")]
    prune: bool,
    /// Print the outcome as JSON
    #[arg(long)]
    pub json: bool,
    /// Keep running, and cook again whatever is saved
    #[arg(long)]
    pub watch: bool,
    /// Write the files that each pack depends on, for Make or Ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Keep encoded textures and whole packs here; checkouts and processes may share it
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Trim the cache to this size [default: 8192]
    #[arg(long, value_name = "MIB")]
    cache_mib: Option<u32>,
    /// Hold assets back while those in flight may need this much memory [default: 4096]
    #[arg(long, value_name = "MIB")]
    memory_mib: Option<u32>,
    /// Write nothing but the packs: no .nanomesh folder, so no incremental builds
    #[arg(long)]
    no_state: bool,
    #[command(flatten, next_help_heading = "Settings, which win over nanomesh.toml")]
    settings: SettingFlags,
    /// Any key of nanomesh.toml, with a TOML value: weights.uv=2
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// Each is named as its key in `nanomesh.toml`.
#[derive(Args, Serialize)]
struct SettingFlags {
    /// The class of device to cook for [default: desktop]
    #[arg(long)]
    preset: Option<Preset>,
    /// How fast levels shrink: a base such as 2, or a factor per merge such as 2,2,4 [default: 2]
    #[arg(long, value_name = "B")]
    merge_coefficient: Option<MergeCoefficient>,
    /// What groups neighbouring clusters [default: meshopt]
    #[arg(long)]
    partitioner: Option<Partitioner>,
    /// Keep open borders at every level, so that tiles meet without a seam
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    lock_borders: Option<bool>,
    /// The quantization step of every mesh, for packs that abut
    #[arg(long, value_name = "STEP")]
    position_step: Option<f64>,
    /// The GPU format of textures [default: bc]
    #[arg(long, value_name = "FORMAT")]
    textures: Option<TextureFamily>,
    /// The effort of the texture encoder [default: fast]
    #[arg(long, value_name = "QUALITY")]
    texture_quality: Option<TextureQuality>,
    /// Halve larger images until they fit [default: 8192]
    #[arg(long, value_name = "TEXELS")]
    max_texture_size: Option<u32>,
    /// Add the clips of these glTF files, matched by joint name
    #[arg(long, num_args = 1.., value_name = "FILE")]
    animations: Option<Vec<PathBuf>>,
    /// Let URIs read any file in this folder, and none outside it
    #[arg(long, value_name = "DIR")]
    asset_root: Option<PathBuf>,
}

impl Cook {
    pub fn batch(&self) -> Result<Batch, WrongCall> {
        let flags =
            toml::Table::try_from(&self.settings).map_err(|error| WrongCall(error.to_string()))?;
        let flags = flags.iter().map(|(key, value)| format!("{key} = {value}"));
        let mut batch = Batch::new(&self.inputs, &self.output);
        batch.config = self.config.clone();
        batch.settings = self.set.iter().cloned().chain(flags).collect();
        batch.only_files = self.only_files.clone();
        batch.prune = self.prune;
        batch.force = self.force;
        batch.incremental = !self.no_state;
        batch.touch = self.depfile.is_some();
        batch.cache = self.cache.clone();
        batch.cache_bytes = self.cache_mib.map_or(batch.cache_bytes, |mib| u64::from(mib) << 20);
        batch.memory_bytes = self.memory_mib.map_or(batch.memory_bytes, |mib| u64::from(mib) << 20);
        if self.memory_mib.is_some() {
            // Freed pages are otherwise kept for a while, which on many threads adds half to the
            // peak. Giving them back at once costs up to a fifth more time.
            mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        }
        Ok(batch)
    }
}
