//! Pentad beside conda-forge's libhdf5 and its clients: `cargo xtask conformance`.
//!
//! `--full` turns on the feature `full`, for the sizes and the tests that are too slow for CI.

mod check;
mod crash;
mod damaged;
mod deep;
mod drop_in;
mod install;
mod listings;
mod manual;
mod million;
mod modify;
mod parallel;
mod quickstart;
mod read;
mod rewrite;
mod storage;
mod support;
