//! Making references and following them.

use pentad_array::Selection as Elements;
use pentad_format::reference::{self, Part};
use pentad_format::{Decoder, Encoder};

use crate::types::{Reference, RegionReference};
use crate::{Attribute, Dataset, Error, File, Object, Result, Selection};

impl Dataset {
    /// A value that points to some of its elements, to store in the same file.
    pub fn region_reference(&self, selection: impl Into<Selection>) -> Result<RegionReference> {
        let (file, dims, mut bytes) = (self.inner.file(), self.inner.dims(), Vec::new());
        let elements = selection.into().resolve(&dims)?.elements;
        elements.encode(file.bounds(), &mut Encoder::new(&mut bytes, file.widths()))?;
        let part = Part::Region { rank: Some(dims.len() as u32), selection: bytes };
        Ok(RegionReference(reference::Reference { part, ..self.reference().0 }))
    }
}

impl Attribute {
    /// A value that points to it, to store in the same file.
    pub fn reference(&self) -> Reference {
        let part = Part::Attribute(self.inner.name().into());
        Reference(reference::Reference { part, ..reference::Reference::to_object(self.inner.owner().address()) })
    }
}

impl File {
    /// Opens the object that a reference from this file points to, or into.
    ///
    /// ```
    /// use pentad::types::ObjectReference;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("linked.h5"))?;
    /// file.set_attr("best", &file.create_group("runs/7")?.reference())?;
    /// let best: ObjectReference = file.attr("best")?.read_scalar()?;
    /// assert_eq!(file.dereference(&best)?.name(), "/runs/7");
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn dereference(&self, reference: &impl AsRef<reference::Reference>) -> Result<Object> {
        Ok(Object { inner: self.engine().dereference(reference.as_ref())? })
    }

    /// Opens the dataset that a reference points into, and gives the elements that it means.
    pub fn dereference_region(&self, reference: &impl AsRef<reference::Reference>) -> Result<(Dataset, Selection)> {
        let Part::Region { selection, .. } = &reference.as_ref().part else {
            return Err(Error::invalid("the reference does not point to a region"));
        };
        let dataset = self.dereference(reference)?.into_dataset()?;
        let elements = Elements::decode(&mut Decoder::new("region", selection, dataset.inner.file().widths()))?;
        Ok((dataset, Selection::stored(elements)))
    }
}
