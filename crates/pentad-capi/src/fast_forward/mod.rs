//! The calls of `pentad_ff.h`: numbered transactions, read contexts and the tiers, as the FastForward prototype had them.
//!
//! An `_ff` call finds what its ids stand for in a transaction or a context, gives that ids of its own, and makes the
//! ordinary call with those. The program's ids are unbound: they describe what they were last used with, and no more.

mod attributes;
mod container;
mod context;
mod datasets;
mod handles;
mod links;
#[cfg(feature = "mpi")]
mod mpi;
mod objects;
mod properties;
mod stacks;
mod transaction;

pub use container::{OpenContainer, open_container};
pub use handles::Movable;
pub use properties::{Options, classes};
