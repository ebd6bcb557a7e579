//! Single references, for programs that hold them as the bytes that a file holds.

use pentad_array::{Sink, Source};
use pentad_format::datatype::ReferenceKind;
use pentad_format::reference::Reference;

use super::{HeapSink, HeapSource};
use crate::{File, Result};

impl File {
    /// Writes `reference` as an `element` of this file. A region goes into the file's heap.
    pub fn store_reference(&self, reference: &Reference, kind: ReferenceKind, element: &mut [u8]) -> Result<()> {
        let mut store = || {
            let mut sink = HeapSink::new(self);
            sink.store_reference(reference, kind, element)?;
            sink.finish()
        };
        // An object's address needs no room in the file, which may then be read-only.
        if kind == ReferenceKind::Object { store() } else { self.change(store) }
    }

    /// The reference in an `element` of this file.
    pub fn load_reference(&self, element: &[u8], kind: ReferenceKind) -> Result<Reference> {
        Ok(HeapSource::new(self)?.load_reference(element, kind)?)
    }
}
