//! Making the copy of a dataset, and filling it.

use bstr::ByteSlice;
use pentad_array::Memory;
use pentad_format::{Dataspace, Dims, UNLIMITED};

use super::{Copier, Waiting};
use crate::dataset::{Change, Origin};
use crate::{
    Dataset, DatasetAccess, DatasetCreation, DatasetSpec, Element, FillSpec, LayoutSpec, Object, ObjectSpec, Operation,
    Place, Result, TypeSpec,
};

/// An array of chunks with fewer slots than this is never too costly.
const MANY_SLOTS: u64 = 1 << 20;

/// Whether the copy of `source` would leave nearly all of a large array of chunks empty.
fn is_sparse(source: &Dataset, creation: &DatasetCreation) -> Result<bool> {
    let (LayoutSpec::Chunked(new), Some(old)) = (&creation.layout, source.chunk_dims()) else { return Ok(false) };
    let reach: Dims = source
        .dims()
        .iter()
        .zip(source.max_dims())
        .map(|(&dim, &max)| if max == UNLIMITED { dim } else { max })
        .collect();
    let slots = |chunk: &[u64]| {
        reach.iter().zip(chunk).fold(1_u64, |slots, (dim, &side)| slots.saturating_mul(dim.div_ceil(side.max(1))))
    };
    Ok(slots(new) > MANY_SLOTS && source.chunk_count()? < slots(old) / 64)
}

impl Copier<'_> {
    pub(super) fn dataset(&mut self, source: &Object, place: Option<Place>, object: ObjectSpec) -> Result<Object> {
        let source = source.clone().into_dataset(&DatasetAccess::DEFAULT)?;
        source.check_readable()?;
        let datatype = source.named_type()?.map_or_else(|| source.datatype().clone().into(), TypeSpec::Named);
        let datatype = self.type_spec(datatype)?;
        let create = |this: &mut Self, chosen: Option<DatasetCreation>| {
            let (mut spec, origin) = this.dataset_spec(&source, datatype.clone(), chosen)?;
            spec.creation.object.large_attributes |= object.large_attributes;
            spec.creation.checksums = this.hooks.checksums(spec.creation.checksums) && spec.creation.allows_checksums();
            this.file.create_dataset_in(place, &spec, &DatasetAccess::DEFAULT, origin).map(|copy| (copy, spec, origin))
        };
        let chosen = self.hooks.dataset(&source, self.path.as_bstr())?;
        let is_chosen = chosen.is_some();
        let (copy, spec, origin) = match create(self, chosen) {
            Err(why) if is_chosen && self.file.check_writable().is_ok() => {
                self.hooks.refused(self.path.as_bstr(), why)?;
                create(self, None)?
            }
            outcome => outcome?,
        };

        // Elements that lie in other files stay there, and the copy leads to them too.
        if !spec.creation.has_own_elements() {
            return Ok(copy.into());
        }
        if origin == Origin::Chunks {
            let progress = &mut |bytes| self.hooks.progress(bytes);
            self.file.apply(Operation::Dataset(Change::CopyChunks { dataset: &copy, source: &source, progress }))?;
        } else if source.datatype().has_references() {
            self.waiting.push(Waiting::Elements(source, copy.clone()));
        } else {
            self.stream(&source, &copy)?;
        }
        Ok(copy.into())
    }

    fn dataset_spec(
        &self,
        source: &Dataset,
        datatype: TypeSpec,
        chosen: Option<DatasetCreation>,
    ) -> Result<(DatasetSpec, Origin)> {
        let (is_chosen, mut dataspace) = (chosen.is_some(), source.dataspace());
        let mut creation = chosen.map_or_else(|| source.creation(), Ok)?;
        let [old, new] = [source.datatype(), datatype.datatype()].map(|it| it.placed(self.file.placement()));
        let origin = match creation.layout {
            _ if is_chosen || old != new => Origin::Recast,
            LayoutSpec::Chunked(_) if !old.is_indirect() => Origin::Chunks,
            _ if old.size != source.datatype().size => Origin::Recast,
            _ => Origin::Elements,
        };
        if is_chosen || old != new {
            // The bytes in external files suit only the original, and only chunks and mappings can grow.
            creation.external.clear();
            if matches!(creation.layout, LayoutSpec::Compact | LayoutSpec::Contiguous) && dataspace.rank() > 0 {
                dataspace = Dataspace::fixed(dataspace.dims());
            }
        }
        creation.sparse |= is_sparse(source, &creation)?;
        self.redirect_fill(source, &mut creation)?;
        Ok((DatasetSpec { datatype, dataspace, creation }, origin))
    }

    fn redirect_fill(&self, source: &Dataset, creation: &mut DatasetCreation) -> Result<()> {
        if let FillSpec::Value(element) = &mut creation.fill
            && element.datatype().has_references()
        {
            let mut arena = element.arena().clone();
            self.redirect_to_copies(source.file(), arena.references_mut());
            *element = Element::new(Memory::flat(element.datatype(), element.bytes()).with_source(&mut arena))?;
        }
        Ok(())
    }
}
