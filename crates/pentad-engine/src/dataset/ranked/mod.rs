//! Transfers of elements in a file that ranks share.
//!
//! A rank writes by itself only where blocks have their space and no filters, and then no byte but its own. Anything
//! else is merged by one owner for each block: at once in a collective write, and otherwise when the ranks next meet.

mod direct;
mod merge;
mod pieces;
mod placed;

use std::cell::Cell;
use std::fmt::Display;
use std::result::Result as Either;
use std::sync::Arc;

use pentad_array::{Context, Part, Plan};
use pentad_format::datatype::{Class, ReferenceKind};
use pentad_format::{Datatype, Dims};
use pentad_store::Lock;

use self::merge::Merge;
use self::pieces::{Assembly, Share};
use super::read::Request;
use super::scratch::Scratch;
use super::shared::{Elements, Shared, State};
use super::write::Writer;
use super::{Dataset, DatasetAccess, registry};
use crate::ranks::Ranks;
use crate::{Core, Error, ErrorKind, Result};

thread_local! {
    /// The dataset whose next write on this thread is the one that the other ranks are waiting for.
    static AWAITED: Cell<*const Shared> = const { Cell::new(std::ptr::null()) };
}

/// Whether elements of the type point into the heap. Those are metadata, which all ranks must write alike.
pub(super) fn uses_heap(datatype: &Datatype) -> bool {
    datatype.contains(&|class| match class {
        Class::Reference(kind) => *kind != ReferenceKind::Object,
        class => matches!(class, Class::VarString(_) | Class::Sequence(_)),
    })
}

impl Shared {
    /// The shape of a block. A compact dataset is one.
    fn block_dims<'a>(&'a self, dims: &'a [u64]) -> &'a [u64] {
        self.backing().map_or(dims, |backing| &backing.block)
    }

    /// Whether ranks can write parts of it in the file that they share.
    pub(super) fn is_divisible(&self) -> bool {
        match &self.elements {
            Elements::Compact => !uses_heap(&self.datatype),
            Elements::Blocks(backing) => backing.is_shared,
            Elements::Virtual(_) => false,
        }
    }
}

impl Dataset {
    /// Runs `write`, whose first write of this dataset is then a collective one. Every rank must call this.
    /// A rank may write nothing. If one fails, so do all.
    pub fn write_collectively<T, E: From<Error> + Display>(
        &self,
        write: impl FnOnce() -> Either<T, E>,
    ) -> Either<T, E> {
        let (shared, file) = (self.shared(), self.file());
        self.collectively("writing collectively to a dataset", |ranks, keep| {
            AWAITED.set(if shared.is_divisible() && file.is_writable() { shared } else { std::ptr::null() });
            let outcome = write().map_err(keep);
            if AWAITED.take().is_null() {
                return outcome;
            }
            let value = outcome?;
            file.change(|| merge::write(Merge::new(file, ranks, shared, &mut shared.state.write()), None))?;
            Ok(value)
        })
    }

    /// Runs `read` once it can see every rank's earlier writes. Every rank must call this. If one fails, so do all.
    pub fn read_collectively<T, E: From<Error> + Display>(&self, read: impl FnOnce() -> Either<T, E>) -> Either<T, E> {
        self.collectively("reading collectively from a dataset", |ranks, keep| {
            if self.file().is_writable() {
                self.file().together(|| ranks.catch_up(Ok(())))?;
            }
            read().map_err(keep)
        })
    }

    /// Runs a collective `call`. That hands its caller's error to `keep`, and gets one for the other ranks.
    fn collectively<T, E: From<Error> + Display>(
        &self,
        what: &'static str,
        call: impl FnOnce(&Ranks, &mut dyn FnMut(E) -> Error) -> Result<T>,
    ) -> Either<T, E> {
        let mut own = None;
        let keep = &mut |error: E| ErrorKind::Ranks(own.insert(error).to_string()).into();
        let ranks = self.file().ranks().ok_or_else(|| Error::invalid("a collective transfer needs a file on ranks"));
        let outcome = ranks.and_then(|ranks| {
            ranks.meetings.begin(what, b"", &self.address())?;
            ranks.meetings.meet(call(ranks, keep))
        });
        outcome.map_err(|error| own.unwrap_or_else(|| self.blame(error).into()))
    }

