//! `nanomesh.toml`, and the flags that win over it.

use std::io;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::layer::{Layer, Mistake, check_keys, flatten};
use super::{Preset, Settings};
use crate::{text, walk};

const FILE_NAME: &str = "nanomesh.toml";
/// The search for a file that a glob matches gives up after so many entries, since a build system
/// may cook each asset of a large tree in a call of its own.
const MAX_SEARCHED: usize = 10_000;

/// A glob of an override that matches no glTF file, which is most likely a slip.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: the override's glob {glob:?} matches no .gltf or .glb file", config.display())]
#[non_exhaustive]
pub struct UnmatchedGlob {
    /// The settings file.
    pub config: PathBuf,
    /// The glob as it is written there.
    pub glob: String,
}

#[derive(Clone, Debug)]
struct Pattern {
    written: String,
    matcher: GlobSet,
}

impl Pattern {
    /// `asset` is absolute, and `folder` is the one that globs start from.
    fn matches(&self, asset: &Path, folder: &Path) -> bool {
        self.matcher.is_match(asset.strip_prefix(folder).unwrap_or(asset))
    }
}

/// Why settings cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file has a mistake.
    #[error("{}:{line}: {message}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// Counted from 1.
        line: usize,
        /// What is wrong.
        message: String,
    },
    /// A file that was found, and not named, sets `asset_root` outside its own folder.
    #[error("{}: asset_root is not a folder within this file's own; to trust it, name the file with --config", .0.display())]
    ForeignRoot(PathBuf),
    /// A setting given outside a file is wrong.
    #[error("{0}")]
    Setting(String),
}

/// The settings of every asset of a project.
///
/// From weakest to strongest: the built-in preset, the file's top level, its table for the preset,
/// each matching override in order, and what was [`set`](Self::set).
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The file, and the folder that its globs start from.
    origin: Option<(PathBuf, PathBuf)>,
    base: Layer,
    desktop: Layer,
    mobile: Layer,
    overrides: Vec<(Vec<Pattern>, Layer)>,
    flags: Layer,
}

