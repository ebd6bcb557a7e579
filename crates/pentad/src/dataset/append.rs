//! Adding rows at the end of a dataset.

use ndarray::{AsArray, Dimension};
use pentad_array::{Arena, Memory, MemoryMut, Rules, Selection as Elements, pages};
use pentad_format::Dims;

use super::Dataset;
use crate::transfer::{Container, Transfer};
use crate::types::Element;
use crate::{Datatype, Error, Result};

impl Dataset {
    /// Lengthens its first axis by one row or a stack of rows. A flat slice may hold any number of whole rows.
    ///
    /// Threads may append at once, and a failed conversion adds nothing.
    #[inline]
    pub fn append<'a, T: Element + 'a, D: Dimension>(&self, rows: impl AsArray<'a, T, D>) -> Result<()> {
        let array = rows.into();
        let appended = Tail::new(self, array.shape()).and_then(|tail| match array.as_slice() {
            Some(values) => Transfer::whole(&tail).write(values),
            None => Transfer::whole(&tail).write_each(array.iter()),
        });
        appended.map_err(|error| self.blame(error))
    }
}

/// Rows that come to be when they are written.
struct Tail<'a> {
    dataset: &'a Dataset,
    dims: Dims,
}

impl<'a> Tail<'a> {
    #[inline]
    fn new(dataset: &'a Dataset, given: &[usize]) -> Result<Self> {
        let mut dims = dataset.inner.dims();
        let Some((rows, row)) = dims.split_first_mut() else { return Err(Error::invalid("it has no axis to grow")) };
        let is_row = |sizes: &[usize]| sizes.iter().map(|&size| size as u64).eq(row.iter().copied());
        let row_len: u64 = row.iter().product();
        *rows = match *given {
            [count, ref rest @ ..] if is_row(rest) => count as u64,
            _ if is_row(given) => 1,
            [len] if row_len > 0 && (len as u64).is_multiple_of(row_len) => len as u64 / row_len,
            _ => {
                return Err(Error::invalid(format!(
                    "an array of shape {given:?} is not made of rows of shape {row:?}"
                )));
            }
        };
        Ok(Self { dataset, dims })
    }

    #[inline]
    fn grow_and_write(&self, memory: Memory) -> Result<()> {
        let dataset = &self.dataset.inner;
        dataset.file().together(|| {
            let mut start = Dims::from_elem(0, self.dims.len());
            start[0] = dataset.grow(0, self.dims[0])?;
            dataset.write(&Elements::block(&start, &self.dims), memory)
        })
    }
}

impl Container for Tail<'_> {
    #[inline]
    fn dims(&self) -> Dims {
        self.dims.clone()
    }

    fn is_null(&self) -> bool {
        false
    }

    fn stored_type(&self) -> &Datatype {
        self.dataset.dtype()
    }

    fn rules(&self) -> Rules {
        self.dataset.rules
    }

    fn read_bytes(&self, _: &Elements, _: MemoryMut) -> Result<()> {
        Err(Error::invalid("rows cannot be read before they are appended"))
    }

    #[inline]
    fn write_bytes(&self, _: &Elements, mut memory: Memory) -> Result<()> {
        if memory.datatype == self.stored_type() {
            return self.grow_and_write(memory);
        }
        // Another thread may append next, so the dataset cannot shrink again if the conversion fails.
        let (staged, mut arena) = (self.stored_type().placed(Arena::PLACEMENT), Arena::new());
        let len = (self.dims.iter().product::<u64>() as usize).saturating_mul(staged.size);
        let mut bytes = pages::zeroed_vec(len).ok_or_else(|| Error::limit("there is no memory for so many rows"))?;
        memory.pack(&staged, &mut bytes, Some(&mut arena))?;
        self.grow_and_write(Memory::flat(&staged, &bytes).with_source(&mut arena))
    }
}
