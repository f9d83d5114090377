//! Finds the JSON and the binary chunk in a `.gltf` or `.glb` file, whatever it is called.

use std::ops::Range;

use crate::import::error::{ImportError, Result, invalid};

const GLB_HEADER: usize = 12;

pub(super) struct Container<'a> {
    pub json: &'a str,
    pub binary: Option<Range<usize>>,
}

pub(super) fn split(file: &[u8]) -> Result<Container<'_>> {
    let (json, binary) = if file.starts_with(b"glTF") { chunks(file)? } else { (file, None) };
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    match json.trim_ascii_start() {
        [] => Err(ImportError::NotGltf("it is empty")),
        // Some exporters pad the JSON chunk with zeros in place of spaces.
        [b'{', ..] => Ok(Container { json: str::from_utf8(json)?.trim_end_matches('\0'), binary }),
        _ => Err(ImportError::NotGltf("it starts with neither the GLB magic nor UTF-8 JSON")),
    }
}

fn word(file: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize)
}

fn chunks(file: &[u8]) -> Result<(&[u8], Option<Range<usize>>)> {
    let truncated = |needed: usize| {
        invalid!("the GLB is truncated: it needs {needed} bytes and has {}", file.len())
    };
    match word(file, 4).ok_or_else(|| truncated(GLB_HEADER))? {
        2 => {}
        version => return Err(ImportError::Version(format!("{version}.0"))),
    }
    let length = word(file, 8).ok_or_else(|| truncated(GLB_HEADER))?;
    let (mut json, mut binary) = (None, None);
    let mut at = GLB_HEADER;
    while at + 8 <= length && binary.is_none() {
        let start = at + 8;
        let end = start.saturating_add(word(file, at).ok_or_else(|| truncated(length))?);
        let data = file.get(start..end).ok_or_else(|| truncated(end.max(length)))?;
        match &file[at + 4..start] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = Some(start..end),
            _ => {}
        }
        at = end;
    }
    Ok((json.ok_or_else(|| invalid!("the GLB has no JSON chunk"))?, binary))
}
