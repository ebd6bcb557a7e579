//! Cutting a request into the shares of its sources.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use pentad_array::{Selection, SetOp, Slice};
use pentad_format::{Dims, product};

use super::extent::available;
use super::finder::Finder;
use super::rules::Reach;
use super::{Mapped, Mapping};
use crate::dataset::Dataset;
use crate::{Error, Result};

/// A read or a write that has been validated, and selects something.
pub(super) struct Request<'a> {
    pub dataset: &'a Dataset,
    pub dims: Dims,
    pub selection: &'a Selection,
    pub count: u64,
    pub in_memory: &'a Selection,
    pub memory_dims: Dims,
}

/// Elements of one source, and their partners in memory.
pub(super) struct Piece {
    pub source: Dataset,
    /// `None` if they lie beyond the source's present shape.
    pub in_source: Option<Selection>,
    pub in_memory: Selection,
}

fn whole(dims: &[u64]) -> Selection {
    Selection::block(&Dims::from_elem(0, dims.len()), dims)
}

impl<'a> Request<'a> {
    /// `place` is the selection in memory, and the shape there.
    pub fn new(dataset: &'a Dataset, dims: Dims, selection: &'a Selection, place: (&'a Selection, &[u64])) -> Self {
        let count = selection.count(&dims);
        // Memory that is used whole takes the request's own shape, so that each axis is projected on its own.
        let memory_dims = match (place.0, selection) {
            (Selection::All, Selection::All) => dims.clone(),
            (Selection::All, Selection::Slab(slab)) => slab.slices().iter().map(Slice::size).collect(),
            (Selection::All, _) => Dims::from_slice(&[count]),
            _ => place.1.into(),
        };
        Self { dataset, dims, selection, count, in_memory: place.0, memory_dims }
    }

    /// Visits the pieces in the order of their mappings. A missing source has none.
    pub fn for_each(&self, mapped: &Mapped, visit: &mut dyn FnMut(Piece) -> Result<()>) -> Result<()> {
        let Some(bounds) = self.selection.bounds(&self.dims) else { return Ok(()) };
        for index in mapped.finder().meeting(&bounds) {
            let mapping = &mapped.mappings[index];
            match Reach::of(mapping) {
                _ if !mapping.target.intersects(&bounds) => {}
                Reach::Limited if mapping.target == Selection::All && !mapped.created_dims.is_empty() => {
                    self.limited(mapping, 0, &whole(&mapped.created_dims), visit)?;
                }
                Reach::Limited => self.limited(mapping, 0, &mapping.target, visit)?,
                Reach::Numbered(target) => {
                    let (slice, side) = (target.slice(), &bounds[target.axis]);
                    let end = slice.count_below(side.end).div_ceil(slice.block).min(mapped.numbered_sources(index));
                    for block in slice.count_below(side.start) / slice.block..end {
                        self.limited(mapping, block, &target.slab.unlimited_block(block)?, visit)?;
                    }
                }
                Reach::Growing { target, source: selection } => {
                    let Some(source) = self.source(mapping, 0)? else { continue };
                    let count = available(&source, selection)?.min(target.slice().count_below(self.dims[target.axis]));
                    let in_target = mapping.target.clipped(target.slice().extent_for(count, false))?;
                    let in_source = mapping.source.clipped(selection.slice().extent_for(count, false))?;
                    if let Some(in_memory) = self.partners(&in_target)? {
                        self.pair(source, &in_source, &in_target, in_memory, visit)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn source(&self, mapping: &Mapping, block: u64) -> Result<Option<Dataset>> {
        let source = self.dataset.sources().get(self.dataset, mapping, block)?;
        source.iter().try_for_each(Dataset::measure_once).map(|()| source)
    }

    /// The elements of memory that go with those of `target`, if there are any.
    fn partners(&self, target: &Selection) -> Result<Option<Selection>> {
        let partners = self.selection.project(&self.dims, target, self.in_memory, &self.memory_dims)?;
        Ok(Some(partners).filter(|partners| partners.count(&self.memory_dims) > 0))
    }

    fn limited(
        &self,
        mapping: &Mapping,
        block: u64,
        target: &Selection,
        visit: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let Some(in_memory) = self.partners(target)? else { return Ok(()) };
        let Some(source) = self.source(mapping, block)? else { return Ok(()) };
        let (mut in_source, mut dims) = (Cow::Borrowed(&mapping.source), source.dims());
        if mapping.source == Selection::All && !dims.is_empty() {
            // The shape that the source had is not recorded. It may have grown or shrunk along its first axis since.
            dims[0] = target.count(&self.dims).checked_div(product(&dims[1..])).unwrap_or(0);
            in_source = Cow::Owned(whole(&dims));
        }
        self.pair(source, &in_source, target, in_memory, visit)
    }

    /// Visits the part of `mapped`, a selection in `source`, that the request has of `target`.
    fn pair(
        &self,
        source: Dataset,
        mapped: &Selection,
        target: &Selection,
        mut in_memory: Selection,
        visit: &mut dyn FnMut(Piece) -> Result<()>,
    ) -> Result<()> {
        let dims = source.dims();
        if mapped.count(&dims) != target.count(&self.dims) || mapped.rank().is_some_and(|rank| rank != dims.len()) {
            return Err(source.blame(Error::invalid("its shape does not suit the virtual dataset that maps it")));
        }
        let mut in_source = target.project(&self.dims, self.selection, mapped, &dims)?;
        if in_source.validate(&dims).is_err() {
            let mut beyond = in_memory.clone();
            in_memory = in_source.project(&dims, &whole(&dims), &in_memory, &self.memory_dims)?;
            in_source = in_source.project(&dims, &whole(&dims), &in_source, &dims)?;
            beyond.combine(SetOp::Difference, &in_memory, &self.memory_dims)?;
            visit(Piece { source: source.clone(), in_source: None, in_memory: beyond })?;
        }
        if in_memory == Selection::None {
            Ok(())
        } else {
            visit(Piece { source, in_source: Some(in_source), in_memory })
        }
    }

    /// The elements of memory that none of `covered` has.
    pub fn uncovered(&self, covered: &[Selection]) -> Result<Selection> {
        let dims = &self.memory_dims;
        let follow =
            |end: u64, part: &Selection| part.runs(dims).contiguous().filter(|run| run.start == end).map(|run| run.end);
        if covered.iter().try_fold(0, follow) == Some(self.count) && *self.in_memory == Selection::All {
            return Ok(Selection::None);
        }
        let mut union = Selection::None;
        covered.iter().try_for_each(|part| union.combine(SetOp::Union, part, dims))?;
        if union.count(dims) == self.count {
            return Ok(Selection::None);
        }
        let mut rest = self.in_memory.clone();
        Ok(rest.combine(SetOp::Difference, &union, dims).map(|()| rest)?)
    }
}

impl Mapped {
    fn finder(&self) -> &Finder {
        let bounds = |(index, mapping): (usize, &Mapping)| Some((index, mapping.target.bounds(&self.created_dims)?));
        self.finder.get_or_init(|| Finder::new(self.mappings.iter().enumerate().filter_map(bounds).collect()))
    }

    /// How many sources the mapping at `index` was found to have, or `u64::MAX` if they have not been counted.
    fn numbered_sources(&self, index: usize) -> u64 {
        self.unlimited[self.unlimited.partition_point(|(at, _)| *at < index)].1.load(Relaxed)
    }
}
