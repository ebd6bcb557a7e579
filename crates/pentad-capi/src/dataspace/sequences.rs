//! Iterators that list a selection as stretches of bytes.

use std::ops::Range;

use pentad_array::Selection;
use pentad_format::Dims;

use super::get;
use crate::prelude::*;

struct Sequences {
    selection: Selection,
    dims: Dims,
    element_size: u64,
    /// Whether a list ends where the positions stop rising.
    is_sorted: bool,
    /// The number of elements listed so far.
    done: u64,
}

id::handle!(Sequences, H5I_SPACE_SEL_ITER, "a dataspace selection iterator");

impl Sequences {
    fn over(space: hid_t, element_size: u64, is_sorted: bool) -> Result<Self> {
        let space = get(space)?;
        let selection = space.valid_selection()?.into_owned();
        Ok(Self { selection, dims: space.dims().into(), element_size, is_sorted, done: 0 })
    }

    /// The next stretches of elements.
    fn next(&mut self, max_stretches: usize, max_elements: u64) -> Vec<Range<u64>> {
        let runs = self.selection.runs(&self.dims);
        let end = runs.count().min(self.done.saturating_add(max_elements));
        let (mut list, mut is_full) = (Vec::<Range<u64>>::new(), false);
        // A walk cannot be left early, so it goes by windows that double.
        let mut window = (max_stretches as u64).max(1);
        while !is_full && self.done < end {
            runs.for_each_in(self.done..end.min(self.done.saturating_add(window)), &mut |run| {
                for stretch in run.stretches() {
                    let (len, has_room) = (stretch.end - stretch.start, list.len() < max_stretches);
                    match list.last_mut() {
                        _ if is_full => return,
                        Some(last) if last.end == stretch.start => last.end = stretch.end,
                        Some(last) if self.is_sorted && stretch.start < last.end => return is_full = true,
                        _ if has_room => list.push(stretch),
                        _ => return is_full = true,
                    }
                    self.done += len;
                }
            });
            window = window.saturating_mul(2);
        }
        list
    }
}

/// Creates an iterator over the selected elements, each of `element_size` bytes.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to initialize selection iterator")]
pub fn H5Ssel_iter_create(space: hid_t, element_size: usize, flags: c_uint) -> Result<hid_t> {
    ensure!(element_size > 0, "element size must be greater than 0");
    let known = H5S_SEL_ITER_GET_SEQ_LIST_SORTED | H5S_SEL_ITER_SHARE_WITH_DATASPACE;
    ensure!(flags & !known == 0, "invalid selection iterator flag");
    id::create(Sequences::over(space, element_size as u64, flags & H5S_SEL_ITER_GET_SEQ_LIST_SORTED != 0)?)
}

/// Gives the offsets and lengths, in bytes, of the next stretches of selected elements.
#[api]
pub fn H5Ssel_iter_get_seq_list(
    iterator: hid_t,
    max_sequences: usize,
    max_elements: usize,
    sequences: Out<usize>,
    elements: Out<usize>,
    offsets: Out<hsize_t>,
    lengths: Out<usize>,
) -> Result<()> {
    let mut iterator = id::get_mut::<Sequences>(iterator)?;
    let (before, size) = (iterator.done, iterator.element_size);
    let list = iterator.next(max_sequences, max_elements as u64);
    for ((offset, length), stretch) in offsets.slice(list.len())?.iter_mut().zip(lengths.slice(list.len())?).zip(&list)
    {
        (*offset, *length) =
            (stretch.start.saturating_mul(size), (stretch.end - stretch.start).saturating_mul(size) as usize);
    }
    sequences.put(list.len())?;
    elements.put((iterator.done - before) as usize)
}

/// Starts an iterator again, on the selection of `space`.
#[api(H5E_DATASPACE, H5E_CANTINIT, "unable to re-initialize selection iterator")]
pub fn H5Ssel_iter_reset(iterator: hid_t, space: hid_t) -> Result<()> {
    let iterator = &mut *id::get_mut::<Sequences>(iterator)?;
    *iterator = Sequences::over(space, iterator.element_size, iterator.is_sorted)?;
    Ok(())
}

/// Closes an iterator.
#[api]
pub fn H5Ssel_iter_close(iterator: hid_t) -> Result<()> {
    id::close::<Sequences>(iterator)
}
