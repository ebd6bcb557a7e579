//! Pentad beside conda-forge's libhdf5 and its clients: `cargo xtask conformance`.
//!
//! Tests that are too slow for CI are `#[ignore]`d, and run under `--full`.
mod check;
