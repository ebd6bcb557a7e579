//! A quick part of the crash tests. `cargo xtask conformance --full` runs them at their full size.

mod journal;
mod killed;
mod simulated;
mod tiers;
mod versions;
