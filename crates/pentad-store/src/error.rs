//! What can go wrong in a store.

use std::io;

/// The result of a store's methods.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why storage could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Someone else holds a lock that excludes ours.
    #[error("the file is in use: another program has it open{}", if *.writing { "" } else { " for writing" })]
    InUse {
        /// Whether we wanted to write, so that a reader is enough to keep us out.
        writing: bool,
    },
    /// Locks were required, and the file system has none.
    #[error("the file system cannot lock the file; set HDF5_USE_FILE_LOCKING=BEST_EFFORT to go without")]
    NoLocks,
    /// The store was opened for reading, or is a snapshot.
    #[error("the file is open for reading only")]
    ReadOnly,
    /// The store was closed.
    #[error("the file is closed")]
    Closed,
    /// An earlier failure left the uncommitted changes incomplete.
    #[error("the changes since the last flush were lost to an earlier error: {0}")]
    Poisoned(String),
    /// A forked child tried to change a file that its parent had opened.
    #[error("the file was opened before this process forked, and only the parent may change it")]
    Forked,
    /// The file's recovery data cannot be used.
    #[error("the file's recovery data cannot be used: {0}")]
    Journal(String),
    /// A reader cannot put a burst buffer in front of a file that holds half a commit.
    #[error("its last writer died in a commit: run `pentad recover` on it first")]
    Unrecovered,
    /// A numbered transaction was aborted, so none of its changes will be made.
    #[error("transaction {number} was aborted: {cause}")]
    Aborted {
        /// Its number.
        number: u64,
        /// What aborted it.
        cause: String,
    },
    /// A burst buffer cannot do what was asked with its transactions or versions as they stand.
    #[error("{0}")]
    Buffer(String),
    /// The driver or the mode cannot do what was asked.
    #[error("{0}")]
    Unsupported(&'static str),
}
