//! The free space of a fractal heap, and its exchange with the stored free-space manager.

use std::ops::Range;

use foldhash::HashMap;
use pentad_format::Address;
use pentad_format::free_space::{Client, Manager, Section, SectionClass};

use super::blocks::Block;
use super::{FractalHeap, largest_size};
use crate::meta::Meta;
use crate::space::{Ranges, StoredManager};
use crate::{Error, Kind, Result};

/// With this many heaps changed, all are settled, so that a writer that never flushes stays small.
const MAX_EDITORS: usize = 4096;

/// The heaps that have changed since they were last settled.
pub(crate) type Editors = HashMap<Address, Box<Editor>>;

/// The free space of one heap, by heap offset.
#[derive(Default)]
pub(crate) struct Editor {
    /// Free bytes in direct blocks, apart from `filling`.
    gaps: Ranges,
    /// The gap that objects are being put into, one after another.
    filling: Option<(Block, Range<u64>)>,
    /// Blocks below the frontier that are not allocated.
    holes: Ranges,
    /// The blocks of a filtered heap that are stored unfiltered for now.
    pub(super) unfiltered: Vec<u64>,
    manager: Option<StoredManager>,
}

impl Editor {
    fn stop_filling(&mut self) {
        if let Some((_, gap)) = self.filling.take() {
            self.gaps.insert(gap);
        }
    }

    #[inline]
    fn take(&mut self, len: u64) -> Option<(Block, u64)> {
        let (block, gap) = self.filling.as_mut().filter(|(_, gap)| gap.end - gap.start >= len)?;
        gap.start += len;
        Some((*block, gap.start - len))
    }
}

/// Brings every changed heap to the form that is committed.
pub(crate) fn settle(meta: &mut Meta) -> Result<()> {
    if meta.fractal_heaps.is_empty() {
        return Ok(());
    }
    // In order, so that the same changes always give the same file.
    let mut heaps: Vec<Address> = meta.fractal_heaps.keys().copied().collect();
    heaps.sort_unstable();
    heaps.into_iter().try_for_each(|address| FractalHeap::open(meta, address)?.settle(meta))
}

