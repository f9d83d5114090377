//! Prints measurements beside their targets.

/// What a measurement should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

/// Prints one line: what was measured, its value, and whether it meets the target.
pub fn check(what: &str, value: f64, unit: &str, target: Target) {
    let (met, relation, limit) = match target {
        Target::AtLeast(limit) => (value >= limit, "at least", limit),
        Target::AtMost(limit) => (value <= limit, "at most", limit),
    };
    println!(
        "  {} {what}: {value:.2}{unit} ({relation} {limit}{unit})",
        if met { "met   " } else { "MISSED" }
    );
}

/// The value below which `share` of the `values` lie.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
        .get((values.len().saturating_sub(1) as f64 * share).round() as usize)
        .copied()
        .unwrap_or(f64::NAN)
}

pub fn mib(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}
