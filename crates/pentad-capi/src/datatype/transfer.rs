//! The program's side of a read, a write or a conversion, in the engine's terms.

use std::sync::Arc;

use pentad_array::{
    self as array, Conversion, Converter, Converters, Exception, Exceptions, Memory, MemoryMut, Rules, Selection,
    Strides, Verdict,
};
use pentad_format::Datatype;
use pentad_format::datatype::{Class, ReferenceKind};

use super::memory::Pointers;
use super::{cloned, lend, user};
use crate::ffi::Context;
use crate::location::Location;
use crate::plist;
use crate::prelude::*;

/// What a transfer property list brings to conversions.
#[derive(Clone, Copy, Default)]
pub struct Transfer<'a> {
    list: hid_t,
    pointers: Pointers<'a>,
    handler: Handler,
    /// Whether the file is the source, if there is a file.
    is_read: Option<bool>,
}

/// The program's function for values that do not convert exactly.
#[derive(Clone, Copy, Default)]
struct Handler(H5T_conv_except_func_t, Context);

impl<'a> Transfer<'a> {
    /// References are taken to be in the file of `home`.
    #[inline]
    pub fn new(list: hid_t, home: Option<&'a Location>) -> Result<Self> {
        let mut transfer = Self { list, pointers: Pointers { home, ..Pointers::default() }, ..Self::default() };
        if list != H5P_DEFAULT {
            let properties = plist::transfer(list)?;
            (transfer.pointers.allocate, transfer.pointers.free) = (properties.allocate, properties.free);
            transfer.handler = Handler(properties.conversion_callback.0, properties.conversion_callback.1);
        }
        Ok(transfer)
    }

    /// The conversion between two types in memory.
    pub fn compile(&self, src: &Datatype, dst: &Datatype) -> Result<Conversion> {
        Ok(Conversion::with_converters(src, dst, Rules::Libhdf5, Some(self))?)
    }

    /// Runs it.
    pub fn run(
        &self,
        conversion: &Conversion,
        src: &[u8],
        dst: &mut [u8],
        strides: Strides,
        count: usize,
    ) -> Result<()> {
        let (mut source, mut sink, mut handler) = (self.pointers, self.pointers, self.handler);
        let context =
            &mut array::Context { source: Some(&mut source), sink: Some(&mut sink), exceptions: handler.given() };
        Ok(conversion.run_strided(src, dst, strides, count, context)?)
    }

    /// Frees what `elements` point to.
    pub fn reclaim(&self, datatype: &Datatype, elements: &mut [u8]) -> Result<()> {
        self.pointers.reclaim(datatype, elements)
    }
}

/// Lets `body` read into the elements that `selection` names in an array of `dims`, or with no axes into all `bytes`.
#[inline]
pub fn reading<T>(
    datatype: hid_t,
    list: hid_t,
    home: Option<&Location>,
    dims: &[u64],
    selection: &Selection,
    bytes: &mut [u8],
    body: impl FnOnce(MemoryMut) -> Result<T>,
) -> Result<T> {
    let (datatype, transfer) = (&cloned(datatype)?, Transfer { is_read: Some(true), ..Transfer::new(list, home)? });
    let Transfer { mut pointers, mut handler, .. } = transfer;
    let (rules, exceptions, converters) = (Rules::Libhdf5, handler.given(), Some(&transfer as _));
    body(MemoryMut { datatype, dims, selection, bytes, sink: Some(&mut pointers), rules, exceptions, converters })
}

/// Like [`reading`], for `body` to write them.
#[inline]
pub fn writing<T>(
    datatype: hid_t,
    list: hid_t,
    home: Option<&Location>,
    dims: &[u64],
    selection: &Selection,
    bytes: &[u8],
    body: impl FnOnce(Memory) -> Result<T>,
) -> Result<T> {
    let (datatype, transfer) = (&cloned(datatype)?, Transfer { is_read: Some(false), ..Transfer::new(list, home)? });
    let Transfer { mut pointers, mut handler, .. } = transfer;
    let (rules, exceptions, converters) = (Rules::Libhdf5, handler.given(), Some(&transfer as _));
    body(Memory { datatype, dims, selection, bytes, source: Some(&mut pointers), rules, exceptions, converters })
}

/// Converts elements in memory. Variable-length data is copied to libc's heap.
pub fn convert(src: &Datatype, dst: &Datatype, elements: &[u8]) -> Result<Vec<u8>> {
    let (transfer, count) = (Transfer::default(), elements.len() / src.size);
    let mut converted = vec![0; count * dst.size];
    let strides = Strides { src: src.size, dst: dst.size };
    transfer.run(&transfer.compile(src, dst)?, elements, &mut converted, strides, count).map(|()| converted)
}

impl Converters for Transfer<'_> {
    fn find(&self, src: &Datatype, dst: &Datatype) -> array::Result<Option<Arc<dyn Converter>>> {
        // A function of the program's could make nothing of stored descriptors, but for a file's original references.
        let is_stored_apart = |class: &Class| match class {
            Class::Reference(kind) => *kind == ReferenceKind::Revised || self.pointers.home.is_none(),
            _ => matches!(class, Class::VarString(_) | Class::Sequence(_)),
        };
        if self.is_read.is_some_and(|is_read| if is_read { src } else { dst }.contains(&is_stored_apart)) {
            return Ok(None);
        }
        Ok(user::find(src, dst)?.map(|path| Arc::new(user::Bound { path, list: self.list }) as _))
    }
}

impl Handler {
    #[inline]
    fn given(&mut self) -> Option<&mut dyn Exceptions> {
        self.0.is_some().then_some(self)
    }
}

impl Exceptions for Handler {
    fn handle(&mut self, exception: Exception, types: [&Datatype; 2], src: &[u8], dst: &mut [u8]) -> Verdict {
        let (Some(callback), [Ok(from), Ok(to)]) = (self.0, types.map(lend)) else { return Verdict::Abort };
        let kind = match exception {
            Exception::TooHigh => H5T_CONV_EXCEPT_RANGE_HI,
            Exception::TooLow => H5T_CONV_EXCEPT_RANGE_LOW,
            Exception::Precision => H5T_CONV_EXCEPT_PRECISION,
            Exception::Truncation => H5T_CONV_EXCEPT_TRUNCATE,
            Exception::PositiveInfinity => H5T_CONV_EXCEPT_PINF,
            Exception::NegativeInfinity => H5T_CONV_EXCEPT_NINF,
            Exception::NaN => H5T_CONV_EXCEPT_NAN,
        };
        // The function casts these pointers to numbers, and may write through both.
        let (mut given, mut made) = (user::Aligned::of(src), user::Aligned::of(dst));
        match callback(kind, from.get(), to.get(), given.as_ptr(), made.as_ptr(), self.1.get()) {
            H5T_CONV_UNHANDLED => Verdict::Unhandled,
            H5T_CONV_HANDLED => {
                dst.copy_from_slice(&made.bytes()[..dst.len()]);
                Verdict::Handled
            }
            _ => Verdict::Abort,
        }
    }
}
