//! A stream of values that runs either way, so that one description of a property serves to write and to read it.

use bstr::{BString, ByteSlice};
use pentad_engine::{CreationOrder, VirtualView};
use pentad_format::datatype::Charset;
use pentad_format::file_space::Strategy;
use pentad_format::fill::FillTime;
use pentad_format::{Decoder, Error, Release, Result};

use crate::plist::dataset::FILL_TIMES;

pub const STRUCTURE: &str = "encoded property list";

pub enum Wire<'a> {
    Out(Vec<u8>),
    In(Decoder<'a>),
    /// The one number of a plain property is being taken, for `H5Pget`.
    Get(u64),
    /// It is being replaced, for `H5Pset`.
    Set(u64),
}

/// A value that is stored as an integer.
pub trait Number: Copy {
    fn bits(self) -> u64;
    fn from_bits(bits: u64) -> Option<Self>;
}

macro_rules! numbers {
    ($($type:ty: $to:expr, $from:expr;)*) => {$(
        impl Number for $type {
            fn bits(self) -> u64 {
                ($to)(self)
            }

            fn from_bits(bits: u64) -> Option<Self> {
                ($from)(bits)
            }
        }
    )*};
}

fn nth<T: Copy>(all: &[T], bits: u64) -> Option<T> {
    all.get(bits as usize).copied()
}

numbers! {
    u8: u64::from, |bits| u8::try_from(bits).ok();
    u16: u64::from, |bits| u16::try_from(bits).ok();
    u32: u64::from, |bits| u32::try_from(bits).ok();
    u64: u64::from, Some;
    usize: |it| it as u64, |bits| usize::try_from(bits).ok();
    i32: |it| u64::from(it as u32), |bits| Some(bits as i32);
    i64: |it| it as u64, |bits| Some(bits as i64);
    f64: f64::to_bits, |bits| Some(f64::from_bits(bits));
    bool: u64::from, |bits| Some(bits != 0);
    Charset: |it| it as u64, |bits| nth(&[Charset::Ascii, Charset::Utf8], bits);
    Release: |it| it as u64, |bits| nth(&Release::ALL, bits);
    Strategy: |it| it as u64, |bits| nth(&Strategy::ALL, bits);
    FillTime: |it| it as u64, |bits| nth(&FILL_TIMES, bits);
    VirtualView: |it| it as u64, |bits| nth(&[VirtualView::FirstMissing, VirtualView::LastAvailable], bits);
    CreationOrder: |it| CreationOrder::bits(it).into(), |bits| Some(CreationOrder::from_bits(bits as u8));
}

pub fn invalid(why: &'static str) -> Error {
    Error::invalid(STRUCTURE, why)
}

impl Wire<'_> {
    pub fn is_reading(&self) -> bool {
        matches!(self, Self::In(_) | Self::Set(_))
    }

    /// A number in `width` bytes.
    pub fn plain<T: Number>(&mut self, width: usize, value: &mut T) -> Result<()> {
        let bits = match self {
            Self::Out(_) if pentad_format::bytes_for(value.bits()) > width => {
                return Err(Error::unencodable(STRUCTURE, "a number is too large for its field"));
            }
            Self::Out(bytes) => {
                bytes.extend(&value.bits().to_le_bytes()[..width]);
                return Ok(());
            }
            Self::Get(bits) => {
                *bits = value.bits();
                return Ok(());
            }
            Self::In(input) => input.uint(width)?,
            Self::Set(bits) => *bits,
        };
        *value = T::from_bits(bits).ok_or_else(|| invalid("a value is out of range"))?;
        Ok(())
    }

    /// A byte that states the width of what follows, which is `width` if we wrote it.
    pub fn width(&mut self, mut width: usize) -> Result<usize> {
        if matches!(self, Self::Out(_) | Self::In(_)) {
            self.plain(1, &mut width)?;
        }
        if width <= 8 { Ok(width) } else { Err(invalid("a number is wider than 64 bits")) }
    }

    /// A width, and then numbers of it.
    pub fn all<'v, T: Number + 'v>(&mut self, width: usize, values: impl IntoIterator<Item = &'v mut T>) -> Result<()> {
        let width = self.width(width)?;
        values.into_iter().try_for_each(|value| self.plain(width, value))
    }

    pub fn byte<T: Number>(&mut self, value: &mut T) -> Result<()> {
        self.plain(1, value)
    }

    pub fn unsigned<T: Number>(&mut self, value: &mut T) -> Result<()> {
        self.all(4, [value])
    }

    pub fn wide<T: Number>(&mut self, value: &mut T) -> Result<()> {
        self.all(8, [value])
    }

    /// A number in as few bytes as it needs.
    pub fn size<T: Number>(&mut self, value: &mut T) -> Result<()> {
        self.all(pentad_format::bytes_for(value.bits()).max(1), [value])
    }

    /// Exactly `len` bytes.
    pub fn bytes(&mut self, len: usize, value: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::In(input) => *value = input.bytes(len)?.into(),
            Self::Out(bytes) => bytes.extend(value.iter().chain(std::iter::repeat(&0)).take(len)),
            Self::Get(_) | Self::Set(_) => return Err(invalid("the property is no number")),
        }
        Ok(())
    }

    /// Bytes after their number.
    pub fn counted(&mut self, value: &mut Vec<u8>) -> Result<()> {
        let mut len = value.len();
        self.size(&mut len).and_then(|()| self.bytes(len, value))
    }

    /// Text and a zero after their number, which is zero for no text.
    pub fn counted_text(&mut self, text: &mut BString) -> Result<()> {
        if !text.is_empty() {
            text.push(0);
        }
        self.counted(text)?;
        let len = text.find_byte(0).unwrap_or(text.len());
        text.truncate(len);
        Ok(())
    }

    /// Text up to a zero.
    pub fn text(&mut self, text: &mut BString) -> Result<()> {
        match self {
            Self::In(input) => input.c_string().map(|found| *text = found.into()),
            _ => self.bytes(text.len() + 1, text),
        }
    }

    /// The items of a list, after their number has passed. In reading, each starts as `blank`.
    pub fn items<T: Clone>(
        &mut self,
        count: usize,
        items: &mut Vec<T>,
        blank: T,
        mut each: impl FnMut(&mut Self, &mut T) -> Result<()>,
    ) -> Result<()> {
        if self.is_reading() {
            items.clear();
        }
        // One at a time, since the number may be false.
        (0..count).try_for_each(|at| {
            items.resize(items.len().max(at + 1), blank.clone());
            each(self, &mut items[at])
        })
    }
}
