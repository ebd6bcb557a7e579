//! The elements of datasets and attributes as text or plain bytes, for `dump` and `ls`.
//!
//! An [`Extent`] says which elements come in which order. They are read in batches, written by a [`Writer`] on all
//! cores, and broken into lines by a [`Pen`].

mod binary;
mod element;
mod escape;
mod extent;
mod pen;
mod places;
mod read;
mod stream;
mod style;

pub use binary::{Form, write_binary};
pub use element::Writer;
pub use escape::octal;
pub use extent::Extent;
pub use pen::{BREAK, INDENT, Pen, Rules, WIDEST};
pub use places::Places;
pub use read::Source;
pub use stream::write_text;
pub use style::{Bits, Escapes, Marks, Style, Template};
