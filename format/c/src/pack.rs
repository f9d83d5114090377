//! Opening and closing a pack.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::path::Path;

use nanomesh_format::{Pack, Source, Table};

use crate::status::{Error, NmStatus, answer, guard, hand_over};
use crate::values::NmString;

/// An open pack. Any number of threads may use one at once.
pub struct NmPack(pub(crate) Pack);

/// Where a pack's bytes come from. Neither callback may throw or `longjmp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NmSource {
    /// Passed to the callbacks.
    pub user: *mut c_void,
    /// The length of the pack in bytes.
    pub size: u64,
    /// Writes `size` bytes from `offset` to `bytes`, or returns false. The range lies within the
    /// pack. It runs on the thread that called the library, so on several if the pack is shared.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            offset: u64,
            size: usize,
            bytes: *mut c_void,
        ) -> bool,
    >,
    /// Called once, when the pack is closed or has failed to open. It may be null.
    pub close: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

/// What a pack holds. Each count bounds the index of the function of that name.
#[repr(C)]
pub struct NmPackInfo {
    /// The format version of the file.
    pub version: u32,
    pub copyright: NmString,
    /// Like every `extras`, the glTF's JSON text, or empty.
    pub extras: NmString,
    pub scene_count: u32,
    pub node_count: u32,
    pub mesh_count: u32,
    pub geometry_count: u32,
    pub page_count: u32,
    pub material_count: u32,
    pub variant_count: u32,
    pub texture_count: u32,
    pub camera_count: u32,
    pub light_count: u32,
    pub skin_count: u32,
    pub clip_count: u32,
}

struct Callbacks(NmSource);

// SAFETY: the callbacks run only on threads from which the host calls with this pack, and
// `NmSource::read` tells it so.
unsafe impl Send for Callbacks {}
// SAFETY: as above.
unsafe impl Sync for Callbacks {}

impl Source for Callbacks {
    fn size(&self) -> u64 {
        self.0.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes =
            vec![0u8; usize::try_from(range.end - range.start).map_err(io::Error::other)?];
        // SAFETY: whoever opened the pack vouched for the callback, and `bytes` has that length.
        let done = self.0.read.is_some_and(|read| unsafe {
            read(self.0.user, range.start, bytes.len(), bytes.as_mut_ptr().cast())
        });
        if done { Ok(bytes.into()) } else { Err(io::Error::other("the read callback failed")) }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        // SAFETY: whoever opened the pack vouched for the callback, and this is its only call.
        self.0.close.into_iter().for_each(|close| unsafe { close(self.0.user) });
    }
}

/// Opens a file, and reads and validates its table. `*out` is null after a failure.
///
/// # Safety
/// `path` ends in a zero. On Windows it is UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nm_pack_open(
    path: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<NmPack>>>>,
) -> NmStatus {
    hand_over(out, || {
        // SAFETY: as the caller promises.
        let path = unsafe { text(path, "path") }?;
        #[cfg(unix)]
        let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(path.to_bytes());
        #[cfg(not(unix))]
        let path = path.to_str().map_err(|_| Error::Path)?;
        Ok(NmPack(Pack::open(Path::new(path))?))
    })
}

/// Like `nm_pack_open`, from callbacks. `source` is copied, and errors will carry `name`.
///
/// # Safety
/// `name` ends in a zero, and the callbacks do as `NmSource` says until `close` is called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn nm_pack_open_source(
    name: *const c_char,
    source: Option<&NmSource>,
    out: Option<&mut MaybeUninit<Option<Box<NmPack>>>>,
) -> NmStatus {
    // Owned from here on, so that every way out closes it.
    let source = source.map(|&source| Callbacks(source));
    hand_over(out, || {
        // SAFETY: as the caller promises.
        let name = unsafe { text(name, "name") }?.to_string_lossy();
        let source = source.ok_or(Error::Null("source"))?;
        source.0.read.ok_or(Error::Null("source->read"))?;
        Ok(NmPack(Pack::from_source(name, source)?))
    })
}

/// Closes a pack, which ends every string and array that was read from its table. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_close(pack: Option<Box<NmPack>>) {
    guard(|| {
        drop(pack);
        Ok(())
    });
}

/// The counts of a pack.
#[unsafe(no_mangle)]
pub extern "C" fn nm_pack_info(
    pack: Option<&NmPack>,
    out: Option<&mut MaybeUninit<NmPackInfo>>,
) -> NmStatus {
    read(pack, out, |pack, table| {
        Ok(NmPackInfo {
            version: pack.0.version(),
            copyright: (&table.copyright).into(),
            extras: (&table.extras).into(),
            scene_count: table.graph.scenes.len() as u32,
            node_count: table.graph.nodes.len() as u32,
            mesh_count: table.meshes.len() as u32,
            geometry_count: table.mesh_geometries().len() as u32,
            page_count: table.pages.len() as u32,
            material_count: table.materials.len() as u32,
            variant_count: table.variants.len() as u32,
            texture_count: table.textures.len() as u32,
            camera_count: table.cameras.len() as u32,
            light_count: table.lights.len() as u32,
            skin_count: table.graph.skins.len() as u32,
            clip_count: table.graph.clips.len() as u32,
        })
    })
}

impl NmPack {
    pub(crate) fn given(pack: Option<&Self>) -> Result<(&Self, &Table), Error> {
        pack.map(|pack| (pack, pack.0.table())).ok_or(Error::Null("pack"))
    }

    /// An item of one of its lists, at an index that the caller gave.
    pub(crate) fn at<'a, T>(
        &self,
        list: &'a [T],
        what: &'static str,
        index: u32,
    ) -> Result<&'a T, Error> {
        list.get(index as usize).ok_or_else(|| Error::Range {
            pack: self.0.name().into(),
            what,
            index,
        })
    }
}

/// The whole of a function that reads one record.
pub(crate) fn read<T>(
    pack: Option<&NmPack>,
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce(&NmPack, &Table) -> Result<T, Error>,
) -> NmStatus {
    answer(out, || NmPack::given(pack).and_then(|(pack, table)| make(pack, table)))
}

/// # Safety
/// `text` is null, or ends in a zero and outlives the result.
unsafe fn text<'a>(text: *const c_char, name: &'static str) -> Result<&'a CStr, Error> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }).ok_or(Error::Null(name))
}
