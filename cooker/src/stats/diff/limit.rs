//! The expressions of `--fail-on`.

use std::fmt;
use std::str::FromStr;

use crate::settings::nearest;
use crate::stats::PackStats;
use crate::stats::metric::{METRICS, Metric};

const UNITS: [(&str, f64); 10] = [
    ("", 1.0),
    ("b", 1.0),
    ("k", 1e3),
    ("m", 1e6),
    ("kb", 1e3),
    ("mb", 1e6),
    ("gb", 1e9),
    ("kib", 1024.0),
    ("mib", 1024.0 * 1024.0),
    ("gib", 1024.0 * 1024.0 * 1024.0),
];

/// How much a metric may change: `bytes.total>5%`, `clusters>100`, `bytes.textures>2MiB`, `fill<-3%`.
///
/// `>` limits growth. `<` limits shrinking, with or without the minus sign.
#[derive(Clone, Debug)]
pub struct Limit {
    text: String,
    metric: Metric,
    /// 1 for growth, -1 for shrinking.
    direction: f64,
    amount: f64,
    relative: bool,
}

/// Why a [`Limit`] cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LimitError {
    /// It does not have the form of one.
    #[error(
        "expected METRIC>AMOUNT or METRIC<AMOUNT, such as 'bytes.total>5%' or 'bytes.total>1MiB', quoted for the shell"
    )]
    Syntax,
    /// It names no metric; the second is the nearest that is one.
    #[error("unknown metric `{0}`; did you mean `{1}`?")]
    Metric(String, &'static str),
}

impl FromStr for Limit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        let (name, amount) = text.split_once(['>', '<']).ok_or(LimitError::Syntax)?;
        let name = name.trim();
        let metric = Metric::named(name).or_else(|| Metric::named(&format!("{name}.total")));
        let unknown = || {
            LimitError::Metric(name.into(), nearest(name, METRICS.iter().map(|metric| metric.name)))
        };
        let metric = metric.ok_or_else(unknown)?;
        let amount = amount.trim().to_ascii_lowercase();
        let number = amount.trim_end_matches(|unit: char| unit.is_alphabetic() || unit == '%');
        let unit = &amount[number.len()..];
        let scale = UNITS
            .iter()
            .chain([&("%", 1.0)])
            .find(|(known, _)| *known == unit)
            .ok_or(LimitError::Syntax)?
            .1;
        let number: f64 = number.trim().parse().map_err(|_| LimitError::Syntax)?;
        let (direction, number) =
            if text.contains('>') { (1.0, number) } else { (-1.0, number.abs()) };
        Ok(Self {
            text: text.trim().into(),
            metric,
            direction,
            amount: number * scale,
            relative: unit == "%",
        })
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Limit {
    pub(super) fn metric(&self) -> Metric {
        self.metric
    }

    /// Any growth from zero is over a relative limit.
    pub(super) fn is_broken(&self, old: &PackStats, new: &PackStats) -> bool {
        let [old, new] = [old, new].map(self.metric.read);
        let change = (new - old) * self.direction;
        if self.relative { change * 100.0 > self.amount * old } else { change > self.amount }
    }
}
