//! How calls fail.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nanomesh_format::{PackError, PackErrorKind};

/// What became of a call. After anything but `NM_STATUS_OK`, `nm_last_error` says why.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NmStatus {
    /// It was done.
    Ok,
    /// A pointer is null, or an index is out of range.
    Argument,
    /// A buffer is too small. The size that it needs has been written.
    TooSmall,
    /// The file or the callback could not give the bytes.
    Io,
    /// The bytes are not a pack, or a damaged one.
    Damaged,
    /// The pack has a format version that this library does not know.
    Version,
    /// A bug in the library.
    Internal,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("`{0}` is null")]
    Null(&'static str),
    #[error("the path is not UTF-8")]
    #[cfg(not(unix))]
    Path,
    #[error("{pack}: there is no {what} {index}")]
    Range { pack: String, what: &'static str, index: u32 },
    #[error("the buffer has room for {capacity}, but {needed} is needed")]
    TooSmall { capacity: usize, needed: usize },
    #[error(transparent)]
    Pack(#[from] PackError),
    #[error("a bug in nanomesh: {0}")]
    Panic(String),
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the next
/// failure on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn nm_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// No call changes a pack, so a panic leaves none half changed.
pub(crate) fn guard(call: impl FnOnce() -> Result<(), Error>) -> NmStatus {
    let result = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
        Err(Error::Panic(text.or(panic.downcast_ref::<String>().cloned()).unwrap_or_default()))
    });
    let Err(error) = result else { return NmStatus::Ok };
    let message = CString::new(error.to_string().replace('\0', " ")).unwrap_or_default();
    // A thread that is ending has nowhere to keep it.
    _ = MESSAGE.try_with(|last| last.replace(message));
    match error {
        Error::TooSmall { .. } => NmStatus::TooSmall,
        Error::Pack(PackError { kind: PackErrorKind::Io(_), .. }) => NmStatus::Io,
        Error::Pack(PackError { kind: PackErrorKind::Version(_), .. }) => NmStatus::Version,
        Error::Pack(_) => NmStatus::Damaged,
        Error::Panic(_) => NmStatus::Internal,
        _ => NmStatus::Argument,
    }
}

/// Writes what `make` gives to `out`, which a failure leaves as it was.
pub(crate) fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T, Error>,
) -> NmStatus {
    guard(|| {
        out.ok_or(Error::Null("out"))?.write(make()?);
        Ok(())
    })
}

/// Gives a new object to the caller, or null after a failure.
pub(crate) fn hand_over<T>(
    mut out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    make: impl FnOnce() -> Result<T, Error>,
) -> NmStatus {
    out.iter_mut().for_each(|out| _ = out.write(None));
    answer(out, || Ok(Some(Box::new(make()?))))
}

/// A caller's array, which may be null to ask only for the count.
pub(crate) struct Buffer<'a, T> {
    items: Option<&'a mut [MaybeUninit<T>]>,
    count: Option<&'a mut MaybeUninit<usize>>,
}

impl<'a, T: Copy> Buffer<'a, T> {
    /// # Safety
    /// `items` is null, or `capacity` of them may be written there.
    pub unsafe fn new(
        items: *mut T,
        capacity: usize,
        count: Option<&'a mut MaybeUninit<usize>>,
    ) -> Self {
        // SAFETY: as the caller promises; the items need not be initialized.
        let items = (!items.is_null())
            .then(|| unsafe { std::slice::from_raw_parts_mut(items.cast(), capacity) });
        Self { items, count }
    }

    /// Reports that there are `needed` items, and makes them only if there is room.
    pub fn fill(
        self,
        needed: usize,
        make: impl FnOnce() -> Result<Vec<T>, Error>,
    ) -> Result<(), Error> {
        self.count.into_iter().for_each(|count| _ = count.write(needed));
        let Some(items) = self.items else { return Ok(()) };
        let capacity = items.len();
        items
            .get_mut(..needed)
            .ok_or(Error::TooSmall { capacity, needed })?
            .write_copy_of_slice(&make()?);
        Ok(())
    }
}
