//! Turns URIs into bytes or paths, and keeps an asset from reading what is not its own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::import::error::{ImportError, Result, invalid};
use crate::settings::absolute;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const BUFFER_ENDINGS: [&str; 3] = ["bin", "glbin", "glbuf"];
const HOW_TO_ALLOW: &str = "to allow it, give --asset-root (or asset_root) a folder that holds it";

/// Where an asset's URIs must stay.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum AssetRoot {
    /// The parent of the asset's folder.
    Parent,
    /// That, or the folder that is being cooked if that is wider.
    Project(PathBuf),
    /// A folder that the user named. Everything in it may be read.
    Trusted(PathBuf),
    /// These files alone, by their absolute paths, wherever their links lead.
    Only(BTreeMap<PathBuf, PathBuf>),
}

impl AssetRoot {
    pub fn only<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        Self::Only(files.into_iter().map(|file| (absolute(file), file.clone())).collect())
    }
}

/// What a URI is read as. Any bytes pass for a buffer, so buffers are held more tightly.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Buffer,
    Image,
}

/// The contents of a `data:` URI, or `None` for any other kind.
pub(super) fn embedded(uri: &str) -> Option<Result<Vec<u8>>> {
    let (header, payload) = uri.strip_prefix("data:")?.split_once(',')?;
    Some(if header.ends_with(";base64") {
        BASE64.decode(payload).map_err(|error| invalid!("its data URI is not base64: {error}"))
    } else {
        Ok(percent_decode_str(payload).collect())
    })
}

/// The path of the file that `uri` names, for an asset in `folder`.
pub(super) fn locate(uri: &str, folder: &Path, root: &AssetRoot, kind: Purpose) -> Result<PathBuf> {
    let refuse = |reason: String| ImportError::RefusedUri { uri: uri.to_owned(), reason };
    let literal = uri.replace('\\', "/");
    let literal = literal.strip_prefix("file://").unwrap_or(&literal);
    let scheme = literal.split('/').next().and_then(|first| first.split_once(':'));
    let has_drive = scheme.is_some_and(|(letter, _)| letter.len() == 1);
    if literal.contains("://") || literal.starts_with("//") {
        let advice = "download the file and refer to it by a relative path";
        return Err(refuse(format!("the cooker does not use the network; {advice}")));
    }
    let decoded = percent_decode_str(literal).decode_utf8_lossy();
    // Some exporters leave a `%` in a file's name as it is.
    let spellings = [folder.join(&*decoded), folder.join(literal)];
    if let AssetRoot::Only(files) = root {
        // The listed path is read, never the URI's, whose `..` might lead out through a link.
        let listed = spellings.iter().find_map(|path| files.get(&absolute(path)));
        return listed.cloned().ok_or_else(|| refuse("it is not among the files given".into()));
    }
    if (has_drive || Path::new(&*decoded).has_root()) && !matches!(root, AssetRoot::Trusted(_)) {
        return Err(refuse(format!("it is an absolute path; {HOW_TO_ALLOW}")));
    }
    let path = spellings.iter().find(|path| path.exists()).unwrap_or(&spellings[0]);
    match objection(&real(path)?, &real(&folder.join("."))?, root, kind)? {
        Some(reason) => Err(refuse(format!("{reason}; {HOW_TO_ALLOW}"))),
        None => Ok(path.components().collect()),
    }
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|cause| ImportError::Read { path: path.to_owned(), cause })
}

/// Why `file` may not be read. Both paths have their links resolved.
fn objection(
    file: &Path,
    folder: &Path,
    root: &AssetRoot,
    kind: Purpose,
) -> Result<Option<String>> {
    let outside = |root: &Path| format!("it is outside the asset root {}", root.display());
    let mut widest =
        folder.parent().filter(|up| up.parent().is_some()).unwrap_or(folder).to_owned();
    match root {
        AssetRoot::Trusted(root) => {
            let root = real(root)?;
            return Ok((!file.starts_with(&root)).then(|| outside(&root)));
        }
        AssetRoot::Project(project) => {
            let project = real(project)?;
            if widest.starts_with(&project) {
                widest = project;
            }
        }
        AssetRoot::Parent | AssetRoot::Only(_) => {}
    }
    // The guessed root may be a home folder, so its private corners stay closed.
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
    let ending = file.extension().unwrap_or_default();
    let is_buffer = BUFFER_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
    Ok(if !file.starts_with(&widest) {
        Some(outside(&widest))
    } else if file.components().skip(shared).any(is_hidden) {
        Some("it is a hidden file, or in a hidden folder".into())
    } else if kind == Purpose::Buffer && !is_buffer && !file.starts_with(folder) {
        Some("a buffer outside the asset's own folder must end in .bin".into())
    } else {
        None
    })
}
