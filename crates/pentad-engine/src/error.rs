//! What can go wrong, and where it did.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use bstr::BString;
use pentad_format::{Address, Cause};

/// The result of anything that touches a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with the file and the object that it concerns.
pub struct Error(Box<Detail>);

struct Detail {
    kind: ErrorKind,
    file: Option<PathBuf>,
    object: Option<BString>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused. A missing file is [`io::ErrorKind::NotFound`].
    #[error(transparent)]
    Io(io::Error),
    /// Locking, committing or recovering failed.
    #[error(transparent)]
    Store(pentad_store::Error),
    /// Elements could not be selected or converted.
    #[error(transparent)]
    Array(pentad_array::Error),
    /// A filter is missing, or failed.
    #[error(transparent)]
    Filter(pentad_filters::Error),
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The file has no superblock.
    #[error("not an HDF5 file: it has no HDF5 signature")]
    NotHdf5,
    /// The file is shorter than its superblock says.
    #[error("the file is truncated: it has {actual} bytes, but should have at least {expected}")]
    Truncated {
        /// The file's size.
        actual: u64,
        /// The size that it needs.
        expected: u64,
    },
    /// A structure in the file is not as the format demands.
    #[error("damaged {}{}: {}", cause.structure(), at(*address), cause.cause())]
    Damaged {
        /// Where the structure is, if that is known.
        address: Option<Address>,
        /// What is wrong with it.
        cause: pentad_format::Error,
    },
    /// A dataset's stored bytes are not those that were written.
    #[error(
        "damaged data in {}: bytes {} to {} of the file do not match their checksum",
        place.as_deref().unwrap_or("the dataset"),
        offsets.start,
        offsets.end - 1
    )]
    Checksum {
        /// Where they are in the file.
        offsets: Range<u64>,
        /// The elements or the chunk that they hold.
        place: Option<String>,
    },
    /// The file is in use in a way that rules this one out.
    #[error("the file is in use: {0}")]
    InUse(Cow<'static, str>),
    /// A change was asked of a file that is open for reading.
    #[error("the file is open read-only")]
    ReadOnly,
    /// An earlier change failed halfway, so nothing since the last flush can be committed.
    #[error("an earlier change failed halfway ({0}); the file stays as it was at the last flush")]
    Poisoned(String),
    /// Another rank has failed, or the ranks' collective calls differ.
    #[error("{0}")]
    Ranks(String),
    /// No link or attribute has this name.
    #[error("{what} {name:?} does not exist")]
    NotFound {
        /// "object", "link", "attribute" and so on.
        what: &'static str,
        /// The name that was looked for.
        name: BString,
    },
    /// A link or attribute of this name is there already.
    #[error("{what} {name:?} already exists")]
    AlreadyExists {
        /// "link" or "attribute".
        what: &'static str,
        /// The name that was asked for.
        name: BString,
    },
    /// The object is of another kind than the call needs.
    #[error("it is a {found}, not a {expected}")]
    WrongKind {
        /// The kind that is needed.
        expected: &'static str,
        /// The kind that it is.
        found: &'static str,
    },
    /// The file names another that lies outside the folders that it may reach.
    #[error(
        "it refers to {path:?}, which is outside its own folder; to allow that, name a folder that holds it in {setting}"
    )]
    Confined {
        /// The file that it names.
        path: PathBuf,
        /// The option or environment variable that allows it.
        setting: &'static str,
    },
    /// The call's arguments are impossible.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
    /// The file or the call is past one of the stated limits.
    #[error("{0}")]
    Limit(Cow<'static, str>),
    /// The file or the call needs something that Pentad does not do.
    #[error("{0} is not supported")]
    Unsupported(Cow<'static, str>),
}

fn at(address: Option<Address>) -> String {
    address.map(|address| format!(" at address {address}")).unwrap_or_default()
}

impl Error {
    /// The call's arguments are impossible.
    pub fn invalid(why: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::Invalid(why.into()).into()
    }

    /// A stated limit is exceeded.
    pub fn limit(why: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::Limit(why.into()).into()
    }

    /// `what` is not supported.
    pub fn unsupported(what: impl Into<Cow<'static, str>>) -> Self {
        ErrorKind::Unsupported(what.into()).into()
    }

    /// The `structure` at `address` is damaged.
    pub fn damaged(structure: &'static str, address: Address, why: impl Into<Cow<'static, str>>) -> Self {
        Self::from(pentad_format::Error::invalid(structure, why)).at(address)
    }

    /// There is no `what` called `name`.
    pub fn not_found(what: &'static str, name: &[u8]) -> Self {
        ErrorKind::NotFound { what, name: name.into() }.into()
    }

    /// There is a `what` called `name` already.
    pub fn already_exists(what: &'static str, name: &[u8]) -> Self {
        ErrorKind::AlreadyExists { what, name: name.into() }.into()
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Whether it says that there is no file of that name.
    pub fn is_missing_file(&self) -> bool {
        use io::ErrorKind::{NotADirectory, NotFound};
        matches!(self.kind(), ErrorKind::Io(error) if matches!(error.kind(), NotFound | NotADirectory))
    }

    /// Whether it says that a link leads nowhere: to a name or a file that does not exist, or round in a loop.
    pub fn is_dangling(&self) -> bool {
        match self.kind() {
            ErrorKind::NotFound { .. } | ErrorKind::WrongKind { .. } | ErrorKind::Limit(_) => true,
            ErrorKind::Io(error) => error.kind() == io::ErrorKind::NotFound,
            _ => false,
        }
    }

    /// The same, for where only the system's errors can pass. It comes out as it went in.
    pub(crate) fn into_io(self) -> io::Error {
        match self.0.kind {
            ErrorKind::Io(error) => error,
            _ => io::Error::other(self),
        }
    }

    /// The file concerned, if one is.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The path of the object concerned, if one is.
    pub fn object(&self) -> Option<&BString> {
        self.0.object.as_ref()
    }

    /// Gives damage its address, unless it has one.
    #[must_use]
    pub fn at(mut self, place: Address) -> Self {
        if let ErrorKind::Damaged { address, .. } = &mut self.0.kind {
            address.get_or_insert(place);
        }
        self
    }

    /// Names the file, unless one is named.
    #[must_use]
    pub fn in_file(mut self, file: &Path) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Names the object, unless one is named.
    #[must_use]
    pub fn in_object(mut self, path: &[u8]) -> Self {
        self.0.object.get_or_insert_with(|| path.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(file) = &self.0.file {
            write!(out, "{}: ", file.display())?;
        }
        if let Some(object) = &self.0.object {
            // Quoted and escaped, since the name comes from the file.
            write!(out, "{object:?}: ")?;
        }
        self.0.kind.fmt(out)
    }
}

/// The message, since that is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Detail { kind, file: None, object: None }))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>().map_err(io::Error::downcast) {
            Ok(own) => own,
            Err(Ok::<pentad_store::Error, _>(store)) => store.into(),
            Err(Err(error)) => ErrorKind::Io(error).into(),
        }
    }
}

impl From<pentad_filters::Error> for Error {
    fn from(error: pentad_filters::Error) -> Self {
        ErrorKind::Filter(error).into()
    }
}

impl From<pentad_format::Error> for Error {
    fn from(cause: pentad_format::Error) -> Self {
        match cause.cause() {
            Cause::Unencodable(why) => Self::invalid(format!("cannot store the {}: {why}", cause.structure())),
            _ => ErrorKind::Damaged { address: None, cause }.into(),
        }
    }
}

impl From<pentad_store::Error> for Error {
    fn from(error: pentad_store::Error) -> Self {
        match error {
            pentad_store::Error::Io(error) => error.into(),
            other => ErrorKind::Store(other).into(),
        }
    }
}

impl From<pentad_array::Error> for Error {
    fn from(error: pentad_array::Error) -> Self {
        match error {
            // One of ours, from the file's side of a conversion.
            pentad_array::Error::External(cause) => match cause.downcast() {
                Ok(own) => *own,
                Err(cause) => ErrorKind::Array(pentad_array::Error::External(cause)).into(),
            },
            other => ErrorKind::Array(other).into(),
        }
    }
}
