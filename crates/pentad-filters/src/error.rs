//! Why a pipeline could not run.

/// The result of running or preparing a pipeline.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a [`Filter`](crate::Filter) reports; any error or string converts to it.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A failure to prepare or run a pipeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The filter is neither built in nor registered, and no plugin supplies it.
    #[error(
        "filter {id} ({name}) is not available: put its plugin in a folder named by HDF5_PLUGIN_PATH, or register it \
         in the program"
    )]
    Missing {
        /// The filter's id.
        id: u16,
        /// Its name, as far as that is known.
        name: Box<str>,
    },
    /// The filter does not suit the dataset's type or chunks, or its parameters are wrong.
    #[error("filter {id} ({name}) cannot be used here: {why}")]
    Unsuitable {
        /// The filter's id.
        id: u16,
        /// Its name.
        name: Box<str>,
        /// What is wrong.
        why: Box<str>,
    },
    /// A required filter could not encode a chunk.
    #[error("filter {id} ({name}) could not encode a chunk: {why}")]
    Encode {
        /// The filter's id.
        id: u16,
        /// Its name.
        name: Box<str>,
        /// What went wrong.
        why: Box<str>,
    },
    /// A chunk is damaged.
    #[error("filter {id} ({name}) could not decode a chunk: {why}")]
    Decode {
        /// The filter's id.
        id: u16,
        /// Its name.
        name: Box<str>,
        /// What went wrong.
        why: Box<str>,
    },
    /// A chunk decodes to the wrong size.
    #[error("a chunk holds {found} bytes where it should hold {expected}")]
    Size {
        /// The size of a chunk.
        expected: usize,
        /// The size after decoding.
        found: usize,
    },
}
