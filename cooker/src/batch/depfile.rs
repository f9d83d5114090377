//! Dependency files, in the dialect that Make and Ninja both read.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use super::Outcome;
use crate::atomic;

pub(super) fn write(path: &Path, assets: &[Outcome]) -> io::Result<()> {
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
    let is_depfile = |start: &str| {
        start.lines().next().is_some_and(|rule| rule.to_lowercase().contains(".nmpack:"))
    };
    atomic::replace_own(path, "depfile", is_depfile, &text)
}

fn escape(path: &Path) -> io::Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        match byte {
            // These have no spelling that both Make and Ninja read.
            b'\n' | b'\r' | b'\t' | b';' | b'|' | b'^' | b'*' | b'<' | b'>' | b'`' => {
                let why =
                    format!("it cannot hold the name {path:?}, which has {:?}", char::from(byte));
                return Err(io::Error::other(why));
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
