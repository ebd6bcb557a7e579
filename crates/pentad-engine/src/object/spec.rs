//! The choices that objects, links and attributes are made and found with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pentad_format::datatype::Charset;
use pentad_format::header::{CreationOrder, Phases};
use pentad_format::object::GroupInfo;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Dataspace, Datatype};

use super::{Group, NamedType, Object};
use crate::{Access, Error, File, Result};

/// The order in which links or attributes are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// By the bytes of their names.
    #[default]
    Name,
    /// As they were made. A group must track that; attributes otherwise come as they are stored.
    Creation,
    /// As they are stored, which is quickest.
    Native,
}

/// What any object is created with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectSpec {
    /// Whether its times are recorded.
    pub track_times: bool,
    /// Whether its attributes are numbered.
    pub attribute_order: CreationOrder,
    /// When its attributes move to dense storage and back.
    pub attribute_phases: Phases,
    /// Whether it can hold attributes of 64 KiB or more even under the earliest lower version bound.
    pub large_attributes: bool,
}

impl ObjectSpec {
    /// No times and no options.
    pub fn bare() -> Self {
        Self {
            track_times: false,
            attribute_order: CreationOrder::Untracked,
            attribute_phases: Phases::default(),
            large_attributes: false,
        }
    }
}

impl Default for ObjectSpec {
    /// What libhdf5 uses.
    fn default() -> Self {
        Self { track_times: true, ..Self::bare() }
    }
}

/// What a group is created with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupSpec {
    /// What every object has.
    pub object: ObjectSpec,
    /// Whether its links are numbered.
    pub link_order: CreationOrder,
    /// When its links move to dense storage and back, and how many to leave room for.
    pub info: GroupInfo,
    /// The bytes to set aside for names in an old-style group, or zero to go by `info`.
    pub heap_size_hint: u32,
    /// The filters for the heap of dense links.
    pub pipeline: Pipeline,
}

impl GroupSpec {
    /// Fails unless a group can be made so.
    pub(crate) fn check(&self) -> Result<()> {
        check_phases(self.info.phases).and(check_phases(self.object.attribute_phases))
    }
}

#[inline]
pub(super) fn check_phases(phases: Phases) -> Result<()> {
    if phases.max_compact < phases.min_dense {
        return Err(Error::invalid("compact storage must hold at least as many members as dense storage needs"));
    }
    Ok(())
}

/// What a link is created with.
#[derive(Clone, Debug, Default)]
pub struct LinkSpec {
    /// The name's encoding.
    pub charset: Charset,
    /// Whether missing groups on the way are created.
    pub create_intermediate: bool,
    /// How the way to the link is followed.
    pub access: LinkAccess,
}

/// How links are followed.
#[derive(Clone, Debug)]
pub struct LinkAccess {
    /// The most soft, external and user-defined links that one path may pass through.
    pub max_links: usize,
    /// A folder to look for external files in. Writing to those inside it is allowed.
    pub external_prefix: Option<PathBuf>,
    /// Whether external files are opened for writing. By default they are if the linking file is.
    pub external_writable: Option<bool>,
    /// A program's say in external and user-defined links.
    pub hooks: Option<Arc<dyn LinkHooks>>,
}

impl LinkAccess {
    /// What libhdf5 uses.
    pub const DEFAULT: Self = Self { max_links: 16, external_prefix: None, external_writable: None, hooks: None };
}

impl Default for LinkAccess {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// A program's say in following links. No lock is held during a call.
pub trait LinkHooks: Send + Sync + std::fmt::Debug {
    /// Comes before an external link in `parent` is followed, and may change how its file is opened.
    fn before_external(&self, _parent: &Group, _file: &[u8], _path: &[u8], _access: &mut Access) -> Result<()> {
        Ok(())
    }

    /// Opens one of the places where an external file may be.
    fn open_external(&self, path: &Path, access: &Access) -> Result<File> {
        File::open(path, access)
    }

    /// Follows the user-defined link `name` in `parent`. `links_left` more may be passed through.
    fn follow(&self, _parent: &Group, _name: &[u8], class: u8, _data: &[u8], _links_left: usize) -> Result<Object> {
        Err(Error::unsupported(format!("following a link of the unregistered class {class}")))
    }
}

/// The type of a new dataset or attribute.
#[derive(Clone, Debug)]
pub enum TypeSpec {
    /// A type of its own, in any placement.
    Inline(Datatype),
    /// A named type. One from another file is copied inline.
    Named(NamedType),
}

impl TypeSpec {
    /// The type itself.
    #[inline]
    pub fn datatype(&self) -> &Datatype {
        match self {
            Self::Inline(datatype) => datatype,
            Self::Named(named) => named.datatype(),
        }
    }
}

impl From<Datatype> for TypeSpec {
    fn from(datatype: Datatype) -> Self {
        Self::Inline(datatype)
    }
}

impl From<NamedType> for TypeSpec {
    fn from(named: NamedType) -> Self {
        Self::Named(named)
    }
}

/// What an attribute is created with.
#[derive(Clone, Debug)]
pub struct AttributeSpec {
    /// The type of its elements.
    pub datatype: TypeSpec,
    /// Their shape.
    pub dataspace: Dataspace,
    /// The name's encoding.
    pub charset: Charset,
}

impl AttributeSpec {
    /// An attribute with an ASCII name.
    pub fn new(datatype: impl Into<TypeSpec>, dataspace: Dataspace) -> Self {
        Self { datatype: datatype.into(), dataspace, charset: Charset::Ascii }
    }
}
