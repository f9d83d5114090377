//! zstd frames. Its C library would need a C compiler for WebAssembly, which gets one in Rust.

#[cfg(not(target_family = "wasm"))]
mod c;
#[cfg(any(target_family = "wasm", test))]
mod pure;

#[cfg(not(target_family = "wasm"))]
pub(super) use c::{compress, content_size, decompress};
#[cfg(target_family = "wasm")]
pub(super) use pure::{compress, content_size, decompress};

/// How hard to compress.
#[derive(Clone, Copy)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "its encoder has one level"))]
pub(crate) struct Effort {
    level: i32,
    /// In bytes; 0 leaves it to the level.
    min_match: u32,
}

impl Effort {
    /// Planes are mostly skewed noise, in which a short match costs more than the bytes that it
    /// replaces.
    pub const PLANES: Self = Self { level: 1, min_match: 7 };

    pub const fn level(level: i32) -> Self {
        Self { level, min_match: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_libraries_read_the_frames_of_either_and_keep_to_the_limit() {
        for size in [1, 300, 300_000] {
            let raw = Vec::from_iter((0..size as u64).map(|at| (at * at / 7 % 23) as u8));
            let parts = <[&[u8]; 2]>::from(raw.split_at(size / 3));
            for frame in [c::compress, pure::compress].map(|it| it(&parts, Effort::PLANES)) {
                let sizes = [c::content_size(&frame), pure::content_size(&frame)];
                assert_eq!(sizes, [Some(size as u64); 2]);
                for decompress in [c::decompress, pure::decompress] {
                    assert_eq!(decompress(&frame, size + 5).unwrap(), raw);
                    assert!(decompress(&frame, size - 1).is_err());
                    assert!(decompress(&frame[..frame.len() - 1], size).is_err());
                }
            }
        }
    }
}
