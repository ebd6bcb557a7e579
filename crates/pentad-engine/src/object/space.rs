//! The file space that objects own.

use foldhash::HashSet;
use pentad_format::Address;

use super::dense::Trees;
use super::{Group, IndexSize, Object, ObjectKind, attributes, header, links, shared};
use crate::heap::global;
use crate::meta::Meta;
use crate::space::Kind;
use crate::{File, Result};

/// The file space that the superblock's extension leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExtensionSize {
    /// The bytes in the extension's own header.
    pub header: u64,
    /// The bytes in the table of shared messages.
    pub shared_table: u64,
    /// The bytes in the indexes and heaps of shared messages.
    pub shared: IndexSize,
}

/// Visits and verifies the file space of an object's header, links and attributes; not that of a dataset's elements.
/// `collections` holds the global heap collections that have been visited, since objects share those.
pub(crate) fn extents(
    meta: &mut Meta,
    object: Address,
    collections: &mut HashSet<Address>,
    visit: &mut dyn FnMut(Kind, Address, u64),
) -> Result<()> {
    header::extents(meta, object, visit)?;
    if ObjectKind::of(header::peek(meta, object)?)? == ObjectKind::Group {
        links::extents(meta, object, visit)?;
    }
    attribute_extents(meta, object, visit)?;
    attributes::for_each(meta, object, &mut |meta, stored| match stored.indirect_elements(meta) {
        Some((datatype, elements)) => global::extents(meta, &datatype, elements, collections, visit),
        None => Ok(()),
    })
}

fn attribute_extents(meta: &mut Meta, object: Address, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<IndexSize> {
    let storage = attributes::dense_storage(header::peek(meta, object)?)?;
    storage.map_or(Ok(IndexSize::default()), |storage| Trees::ATTRIBUTES.extents(meta, storage, visit))
}

/// Visits and verifies the file space of the superblock's extension and of shared messages.
pub(crate) fn extension_extents(meta: &mut Meta, visit: &mut dyn FnMut(Kind, Address, u64)) -> Result<ExtensionSize> {
    let Some(address) = meta.superblock.extension else { return Ok(ExtensionSize::default()) };
    header::extents(meta, address, visit)?;
    meta.objects.cache_image.into_iter().for_each(|(address, size)| visit(Kind::Superblock, address, size));
    let (shared_table, shared) = shared::extents(meta, visit)?;
    Ok(ExtensionSize { header: header::peek(meta, address)?.size() as u64, shared_table, shared })
}

impl File {
    /// The file space of the superblock's extension and of shared messages.
    pub fn extension_size(&self) -> Result<ExtensionSize> {
        self.view(|meta| extension_extents(meta, &mut |_, _, _| {}))
    }
}

impl Object {
    /// The file space that its attributes take outside its header.
    pub fn attribute_storage_size(&self) -> Result<IndexSize> {
        self.file().view(|meta| attribute_extents(meta, self.address(), &mut |_, _, _| {}))
    }
}

impl Group {
    /// The file space that its links take outside its header.
    pub fn link_storage_size(&self) -> Result<IndexSize> {
        self.file().view(|meta| links::extents(meta, self.address(), &mut |_, _, _| {}))
    }
}
