//! Pointers that a C program passes.
//!
//! The C interface's contract makes each one null, or valid during the call for as many elements as
//! the function's other arguments say. These types check for null and rely on the rest, so a length
//! given to them must be the one that the contract names.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{ptr, slice};

use bstr::ByteSlice;

use crate::prelude::*;

#[cold]
#[track_caller]
fn null() -> Error {
    Error::bad_value("a required pointer is NULL")
}

#[track_caller]
fn check<T>(pointer: *const T, len: usize) -> Result<()> {
    if pointer.is_null() {
        return Err(null());
    }
    ensure!(len.saturating_mul(size_of::<T>()) <= isize::MAX as usize, "the buffer is larger than any memory");
    Ok(())
}

/// A `const char *` to text that ends in a zero byte.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    /// Text that the program supplied some other way, such as in a struct.
    ///
    /// # Safety
    /// `pointer` is null, or points to a C string that lives for `'a`.
    pub unsafe fn new(pointer: *const c_char) -> Self {
        Self(pointer, PhantomData)
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0
    }

    /// The text with its zero, unless the pointer is null.
    #[inline]
    pub fn c_str(self) -> Option<&'a CStr> {
        // SAFETY: the caller passed a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The text, unless the pointer is null.
    #[inline]
    pub fn optional(self) -> Option<&'a [u8]> {
        self.c_str().map(CStr::to_bytes)
    }

    /// The text as a path, unless the pointer is null.
    pub fn optional_path(self) -> Option<PathBuf> {
        self.optional().map(|text| text.to_path_lossy().into_owned())
    }

    /// The text, which may be empty.
    #[track_caller]
    pub fn bytes(self) -> Result<&'a [u8]> {
        self.optional().ok_or_else(null)
    }

    /// The text, which must not be empty.
    #[inline]
    #[track_caller]
    pub fn name(self) -> Result<&'a [u8]> {
        match self.optional() {
            None => Err(Error::bad_value("name parameter cannot be NULL")),
            Some([]) => Err(Error::bad_value("name parameter cannot be an empty string")),
            Some(name) => Ok(name),
        }
    }
}

impl<'a> From<&'a CStr> for Text<'a> {
    fn from(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }
}

/// A `const T *`.
#[repr(transparent)]
pub struct In<'a, T>(*const T, PhantomData<&'a T>);

impl<T> Clone for In<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<'_, T> {}

impl<'a, T> In<'a, T> {
    pub const NULL: Self = Self(ptr::null(), PhantomData);

    /// A pointer that the program supplied some other way, such as in an array.
    ///
    /// # Safety
    /// `pointer` is null, or valid for `'a` and for every length that is asked of it.
    pub unsafe fn new(pointer: *const T) -> Self {
        Self(pointer, PhantomData)
    }

    pub fn as_ptr(self) -> *const T {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The one value.
    #[track_caller]
    pub fn get(self) -> Result<&'a T> {
        Ok(&self.slice(1)?[0])
    }

    /// The array. The pointer may be null if `len` is zero.
    #[inline]
    #[track_caller]
    pub fn slice(self, len: usize) -> Result<&'a [T]> {
        if len == 0 {
            return Ok(&[]);
        }
        check(self.0, len)?;
        // SAFETY: the caller passed that many elements.
        Ok(unsafe { slice::from_raw_parts(self.0, len) })
    }

    /// The array, unless the pointer is null.
    #[inline]
    pub fn optional(self, len: usize) -> Option<&'a [T]> {
        if self.is_null() { None } else { self.slice(len).ok() }
    }

    /// The same buffer, whose length is then counted in bytes.
    pub fn untyped(self) -> In<'a, c_void> {
        In(self.0.cast(), PhantomData)
    }
}

impl<'a> In<'a, c_void> {
    /// The buffer. The pointer may be null if `len` is zero.
    #[inline]
    #[track_caller]
    pub fn bytes(self, len: usize) -> Result<&'a [u8]> {
        In(self.0.cast(), PhantomData).slice(len)
    }
}

impl<'a, T> From<&'a [T]> for In<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self(values.as_ptr(), PhantomData)
    }
}

/// A `T *` that receives results.
#[repr(transparent)]
pub struct Out<'a, T>(*mut T, PhantomData<&'a mut T>);

impl<T> Clone for Out<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<'_, T> {}

