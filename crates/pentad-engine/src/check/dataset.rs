//! Verifying a dataset's messages, and the storage that they lead to.

use pentad_array::Selection;
use pentad_format::external_files::ExternalFiles;
use pentad_format::fill::{Fill, FillValue};
use pentad_format::global_heap::Collection;
use pentad_format::header::{Header, MessageKind};
use pentad_format::layout::Layout;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Dataspace, Datatype, Decoder, mapping};

use super::chunks::Chunked;
use super::{Checker, Id};
use crate::heap::global::{self, GlobalId};
use crate::heap::local::LocalHeap;
use crate::meta::Meta;
use crate::object::header;
use crate::{Error, Kind, Result};

/// About how many bytes of elements are read at once.
const BLOCK: u64 = 1 << 20;

impl Checker<'_> {
    pub(super) fn dataset(&mut self, id: Id, datatype: Datatype) -> Result<()> {
        let chunked = self.attempt(id, |this, meta| {
            let header = header::get(meta, this.objects[id].address)?;
            this.fill_value(meta, id, &header, &datatype)?;
            this.storage(meta, id, &header, datatype)
        })?;
        chunked.flatten().map_or(Ok(()), |chunked| self.queue_chunks(chunked))
    }

    /// Verifies what `elements` point to in the global heap.
    fn elements(&mut self, meta: &mut Meta, id: Id, datatype: &Datatype, elements: &[u8]) -> Result<()> {
        global::extents(meta, datatype, elements, &mut self.collections, &mut self.ledger.of(id))
    }

    fn fill_value(&mut self, meta: &mut Meta, id: Id, header: &Header, datatype: &Datatype) -> Result<()> {
        let value = match header::decode(meta, header, MessageKind::FILL_VALUE, Fill::decode)? {
            Some(fill) => Some(fill.value),
            None => header::decode(meta, header, MessageKind::OLD_FILL_VALUE, FillValue::decode)?,
        };
        let Some(element) = value.as_ref().and_then(FillValue::bytes) else { return Ok(()) };
        if element.len() != datatype.size {
            return Err(Error::damaged("dataset", header.address(), "its fill value is not the size of an element"));
        }
        self.elements(meta, id, datatype, element)
    }

    /// Verifies all but the content of chunks, and returns what is needed for that.
    fn storage(&mut self, meta: &mut Meta, id: Id, header: &Header, datatype: Datatype) -> Result<Option<Chunked>> {
        let damaged = |why| Error::damaged("dataset", header.address(), why);
        let dataspace = header::decode(meta, header, MessageKind::DATASPACE, Dataspace::decode)?;
        let dataspace = dataspace.ok_or_else(|| damaged("it has no dataspace"))?;
        let layout = header::decode(meta, header, MessageKind::LAYOUT, Layout::decode)?;
        let pipeline = header::decode(meta, header, MessageKind::PIPELINE, Pipeline::decode)?.unwrap_or_default();
        let needed = dataspace.element_count().saturating_mul(datatype.size as u64);
        let too_small = || damaged("its storage is too small for its elements");

        if let Some(external) = header::decode(meta, header, MessageKind::EXTERNAL_FILES, ExternalFiles::decode)? {
            let heap = LocalHeap(external.heap);
            heap.extents(meta, &mut self.ledger.of(id))?;
            external.slots.iter().try_for_each(|slot| heap.string(meta, slot.name).map(drop))?;
            let room = external.slots.iter().fold(0_u64, |room, slot| room.saturating_add(slot.size));
            return if room < needed { Err(too_small()) } else { Ok(None) };
        }
        match layout.ok_or_else(|| damaged("it has no layout"))? {
            Layout::Compact(data) => {
                self.elements(meta, id, &datatype, data.get(..needed as usize).ok_or_else(too_small)?)?
            }
            Layout::Contiguous { address: None, .. } | Layout::Virtual { collection: None, .. } => {}
            Layout::Contiguous { address: Some(address), size } => {
                self.ledger.add(id, Some(Kind::Raw), address, size.unwrap_or(needed));
                if size.is_some_and(|size| size < needed) {
                    return Err(too_small());
                }
                self.contiguous_elements(meta, id, &datatype, address, needed)?;
            }
            Layout::Virtual { collection: Some(collection), index } => {
                self.mappings(meta, id, GlobalId { collection, index })?;
            }
            Layout::Chunked(chunking) => {
                return self.chunk_index(meta, id, chunking, datatype, dataspace, &pipeline).map(Some);
            }
        }
        Ok(None)
    }

    fn contiguous_elements(
        &mut self,
        meta: &mut Meta,
        id: Id,
        datatype: &Datatype,
        address: Address,
        len: u64,
    ) -> Result<()> {
        if !datatype.is_indirect() || len == 0 {
            return Ok(());
        }
        meta.source().check("dataset's storage", address, len)?;
        let step = BLOCK.next_multiple_of(datatype.size as u64);
        (0..len).step_by(step as usize).try_for_each(|start| {
            let elements = meta.source().read_vec("dataset's storage", address + start, step.min(len - start))?;
            self.elements(meta, id, datatype, &elements)
        })
    }

    fn mappings(&mut self, meta: &mut Meta, id: Id, list: GlobalId) -> Result<()> {
        let size = meta.peek::<Collection>(list.collection, ())?.size();
        if self.collections.insert(list.collection) {
            self.ledger.add(id, Some(Kind::GlobalHeap), list.collection, size as u64);
        }
        let widths = meta.widths;
        let input = &mut Decoder::new("list of virtual mappings", global::get(meta, list)?, widths);
        mapping::decode::<_, Error>(input, |input| Ok(Selection::decode(input)?)).map(drop)
    }
}
