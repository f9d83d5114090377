//! The alpha half of an ETC2 block: a base value plus a multiple of one of sixteen offset tables.

/// The negative half of each table. Entry `4 + i` is `-1 - entry i`.
const TABLES: [[i32; 4]; 16] = [
    [-3, -6, -9, -15],
    [-3, -7, -10, -13],
    [-2, -5, -8, -13],
    [-2, -4, -6, -13],
    [-3, -6, -8, -12],
    [-3, -7, -9, -11],
    [-4, -7, -8, -11],
    [-3, -5, -8, -11],
    [-2, -6, -8, -10],
    [-2, -5, -8, -10],
    [-2, -4, -8, -10],
    [-2, -5, -7, -10],
    [-3, -4, -7, -10],
    [-1, -2, -3, -10],
    [-4, -6, -8, -9],
    [-3, -5, -7, -9],
];
/// The table whose entry 4 is zero.
const EXACT_TABLE: usize = 13;

pub(super) fn encode(block: &[[u8; 4]; 16]) -> [u8; 8] {
    // The format lists texels column by column.
    let alphas: [i32; 16] = std::array::from_fn(|at| block[at % 4 * 4 + at / 4][3].into());
    let (low, high) = alphas.iter().fold((255, 0), |(low, high), &a| (a.min(low), a.max(high)));
    let spanning = |table: usize| {
        let span = -1 - 2 * TABLES[table][3];
        let multiplier = ((high - low + span - 1) / span).clamp(1, 15);
        fit(&alphas, ((low + high + multiplier) / 2).min(255), multiplier, table)
    };
    let flat = fit(&alphas, high, 1, EXACT_TABLE);
    let (_, bits) = if flat.0 == 0 { flat } else { (0..16).map(spanning).fold(flat, Ord::min) };
    bits.to_be_bytes()
}

/// The squared error and the bits of the block with these parameters.
fn fit(alphas: &[i32; 16], base: i32, multiplier: i32, table: usize) -> (i32, u64) {
    let offset = |at: usize| if at < 4 { TABLES[table][at] } else { -1 - TABLES[table][at - 4] };
    let palette: [i32; 8] =
        std::array::from_fn(|at| (base + multiplier * offset(at)).clamp(0, 255));
    let header = (base as u64) << 8 | (multiplier as u64) << 4 | table as u64;
    alphas.iter().fold((0, header), |(error, bits), alpha| {
        let misses = palette.iter().zip(0..).map(|(value, at)| ((value - alpha).pow(2), at));
        let (miss, at) = misses.fold((i32::MAX, 0), Ord::min);
        (error + miss, bits << 3 | at)
    })
}
