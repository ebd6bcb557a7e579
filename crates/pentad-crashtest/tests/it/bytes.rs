//! The commit layer alone.

use pentad_crashtest::{Bytes, Effort, explore};

#[test]
fn every_crash_leaves_a_committed_state() {
    for seed in 0..30 {
        explore(&Bytes(seed), Effort::QUICK).unwrap_or_else(|error| panic!("seed {seed}: {error:#}"));
    }
}
