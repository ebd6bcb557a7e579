//! Elements that the engine holds for itself, with all that they point to.

use pentad_array::{Arena, Memory, MemoryMut};
use pentad_format::Datatype;

use crate::meta::zeroed;
use crate::{Attribute, AttributeSpec, Result, TypeSpec};

pub(crate) struct Elements {
    /// Placed for `arena`.
    pub datatype: Datatype,
    pub bytes: Vec<u8>,
    pub arena: Arena,
}

impl Elements {
    /// None yet.
    pub fn new(datatype: &Datatype) -> Self {
        Self { datatype: datatype.placed(Arena::PLACEMENT), bytes: Vec::new(), arena: Arena::new() }
    }

    /// Replaces them with the `count` that `read` gives, unless they point to more than `limit` bytes.
    pub fn fetch_within(
        &mut self,
        limit: usize,
        count: u64,
        read: impl FnOnce(MemoryMut) -> Result<()>,
    ) -> Result<bool> {
        let len = usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(self.datatype.size);
        let is_indirect = self.datatype.is_indirect();
        if len > self.bytes.len() || is_indirect {
            self.bytes = zeroed(len)?;
        }
        self.bytes.truncate(len);
        self.arena.clear();
        let memory = MemoryMut::flat(&self.datatype, &mut self.bytes);
        let mut sink = self.arena.bounded(limit);
        let outcome = read(if is_indirect { memory.with_sink(&mut sink) } else { memory });
        if sink.is_over() { Ok(false) } else { outcome.map(|()| true) }
    }

    /// Lends them to `write`.
    pub fn with_memory<T>(&self, write: impl FnOnce(Memory) -> T) -> T {
        let (memory, mut arena) = (Memory::flat(&self.datatype, &self.bytes), &self.arena);
        write(if self.datatype.is_indirect() { memory.with_source(&mut arena) } else { memory })
    }
}

impl Attribute {
    /// What it was created with.
    pub fn spec(&self) -> Result<AttributeSpec> {
        let datatype = self.named_type()?.map_or_else(|| self.datatype().clone().into(), TypeSpec::Named);
        Ok(AttributeSpec { datatype, dataspace: self.dataspace().clone(), charset: self.charset() })
    }

    pub(crate) fn elements(&self) -> Result<Elements> {
        let mut elements = Elements::new(self.datatype());
        elements
            .fetch_within(usize::MAX, self.dataspace().element_count(), |memory| self.read(memory))
            .map(|_| elements)
    }
}
