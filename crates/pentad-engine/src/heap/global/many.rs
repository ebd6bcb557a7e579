//! Stores very many short strings or sequences on all cores.
//!
//! Each piece of the elements is packed into collections that have only numbers. These get their space in order, so
//! the file's layout does not depend on timing, and are written while the next pieces are packed.

use parking_lot::Mutex;
use pentad_array::{Context, Conversion, Item, Sink, Source};
use pentad_format::datatype::{Class, ReferenceKind};
use pentad_format::global_heap::{Collection, Descriptor};
use pentad_format::reference::Reference;
use pentad_format::{Address, Datatype, Widths};

use super::load::{LONE_SIZE, Load, MAX_SIZE};
use super::sink::describe;
use super::{GlobalId, SOLE};
use crate::{Core, Error, Kind, Result, pool};

/// The elements in a piece.
const PIECE: usize = 1 << 14;

/// Fewer pieces than this gain nothing from being shared out.
const FEWEST: usize = 8;

/// A piece that needs more collections has long elements, which one thread copies as fast as they can be written.
const MOST_COLLECTIONS: usize = 64;

/// Threads work on neighbouring ones, so they share no cache line.
#[repr(align(128))]
struct Piece<'a> {
    given: &'a [u8],
    /// Their descriptors name collections by number, from one.
    elements: &'a mut [u8],
    packing: Packing,
    is_packed: bool,
}

struct Packing {
    load: Load,
    widths: Widths,
    /// How many collections have been opened.
    opened: usize,
    /// The size of each that is sealed, and later its address.
    sealed: Vec<Address>,
}

/// Converts the first of the elements in `given` into `out`, as `datatype`, and returns how many it has done.
/// It stops short of whatever is unusual or fails, which a [`HeapSink`](super::HeapSink) then meets.
pub(crate) fn store_many(
    file: &Core,
    (given, source): (&[u8], &dyn Source),
    conversion: &Conversion,
    (out, datatype): (&mut [u8], &Datatype),
) -> Result<usize> {
    let is_flat = match &datatype.class {
        Class::Sequence(base) => !base.is_indirect(),
        class => matches!(class, Class::VarString(_)),
    };
    let (widths, size) = (file.widths(), datatype.size);
    if out.len() / size < FEWEST * PIECE
        || !is_flat
        || !conversion.takes_twins()
        || widths.address.min(widths.length) < 4
    {
        return Ok(0);
    }
    let round = (3 * pool::threads()).min(24);
    let Some(sources) = (0..round).map(|_| source.twin().map(Mutex::new)).collect::<Option<Vec<_>>>() else {
        return Ok(0);
    };
    let mut waiting = given.chunks(PIECE * conversion.src_size()).zip(out.chunks_exact_mut(PIECE * size));
    let (mut placed, mut spare) = (Mutex::new(Vec::<Piece>::new()), Vec::new());
    let (mut done, mut next) = (0, round);
    loop {
        let new = |(given, elements)| {
            let load = spare.pop().unwrap_or_else(|| Load::new(file));
            Mutex::new(Piece {
                given,
                elements,
                packing: Packing { load, widths, opened: 0, sealed: Vec::new() },
                is_packed: false,
            })
        };
        let pieces: Vec<_> = waiting.by_ref().take(next).map(new).collect();
        let outcome = pool::try_for_each(1 + pieces.len(), |task| match task.checked_sub(1) {
            None => placed.lock().iter_mut().try_for_each(|piece| piece.write(file, size)),
            Some(index) => {
                pieces[index].lock().pack(&mut **sources[index].lock(), conversion);
                Ok(())
            }
        });
        outcome.map_err(|error| file.poison(error))?;
        if pieces.is_empty() {
            return Ok(done);
        }
        let (placed, count) = (placed.get_mut(), pieces.len());
        spare.extend(placed.drain(..).map(|piece| piece.packing.load));
        placed.extend(pieces.into_iter().map(Mutex::into_inner).take_while(|piece| piece.is_packed));
        placed.iter_mut().try_for_each(|piece| piece.packing.place(file))?;
        (done, next) = (done + placed.len() * PIECE, if placed.len() == count { round } else { 0 });
    }
}

impl Piece<'_> {
    fn pack(&mut self, source: &mut dyn Source, conversion: &Conversion) {
        let mut context = Context { source: Some(source), sink: Some(&mut self.packing), exceptions: None };
        self.is_packed = conversion.run(self.given, self.elements, PIECE, &mut context).is_ok();
        self.packing.seal();
    }

    fn write(&mut self, file: &Core, size: usize) -> Result<()> {
        for element in self.elements.chunks_exact_mut(size) {
            if let Some(mut descriptor) = Descriptor::decode(element, self.packing.widths)? {
                descriptor.id.collection = self.packing.sealed[descriptor.id.collection as usize - 1];
                descriptor.encode(element);
            }
        }
        self.packing.load.write(&file.storage)
    }
}

impl Packing {
    fn seal(&mut self) {
        if self.sealed.len() < self.opened {
            self.sealed.push(self.load.packer.seal().0 as u64);
        }
    }

    #[inline(always)]
    fn put(&mut self, data: &[u8]) -> Result<GlobalId> {
        let index = self.load.packer.push(data, SOLE).map_or_else(|| self.put_in_next(data), Ok)?;
        Ok(GlobalId { collection: self.opened as u64, index })
    }

    #[inline(never)]
    fn put_in_next(&mut self, data: &[u8]) -> Result<u32> {
        let too_long = || Error::limit("the elements are too long to be packed together");
        if Collection::need(data.len(), self.widths) > LONE_SIZE || self.opened == MOST_COLLECTIONS {
            return Err(too_long());
        }
        self.seal();
        self.opened += 1;
        self.load.packer.open(MAX_SIZE);
        self.load.packer.push(data, SOLE).ok_or_else(too_long)
    }

    fn place(&mut self, file: &Core) -> Result<()> {
        file.edit(|meta| {
            self.sealed.iter_mut().try_for_each(|sealed| {
                let size = *sealed;
                *sealed = meta.allocate(Kind::GlobalHeap, size)?;
                self.load.place(*sealed..*sealed + size);
                Ok(())
            })
        })
    }
}

impl Sink for Packing {
    fn store(&mut self, data: Option<&[u8]>, item: Item, descriptor: &mut [u8]) -> pentad_array::Result<()> {
        describe(data, item, descriptor, |data| self.put(data)).map_err(pentad_array::Error::external)
    }

    fn store_reference(&mut self, _: &Reference, _: ReferenceKind, _: &mut [u8]) -> pentad_array::Result<()> {
        unreachable!("a conversion that takes twins has no references")
    }
}
