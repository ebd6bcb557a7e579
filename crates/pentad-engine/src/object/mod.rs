//! Objects: their headers, the links that name them, and their attributes.

mod attributes;
mod change;
mod dense;
mod extension;
mod external;
mod first_paths;
mod group;
mod handle;
pub(crate) mod header;
mod info;
mod lifetime;
mod links;
mod listing;
mod mount;
mod named_type;
mod path;
mod remainder;
mod reserved;
mod rollback;
mod shared;
mod space;
mod spec;
mod survey;
mod trail;
mod visit;

use foldhash::{HashMap, HashSet};
use pentad_format::Address;
pub use pentad_format::header::{CreationOrder, Phases, Times, Usage};
pub use pentad_format::object::{GroupInfo, Link, SharedIndexSpec, Target};

pub use self::attributes::Attribute;
pub(crate) use self::attributes::verify_attributes;
pub use self::change::{Change, Place};
pub(crate) use self::change::{apply, create};
pub(crate) use self::extension::{build_root, drop_cache_image, load_extension, set_file_message};
pub(crate) use self::external::{Search, is_trusted_name, trust_name};
pub use self::first_paths::FirstPaths;
pub(crate) use self::handle::Pinned;
pub use self::handle::{Group, Object, ObjectKind};
pub use self::info::{IndexSize, ObjectInfo};
pub(crate) use self::lifetime::{reap, stored_count};
pub(crate) use self::links::target as link_target;
pub(crate) use self::links::verified_links;
pub use self::links::{GroupStatus, LinkStorage};
pub use self::named_type::NamedType;
pub(crate) use self::named_type::{datatype_of, encode_datatype};
pub use self::remainder::Remainder;
pub(crate) use self::reserved::Reserved;
pub(crate) use self::rollback::ObjectsMark;
pub(crate) use self::shared::check_specs as check_shared_indexes;
pub use self::space::ExtensionSize;
pub(crate) use self::space::{extension_extents, extents};
pub use self::spec::{AttributeSpec, GroupSpec, LinkAccess, LinkHooks, LinkSpec, ObjectSpec, Order, TypeSpec};
pub use self::visit::{Flow, Visit, Visited};

/// What one open file knows of its objects, beside what is in the file.
#[derive(Default)]
pub(crate) struct Objects {
    is_writable: bool,
    /// The open objects of a writable file.
    pins: HashMap<Address, lifetime::Pin>,
    /// The open objects that a rollback has undone.
    pub revoked: HashSet<Address>,
    /// Where headers go, in a numbered transaction and in its commit.
    pub reserved: Option<Box<Reserved>>,
    /// Objects that have lost their last link, and are deleted before the change ends.
    doomed: Vec<Address>,
    /// The address of the table of shared messages, and its number of indexes.
    pub shared_table: Option<(Address, usize)>,
    shares_attributes: bool,
    /// The address and size of the cache image of a file that is only read.
    cache_image: Option<(Address, u64)>,
    renames: attributes::Renames,
    listings: listing::Listings,
    pub listed: crate::limits::Listed,
    mounts: mount::Mounts,
    /// Held while dimension scales change, since each change reads and rewrites several attributes.
    pub scale_edits: std::sync::Arc<parking_lot::Mutex<()>>,
}

impl Objects {
    pub(crate) fn allow_changes(&mut self) {
        self.is_writable = true;
        self.renames = attributes::Renames::begin();
    }
}
