//! Comparing HDF5 files, groups and datasets by what they hold, however they store it.
//!
//! [`compare`] gives a [`Report`]. A [`Comparison`] streams its findings to a [`Listener`] instead, in bounded memory.
//!
//! ```no_run
//! use pentad_diff::{Options, compare};
//! use pentad_engine::{Access, File};
//!
//! let [old, new] = ["old.h5", "new.h5"].map(|name| File::open(name, &Access::default())?.root());
//! for finding in compare(&*old?, &*new?, &Options::default())?.findings {
//!     println!("{}: {:?}", finding.path, finding.outcome);
//! }
//! # Ok::<(), pentad_engine::Error>(())
//! ```

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod arrays;
mod elements;
mod listener;
mod options;
mod outcome;
mod report;
mod tree;

pub use listener::{Array, Event, Listener, Subject};
pub use options::{Options, Tolerance, normalise};
pub use outcome::{Difference, Gap, Kind, Mismatch, Outcome, Side, Summary, Totals, Value};
pub use pentad_array::{Number, Slice};
pub use report::{Finding, Report, compare};
pub use tree::Comparison;
