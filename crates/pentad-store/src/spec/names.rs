//! The names of a file's members.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

/// A name with one place for a number, written as for `printf`.
#[derive(Debug)]
pub(crate) struct Numbered {
    before: Vec<u8>,
    width: usize,
    pads_with_zeros: bool,
    after: Vec<u8>,
}

impl Numbered {
    /// Finds the last `%d`, `%05d` or the like.
    pub fn parse(name: &Path) -> Option<Self> {
        let name = name.as_os_str().as_encoded_bytes();
        name.rfind_iter("%").find_map(|at| {
            let (digits, rest) = name[at + 1..].split_at(name[at + 1..].find_not_byteset("0123456789")?);
            let is_escaped = name[..at].iter().rev().take_while(|&&byte| byte == b'%').count() % 2 == 1;
            let [b'd' | b'i' | b'u', after @ ..] = rest else { return None };
            let width = if digits.is_empty() { 0 } else { digits.to_str().ok()?.parse::<u8>().ok()?.into() };
            let (before, after) = (name[..at].replace("%%", "%"), after.replace("%%", "%"));
            (!is_escaped).then_some(Self { before, width, pads_with_zeros: digits.starts_with(b"0"), after })
        })
    }

    pub fn require(name: &Path) -> io::Result<Self> {
        let why = "a family's name needs a place for the members' numbers, such as `%05d`";
        Self::parse(name).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, why))
    }

    pub fn with(&self, index: usize) -> PathBuf {
        let width = self.width;
        let number = if self.pads_with_zeros { format!("{index:0width$}") } else { format!("{index:width$}") };
        [&self.before, number.as_bytes(), &self.after].concat().into_path_buf_lossy()
    }
}

/// `template` with `name` in place of its `%s`.
pub(crate) fn substitute(template: &OsStr, name: &Path) -> PathBuf {
    let pieces = template.as_encoded_bytes().split_str("%%");
    bstr::join("%", pieces.map(|piece| piece.replace("%s", name.as_os_str().as_encoded_bytes()))).into_path_buf_lossy()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_formatted_as_by_printf() {
        let seventh = |name| Numbered::parse(Path::new(name)).map(|name| name.with(7).display().to_string());
        assert_eq!(seventh("a%05d.h5").unwrap(), "a00007.h5");
        assert_eq!(seventh("5%%/a%d").unwrap(), "5%/a7");
        assert_eq!(seventh("%3u%s").unwrap(), "  7%s");
        assert_eq!([seventh("a.h5"), seventh("a%%d"), seventh("a%5"), seventh("%99999d")], [None, None, None, None]);
    }
}
