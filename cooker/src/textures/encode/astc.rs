//! ASTC through Arm's encoder.
//!
//! Its SIMD builds round differently, so the crate's choice by processor would make packs depend on
//! the machine. This binds the one build that every processor of the architecture can run.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use ctt_astcenc::bindings::{
    astcenc_config, astcenc_context, astcenc_error, astcenc_image, astcenc_profile,
    astcenc_swizzle, astcenc_type_ASTCENC_TYPE_U8,
};
use ctt_astcenc::{Preset, Profile, Swizzle};

macro_rules! bind {
    ($build:literal) => {
        unsafe extern "C" {
            #[link_name = concat!("astcenc_", $build, "_config_init")]
            fn config_init(
                profile: astcenc_profile,
                block_x: u32,
                block_y: u32,
                block_z: u32,
                quality: f32,
                flags: u32,
                config: *mut astcenc_config,
            ) -> astcenc_error;
            #[link_name = concat!("astcenc_", $build, "_context_alloc")]
            fn context_alloc(
                config: *const astcenc_config,
                threads: u32,
                context: *mut *mut astcenc_context,
                parent: *const astcenc_context,
            ) -> astcenc_error;
            #[link_name = concat!("astcenc_", $build, "_context_free")]
            fn context_free(context: *mut astcenc_context);
            #[link_name = concat!("astcenc_", $build, "_compress_image")]
            fn compress_image(
                context: *mut astcenc_context,
                image: *mut astcenc_image,
                swizzle: *const astcenc_swizzle,
                output: *mut u8,
                output_len: usize,
                thread: u32,
            ) -> astcenc_error;
        }
    };
}
#[cfg(target_arch = "x86_64")]
bind!("sse2");
#[cfg(target_arch = "aarch64")]
bind!("neon");

/// Encodes a block of 4×4 or 8×8 texels.
pub(super) fn encode(block: &[[u8; 4]], srgb: bool, thorough: bool) -> [u8; 16] {
    thread_local! {
        /// An encoder's tables take longer to build than a strip takes to encode.
        static ENCODERS: RefCell<[[[Option<Encoder>; 2]; 2]; 2]> = RefCell::default();
    }
    let side = block.len().isqrt() as u32;
    ENCODERS.with_borrow_mut(|encoders| {
        let encoder =
            &mut encoders[usize::from(side == 8)][usize::from(srgb)][usize::from(thorough)];
        encoder.get_or_insert_with(|| Encoder::new(side, srgb, thorough)).encode(block, side)
    })
}

struct Encoder(*mut astcenc_context);

impl Encoder {
    fn new(side: u32, srgb: bool, thorough: bool) -> Self {
        let profile = if srgb { Profile::LdrSrgb } else { Profile::Ldr }.as_raw();
        let effort = if thorough { Preset::Medium } else { Preset::Fastest };
        let (mut config, mut context) = (MaybeUninit::zeroed(), ptr::null_mut());
        // SAFETY: both outputs point to live locals, and `config` is read only once it is filled.
        let made = unsafe {
            config_init(profile, side, side, 1, effort.as_float(), 0, config.as_mut_ptr()) == 0
                && context_alloc(config.as_ptr(), 1, &mut context, ptr::null()) == 0
        };
        assert!(made, "astcenc accepts its own presets");
        Self(context)
    }

    fn encode(&mut self, block: &[[u8; 4]], side: u32) -> [u8; 16] {
        assert_eq!(block.len(), (side * side) as usize);
        let mut output = [0; 16];
        let mut texels = block.as_ptr().cast::<c_void>().cast_mut();
        let mut image = astcenc_image {
            dim_x: side,
            dim_y: side,
            dim_z: 1,
            data_type: astcenc_type_ASTCENC_TYPE_U8,
            data: &mut texels,
        };
        let swizzle = Swizzle::IDENTITY.as_raw();
        // SAFETY: the context is live and not shared, the image describes `block`, which is only
        // read, and the encoder checks the length of `output`.
        let status = unsafe {
            compress_image(self.0, &mut image, &swizzle, output.as_mut_ptr(), output.len(), 0)
        };
        assert_eq!(status, 0, "the output holds sixteen bytes a block");
        output
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        // SAFETY: the context came from `context_alloc` and is freed once.
        unsafe { context_free(self.0) }
    }
}
