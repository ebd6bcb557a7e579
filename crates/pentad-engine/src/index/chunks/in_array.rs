//! Chunks in a fixed or an extensible array.

use std::ops::ControlFlow;

use pentad_format::Dims;
use pentad_format::array::Element;
use pentad_format::chunk_record::RecordFormat;

use super::slots::Slots;
use super::{ChunkRecord, ChunkVisit, Table};
use crate::index::array::Array;
use crate::index::{GO_ON, STOP, Visit, release};
use crate::meta::Meta;
use crate::{Error, Kind, Result};

pub(super) fn element(format: &RecordFormat) -> Element {
    Element { client: format.is_filtered().into(), size: format.size() as u8 }
}

pub(super) struct InArray<'a> {
    pub array: &'a mut dyn Array,
    pub slots: &'a Slots,
    pub format: RecordFormat,
}

impl InArray<'_> {
    /// Stores each record, or vacancy, in its slot.
    fn store(&mut self, meta: &mut Meta, items: impl Iterator<Item = (u64, Option<ChunkRecord>)>) -> Result<()> {
        let (size, mut items, mut end) = (self.format.size(), items.peekable(), 0);
        let vacant = &mut [0; 80][..size];
        self.format.encode(None, vacant);
        while let Some(&(slot, _)) = items.peek() {
            let span = self.array.span(meta, slot, Some(vacant))?;
            let too_short = || pentad_format::Error::invalid("chunk array", "it is too short for its dataset");
            let elements = &mut span.block.ok_or_else(|| Error::from(too_short()))?.modify(meta)?.elements;
            while let Some((slot, record)) = items.next_if(|&(slot, _)| span.holds(slot)) {
                self.format.encode(record, &mut elements[(slot - span.first) as usize * size..]);
                end = end.max(slot + 1);
            }
        }
        self.array.reach(meta, end)
    }
}

impl Table for InArray<'_> {
    fn get(&mut self, meta: &mut Meta, coords: &[u64], found: &mut [Option<ChunkRecord>]) -> Result<()> {
        let (size, len) = (self.format.size(), self.array.len());
        let (mut held, mut block) = (0..0, None);
        for (coords, found) in coords.chunks_exact(self.slots.rank()).zip(found) {
            let Some(slot) = self.slots.slot(coords).filter(|&slot| slot < len) else { continue };
            if !held.contains(&slot) {
                let span = self.array.span(meta, slot, None)?;
                (held, block) = (span.first..span.end, span.block.map(|at| at.get(meta)).transpose()?);
            }
            if let Some(block) = &block {
                *found = self.format.decode(&block.elements[(slot - held.start) as usize * size..]);
            }
        }
        Ok(())
    }

    fn set(&mut self, meta: &mut Meta, coords: &[u64], records: &[ChunkRecord]) -> Result<()> {
        let slots = self.slots;
        let items = coords.chunks_exact(slots.rank()).zip(records);
        self.store(meta, items.filter_map(|(coords, &record)| Some((slots.slot(coords)?, Some(record)))))
    }

    fn remove(&mut self, meta: &mut Meta, coords: &[u64]) -> Result<()> {
        self.store(meta, self.slots.slot(coords).map(|slot| (slot, None)).into_iter())
    }

    fn for_each(&mut self, meta: &mut Meta, from: &[u64], visit: ChunkVisit) -> Result<()> {
        let (slots, format, mut coords) = (self.slots, self.format, Dims::from_slice(from));
        let (start, end) = (slots.first_from(from), slots.len().min(self.array.len()));
        self.array.for_each_block(meta, start, &mut |span, block| {
            for slot in span.first.max(start)..span.end.min(end) {
                let element = &block.elements[(slot - span.first) as usize * format.size()..];
                let Some(record) = format.decode(element) else { continue };
                slots.place(slot, &mut coords);
                if visit(&coords, record).is_break() {
                    return STOP;
                }
            }
            GO_ON
        })
    }

    fn extents(&mut self, meta: &mut Meta, visit: Visit) -> Result<()> {
        self.array.extents(meta, visit)?;
        self.for_each(meta, &Dims::from_elem(0, self.slots.rank()), &mut |_, record| {
            visit(Kind::Raw, record.address, record.size);
            ControlFlow::Continue(())
        })
    }

    fn destroy(&mut self, meta: &mut Meta) -> Result<()> {
        let pages = self.array.element_blocks(meta)?;
        release(meta, |meta, visit| self.extents(meta, visit))?;
        pages.into_iter().for_each(|page| meta.forget(page));
        Ok(())
    }
}
