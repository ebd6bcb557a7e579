//! The boundary with C: entering the library, pointers, and libc's heap.

pub mod encoded;
pub mod heap;
mod pointer;
mod site;

pub use pointer::{Context, In, Out, Text};
pub use site::{Site, panicked};
