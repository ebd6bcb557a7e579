//! Comparing files, groups and datasets by what they hold, however they store it.
//!
//! ```
//! use pentad::diff::{self, Options, Outcome};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (old, new) = (folder.path().join("old.h5"), folder.path().join("new.h5"));
//! let (old, new) = (pentad::File::create(old)?, pentad::File::create(new)?);
//! old.new_dataset_builder().with_data(&[1, 2, 3]).create("counts")?;
//! new.new_dataset_builder().with_data(&[1.0, 2.0, 3.5]).create("counts")?;
//!
//! let report = diff::compare(&old, &new, &Options::default())?;
//! assert_eq!(report.findings[0].path, "/counts");
//! let Outcome::Different(summary) = &report.findings[0].outcome else { panic!() };
//! assert_eq!((summary.count, &summary.first.as_ref().unwrap().position[..]), (1, &[2][..]));
//!
//! let mut options = Options::default();
//! options.tolerance.absolute = 0.5;
//! assert!(diff::compare(&old, &new, &options)?.is_same());
//! # Ok::<(), pentad::Error>(())
//! ```

pub use pentad_diff::{
    Array, Comparison, Difference, Event, Finding, Gap, Kind, Listener, Mismatch, Number, Options, Outcome, Report,
    Side, Slice, Subject, Summary, Tolerance, Totals, Value,
};
use pentad_engine as engine;

use crate::{Dataset, File, Group, NamedType, Object, Result};

/// A file, or an object in one.
pub trait Comparable {
    #[doc(hidden)]
    fn object(&self) -> &engine::Object;
}

macro_rules! comparable {
    ($($handle:ty),*) => {$(
        impl Comparable for $handle {
            fn object(&self) -> &engine::Object {
                &self.inner
            }
        }
    )*};
}
comparable!(File, Group, Dataset, NamedType, Object);

/// Compares two objects, with their attributes and all that lies below them.
///
/// What cannot be read becomes a finding, and the rest is still compared.
pub fn compare(first: &impl Comparable, second: &impl Comparable, options: &Options) -> Result<Report> {
    pentad_diff::compare(first.object(), second.object(), options)
}

/// Prepares the same comparison, to stream its findings to a [`Listener`] in bounded memory.
pub fn comparison(first: &impl Comparable, second: &impl Comparable, options: &Options) -> Result<Comparison> {
    Comparison::new([(first.object(), b""), (second.object(), b"")], options)
}
