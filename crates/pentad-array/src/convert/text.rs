//! Strings in fixed fields.

use bstr::BStr;
use pentad_format::datatype::{Padding, Text};

use super::Rules;
use crate::{Error, Result};

/// The text in a field.
#[inline]
pub(super) fn read(field: &[u8], text: Text, rules: Rules) -> &[u8] {
    let trimmed = |pad: u8| field.iter().rposition(|&byte| byte != pad).map_or(0, |last| last + 1);
    &field[..match text.padding {
        Padding::SpacePadded => trimmed(b' '),
        // NumPy keeps zero bytes inside its strings.
        Padding::NullPadded if rules != Rules::Libhdf5 => trimmed(0),
        _ => memchr::memchr(0, field).unwrap_or(field.len()),
    }]
}

#[inline]
pub(super) fn write(value: &[u8], field: &mut [u8], text: Text, rules: Rules) -> Result<()> {
    let mut length = value.len().min(field.len() - usize::from(text.padding == Padding::NullTerminated));
    if rules == Rules::Exact {
        let is_cut = match text.padding {
            Padding::NullTerminated => value.contains(&0),
            Padding::NullPadded => value.ends_with(&[0]),
            Padding::SpacePadded => value.ends_with(b" "),
        };
        if length < value.len() || is_cut {
            return Err(refusal(value, field.len(), text.padding));
        }
    } else if rules == Rules::Lossy && length < value.len() {
        length = str::from_utf8(value).map_or(length, |value| value.floor_char_boundary(length));
    }
    field[..length].copy_from_slice(&value[..length]);
    field[length..].fill(if text.padding == Padding::SpacePadded { b' ' } else { 0 });
    Ok(())
}

#[cold]
fn refusal(value: &[u8], size: usize, padding: Padding) -> Error {
    let (shown, more) = if value.len() > 80 { (&value[..80], "...") } else { (value, "") };
    let padding = match padding {
        Padding::NullTerminated => "null-terminated",
        Padding::NullPadded => "null-padded",
        Padding::SpacePadded => "space-padded",
    };
    Error::Inexact(format!("the string {:?}{more} would be cut in a {padding} field of {size} bytes", BStr::new(shown)))
}
