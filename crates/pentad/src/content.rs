//! What the builders of datasets and attributes share: a type, a shape and perhaps the first values.

use ndarray::{ArrayView, Dimension};
use pentad_engine::TypeSpec;
use pentad_format::Dataspace;

use crate::transfer::Transfer;
use crate::types::Element;
use crate::{Datatype, Error, Result};

type Write<'a> = Box<dyn FnOnce(Transfer) -> Result<()> + 'a>;

/// The first values of a dataset or an attribute.
pub(crate) enum Data<'a> {
    /// Their own memory is their encoding.
    Plain(Datatype, &'a [u8]),
    Encoded(Write<'a>),
}

impl<'a> Data<'a> {
    #[inline]
    pub fn new<T: Element, D: Dimension + 'a>(array: ArrayView<'a, T, D>) -> Self {
        match array.to_slice().and_then(T::as_bytes) {
            Some(bytes) => Self::Plain(T::datatype(), bytes),
            None => Self::Encoded(Box::new(move |all| all.write_array(array))),
        }
    }

    #[inline]
    pub fn write(self, all: Transfer) -> Result<()> {
        match self {
            Self::Plain(datatype, bytes) => all.write_plain(&datatype, bytes),
            Self::Encoded(write) => write(all),
        }
    }
}

#[derive(Default)]
pub(crate) struct Content<'a> {
    pub datatype: Option<TypeSpec>,
    pub shape: Option<Dataspace>,
    pub data: Option<(Dataspace, Data<'a>)>,
    pub is_lossy: bool,
}

impl<'a> Content<'a> {
    /// The type, the shape and the values. A growable shape may start empty on an axis, to take the data's size.
    #[inline]
    pub fn settle(self) -> Result<(TypeSpec, Dataspace, Option<Data<'a>>)> {
        let datatype = self.datatype.ok_or_else(|| Error::invalid("the builder has been given no type and no data"))?;
        let (shape, data) = match (self.shape, self.data) {
            (shape, None) => (shape.unwrap_or(Dataspace::Scalar), None),
            (None, Some((shape, data))) => (shape, Some(data)),
            (Some(shape), Some((given, data))) => (fit(shape, &given)?, Some(data)),
        };
        Ok((datatype, shape, data))
    }
}

fn fit(shape: Dataspace, given: &Dataspace) -> Result<Dataspace> {
    let fits = |axis: usize| {
        let (dim, size) = (shape.dims()[axis], given.dims()[axis]);
        dim == size || (dim == 0 && size <= shape.max_dims()[axis])
    };
    if shape.rank() != given.rank() || shape == Dataspace::Null || !(0..shape.rank()).all(fits) {
        return Err(Error::invalid(format!(
            "data of shape {:?} does not fit the shape {:?}",
            given.dims(),
            shape.dims()
        )));
    }
    Ok(if shape.rank() == 0 { shape } else { Dataspace::growable(given.dims(), shape.max_dims()) })
}

/// Gives a builder with the field `content` its methods for that.
macro_rules! content_methods {
    () => {
        /// Stores elements of the type `T`.
        #[inline]
        pub fn empty<T: Element>(mut self) -> Self {
            self.content.datatype = Some(T::datatype().into());
            self
        }

        /// Stores elements of a type that is chosen at run time.
        pub fn empty_as(mut self, datatype: &Datatype) -> Self {
            self.content.datatype = Some(datatype.clone().into());
            self
        }

        /// Stores elements of a named type.
        pub fn named_type(mut self, named: &NamedType) -> Self {
            self.content.datatype = Some(named.inner.clone().into());
            self
        }

        /// Writes an array, a view or a slice, which gives the type and the shape unless they are set.
        #[inline]
        pub fn with_data<T: Element + 'a, D: Dimension + 'a>(mut self, array: impl AsArray<'a, T, D>) -> Self {
            let array = array.into();
            self.content.datatype.get_or_insert_with(|| T::datatype().into());
            self.content.data = Some((Extents::from(array.shape()).0, Data::new(array)));
            self
        }

        /// Writes an array, converted to `datatype`.
        pub fn with_data_as<T: Element + 'a, D: Dimension + 'a>(
            self,
            array: impl AsArray<'a, T, D>,
            datatype: &Datatype,
        ) -> Self {
            self.empty_as(datatype).with_data(array)
        }

        /// Sets the shape.
        #[inline]
        pub fn shape(mut self, shape: impl Into<Extents>) -> Self {
            self.content.shape = Some(shape.into().0);
            self
        }

        /// Allows conversions that change values, for the data and through the handle that is returned.
        pub fn lossy(mut self) -> Self {
            self.content.is_lossy = true;
            self
        }
    };
}

pub(crate) use content_methods;
