//! A value of any type on its own, as a fill value is.

use pentad_array::{Arena, Memory, MemoryMut, Rules, Source};
use pentad_format::Datatype;

use crate::Result;

/// One element of any type, with all that it points to.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    datatype: Datatype,
    bytes: Vec<u8>,
    arena: Arena,
    /// How it is converted to a dataset's type.
    pub(crate) rules: Rules,
}

impl Element {
    /// Copies the one element in `value`, and keeps its rules.
    pub fn new(mut value: Memory) -> Result<Self> {
        value.rules = following_references(value.rules, value.datatype);
        let datatype = value.datatype.placed(Arena::PLACEMENT);
        let (mut bytes, mut arena) = (crate::meta::zeroed(datatype.size)?, Arena::new());
        datatype.validate().map_err(crate::Error::invalid)?;
        value.pack(&datatype, &mut bytes, Some(&mut arena))?;
        Ok(Self { datatype, bytes, arena, rules: value.rules })
    }

    /// Its type, placed for an [`Arena`].
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// Its bytes. Descriptors in them point into [`arena`](Self::arena).
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What it points to.
    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    /// Converts it into `memory`, which has room for one element.
    pub fn read(&self, mut memory: MemoryMut) -> Result<()> {
        memory.rules = following_references(memory.rules, &self.datatype);
        Ok(memory.unpack(&self.datatype, &self.bytes, Some(&mut &self.arena as &mut dyn Source))?)
    }
}

/// libhdf5's rules copy a reference's bytes, which an arena does not have.
pub(crate) fn following_references(rules: Rules, datatype: &Datatype) -> Rules {
    if rules == Rules::Libhdf5 && datatype.has_references() { Rules::Lossy } else { rules }
}
