//! The engine's errors under libhdf5's codes.

use std::io;

use pentad_engine::ErrorKind;

use crate::prelude::*;

impl From<pentad_engine::Error> for Error {
    #[cold]
    #[track_caller]
    fn from(error: pentad_engine::Error) -> Self {
        // Clients search the text for these phrases of libhdf5's.
        let (major, minor, phrase) = match error.kind() {
            ErrorKind::Io(cause) => return Self::new(&H5E_IO, &H5E_SYSERRSTR, with_errno(&error, errno(cause))),
            ErrorKind::Store(pentad_store::Error::InUse { .. }) => {
                let text = with_errno(&format_args!("unable to lock file: {error}"), Some(libc::EAGAIN));
                return Self::new(&H5E_FILE, &H5E_CANTLOCKFILE, text);
            }
            ErrorKind::Array(cause) => return of_array(cause, error.to_string()),
            ErrorKind::Empty | ErrorKind::NotHdf5 => (&H5E_FILE, &H5E_NOTHDF5, "file signature not found: "),
            ErrorKind::Truncated { .. } => (&H5E_FILE, &H5E_TRUNCATED, "truncated file: "),
            ErrorKind::Damaged { .. } => (&H5E_FILE, &H5E_CANTDECODE, ""),
            ErrorKind::Checksum { .. } => (&H5E_STORAGE, &H5E_READERROR, ""),
            ErrorKind::InUse(_) => (&H5E_FILE, &H5E_FILEOPEN, ""),
            ErrorKind::ReadOnly => (&H5E_FILE, &H5E_WRITEERROR, "no write intent on file: "),
            ErrorKind::NotFound { .. } => (&H5E_SYM, &H5E_NOTFOUND, "not found: "),
            ErrorKind::AlreadyExists { .. } => (&H5E_SYM, &H5E_EXISTS, "name already exists: "),
            ErrorKind::WrongKind { .. } => (&H5E_OHDR, &H5E_BADTYPE, ""),
            ErrorKind::Invalid(_) => (&H5E_FUNC, &H5E_BADVALUE, ""),
            ErrorKind::Limit(_) => (&H5E_RESOURCE, &H5E_BADRANGE, ""),
            ErrorKind::Unsupported(_) => (&H5E_FUNC, &H5E_UNSUPPORTED, ""),
            _ => (&H5E_IO, &H5E_CANTOPERATE, ""),
        };
        Self::new(major, minor, format!("{phrase}{error}"))
    }
}

/// For a failure in one of the engine's calls back to us.
impl From<Error> for pentad_engine::Error {
    fn from(error: Error) -> Self {
        io::Error::from(error).into()
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

fn errno(error: &io::Error) -> Option<c_int> {
    error.raw_os_error().or(match error.kind() {
        io::ErrorKind::NotFound => Some(libc::ENOENT),
        io::ErrorKind::AlreadyExists => Some(libc::EEXIST),
        io::ErrorKind::PermissionDenied => Some(libc::EACCES),
        _ => None,
    })
}

fn with_errno(error: &dyn std::fmt::Display, errno: Option<c_int>) -> String {
    errno.map_or_else(|| error.to_string(), |errno| format!("{error}, errno = {errno}"))
}

macro_rules! through_the_engine {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            #[track_caller]
            fn from(error: $source) -> Self {
                pentad_engine::Error::from(error).into()
            }
        }
    )*};
}

through_the_engine!(io::Error, pentad_format::Error, pentad_store::Error);

impl From<pentad_array::Error> for Error {
    #[cold]
    #[track_caller]
    fn from(error: pentad_array::Error) -> Self {
        match error {
            pentad_array::Error::External(cause) => match cause.downcast() {
                Ok(own) => *own,
                Err(cause) => pentad_engine::Error::from(pentad_array::Error::External(cause)).into(),
            },
            other => of_array(&other, other.to_string()),
        }
    }
}

#[track_caller]
fn of_array(error: &pentad_array::Error, text: String) -> Error {
    use pentad_array::Error::*;
    match error {
        Selection(_) | Rank { .. } | Count { .. } => Error::bad_value(text),
        OutOfBounds { .. } => Error::new(&H5E_DATASPACE, &H5E_BADRANGE, format!("selection not within extent: {text}")),
        Inconvertible(_) => {
            Error::new(&H5E_DATATYPE, &H5E_NOTFOUND, format!("no appropriate function for conversion path: {text}"))
        }
        _ => Error::new(&H5E_DATATYPE, &H5E_CANTCONVERT, text),
    }
}

impl From<Error> for pentad_array::Error {
    fn from(error: Error) -> Self {
        Self::external(error)
    }
}

impl From<pentad_filters::Error> for Error {
    #[track_caller]
    fn from(error: pentad_filters::Error) -> Self {
        Self::new(&H5E_PLINE, &H5E_CANTFILTER, error.to_string())
    }
}