    /// Runs a write, and remembers for the next flush that it failed, unless the other ranks hear of it at once.
    pub(super) fn write_among(&self, ranks: &Ranks, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let is_independent = AWAITED.get().is_null() && !ranks.is_in_step();
        let outcome = match self.shared().elements {
            _ if ranks.is_in_step() || !uses_heap(self.datatype()) || ranks.meetings.size == 1 => write(),
            _ => return Err(Error::unsupported("writing variable-length data or region references on several ranks")),
        };
        if let Some(error) = outcome.as_ref().err().filter(|_| is_independent) {
            ranks.failure.lock().get_or_insert_with(|| error.kind().to_string());
        }
        outcome
    }

    /// Whether giving it `dims` changes stored chunks.
    pub(crate) fn is_cut_by(&self, dims: &[u64]) -> bool {
        let shrinks = dims.iter().zip(self.dims()).any(|(&new, old)| new < old);
        shrinks || self.shared().backing().is_some_and(|backing| backing.has_raw_edges())
    }
}

/// Carries out a validated write of a dataset that [is divisible](Shared::is_divisible).
pub(super) fn write(ranks: &Ranks, writer: &Writer, state: &mut State) -> Result<()> {
    let (core, shared) = (writer.core, writer.shared);
    if std::ptr::eq(AWAITED.get(), shared) {
        AWAITED.take();
        return merge::write(Merge::new(core, ranks, shared, state), Some(writer));
    }
    let dims = &state.dims;
    if writer.selection.count(dims) == 0 || (ranks.is_in_step() && !ranks.deal()?) {
        return Ok(());
    }
    ranks.file.in_turn(shared.address, Lock::Exclusive, || {
        let backing = shared.backing().filter(|backing| !backing.has_filters());
        if backing.map_or(Ok(false), |backing| direct::write_stretch(writer, backing, dims))? {
            return Ok(());
        }
        shared.backing().map_or(Ok(()), |backing| backing.codec.check_writable())?;
        let plan = writer.plan(dims, shared.block_dims(dims))?;
        let found = backing.map(|backing| direct::locate(backing, dims, plan.parts())).transpose()?;
        let address = |part: &Part| Some(found.as_ref()?[part.index()]?.address);
        for part in plan.parts().filter(|part| address(part).is_none()) {
            ranks.deferred.add(shared.address, part.coords(), |pieces, stamp| {
                if part.covers_chunk() {
                    pieces.clear();
                }
                pieces::pack(writer, &part, stamp, pieces)
            })?;
        }
        let placed = plan.parts().filter_map(|part| Some((address(&part)?, part)));
        backing.map_or(Ok(()), |backing| direct::write(writer, backing, placed))
    })
}

/// Merges the deferred writes of all ranks, which have just met.
pub(crate) fn merge_deferred(core: &Arc<Core>, ranks: &Ranks) -> Result<()> {
    let mut datasets = ranks.meetings.gather(&ranks.deferred.datasets())?.concat();
    datasets.sort_unstable();
    datasets.dedup();
    datasets.into_iter().try_for_each(|address| {
        let opened = core.view(|meta| registry::open(core, meta, address, &DatasetAccess::DEFAULT));
        let shared = ranks.meetings.meet(opened)?;
        let merged = Merge::new(core, ranks, &shared, &mut shared.state.write()).deferred();
        // Closing an unsettled dataset would wait for the gate, which a commit holds.
        let outcome = merged.and_then(|()| shared.settle(core)).inspect_err(|_| shared.discard());
        registry::close(core, &shared);
        ranks.meetings.meet(outcome)
    })
}

/// Reads again the blocks in which this rank has deferred writes, so that it sees those.
pub(super) fn read_deferred(ranks: &Ranks, request: &Request, bytes: &mut [u8], context: &mut Context) -> Result<()> {
    let Request { shared, state: State { dims, compact, .. }, selection, place, conversion, .. } = *request;
    let (size, mut assembly) = (shared.datatype.size, Assembly::default());
    for part in Plan::new(selection, dims, shared.block_dims(dims), place.0, place.1)?.parts() {
        let Some(kept) = ranks.deferred.of_block(shared.address, part.coords()) else { continue };
        let mut deliver = |block: &mut [u8]| {
            assembly.lay(&pieces::unpack(dims.len(), [&kept[..]], &[])[0], block, size)?;
            Ok(part.scatter_converted(block, 0, bytes, conversion, context)?)
        };
        match shared.backing() {
            Some(backing) => {
                Scratch::with(backing, |scratch| deliver(placed::load(backing, dims, part.coords(), scratch)?))
            }
            None => deliver(&mut compact.clone()),
        }?;
    }
    Ok(())
}

/// What a rank has for one block.
type Shares<'a> = [(Dims, Share<'a>)];
