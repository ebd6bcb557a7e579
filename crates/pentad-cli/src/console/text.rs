//! Text put together from parts. Names in a file are bytes, which `format!` would mangle.

use std::io::Write;

use super::printable;

/// Something that can be appended to text. A tuple stands for its members, one after another.
pub trait Text {
    fn append_to(&self, out: &mut Vec<u8>);

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.append_to(&mut out);
        out
    }
}

/// A name from a file or the command line, made safe for a terminal.
pub struct Name<'a>(pub &'a [u8]);

/// A [`Name`] in double quotes.
pub struct Quoted<'a>(pub &'a [u8]);

/// This many spaces.
pub struct Spaces(pub usize);

/// Text with spaces after it, up to this many bytes.
pub struct Padded<T>(pub T, pub usize);

/// Items with a separator between them.
pub struct List<I>(pub I, pub &'static str);

/// A count with its unit, in the plural unless it is one.
pub struct Count(pub u64, pub &'static str);

macro_rules! text {
    ($([$($generics:tt)*] $type:ty => |$this:ident, $out:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Text for $type {
            #[inline]
            fn append_to(&self, $out: &mut Vec<u8>) {
                let $this = self;
                $body;
            }
        }
    )*};
}

text! {
    [] [u8] => |bytes, out| out.extend_from_slice(bytes);
    [] Vec<u8> => |bytes, out| out.extend_from_slice(bytes);
    [] str => |text, out| out.extend_from_slice(text.as_bytes());
    [] String => |text, out| out.extend_from_slice(text.as_bytes());
    [] u64 => |number, out| pentad_array::write_integer(*number, out);
    [] i64 => |number, out| {
        // The sign is written and then dropped, since a branch on it would be a coin toss.
        out.push(b'-');
        out.truncate(out.len() - usize::from(*number >= 0));
        number.unsigned_abs().append_to(out);
    };
    [] usize => |number, out| (*number as u64).append_to(out);
    [] u32 => |number, out| u64::from(*number).append_to(out);
    [] u16 => |number, out| u64::from(*number).append_to(out);
    [] std::fmt::Arguments<'_> => |arguments, out| out.write_fmt(*arguments).expect("memory takes any text");
    [T: Text + ?Sized] &T => |text, out| (**text).append_to(out);
    [T: Text] Option<T> => |text, out| text.iter().for_each(|text| text.append_to(out));
    [] Name<'_> => |name, out| out.extend_from_slice(&printable(name.0));
    [] Quoted<'_> => |name, out| ("\"", Name(name.0), "\"").append_to(out);
    [] Spaces => |spaces, out| out.resize(out.len() + spaces.0, b' ');
    [] Count => |count, out| (count.0, " ", count.1, (count.0 != 1).then_some("s")).append_to(out);
    [T: Text] Padded<T> => |padded, out| {
        let end = out.len() + padded.1;
        padded.0.append_to(out);
        out.resize(end.max(out.len()), b' ');
    };
    [I: IntoIterator<Item: Text> + Clone] List<I> => |list, out| {
        for (index, item) in list.0.clone().into_iter().enumerate() {
            ((index > 0).then_some(list.1), item).append_to(out);
        }
    };
}

macro_rules! tuples {
    ($only:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Text, $($rest: Text),+> Text for ($first, $($rest),+) {
            #[inline]
            #[allow(non_snake_case)]
            fn append_to(&self, out: &mut Vec<u8>) {
                let ($first, $($rest),+) = self;
                $first.append_to(out);
                $($rest.append_to(out);)+
            }
        }
        tuples!($($rest)+);
    };
}

tuples!(A B C D E F G H I);
