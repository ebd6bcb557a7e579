//! The manual's examples. Those in Rust are this crate's doctests, and the test `manual` runs the others.

pub mod pages;

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/examples.rs"));
