//! The methods that datasets and attributes share.

/// Gives a [`Container`](crate::transfer::Container) its methods for reading and writing all of it.
macro_rules! container_methods {
    () => {
        /// Runs `action` on all the elements.
        #[inline]
        fn with_all<R>(&self, way: Way, action: impl FnOnce(Transfer) -> Result<R>) -> Result<R> {
            self.transfer(way, || action(Transfer::whole(self))).map_err(|error| self.blame(error))
        }

        /// The size of each axis; empty for a scalar.
        pub fn shape(&self) -> Vec<usize> {
            self.dims().iter().map(|&size| size as usize).collect()
        }

        /// The number of axes.
        pub fn ndim(&self) -> usize {
            self.dims().len()
        }

        /// The number of elements.
        pub fn size(&self) -> usize {
            if Container::is_null(self) { 0 } else { self.dims().iter().product::<u64>() as usize }
        }

        /// Whether it has one element and no axes.
        pub fn is_scalar(&self) -> bool {
            self.ndim() == 0 && !Container::is_null(self)
        }

        /// Whether it has no elements and no axes.
        pub fn is_null(&self) -> bool {
            Container::is_null(self)
        }

        /// The type of the elements in the file.
        pub fn dtype(&self) -> &Datatype {
            self.stored_type()
        }

        /// A handle whose reads and writes may change values, as libhdf5's do: numbers are clipped or cut to
        /// integers, and strings are cut short. Otherwise that is an error.
        #[must_use]
        pub fn lossy(&self) -> Self {
            Self { rules: Rules::Lossy, ..self.clone() }
        }

        /// Reads everything into an array with the axes `D`.
        pub fn read<T: H5Type, D: Dimension>(&self) -> Result<Array<T, D>> {
            self.with_all(Way::Read, |all| all.read_array())
        }

        /// Reads everything, which must have one axis.
        pub fn read_1d<T: H5Type>(&self) -> Result<Array1<T>> {
            self.read()
        }

        /// Reads everything, which must have two axes.
        pub fn read_2d<T: H5Type>(&self) -> Result<Array2<T>> {
            self.read()
        }

        /// Reads everything, whatever its axes.
        pub fn read_dyn<T: H5Type>(&self) -> Result<ArrayD<T>> {
            self.read()
        }

        /// Reads everything, row by row.
        pub fn read_raw<T: H5Type>(&self) -> Result<Vec<T>> {
            self.with_all(Way::Read, |all| all.read())
        }

        /// Reads the only element.
        pub fn read_scalar<T: H5Type>(&self) -> Result<T> {
            self.with_all(Way::Read, |all| all.read_scalar())
        }

        /// Reads everything into an array or a view of the same shape.
        pub fn read_into<'a, T: H5Type + 'a, D: Dimension>(
            &self,
            array: impl Into<ArrayViewMut<'a, T, D>>,
        ) -> Result<()> {
            self.with_all(Way::Read, |all| all.read_into_array(array.into()))
        }

        /// Reads everything, row by row, into a slice of the same size.
        #[inline]
        pub fn read_into_raw<T: H5Type>(&self, values: &mut [T]) -> Result<()> {
            self.with_all(Way::Read, |all| all.read_into(values))
        }

        /// Writes everything from an array, a view or a slice of the same shape.
        pub fn write<'a, T: Element + 'a, D: Dimension>(&self, array: impl AsArray<'a, T, D>) -> Result<()> {
            self.with_all(Way::Write, |all| all.write_array(array.into()))
        }

        /// Writes everything, row by row.
        #[inline]
        pub fn write_raw<T: Element>(&self, values: &[T]) -> Result<()> {
            self.with_all(Way::Write, |all| all.write(values))
        }

        /// Writes the only element.
        pub fn write_scalar<T: Element>(&self, value: &T) -> Result<()> {
            self.write_raw(std::slice::from_ref(value))
        }

        /// Reads everything, whatever its type.
        pub fn read_values(&self) -> Result<ArrayD<Value>> {
            self.with_all(Way::Read, |all| all.read_values())
        }

        /// Writes everything, row by row, from values that suit its type.
        pub fn write_values(&self, values: &[Value]) -> Result<()> {
            self.with_all(Way::Write, |all| all.write_values(values))
        }

        /// Reads everything, row by row, as the bytes of a type that is chosen at run time.
        pub fn read_bytes_as(&self, datatype: &Datatype) -> Result<Vec<u8>> {
            self.with_all(Way::Read, |all| all.read_bytes(datatype))
        }

        /// Writes everything, row by row, from the bytes of a type that is chosen at run time.
        pub fn write_bytes_as(&self, datatype: &Datatype, bytes: &[u8]) -> Result<()> {
            self.with_all(Way::Write, |all| all.write_bytes(datatype, bytes))
        }

        /// The named type that it uses, if it uses one.
        pub fn named_type(&self) -> Result<Option<NamedType>> {
            Ok(self.inner.named_type()?.map(|inner| NamedType { inner }))
        }
    };
}
