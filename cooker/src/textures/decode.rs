//! PNG, JPEG, WebP and KTX2 to RGBA8. The bytes say which it is; names and MIME types often lie.

use std::io::Cursor;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage};

use super::TextureError;
use crate::limits;

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";

/// The width and height in an image's header, if they are within the limits.
pub(crate) fn dimensions(file: &[u8]) -> Result<[u32; 2], TextureError> {
    let size = if file.starts_with(KTX2_MAGIC) {
        Transcoder::new(file).map_err(basis_error)?.base_dimensions()
    } else {
        decoder(file).map_err(image_error)?.dimensions()
    };
    let (width, height) = size;
    let fits = |side: u32| (1..=limits::IMAGE_SIDE).contains(&side.into());
    if !fits(width) || !fits(height) {
        return Err(TextureError::Size(width, height));
    }
    if u64::from(width) * u64::from(height) > limits::image_texels(file.len() as u64) {
        return Err(TextureError::Implausible(width, height));
    }
    Ok([width, height])
}

pub(crate) fn decode(file: &[u8]) -> Result<RgbaImage, TextureError> {
    let [width, height] = dimensions(file)?;
    if !file.starts_with(KTX2_MAGIC) {
        return decoder(file)
            .and_then(DynamicImage::from_decoder)
            .map(DynamicImage::into_rgba8)
            .map_err(image_error);
    }
    let texels = Transcoder::new(file)
        .and_then(|basis| basis.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
        .map_err(basis_error)?;
    RgbaImage::from_raw(width, height, texels)
        .ok_or_else(|| TextureError::Decode("its first level has the wrong size".into()))
}

fn decoder(file: &[u8]) -> image::ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(file)).with_guessed_format()?.into_decoder()
}

fn image_error(error: image::ImageError) -> TextureError {
    TextureError::Decode(error.to_string())
}

fn basis_error(error: basisu::Error) -> TextureError {
    TextureError::Decode(format!("the Basis Universal transcoder says {error:?}"))
}
