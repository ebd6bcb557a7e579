//! Moving Rust values into and out of the engine's byte buffers.

mod staged;

use ndarray::{Array, ArrayView, Dimension, IxDyn};
use pentad_array::{Arena, Memory, MemoryMut, Rules, Selection as Elements, pages};
use pentad_format::Dims;

use crate::selection::Resolved;
use crate::types::{Element, Reader, Writer};
use crate::{Datatype, Error, H5Type, Result, Value, value};

/// A dataset or an attribute, as the typed methods see it.
pub(crate) trait Container {
    fn dims(&self) -> Dims;
    fn is_null(&self) -> bool;
    fn stored_type(&self) -> &Datatype;
    fn rules(&self) -> Rules;
    /// The elements that it had when its shape was `dims`.
    #[inline]
    fn all(&self, _dims: &[u64]) -> Elements {
        Elements::All
    }

    /// How many rows are best moved together, if it can be moved in pieces.
    fn band(&self) -> Option<u64> {
        None
    }
    /// The dataset, if any thread may move pieces of it.
    fn parallel(&self) -> Option<&pentad_engine::Dataset> {
        None
    }
    fn read_bytes(&self, elements: &Elements, memory: MemoryMut) -> Result<()>;
    fn write_bytes(&self, elements: &Elements, memory: Memory) -> Result<()>;
    /// Runs several writes so that no flush falls between them.
    fn together(&self, writes: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        writes()
    }
}

#[inline]
pub(crate) fn rules(is_lossy: bool) -> Rules {
    if is_lossy { Rules::Lossy } else { Rules::Exact }
}

#[derive(Clone, Copy)]
pub(crate) enum Way {
    Read,
    Write,
}

/// Some elements of a container, about to be read or written.
pub(crate) struct Transfer<'a> {
    container: &'a dyn Container,
    elements: Elements,
    shape: Dims,
    count: usize,
}

