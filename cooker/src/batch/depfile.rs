//! Dependency files, in the dialect that Make and Ninja both read.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use super::Outcome;
use crate::atomic;

pub(super) fn write(path: &Path, assets: &[Outcome]) -> io::Result<()> {
    if !may_replace(path) {
        return Err(io::Error::other("something that is not a depfile is in its place"));
    }
    let mut text = Vec::new();
    let mut sources = BTreeSet::new();
    for asset in assets {
        text.extend(escape(&asset.output)?);
        text.push(b':');
        for dependency in &asset.dependencies {
            let dependency = escape(dependency)?;
            text.extend([b" ", &dependency[..]].concat());
            sources.insert(dependency);
        }
        text.push(b'\n');
    }
    // Empty rules keep Make going when a file that is no longer used has been deleted.
    sources.iter().for_each(|source| text.extend([source, &b":\n"[..]].concat()));
    atomic::write(path, &[&text]).map(drop)
}

fn may_replace(path: &Path) -> bool {
    let is_ours = |old: Vec<u8>| {
        let first_rule = old.split(|&byte| byte == b'\n').next().unwrap_or_default();
        old.is_empty() || first_rule.windows(8).any(|word| word.eq_ignore_ascii_case(b".nmpack:"))
    };
    !path.exists() || path.is_file() && fs::read(path).is_ok_and(is_ours)
}

fn escape(path: &Path) -> io::Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' => {
                return Err(io::Error::other(format!("it cannot hold the name {path:?}")));
            }
            b'\\' if cfg!(windows) => escaped.push(b'/'),
            b':' if cfg!(windows) => escaped.push(byte),
            b' ' | b'#' | b':' => escaped.extend([b'\\', byte]),
            b'$' => escaped.extend(b"$$"),
            _ => escaped.push(byte),
        }
    }
    Ok(escaped)
}
