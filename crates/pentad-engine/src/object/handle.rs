//! Handles of open objects.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use pentad_format::Address;
use pentad_format::header::{Header, MessageKind};

use super::{Change, header};
use crate::meta::Meta;
use crate::{Error, ErrorKind, File, Operation, Result};

/// What an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// A set of links.
    Group,
    /// An array.
    Dataset,
    /// A datatype that is stored for others to use.
    NamedType,
}

impl ObjectKind {
    /// The word for it.
    pub fn name(self) -> &'static str {
        ["group", "dataset", "named datatype"][self as usize]
    }

    #[inline]
    pub(crate) fn of(header: &Header) -> Result<Self> {
        if header.has(MessageKind::SYMBOL_TABLE) || header.has(MessageKind::LINK_INFO) {
            Ok(Self::Group)
        } else if !header.has(MessageKind::DATATYPE) {
            Err(Error::damaged("object header", header.address(), "it is not a group, a dataset or a datatype"))
        } else if header.has(MessageKind::DATASPACE) {
            Ok(Self::Dataset)
        } else {
            Ok(Self::NamedType)
        }
    }

    #[inline]
    pub(crate) fn require(self, expected: Self) -> Result<()> {
        if self == expected { Ok(()) } else { Err(self.mismatch(expected)) }
    }

    pub(super) fn mismatch(self, expected: Self) -> Error {
        ErrorKind::WrongKind { expected: expected.name(), found: self.name() }.into()
    }
}

/// A group, dataset or named type. It keeps its file open, and outlives its last link.
///
/// Inside the engine, never drop one under the metadata lock.
#[derive(Clone)]
pub struct Object(Arc<Open>);

struct Open {
    file: File,
    address: Address,
    kind: ObjectKind,
    /// The path from the root by which it was reached, if a face has noted that.
    trail: OnceLock<Box<[u8]>>,
}

/// An object that has been counted as open under the lock, and must become an [`Object`] outside it.
#[must_use]
pub(crate) struct Pinned {
    pub address: Address,
    kind: ObjectKind,
}

impl Pinned {
    /// Opens the object at `address`.
    #[inline]
    pub fn open(meta: &mut Meta, address: Address) -> Result<Self> {
        let is_writable = meta.objects.is_writable;
        let header = header::peek(meta, address)?;
        let kind = ObjectKind::of(header)?;
        if is_writable {
            header::check_writable(header)?;
        }
        Ok(Self::known(meta, address, kind))
    }

    #[inline]
    pub(super) fn known(meta: &mut Meta, address: Address, kind: ObjectKind) -> Self {
        // Nothing is deleted from a read-only file, so its handles need no counting.
        if meta.objects.is_writable {
            meta.objects.pins.entry(address).or_default().handles += 1;
        }
        Self { address, kind }
    }

    #[inline]
    pub fn into_object(self, file: &File) -> Object {
        Object(Arc::new(Open { file: file.clone(), address: self.address, kind: self.kind, trail: OnceLock::new() }))
    }
}

impl Drop for Open {
    #[inline]
    fn drop(&mut self) {
        if self.file.is_writable() && self.file.view(|meta| Ok(meta.objects.unpin(self.address))).unwrap_or(false) {
            // A failure poisons the file, so the next flush reports it.
            let _ = self.file.apply(Operation::Object(Change::DeleteOrphan { object: self.address }));
        }
    }
}

impl File {
    /// The root group.
    pub fn root(&self) -> Result<Group> {
        self.object_at(self.root_address())?.into_group()
    }

    /// The object whose header is at `address`.
    pub fn object_at(&self, address: Address) -> Result<Object> {
        Ok(self.view(|meta| Pinned::open(meta, address))?.into_object(self))
    }
}

impl Object {
    /// The file that holds it.
    #[inline]
    pub fn file(&self) -> &File {
        &self.0.file
    }

    /// The address of its header, which identifies it in its file.
    #[inline]
    pub fn address(&self) -> Address {
        self.0.address
    }

    /// What it is.
    #[inline]
    pub fn kind(&self) -> ObjectKind {
        self.0.kind
    }

    /// Fails unless it is of this kind.
    #[inline]
    pub fn require(&self, kind: ObjectKind) -> Result<()> {
        self.kind().require(kind).map_err(|error| error.in_file(self.file().name()))
    }

    #[inline]
    pub(super) fn trail(&self) -> &OnceLock<Box<[u8]>> {
        &self.0.trail
    }

    /// It as a group, if it is one.
    #[inline]
    pub fn into_group(self) -> Result<Group> {
        self.require(ObjectKind::Group).map(|()| Group(self))
    }
}

/// Whether both are the same object.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address() && self.file() == other.file()
    }
}

impl Eq for Object {}

impl std::fmt::Debug for Object {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "<{} at {} in {:?}>", self.kind().name(), self.address(), self.file().name())
    }
}

/// A set of named links to objects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group(pub(super) Object);

impl Deref for Group {
    type Target = Object;

    #[inline]
    fn deref(&self) -> &Object {
        &self.0
    }
}

impl From<Group> for Object {
    fn from(group: Group) -> Self {
        group.0
    }
}