impl<'a> Transfer<'a> {
    #[inline]
    pub fn new(container: &'a dyn Container, Resolved { elements, mut shape }: Resolved) -> Self {
        if container.is_null() {
            shape = Dims::from_elem(0, 1);
        }
        let count = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size as usize));
        Self { container, elements, shape, count }
    }

    #[inline]
    pub fn whole(container: &'a dyn Container) -> Self {
        let shape = container.dims();
        Self::new(container, Resolved { elements: container.all(&shape), shape })
    }

    #[inline]
    fn expect_count(&self, given: usize) -> Result<()> {
        if given == self.count {
            return Ok(());
        }
        Err(Error::invalid(format!("{given} values do not fit the shape {:?}, which has {}", self.shape, self.count)))
    }

    /// Axes of length one do not count, so a row fits a selection of one row.
    fn expect_shape(&self, given: &[usize]) -> Result<()> {
        let long = |&size: &u64| size != 1;
        if given.iter().map(|&size| size as u64).filter(long).eq(self.shape.iter().copied().filter(long)) {
            return Ok(());
        }
        Err(Error::invalid(format!("an array of shape {given:?} does not fit the shape {:?}", self.shape)))
    }

    fn dimension<D: Dimension>(&self) -> Result<D> {
        let shape: Vec<_> = self.shape.iter().map(|&size| size as usize).collect();
        D::from_dimension(&IxDyn(&shape)).ok_or_else(|| {
            Error::invalid(format!("the shape {shape:?} does not have {} axes", D::NDIM.unwrap_or_default()))
        })
    }

    #[inline]
    pub fn read_into<T: H5Type>(&self, values: &mut [T]) -> Result<()> {
        self.expect_count(values.len())?;
        let datatype = &T::datatype();
        if let Some(bytes) = T::as_bytes_mut(values) {
            let memory = MemoryMut::flat(datatype, bytes).with_rules(self.container.rules());
            return self.container.read_bytes(&self.elements, memory);
        }
        self.read_in_pieces(datatype, values, &|bytes, arena, places: &mut [T]| {
            Reader::unpack(bytes, arena).zip(places).try_for_each(|(value, place)| value.map(|value| *place = value))
        })
    }

    fn read_each<'v, T: H5Type + 'v>(&self, mut places: impl Iterator<Item = &'v mut T>) -> Result<()> {
        self.read_staged(&T::datatype(), &mut |bytes, arena| {
            Reader::unpack(bytes, arena)
                .zip(&mut places)
                .try_for_each(|(value, place)| value.map(|value| *place = value))
        })
    }

    pub fn read_into_array<T: H5Type, D: Dimension>(&self, mut array: ndarray::ArrayViewMut<T, D>) -> Result<()> {
        self.expect_shape(array.shape())?;
        match array.as_slice_mut() {
            Some(values) => self.read_into(values),
            None => self.read_each(array.iter_mut()),
        }
    }

    pub fn read<T: H5Type>(&self) -> Result<Vec<T>> {
        if let Some(mut values) = T::zeroed(self.count) {
            return self.read_into(&mut values).map(|()| values);
        }
        self.collect(&T::datatype(), &|bytes, arena, values| {
            Reader::unpack(bytes, arena).try_for_each(|value| value.map(|value| values.push(value)))
        })
    }

    pub fn read_array<T: H5Type, D: Dimension>(&self) -> Result<Array<T, D>> {
        Array::from_shape_vec(self.dimension::<D>()?, self.read()?).map_err(|_| too_many(self.count))
    }

    pub fn read_scalar<T: H5Type>(&self) -> Result<T> {
        self.expect_count(1)?;
        Ok(self.read()?.swap_remove(0))
    }

    pub fn read_values(&self) -> Result<Array<Value, IxDyn>> {
        let carrier = value::carrier(self.container.stored_type());
        let values = self.collect(&carrier, &|bytes, arena, values| {
            Value::decode_all(&carrier, bytes, arena).map(|piece| values.extend(piece))
        })?;
        Array::from_shape_vec(self.dimension::<IxDyn>()?, values).map_err(|_| too_many(self.count))
    }

    pub fn read_bytes(&self, datatype: &Datatype) -> Result<Vec<u8>> {
        let mut bytes =
            pages::zeroed_vec(self.count.saturating_mul(datatype.size)).ok_or_else(|| too_many(self.count))?;
        let memory = MemoryMut::flat(plain(datatype)?, &mut bytes).with_rules(self.container.rules());
        self.container.read_bytes(&self.elements, memory).map(|()| bytes)
    }

    #[inline]
    pub fn write<T: Element>(&self, values: &[T]) -> Result<()> {
        self.expect_count(values.len())?;
        match T::as_bytes(values) {
            Some(bytes) => self.write_plain(&T::datatype(), bytes),
            None => self.write_each(values.iter()),
        }
    }

    pub fn write_each<'v, T: Element + 'v>(
        &self,
        mut values: impl Iterator<Item = &'v T> + Clone + Send,
    ) -> Result<()> {
        let mut all = values.clone();
        let trial = || {
            let (mut bytes, mut arena) = (vec![0; T::SIZE], Arena::new());
            all.try_for_each(|value| {
                arena.clear();
                value.encode(&mut Writer::new(&mut bytes, &mut arena))
            })
        };
        self.write_staged(&T::datatype(), trial, &mut |bytes, arena| Writer::pack(&mut values, bytes, arena))
    }

    #[inline]
    pub fn write_array<T: Element, D: Dimension>(&self, array: ArrayView<T, D>) -> Result<()> {
        self.expect_shape(array.shape())?;
        match array.as_slice() {
            Some(values) => self.write(values),
            None => self.write_each(array.iter()),
        }
    }

    pub fn write_values(&self, mut values: &[Value]) -> Result<()> {
        self.expect_count(values.len())?;
        let carrier = value::carrier(self.container.stored_type());
        let mut all = values.chunks(256);
        let trial = || {
            all.try_for_each(|some| {
                Value::encode_all(some, &carrier, &mut vec![0; some.len() * carrier.size], &mut Arena::new())
            })
        };
        self.write_staged(&carrier, trial, &mut |bytes, arena| {
            let piece = values.split_off(..bytes.len() / carrier.size.max(1)).unwrap_or_default();
            Value::encode_all(piece, &carrier, bytes, arena)
        })
    }

    pub fn write_bytes(&self, datatype: &Datatype, bytes: &[u8]) -> Result<()> {
        self.write_plain(plain(datatype)?, bytes)
    }

    #[inline]
    pub fn write_plain(&self, datatype: &Datatype, bytes: &[u8]) -> Result<()> {
        self.container.write_bytes(&self.elements, Memory::flat(datatype, bytes).with_rules(self.container.rules()))
    }
}

fn too_many(count: usize) -> Error {
    Error::limit(format!("there is no memory for {count} elements; read them in blocks"))
}

fn plain(datatype: &Datatype) -> Result<&Datatype> {
    datatype.validate().map_err(Error::invalid)?;
    if datatype.is_indirect() {
        return Err(Error::invalid("variable-length data and references have no form as plain bytes; use Values"));
    }
    Ok(datatype)
}