impl Config {
    /// Reads a settings file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let text =
            text::read(path).map_err(|cause| ConfigError::Read { path: path.to_owned(), cause })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let config = Self::parse(&text, folder).map_err(|Mistake { offset, message }| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            ConfigError::File { path: path.to_owned(), line, message }
        })?;
        Ok(Self { origin: Some((path.to_owned(), absolute(folder))), ..config })
    }

    /// Reads the `nanomesh.toml` nearest above `input`, or else the one in the working folder.
    /// With neither, the defaults apply.
    pub fn discover(input: impl AsRef<Path>) -> Result<Self, ConfigError> {
        Self::locate(input.as_ref())
            .map_or_else(|| Ok(Self::default()), |path| Self::load_found(&path))
    }

    /// The file that [`discover`](Self::discover) reads.
    pub(crate) fn locate(input: &Path) -> Option<PathBuf> {
        let input = absolute(input);
        let folders = input.ancestors().chain([Path::new("")]);
        folders.map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
    }

    /// A file that nobody named may have come with a download, so it opens only its own folder.
    pub(crate) fn load_found(path: &Path) -> Result<Self, ConfigError> {
        let config = Self::load(path)?;
        let home = crate::atomic::folder_of(path).canonicalize().ok();
        let is_inside = |root: &Path| {
            root.canonicalize()
                .ok()
                .zip(home.as_ref())
                .is_some_and(|(root, home)| root.starts_with(home))
        };
        let layers = [&config.base, &config.desktop, &config.mobile].into_iter();
        let layers = layers.chain(config.overrides.iter().map(|(_, layer)| layer));
        if layers.filter_map(Layer::asset_root).all(is_inside) {
            Ok(config)
        } else {
            Err(ConfigError::ForeignRoot(path.into()))
        }
    }

    /// The file that was read, if any.
    pub fn path(&self) -> Option<&Path> {
        self.origin.as_ref().map(|(path, _)| path.as_path())
    }

    /// Applies a line of TOML, such as `weights.uv = 2`, to every asset, whatever the file says.
    pub fn set(&mut self, line: &str) -> Result<(), ConfigError> {
        let parse = || Layer::parse(DeTable::parse(line)?.get_ref(), &[], Path::new(""));
        self.flags.extend(&parse().map_err(|mistake| ConfigError::Setting(mistake.message))?);
        Ok(())
    }

    /// The settings for the glTF file at `asset`.
    pub fn settings_for(&self, asset: &Path) -> Settings {
        let mut upper = Layer::default();
        if let Some((_, folder)) = self.origin.as_ref().filter(|_| !self.overrides.is_empty()) {
            let asset = absolute(asset);
            let matches = |pattern: &Pattern| pattern.matches(&asset, folder);
            let matching = self.overrides.iter().filter(|(files, _)| files.iter().any(matches));
            matching.for_each(|(_, layer)| upper.extend(layer));
        }
        upper.extend(&self.flags);
        let preset = upper.preset.or(self.base.preset).unwrap_or(Preset::Desktop);
        let for_preset = match preset {
            Preset::Desktop => &self.desktop,
            Preset::Mobile => &self.mobile,
        };
        flatten(preset, [&self.base, for_preset, &upper]).expect("each value was checked when set")
    }

    /// The globs that match neither one of `assets` nor any glTF file under the file's folder.
    pub(crate) fn unmatched_globs(&self, assets: &[&Path]) -> Vec<UnmatchedGlob> {
        let Some((config, folder)) = &self.origin else { return Vec::new() };
        let mut left: Vec<&Pattern> = self.overrides.iter().flat_map(|(files, _)| files).collect();
        let on_disk = walk::entries(folder).flatten().map(|entry| entry.into_path());
        let mut paths = assets.iter().map(|asset| absolute(asset)).chain(on_disk).enumerate();
        while !left.is_empty()
            && let Some((searched, path)) = paths.next()
        {
            let is_asset = searched < assets.len() || walk::has_ending(&path, walk::GLTF);
            let may_search = searched < assets.len() + MAX_SEARCHED;
            left.retain(|pattern| may_search && !(is_asset && pattern.matches(&path, folder)));
        }
        let unmatched = |pattern: &Pattern| UnmatchedGlob {
            config: config.clone(),
            glob: pattern.written.clone(),
        };
        left.into_iter().map(unmatched).collect()
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, Mistake> {
        let root = DeTable::parse(text)?.into_inner();
        let base = Layer::parse(&root, &["presets", "override"], folder)?;
        let mut config = Self { base, ..Self::default() };
        if let Some(presets) = root.get("presets").map(table).transpose()? {
            check_keys(presets, &Default::default(), &["desktop", "mobile"])?;
            for (name, layer) in [("desktop", &mut config.desktop), ("mobile", &mut config.mobile)]
            {
                if let Some(preset) = presets.get(name) {
                    *layer = Layer::parse(table(preset)?, &[], folder)?;
                }
            }
        }
        for entry in root.get("override").map(one_or_many).unwrap_or_default() {
            let layer = Layer::parse(table(entry)?, &["files"], folder)?;
            let files = table(entry)?.get("files");
            let files =
                files.ok_or_else(|| mistake(entry, "an override needs `files`, its globs"))?;
            config
                .overrides
                .push((one_or_many(files).iter().map(pattern).collect::<Result<_, _>>()?, layer));
        }
        Ok(config)
    }
}

fn mistake(at: &Spanned<DeValue>, message: impl ToString) -> Mistake {
    Mistake { offset: at.span().start, message: message.to_string() }
}

fn table<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> Result<&'a DeTable<'i>, Mistake> {
    value.get_ref().as_table().ok_or_else(|| mistake(value, "expected a table"))
}

fn one_or_many<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> &'a [Spanned<DeValue<'i>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array)
}

/// As in `.gitignore`, a glob without a slash matches in any folder, and a folder its contents.
fn pattern(value: &Spanned<DeValue>) -> Result<Pattern, Mistake> {
    let written = value.get_ref().as_str().ok_or_else(|| mistake(value, "expected a glob"))?;
    let (glob, mut set) = (written.replace('\\', "/"), GlobSet::builder());
    let anywhere = if glob.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let glob = glob.trim_start_matches("./").trim_matches('/');
    for inside in ["", "/**"] {
        let glob = format!("{anywhere}{glob}{inside}");
        let glob = GlobBuilder::new(&glob).literal_separator(true).case_insensitive(true).build();
        set.add(glob.map_err(|error| mistake(value, error.kind()))?);
    }
    let matcher = set.build().map_err(|error| mistake(value, error))?;
    Ok(Pattern { written: written.to_owned(), matcher })
}

/// An absolute path without `..`, found without asking the disk.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in std::path::absolute(path.join(".")).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => drop(result.pop()),
            part => result.push(part),
        }
    }
    result
}
