//! The faces of the indexes and heaps that objects are stored in, until those are built.
#![allow(dead_code, unused_variables, clippy::all)]
use crate::meta::Meta;
use crate::space::Kind;
use crate::{Core, Error, Result};
use pentad_format::{Address, Datatype, Decoder, Encoder};
use std::cmp::Ordering;
use std::ops::ControlFlow;
fn no<T>() -> Result<T> {
    Err(Error::unsupported("this index or heap"))
}
type Visit<'a> = &'a mut dyn FnMut(Kind, Address, u64);
type Cmp<'a> = &'a mut dyn FnMut(&mut Meta, &[u8]) -> Result<Ordering>;
#[derive(Clone, Copy)]
pub struct SymbolTable {
    pub tree: Address,
    pub heap: Address,
}
impl SymbolTable {
    pub fn decode(input: &mut Decoder) -> pentad_format::Result<Self> {
        Ok(Self { tree: input.address()?, heap: input.address()? })
    }
    pub fn encode(&self, out: &mut Encoder) {
        out.address(self.tree);
        out.address(self.heap);
    }
}
pub mod symbols {
    use super::*;
    pub enum Symbol {
        Hard(Address),
        Soft(bstr::BString),
    }
    pub fn create(m: &mut Meta, h: u64) -> Result<SymbolTable> {
        no()
    }
    pub fn find(m: &mut Meta, t: SymbolTable, n: &[u8]) -> Result<Option<Symbol>> {
        no()
    }
    pub fn remove(m: &mut Meta, t: SymbolTable, n: &[u8]) -> Result<Option<Symbol>> {
        no()
    }
    pub fn insert(m: &mut Meta, t: SymbolTable, n: &[u8], s: &Symbol) -> Result<bool> {
        no()
    }
    pub fn for_each(
        m: &mut Meta,
        t: SymbolTable,
        s: u64,
        f: &mut dyn FnMut(&mut Meta, &[u8], Symbol) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        no()
    }
    pub fn count(m: &mut Meta, t: SymbolTable) -> Result<u64> {
        no()
    }
    pub fn destroy(m: &mut Meta, t: SymbolTable) -> Result<()> {
        no()
    }
    pub fn extents(m: &mut Meta, t: SymbolTable, v: Visit) -> Result<()> {
        no()
    }
}
pub mod btree2 {
    use super::*;
    pub struct Parameters;
    impl Parameters {
        pub const fn with_node_size(s: u32) -> Self {
            Self
        }
    }
    #[derive(Clone, Copy)]
    pub struct BTree2;
    impl BTree2 {
        pub fn create(m: &mut Meta, k: u8, s: usize, p: Parameters) -> Result<Self> {
            no()
        }
        pub fn open(m: &mut Meta, a: Address, k: u8) -> Result<Self> {
            no()
        }
        pub fn address(self) -> Address {
            0
        }
        pub fn find(self, m: &mut Meta, c: Cmp) -> Result<Option<Vec<u8>>> {
            no()
        }
        pub fn remove(self, m: &mut Meta, c: Cmp) -> Result<Option<Vec<u8>>> {
            no()
        }
        pub fn insert(self, m: &mut Meta, r: &[u8], c: Cmp) -> Result<Option<Vec<u8>>> {
            no()
        }
        pub fn update(self, m: &mut Meta, c: Cmp, f: &mut dyn FnMut(&mut [u8])) -> Result<bool> {
            no()
        }
        pub fn for_each(
            self,
            m: &mut Meta,
            s: u64,
            f: &mut dyn FnMut(&mut Meta, &[u8]) -> Result<ControlFlow<()>>,
        ) -> Result<()> {
            no()
        }
        pub fn count(self, m: &mut Meta) -> Result<u64> {
            no()
        }
        pub fn destroy(self, m: &mut Meta) -> Result<()> {
            no()
        }
        pub fn extents(self, m: &mut Meta, v: Visit) -> Result<()> {
            no()
        }
    }
}
pub mod fractal {
    use super::*;
    pub struct Plan;
    impl Plan {
        pub const LINKS: Self = Self;
        pub const ATTRIBUTES: Self = Self;
    }
    #[derive(Clone, Copy)]
    pub struct FractalHeap;
    impl FractalHeap {
        pub fn create(m: &mut Meta, p: Plan, f: Option<&pentad_format::pipeline::Pipeline>) -> Result<Self> {
            no()
        }
        pub fn open(m: &mut Meta, a: Address) -> Result<Self> {
            no()
        }
        pub fn address(self) -> Address {
            0
        }
        pub fn id_len(self) -> usize {
            0
        }
        pub fn insert(self, m: &mut Meta, b: &[u8]) -> Result<Vec<u8>> {
            no()
        }
        pub fn update(self, m: &mut Meta, i: &[u8], b: &[u8]) -> Result<Vec<u8>> {
            no()
        }
        pub fn get<'a>(self, m: &'a mut Meta, i: &'a [u8]) -> Result<&'a [u8]> {
            no()
        }
        pub fn remove(self, m: &mut Meta, i: &[u8]) -> Result<()> {
            no()
        }
        pub fn destroy(self, m: &mut Meta) -> Result<()> {
            no()
        }
        pub fn extents(self, m: &mut Meta, v: Visit) -> Result<()> {
            no()
        }
    }
}
pub mod global {
    use super::*;
    pub fn release(m: &mut Meta, d: &Datatype, e: &[u8]) -> Result<()> {
        Ok(())
    }
    pub fn extents(m: &mut Meta, d: &Datatype, e: &[u8], s: &mut foldhash::HashSet<Address>, v: Visit) -> Result<()> {
        no()
    }
    pub struct HeapSource;
    pub struct HeapSink;
    impl HeapSource {
        pub fn new(c: &Core) -> Self {
            Self
        }
    }
    impl HeapSink {
        pub fn new(c: &Core) -> Self {
            Self
        }
        pub fn finish(self) -> Result<()> {
            no()
        }
    }
    use pentad_array::{Item, Sink, Source};
    use pentad_format::{datatype::ReferenceKind, reference::Reference};
    fn none<T>() -> pentad_array::Result<T> {
        no().map_err(pentad_array::Error::external)
    }
    impl Source for HeapSource {
        fn load(&mut self, d: &[u8], i: Item) -> pentad_array::Result<Option<&[u8]>> {
            none()
        }
        fn load_reference(&mut self, d: &[u8], k: ReferenceKind) -> pentad_array::Result<Reference> {
            none()
        }
    }
    impl Sink for HeapSink {
        fn store(&mut self, d: Option<&[u8]>, i: Item, o: &mut [u8]) -> pentad_array::Result<()> {
            none()
        }
        fn store_reference(&mut self, r: &Reference, k: ReferenceKind, o: &mut [u8]) -> pentad_array::Result<()> {
            none()
        }
    }
}
