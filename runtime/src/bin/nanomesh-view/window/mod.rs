//! The interactive viewer.

use crate::args::Args;

pub fn run(_args: Args) -> anyhow::Result<()> {
    anyhow::bail!("this build has no window; pass --screenshot FILE")
}
