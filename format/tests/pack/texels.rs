//! No block makes a texture decoder panic.

use nanomesh_format::{ColorSpace, Digest, TextureFormat, TextureInfo, texels};

#[test]
fn random_blocks_decode_to_something() {
    let bytes: Vec<u8> =
        (0..1u32 << 18).flat_map(|seed| Digest::of(&seed.to_le_bytes()).bytes).collect();
    let formats = [
        TextureFormat::Bc7,
        TextureFormat::Astc4x4,
        TextureFormat::Etc2Rgb,
        TextureFormat::Etc2Rgba,
    ];
    for format in formats {
        let info = TextureInfo { width: 2048, height: 2048, format, color_space: ColorSpace::Srgb };
        let decoded = texels::decode(&info, 0, &bytes);
        assert!(decoded.iter().any(|texel| *texel != decoded[0]), "{format:?}");
        assert_eq!(texels::decode(&info, 10, &bytes[..21]).len(), 4);
    }
}
