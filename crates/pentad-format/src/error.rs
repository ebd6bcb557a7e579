//! Why bytes are not a structure, or a structure cannot become bytes.

use std::borrow::Cow;

/// The result of decoding or encoding.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to decode or encode. It is boxed so that results stay small on the hot path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", .0.structure, .0.cause)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Detail {
    structure: &'static str,
    cause: Cause,
}

/// What is wrong with a structure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// The bytes end before the structure does.
    #[error("it is cut short")]
    Short,
    /// The structure does not start with its signature.
    #[error("its signature is wrong")]
    Signature,
    /// The stored checksum is not that of the bytes.
    #[error("its checksum is {stored:#010x} but its bytes give {computed:#010x}")]
    Checksum {
        /// The checksum in the file.
        stored: u32,
        /// The checksum of the bytes.
        computed: u32,
    },
    /// The specification defines no such version.
    #[error("version {0} is unknown")]
    Version(u8),
    /// A field holds a value that the specification or one of our limits rules out.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
    /// A value cannot be stored under the file's widths or version bounds.
    #[error("{0}")]
    Unencodable(Cow<'static, str>),
}

impl Error {
    /// An error in the named structure, such as "object header".
    #[cold]
    pub fn new(structure: &'static str, cause: Cause) -> Self {
        Self(Box::new(Detail { structure, cause }))
    }

    /// A field of `structure` holds an impossible value.
    #[cold]
    #[inline(never)]
    pub fn invalid(structure: &'static str, why: impl Into<Cow<'static, str>>) -> Self {
        Self::new(structure, Cause::Invalid(why.into()))
    }

    /// `structure` cannot be stored in this file.
    #[cold]
    #[inline(never)]
    pub fn unencodable(structure: &'static str, why: impl Into<Cow<'static, str>>) -> Self {
        Self::new(structure, Cause::Unencodable(why.into()))
    }

    /// The name of the structure at fault.
    pub fn structure(&self) -> &'static str {
        self.0.structure
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }
}