impl FractalHeap {
    pub(super) fn editor<'a>(&self, meta: &'a mut Meta) -> Result<&'a mut Editor> {
        if !meta.fractal_heaps.contains_key(&self.address) {
            if meta.fractal_heaps.len() >= MAX_EDITORS {
                settle(meta)?;
            }
            let editor = self.read_room(meta)?;
            meta.fractal_heaps.insert(self.address, Box::new(editor));
        }
        Ok(meta.fractal_heaps.entry(self.address).or_default())
    }

    fn read_room(&self, meta: &mut Meta) -> Result<Editor> {
        let Some(address) = self.header(meta)?.manager else { return Ok(Editor::default()) };
        let (manager, frontier) = (StoredManager::open(meta, address, Client::Heap)?, self.frontier(meta)?);
        let mut editor = Editor { manager: Some(manager), ..Editor::default() };
        for Section { offset, size, class } in manager.sections(meta)? {
            let added = match class {
                SectionClass::Blocks { run, .. } => {
                    self.shape.run_offsets(run).and_then(|hole| editor.holes.insert(hole.start..hole.end.min(frontier)))
                }
                _ => editor.gaps.insert(offset..offset + size),
            };
            added.ok_or_else(|| self.damaged("its free ranges overlap, or are impossible"))?;
        }
        Ok(editor)
    }

    /// Checks that the recorded gaps lie in blocks, and the recorded holes do not.
    pub(super) fn verify_room(&self, meta: &mut Meta) -> Result<()> {
        let room = self.read_room(meta)?;
        room.gaps.iter().try_for_each(|gap| self.find_object(meta, gap.start, gap.end - gap.start).map(drop))?;
        for hole in room.holes.iter() {
            if self.find_block(meta, hole.start)?.or(self.find_block(meta, hole.end - 1)?).is_some() {
                return Err(self.damaged("a block that it counts as free is in use"));
            }
        }
        Ok(())
    }

    /// Finds `len` bytes in a writable block, and gives their offset.
    #[inline]
    pub(super) fn take_room(&self, meta: &mut Meta, len: u64) -> Result<(Block, u64)> {
        match meta.fractal_heaps.get_mut(&self.address).and_then(|editor| editor.take(len)) {
            Some(room) => Ok(room),
            None => self.take_other_room(meta, len),
        }
    }

    #[inline(never)]
    fn take_other_room(&self, meta: &mut Meta, len: u64) -> Result<(Block, u64)> {
        let editor = self.editor(meta)?;
        editor.stop_filling();
        let best = editor.gaps.fitting(len).next();
        let (block, gap) = match best {
            Some(gap) => {
                editor.gaps.remove(gap.clone());
                let (block, _) = self.find_object(meta, gap.start, gap.end - gap.start)?;
                (self.make_writable(meta, block)?, gap)
            }
            None => {
                let block = self.new_block(meta, len + self.shape.direct_prefix())?;
                (block, block.place.offset + self.shape.direct_prefix()..block.place.end())
            }
        };
        self.editor(meta)?.filling = Some((block, gap.start + len..gap.end));
        Ok((block, gap.start))
    }

    /// Allocates a direct block of at least `size` bytes, in a hole if one has a place for it.
    fn new_block(&self, meta: &mut Meta, size: u64) -> Result<Block> {
        let (frontier, limit) = (self.frontier(meta)?, largest_size(meta.widths));
        let holes = &mut self.editor(meta)?.holes;
        let place =
            holes.fitting(size).chain(Some(frontier..limit)).find_map(|range| self.shape.first_fit(range, size));
        let place = place.ok_or_else(|| Error::limit("the heap of these links or attributes is full"))?;
        holes.remove(place.offset..place.end());
        holes.insert(frontier..place.offset);
        self.add_block(meta, place)
    }

    /// Takes back the bytes of an object, and drops its block if that empties it.
    pub(super) fn return_room(&self, meta: &mut Meta, block: Block, offsets: Range<u64>) -> Result<()> {
        let (editor, place) = (self.editor(meta)?, block.place);
        editor.stop_filling();
        let gap =
            editor.gaps.insert(offsets.clone()).ok_or_else(|| self.damaged("an object lies in its free space"))?;
        if gap != (place.offset + self.shape.direct_prefix()..place.end()) {
            let (block, len) = (self.make_writable(meta, block)?, (offsets.end - offsets.start) as usize);
            self.direct_mut(meta, block, (offsets.start - place.offset) as usize, len)?.fill(0);
            return Ok(());
        }
        editor.gaps.remove(gap);
        let hole = editor.holes.insert(place.offset..place.end());
        let hole = hole.ok_or_else(|| self.damaged("a block that it counts as free is in use"))?;
        if hole.end >= self.frontier(meta)? {
            self.header_mut(meta)?.frontier = hole.start;
        }
        self.drop_block(meta, block)?;
        let frontier = self.frontier(meta)?;
        self.editor(meta)?.holes.remove(frontier..u64::MAX);
        Ok(())
    }

    /// Filters the changed blocks, and stores the free space.
    pub(super) fn settle(&self, meta: &mut Meta) -> Result<()> {
        let Some(mut editor) = meta.fractal_heaps.remove(&self.address) else { return Ok(()) };
        editor.stop_filling();
        editor.unfiltered.iter().try_for_each(|&offset| self.filter_block(meta, offset))?;

        let gap =
            |gap: Range<u64>| Section { offset: gap.start, size: gap.end - gap.start, class: SectionClass::Bytes };
        let mut sections: Vec<Section> = editor.gaps.iter().map(gap).collect();
        editor.holes.iter().for_each(|hole| self.shape.describe_runs(hole, &mut sections));
        let address = match editor.manager {
            old if sections.is_empty() => old.map_or(Ok(()), |old| old.destroy(meta)).map(|()| None)?,
            old => Some(self.write_manager(meta, old, &mut sections)?),
        };
        self.header_mut(meta).map(|header| header.manager = address)
    }

    fn write_manager(&self, meta: &mut Meta, old: Option<StoredManager>, sections: &mut [Section]) -> Result<Address> {
        let plan = self.shape.plan();
        let header = Manager::new(Client::Heap, plan.offset_bits, plan.max_direct, meta.widths);
        let address =
            old.map_or_else(|| meta.allocate(Kind::Header, Manager::size(meta.widths)), |old| Ok(old.address))?;
        let mut manager = StoredManager { address, header };
        let list = manager.encode_list(meta, sections, 0);
        // libhdf5 relies on the list filling its space exactly.
        let place = match old.and_then(|old| Some((old.header.list?, old.header.list_room))) {
            Some((place, room)) if room == list.len() as u64 => place,
            other => {
                other.map_or(Ok(()), |(place, room)| meta.free(Kind::LocalHeap, place, room))?;
                meta.allocate(Kind::LocalHeap, list.len() as u64)?
            }
        };
        manager.write(meta, &list, place).map(|()| address)
    }
}
