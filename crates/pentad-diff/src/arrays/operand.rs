//! One side of a comparison of arrays, and reading boxes of it.

use pentad_array::{Arena, Bounded, MemoryMut, Region, Selection, Slice, volume};
use pentad_engine::{
    Allocated, Attribute, Dataset, DatasetAccess, DatasetCreation, Error, File, LayoutSpec, Object, Result,
};
use pentad_format::{Dataspace, Datatype, Dims};

use crate::Array;

/// The most variable-length data that is held for a box of several elements.
const ARENA: usize = 8 << 20;

pub(crate) struct Operand<'a> {
    source: Source<'a>,
    /// Placed for an arena.
    pub datatype: Datatype,
    dataspace: Dataspace,
    /// The hyperslab that is compared, if not the whole. Boxes count its elements alone.
    subset: &'a [Slice],
}

#[allow(clippy::large_enum_variant)]
enum Source<'a> {
    Dataset(Dataset, DatasetCreation),
    Attribute(&'a Attribute),
}

/// The elements of a box.
#[derive(Default)]
pub(super) struct Loaded {
    /// It may be longer than the box needs.
    pub bytes: Vec<u8>,
    pub arena: Arena,
}

impl<'a> Operand<'a> {
    pub fn dataset(object: Object, subset: &'a [Slice]) -> Result<Self> {
        // The boxes of a whole dataset follow its chunks, so a cache would only fill up.
        let chunk_cache = subset.is_empty().then_some(0);
        let dataset = object.into_dataset(&DatasetAccess { chunk_cache, ..DatasetAccess::DEFAULT })?;
        if !subset.is_empty() {
            Selection::from_slices(subset.iter().copied())?.validate(&dataset.dims())?;
        }
        let (datatype, dataspace) = (dataset.datatype().placed(Arena::PLACEMENT), dataset.dataspace());
        let creation = dataset.creation()?;
        Ok(Self { source: Source::Dataset(dataset, creation), datatype, dataspace, subset })
    }

    pub fn attribute(attribute: &'a Attribute) -> Self {
        let (datatype, dataspace) = (attribute.datatype().placed(Arena::PLACEMENT), attribute.dataspace().clone());
        Self { source: Source::Attribute(attribute), datatype, dataspace, subset: &[] }
    }

    pub fn form(&self) -> Array<'_> {
        Array { datatype: &self.datatype, dataspace: &self.dataspace }
    }

    pub fn file(&self) -> &File {
        match &self.source {
            Source::Dataset(dataset, _) => dataset.file(),
            Source::Attribute(attribute) => attribute.owner().file(),
        }
    }

    pub(super) fn is_attribute(&self) -> bool {
        matches!(self.source, Source::Attribute(_))
    }

    /// The shape of what is compared.
    pub(super) fn shape(&self) -> Dataspace {
        if self.subset.is_empty() {
            return self.dataspace.clone();
        }
        Dataspace::fixed(&self.subset.iter().map(Slice::size).collect::<Dims>())
    }

    /// The dataset, if boxes are in its own coordinates.
    pub(super) fn whole_dataset(&self) -> Option<(&Dataset, &DatasetCreation)> {
        match &self.source {
            Source::Dataset(dataset, creation) if self.subset.is_empty() => Some((dataset, creation)),
            _ => None,
        }
    }

    /// Whether none of it was ever written.
    pub(super) fn is_unwritten(&self) -> Result<bool> {
        let Source::Dataset(dataset, creation) = &self.source else { return Ok(false) };
        let is_own = creation.external.is_empty() && !matches!(creation.layout, LayoutSpec::Virtual(_));
        Ok(is_own && dataset.allocated()? == Allocated::None)
    }

    /// The array's coordinates of the element of `region` that has `index` others before it.
    #[inline]
    pub(super) fn position(&self, region: &Region, mut index: u64) -> Dims {
        let mut position: Dims = region.iter().map(|side| side.start).collect();
        for (axis, side) in region.iter().enumerate().skip(1).rev() {
            position[axis] += index % (side.end - side.start);
            index /= side.end - side.start;
        }
        position.first_mut().into_iter().for_each(|first| *first += index);
        position.iter_mut().zip(self.subset).for_each(|(at, slice)| *at = slice.nth(*at));
        position
    }

    fn selection(&self, region: &Region) -> Result<Selection> {
        if self.subset.is_empty() {
            let (start, count): (Dims, Dims) = region.iter().map(|side| (side.start, side.end - side.start)).unzip();
            return Ok(if count[..] == *self.dataspace.dims() {
                Selection::All
            } else {
                Selection::block(&start, &count)
            });
        }
        Ok(Selection::product(region.iter().zip(self.subset).map(|(side, slice)| {
            let (slice, end) = (slice.joined(), side.end);
            let block_end = move |at: u64| (at - at % slice.block + slice.block).min(end);
            let starts = std::iter::successors(Some(side.start), move |&at| Some(block_end(at)).filter(|&it| it < end));
            starts.map(move |at| slice.nth(at)..slice.nth(block_end(at) - 1) + 1)
        }))?)
    }

    /// Reads `region`, or returns false if its variable-length data is too much at once.
    pub(super) fn load(&self, region: &Region, into: &mut Loaded) -> Result<bool> {
        let count = volume(region);
        let len = usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(self.datatype.size);
        if into.bytes.len() < len {
            into.bytes = Vec::new();
            into.bytes = pentad_array::pages::zeroed_vec(len)
                .ok_or_else(|| Error::limit(format!("there is no memory for a chunk of {len} bytes")))?;
        }
        into.arena.clear();
        let limit = if count == 1 || self.is_attribute() { usize::MAX } else { ARENA };
        let mut sink = into.arena.bounded(limit);
        let outcome = self.read(region, &mut into.bytes[..len], &mut sink);
        if sink.is_over() { Ok(false) } else { outcome.map(|()| true) }
    }

    fn read(&self, region: &Region, bytes: &mut [u8], sink: &mut Bounded) -> Result<()> {
        let dataset = match &self.source {
            Source::Attribute(attribute) => {
                return attribute.read(MemoryMut::flat(&self.datatype, bytes).with_sink(sink));
            }
            Source::Dataset(dataset, _) => dataset,
        };
        let memory = MemoryMut::flat(&self.datatype, bytes);
        dataset
            .read(&self.selection(region)?, if self.datatype.is_indirect() { memory.with_sink(sink) } else { memory })
    }
}
