//! Verifying a dataset's messages, and the storage that they lead to.

use pentad_array::Selection;
use pentad_format::global_heap::Collection;
use pentad_format::layout::Layout;
use pentad_format::{Address, Datatype, Decoder, mapping};

use super::chunks::Chunked;
use super::{Checker, Id, Remark};
use crate::dataset::Messages;
use crate::heap::global::{self, GlobalId};
use crate::heap::local::LocalHeap;
use crate::meta::Meta;
use crate::{ChecksumState, DatasetAccess, Error, Kind, Result};

/// About how many bytes of elements are read at once.
const BLOCK: u64 = 1 << 20;

impl Checker<'_> {
    pub(super) fn dataset(&mut self, id: Id, datatype: Datatype) -> Result<()> {
        let mut checksums = ChecksumState::Absent;
        let chunked = self.attempt(id, |this, meta| {
            let address = this.objects[id].address;
            let messages = Messages::load(meta, address)?;
            if let Layout::Contiguous { address: Some(start), size } = messages.layout {
                this.ledger.add(id, Some(Kind::Raw), start, size.unwrap_or(messages.size()));
            }
            messages.verify(address)?;
            checksums = messages.checksums.state;
            messages.checksums.table.map_or(Ok(()), |table| table.extents(meta, &mut this.ledger.of(id)))?;
            this.elements(meta, id, &datatype, messages.fill.value.bytes().unwrap_or_default())?;
            this.storage(meta, id, messages)
        })?;
        let Some(chunked) = chunked else { return Ok(()) };
        chunked.map_or(Ok(()), |chunked| self.queue_chunks(chunked))?;
        self.checksums(id, checksums)
    }

    /// Compares a dataset's stored bytes with their checksums.
    fn checksums(&mut self, id: Id, state: ChecksumState) -> Result<()> {
        match state {
            ChecksumState::Absent => {}
            ChecksumState::Unverified(why) => {
                self.report.remarks.push(Remark::Unverified { object: self.path(id), why })
            }
            ChecksumState::Verified => {
                let dataset = self.file.object_at(self.objects[id].address);
                let faults = dataset.and_then(|it| it.into_dataset(&DatasetAccess::DEFAULT)?.checksum_faults());
                self.report.verified += u64::from(faults.as_ref().is_ok_and(Vec::is_empty));
                faults
                    .unwrap_or_else(|error| vec![error])
                    .into_iter()
                    .try_for_each(|error| self.note(id, None, error))?;
            }
        }
        Ok(())
    }

    /// Verifies what `elements` point to in the global heap.
    fn elements(&mut self, meta: &mut Meta, id: Id, datatype: &Datatype, elements: &[u8]) -> Result<()> {
        global::extents(meta, datatype, elements, &mut self.collections, &mut self.ledger.of(id))
    }

    /// Verifies all but the content of chunks, and returns what is needed for that.
    fn storage(&mut self, meta: &mut Meta, id: Id, messages: Messages) -> Result<Option<Chunked>> {
        let needed = messages.size();
        let Messages { datatype, dataspace, layout, pipeline, external, .. } = messages;
        if let Some(external) = external {
            let heap = LocalHeap(external.heap);
            heap.extents(meta, &mut self.ledger.of(id))?;
            return external.slots.iter().try_for_each(|slot| heap.string(meta, slot.name).map(drop)).map(|()| None);
        }
        match layout {
            Layout::Compact(data) => self.elements(meta, id, &datatype, &data[..needed as usize])?,
            Layout::Contiguous { address: None, .. } | Layout::Virtual { collection: None, .. } => {}
            Layout::Contiguous { address: Some(address), .. } => {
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