impl<'a, T> Out<'a, T> {
    pub const NULL: Self = Self(ptr::null_mut(), PhantomData);

    /// A pointer that the program supplied some other way, such as in an array.
    ///
    /// # Safety
    /// `pointer` is null, or valid for `'a` and for every length that is asked of it.
    pub unsafe fn new(pointer: *mut T) -> Self {
        Self(pointer, PhantomData)
    }

    /// A buffer of the library's own.
    pub fn to(values: &'a mut [T]) -> Self {
        Self(values.as_mut_ptr(), PhantomData)
    }

    pub fn as_ptr(self) -> *mut T {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Stores a result that the caller may decline with a null pointer.
    #[inline]
    pub fn set(self, value: T) {
        if !self.is_null() {
            // SAFETY: the caller passed room for one value.
            unsafe { self.0.write(value) }
        }
    }

    /// Stores a function here and its context in `context`. The caller may decline either.
    pub fn set_with(self, context: Out<*mut c_void>, callback: (T, Context)) {
        self.set(callback.0);
        context.set(callback.1.get());
    }

    /// Stores a result that the caller must accept.
    #[track_caller]
    pub fn put(self, value: T) -> Result<()> {
        check(self.0, 1)?;
        self.set(value);
        Ok(())
    }

    /// What the caller put there, for a parameter that goes both ways.
    pub fn get(self) -> Option<T>
    where
        T: Copy,
    {
        In(self.0, PhantomData).optional(1).map(|value| value[0])
    }

    /// Stores an array that the caller may decline with a null pointer.
    #[inline]
    pub fn set_all(self, values: &[T])
    where
        T: Copy,
    {
        if !self.is_null() {
            // SAFETY: the caller passed room for that many values.
            unsafe { self.0.copy_from(values.as_ptr(), values.len()) }
        }
    }

    /// The array. The pointer may be null if `len` is zero.
    #[inline]
    #[track_caller]
    pub fn slice(self, len: usize) -> Result<&'a mut [T]> {
        if len == 0 {
            return Ok(&mut []);
        }
        check(self.0, len)?;
        // SAFETY: the caller passed room for that many elements.
        Ok(unsafe { slice::from_raw_parts_mut(self.0, len) })
    }

    /// The same buffer, whose length is then counted in bytes.
    pub fn untyped(self) -> Out<'a, c_void> {
        self.cast()
    }

    fn cast<U>(self) -> Out<'a, U> {
        Out(self.0.cast(), PhantomData)
    }
}

impl<'a> Out<'a, c_void> {
    /// The buffer. The pointer may be null if `len` is zero.
    #[inline]
    #[track_caller]
    pub fn bytes(self, len: usize) -> Result<&'a mut [u8]> {
        self.cast().slice(len)
    }

    /// Stores as much of `bytes` as fits in `size`, unless the pointer is null.
    pub fn set_bytes(self, size: usize, bytes: &[u8]) {
        self.cast().set_all(&bytes[..bytes.len().min(size)]);
    }
}

impl Out<'_, c_char> {
    /// Stores as much of `text` as fits in `size` bytes with a closing zero, and returns its whole length.
    pub fn text(self, size: usize, text: &[u8]) -> isize {
        let kept = text.len().min(size.saturating_sub(1));
        if size > 0
            && let Ok(room) = self.cast::<u8>().slice(kept + 1)
        {
            room[..kept].copy_from_slice(&text[..kept]);
            room[kept] = 0;
        }
        text.len() as isize
    }

    /// Like [`text`](Self::text), for a path that may not be set.
    pub fn path(self, size: usize, path: Option<&Path>) -> isize {
        self.text(size, path.map_or(b"", |path| path.as_os_str().as_encoded_bytes()))
    }
}

impl<'a, T> From<&'a mut T> for Out<'a, T> {
    fn from(value: &'a mut T) -> Self {
        Self(value, PhantomData)
    }
}

impl<'a, T> From<Out<'a, T>> for In<'a, T> {
    fn from(pointer: Out<'a, T>) -> Self {
        Self(pointer.0, PhantomData)
    }
}

/// A `void *` that is kept only to be handed back to the program.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context(usize);

impl Context {
    pub const NULL: Self = Self(0);

    pub fn new(pointer: *const c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn get(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }
}
