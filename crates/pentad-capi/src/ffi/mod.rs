//! The boundary with C: entering the library, pointers, callbacks, and libc's heap.

pub mod allocator;
pub mod callback;
pub mod encoded;
pub mod heap;
mod pointer;
mod site;

pub use pointer::{Context, In, Out, Text};
pub use site::{Site, panicked};
