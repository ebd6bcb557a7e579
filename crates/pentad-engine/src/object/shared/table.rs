//! The file's table of indexes of shared messages.

use pentad_format::Address;
use pentad_format::header::{MessageKind, flags};
use pentad_format::object::{SharedIndex, SharedIndexSpec, SharedTable};

use super::index;
use crate::meta::{Meta, Node, Sink, Source};
use crate::object::{IndexSize, set_file_message};
use crate::space::Kind;
use crate::{Error, Result};

impl Node for SharedTable {
    /// The number of indexes.
    type Context<'a> = usize;

    fn load(source: &mut Source, address: Address, count: usize) -> Result<Self> {
        let widths = source.widths;
        let bytes = source.read("shared message table", address, Self::size(count, widths) as u64)?.rest();
        Ok(Self::decode(bytes, count, widths)?)
    }

    fn store(&self, sink: &mut Sink, address: Address) -> Result<()> {
        sink.put(address, |out| self.encode(out))
    }

    fn footprint(&self) -> usize {
        0
    }
}

fn indexes(meta: &mut Meta) -> Result<&[SharedIndex]> {
    let Some((address, count)) = meta.objects.shared_table else { return Ok(&[]) };
    Ok(&meta.peek::<SharedTable>(address, count)?.0)
}

/// The index for messages of `kind`.
pub(super) fn find(meta: &mut Meta, kind: MessageKind) -> Result<Option<SharedIndex>> {
    Ok(indexes(meta)?.iter().find(|index| index.spec.covers(kind)).copied())
}

/// Records a change to one index.
pub(super) fn update(meta: &mut Meta, changed: SharedIndex) -> Result<()> {
    if let Some((address, count)) = meta.objects.shared_table {
        let indexes = &mut meta.modify::<SharedTable>(address, count)?.0;
        indexes.iter_mut().find(|index| index.spec == changed.spec).into_iter().for_each(|index| *index = changed);
    }
    Ok(())
}

/// Which messages the file shares.
pub(in crate::object) fn specs(meta: &mut Meta) -> Result<Vec<SharedIndexSpec>> {
    Ok(indexes(meta)?.iter().map(|index| index.spec).collect())
}

/// Takes in the superblock extension's message.
pub(in crate::object) fn load_table(meta: &mut Meta, message: &[u8]) -> Result<()> {
    meta.objects.shared_table = Some(SharedTable::decode_message(message, meta.widths)?);
    meta.objects.shares_attributes = meta.objects.is_writable && find(meta, MessageKind::ATTRIBUTE)?.is_some();
    Ok(())
}

/// Fails unless a file can have these indexes.
pub(crate) fn check_specs(specs: &[SharedIndexSpec]) -> Result<()> {
    let mut kinds = 0;
    for spec in specs {
        if spec.kinds & kinds != 0 {
            return Err(Error::invalid("one kind of message cannot be shared through two indexes"));
        }
        if spec.max_list > 5000 || spec.min_btree > spec.max_list + 1 {
            return Err(Error::invalid(
                "a list holds at most 5,000 shared messages, and a B-tree must begin where it ends",
            ));
        }
        kinds |= spec.kinds;
    }
    if specs.len() > SharedTable::MAX_INDEXES {
        return Err(Error::invalid("a file can have at most 8 indexes of shared messages"));
    }
    Ok(())
}

/// Gives a new file its table, if it shares messages.
pub(in crate::object) fn create_table(meta: &mut Meta, specs: &[SharedIndexSpec]) -> Result<()> {
    if specs.is_empty() {
        return Ok(());
    }
    let empty = |&spec| SharedIndex { spec, is_btree: false, count: 0, index: None, heap: None };
    let table = SharedTable(specs.iter().map(empty).collect());
    let address = meta.allocate(Kind::Header, SharedTable::size(specs.len(), meta.widths) as u64)?;
    set_file_message(meta, MessageKind::SHARED_TABLE, flags::CONSTANT, &|out| table.encode_message(address, out))?;
    meta.insert(address, table);
    meta.objects.shared_table = Some((address, specs.len()));
    meta.objects.shares_attributes = find(meta, MessageKind::ATTRIBUTE)?.is_some();
    Ok(())
}

/// Visits the file space of the table, its indexes and their heaps. Returns the table's size, and theirs.
pub(in crate::object) fn extents(
    meta: &mut Meta,
    visit: &mut dyn FnMut(Kind, Address, u64),
) -> Result<(u64, IndexSize)> {
    let Some((address, count)) = meta.objects.shared_table else { return Ok(Default::default()) };
    let (table_size, mut size) = (SharedTable::size(count, meta.widths) as u64, IndexSize::default());
    visit(Kind::Header, address, table_size);
    for found in indexes(meta)?.to_vec() {
        index::extents(meta, found, &mut size, visit)?;
    }
    Ok((table_size, size))
}
