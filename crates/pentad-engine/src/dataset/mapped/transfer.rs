//! Reading and writing through the mappings. Elements go between memory and a source with one conversion.

use parking_lot::Mutex;
use pentad_array::{Memory, MemoryMut, Plan, Selection};

use super::Mapped;
use super::descent::Descent;
use super::pieces::{Piece, Request};
use crate::dataset::read::{self, Checksums};
use crate::dataset::shared::blank_element;
use crate::dataset::{Dataset, selected};
use crate::heap::global::HeapSource;
use crate::meta::zeroed;
use crate::{Error, Result, pool};

/// How many sources are read side by side.
const BATCH: usize = 64;

/// Reading fewer bytes than this is not worth waking another thread for.
const SHARED_BYTES: usize = 128 << 10;

impl Mapped {
    fn request<'a>(
        dataset: &'a Dataset,
        selection: &'a Selection,
        place: (&'a Selection, &[u64]),
    ) -> Result<Request<'a>> {
        dataset.measure_once()?;
        let state = dataset.shared().state.read_recursive();
        selected(dataset.shared(), &state, selection)?;
        Ok(Request::new(dataset, state.dims.clone(), selection, place))
    }

    /// No lock is held.
    pub fn read(
        &self,
        dataset: &Dataset,
        selection: &Selection,
        mut memory: MemoryMut,
        checksums: Checksums,
    ) -> Result<()> {
        memory.conversion_from(dataset.datatype())?;
        let request = Self::request(dataset, selection, (memory.selection, memory.dims))?;
        memory.validate(request.count)?;
        let _descent = Descent::begin(dataset, request.count)?;
        let (dims, mut covered, mut batch) = (&request.memory_dims, Vec::new(), Vec::new());
        request.for_each(self, &mut |piece| {
            covered.push(piece.in_memory.clone());
            batch.push(piece);
            if batch.len() < BATCH {
                Ok(())
            } else {
                read_batch(&std::mem::take(&mut batch), &mut memory, dims, checksums)
            }
        })?;
        read_batch(&batch, &mut memory, dims, checksums)?;
        let value = dataset.shared().fill.value.bytes().unwrap_or_default();
        fill(dataset, value, within(&mut memory, &request.uncovered(&covered)?, dims))
    }

    /// Only the gate is held. Nothing is written unless every element has a source that can be changed.
    pub fn write(&self, dataset: &Dataset, selection: &Selection, mut value: Memory) -> Result<()> {
        let request = Self::request(dataset, selection, (value.selection, value.dims))?;
        value.validate(request.count)?;
        let (_descent, mut covered) = (Descent::begin(dataset, request.count)?, Vec::new());
        request.for_each(self, &mut |Piece { source, in_source, in_memory }| {
            source.file().check_writable()?;
            value.conversion_to(source.datatype())?;
            covered.extend(in_source.map(|_| in_memory));
            Ok(())
        })?;
        if request.uncovered(&covered)?.count(&request.memory_dims) > 0 {
            return Err(Error::invalid("some of the elements to be written have no source"));
        }
        request.for_each(self, &mut |Piece { source, in_source, in_memory }| {
            let Memory { datatype, bytes, rules, converters, .. } = value;
            let part = Memory {
                source: value.source.as_deref_mut().map(|source| source as _),
                exceptions: value.exceptions.as_deref_mut().map(|handler| handler as _),
                dims: &request.memory_dims,
                selection: &in_memory,
                datatype,
                bytes,
                rules,
                converters,
            };
            dataset.file().flush_along(source.file())?;
            in_source.map_or(Ok(()), |in_source| source.write(&in_source, part))
        })
    }
}

/// The same buffer with another selection.
fn within<'a>(memory: &'a mut MemoryMut, selection: &'a Selection, dims: &'a [u64]) -> MemoryMut<'a> {
    let MemoryMut { datatype, rules, converters, .. } = *memory;
    let sink = memory.sink.as_deref_mut().map(|sink| sink as _);
    let exceptions = memory.exceptions.as_deref_mut().map(|handler| handler as _);
    MemoryMut { datatype, dims, selection, bytes: memory.bytes, sink, rules, exceptions, converters }
}

/// Sets what `memory` selects to `value`, an element of `dataset` that is empty for zeros.
fn fill(dataset: &Dataset, value: &[u8], mut memory: MemoryMut) -> Result<()> {
    let (datatype, count) = (dataset.datatype(), [memory.selection.count(memory.dims)]);
    if count == [0] {
        return Ok(());
    }
    let (conversion, plan) =
        (memory.conversion_from(datatype)?, Plan::new(&Selection::All, &count, &count, memory.selection, memory.dims)?);
    let mut source = conversion.is_indirect().then(|| HeapSource::new(dataset.file())).transpose()?;
    let element = if value.is_empty() { zeroed(datatype.size)? } else { value.to_vec() };
    let (bytes, mut context) = memory.split(source.as_mut().map(|source| source as _));
    Ok(plan.parts().try_for_each(|part| part.fill_converted(bytes, &element, &conversion, &mut context))?)
}

fn read_piece(Piece { source, in_source, .. }: &Piece, memory: MemoryMut, checksums: Checksums) -> Result<()> {
    let outcome = match in_source {
        Some(in_source) => read::read(source, in_source, memory, checksums),
        None => fill(source, blank_element(&source.shared().fill), memory),
    };
    outcome.map_err(|error| source.blame(error))
}

fn read_batch(pieces: &[Piece], memory: &mut MemoryMut, dims: &[u64], checksums: Checksums) -> Result<()> {
    let MemoryMut { datatype, rules, .. } = *memory;
    let Some(shares) = share_out(pieces, memory, dims) else {
        return pieces
            .iter()
            .try_for_each(|piece| read_piece(piece, within(memory, &piece.in_memory, dims), checksums));
    };
    pool::try_for_each(pieces.len(), |at| {
        read_piece(&pieces[at], MemoryMut::flat(datatype, &mut shares[at].lock()).with_rules(rules), checksums)
    })
}

/// A stretch of memory for each piece, if they have such and any thread may read them.
fn share_out<'a>(pieces: &[Piece], memory: &'a mut MemoryMut, dims: &[u64]) -> Option<Vec<Mutex<&'a mut [u8]>>> {
    let (size, is_plain) = (memory.datatype.size, memory.exceptions.is_none() && !memory.datatype.is_indirect());
    let may_share = |source: &Dataset| {
        let is_built_in = || memory.conversion_from(source.datatype()).is_ok_and(|conversion| conversion.is_identity());
        source.shared().backing().is_some_and(|backing| backing.is_parallel())
            && (memory.converters.is_none() || is_built_in())
    };
    let bytes = pieces.iter().map(|piece| piece.in_memory.count(dims) as usize * size).sum::<usize>();
    if pieces.len() < 2 || bytes < SHARED_BYTES || !is_plain || !pieces.iter().all(|piece| may_share(&piece.source)) {
        return None;
    }
    let (mut rest, mut taken) = (&mut memory.bytes[..], 0);
    let share = |piece: &Piece| {
        let run = piece.in_memory.runs(dims).contiguous().filter(|run| run.start >= taken)?;
        rest.split_off_mut(..(run.start - std::mem::replace(&mut taken, run.end)) as usize * size)?;
        rest.split_off_mut(..(run.end - run.start) as usize * size).map(Mutex::new)
    };
    pieces.iter().map(share).collect()
}
