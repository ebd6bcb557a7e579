//! Failing together, when a command runs on several ranks.

use anyhow::Result;
use pentad_engine::Communicator;

/// The failure of another rank, which has been reported there.
#[derive(Debug)]
pub struct Elsewhere;

impl std::fmt::Display for Elsewhere {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("another rank has failed")
    }
}

/// Waits for all ranks, and fails on all if any has failed. Only the lowest of those keeps its error.
pub fn agree<T>(ranks: &dyn Communicator, outcome: Result<T>) -> Result<T> {
    let own = (ranks.size() - ranks.rank()) as u64;
    let mut lowest = [if outcome.is_err() { own } else { 0 }];
    ranks.max(&mut lowest)?;
    if [0, own].contains(&lowest[0]) { outcome } else { Err(anyhow::Error::msg(Elsewhere)) }
}
