//! Memory that changes hands with the program, which frees it with libc's `free`.

use std::ffi::CString;

use crate::prelude::*;

/// A copy of `bytes` on libc's heap.
pub fn copy(bytes: &[u8]) -> Result<*mut c_void> {
    // SAFETY: the block is checked, and is as long as what is copied into it.
    unsafe {
        let block = libc::malloc(bytes.len().max(1));
        if block.is_null() {
            return Err(Error::new(&H5E_RESOURCE, &H5E_NOSPACE, "out of memory"));
        }
        block.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok(block)
    }
}

/// A copy of `text` on libc's heap, with a closing zero.
pub fn text(text: &[u8]) -> Result<*mut c_char> {
    Ok(copy(c_string(text).as_bytes_with_nul())?.cast())
}

/// `text` as far as C would read it.
pub fn c_string(text: impl Into<Vec<u8>>) -> CString {
    let mut text = text.into();
    text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
    CString::new(text).expect("no zero is left")
}
