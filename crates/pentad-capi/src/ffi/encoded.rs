//! How encoded values pass to and from the program.

use pentad_format::Cause;

use crate::prelude::*;

/// No machine has smaller pages.
const PAGE: usize = 4096;

/// Copies `bytes` into `buffer` if they fit in `size`, and otherwise says how many there are.
pub fn give(bytes: &[u8], buffer: Out<c_void>, size: Out<usize>) -> Result<()> {
    match size.get() {
        Some(room) if room >= bytes.len() && !buffer.is_null() => {
            buffer.set_bytes(room, bytes);
            Ok(())
        }
        _ => size.put(bytes.len()),
    }
}

/// Decodes a value whose size the program does not say. A page is touched only once the value is known to reach it.
pub fn take_unsized<T>(buffer: In<c_void>, decode: impl Fn(&[u8]) -> pentad_format::Result<T>) -> Result<T> {
    let mut len = PAGE - buffer.as_ptr().addr() % PAGE;
    loop {
        match decode(buffer.bytes(len)?) {
            Err(error) if *error.cause() == Cause::Short => len += PAGE,
            result => return Ok(result?),
        }
    }
}
