//! The fractal heap, which holds the links, attributes and shared messages that outgrow object headers.

mod block;
mod header;
mod id;
mod table;

pub use block::{Child, IndirectBlock, open_direct, seal_direct};
pub use header::{Header, Plan};
pub use id::{HeapId, Huge, Id};
pub use table::{Place, Shape};

const NAME: &str = "fractal heap";
