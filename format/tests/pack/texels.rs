//! Blocks come back as they went in, and none makes a texture decoder panic.

use nanomesh_format::{ColorSpace, Compressed, Digest, TextureFormat, TextureInfo, texels};

#[test]
fn random_blocks_decode_to_something() {
    let bytes: Vec<u8> =
        (0..1u32 << 18).flat_map(|seed| Digest::of(&seed.to_le_bytes()).bytes).collect();
    for format in TextureFormat::ALL {
        let info = TextureInfo { width: 2048, height: 2048, format, color_space: ColorSpace::Srgb };
        let decoded = texels::decode(&info, 0, &bytes);
        assert!(decoded.iter().any(|texel| *texel != decoded[0]), "{format:?}");
        assert_eq!(texels::decode(&info, 10, &bytes[..21]).len(), 4);
    }
}

/// Noise, blocks of the kinds that are stored by fields, and repeats from near and far.
fn mixed_blocks(size: usize, count: usize) -> Vec<u8> {
    let mut blocks: Vec<u128> = Vec::new();
    for at in 0..count {
        let noise = u128::from_le_bytes(Digest::of(&at.to_le_bytes()).bytes);
        let back = [1, 32, (noise >> 64) as usize % 900 + 1][at % 3];
        blocks.push(match (noise >> 40) % 5 {
            0 => noise & u128::MAX >> 31 & !0xff | 0x20,
            1 => noise & !(0x1ffff | 0x7fff_ffff << 65) | 0x10042,
            2 => noise,
            _ => blocks.get(at.wrapping_sub(back)).copied().unwrap_or(noise),
        });
    }
    blocks.iter().flat_map(|block| block.to_le_bytes().into_iter().take(size)).collect()
}

#[test]
fn blocks_survive_the_round_trip_and_damage_is_refused_or_harmless() {
    for (format, color_space) in
        TextureFormat::ALL.into_iter().flat_map(|format| ColorSpace::ALL.map(|it| (format, it)))
    {
        let side = format.block_side();
        let info = TextureInfo { width: 32 * side, height: 256 * side, format, color_space };
        let blocks = mixed_blocks(format.block_bytes() as usize, 32 * 256);
        let stored = Compressed::of_blocks(&info, 0, &blocks);
        assert!(stored.decompress().unwrap() == blocks, "{format:?}");
        for (at, byte) in (0..16).flat_map(|at| [0, 1, 5, 255].map(|byte| (at, byte))) {
            let mut frame = stored.frame().to_vec();
            frame[at] = byte;
            let again = Compressed::from_frame(frame, blocks.len() as u32).decompress();
            assert!(again.is_err() || again.unwrap().len() == blocks.len());
        }
    }
}
