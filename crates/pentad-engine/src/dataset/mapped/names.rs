//! The names of sources, in which `%b` stands for a block's number and `%%` for `%`.

use crate::{Error, Result};

/// Whether `pattern` has a `%b`. It fails if a `%` has no meaning.
pub(super) fn is_numbered(pattern: &[u8]) -> Result<bool> {
    let (mut bytes, mut is_numbered) = (pattern.iter(), false);
    while bytes.any(|&byte| byte == b'%') {
        match bytes.next() {
            Some(b'b') => is_numbered = true,
            Some(b'%') => {}
            _ => return Err(Error::invalid("in the name of a mapping's source, % must be followed by b or %")),
        }
    }
    Ok(is_numbered)
}

pub(super) fn expand(pattern: &[u8], block: u64) -> Vec<u8> {
    let (mut bytes, mut name) = (pattern.iter(), Vec::with_capacity(pattern.len() + 8));
    while let Some(&byte) = bytes.next() {
        if byte == b'%' && bytes.next() == Some(&b'b') {
            name.extend(block.to_string().bytes());
        } else {
            name.push(byte);
        }
    }
    name
}
