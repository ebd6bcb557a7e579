//! Which mappings are possible.

use pentad_array::{Hyperslab, Selection};
use pentad_format::{Dataspace, Dims, UNLIMITED};

use super::{Mapping, names};
use crate::{Error, Result};

/// How far a mapping goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach<'a> {
    Limited,
    /// As far as its source has grown.
    Growing {
        target: Endless<'a>,
        source: Endless<'a>,
    },
    /// Each block of the target has a source of its own, with the block's number in its name.
    Numbered(Endless<'a>),
}

/// A hyperslab, and its unlimited axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Endless<'a> {
    pub slab: &'a Hyperslab,
    pub axis: usize,
}

impl<'a> Endless<'a> {
    fn of(selection: &'a Selection) -> Option<Self> {
        let Selection::Slab(slab) = selection else { return None };
        slab.unlimited_axis().map(|axis| Self { slab, axis })
    }

    pub fn slice(&self) -> &'a pentad_array::Slice {
        &self.slab.slices()[self.axis]
    }
}

impl<'a> Reach<'a> {
    pub fn of(mapping: &'a Mapping) -> Self {
        match (Endless::of(&mapping.target), Endless::of(&mapping.source)) {
            (None, _) => Self::Limited,
            (Some(target), Some(source)) => Self::Growing { target, source },
            (Some(target), None) => Self::Numbered(target),
        }
    }
}

/// Fails unless `mapping` is possible in a virtual dataset of `dims`. A source that is `All` may have any size.
pub fn check_mapping(mapping: &Mapping, dims: &[u64]) -> Result<()> {
    let Mapping { file, dataset, source, target } = mapping;
    let is_numbered = names::is_numbered(file)? | names::is_numbered(dataset)?;
    let differs = |count| *source != Selection::All && source.count(&[]) != count;
    let why = match Reach::of(mapping) {
        _ if [file, dataset].iter().any(|name| name.is_empty() || name.contains(&0)) => {
            "the names of a mapping's source must be text, and not empty"
        }
        _ if [source, target].iter().any(|selection| matches!(selection, Selection::Points(_))) => {
            "a mapping cannot select points"
        }
        _ if target.rank().is_some_and(|rank| rank != dims.len()) => "a mapping and its dataset differ in rank",
        Reach::Limited if source.unlimited_axis().is_some() => "an unlimited source needs an unlimited target",
        Reach::Limited | Reach::Growing { .. } if is_numbered => {
            "a name with %b needs an unlimited target and a limited source"
        }
        Reach::Numbered(target) if !is_numbered || target.slice().count != UNLIMITED => {
            "an unlimited target needs an unlimited source, or unlimited blocks and a name with %b"
        }
        Reach::Limited if differs(target.count(dims)) => {
            "a mapping's two selections differ in their number of elements"
        }
        Reach::Numbered(target) if differs(target.slab.limited_count().saturating_mul(target.slice().block)) => {
            "a mapping's source and each block of its target differ in their number of elements"
        }
        Reach::Growing { target, source } if target.slab.limited_count() != source.slab.limited_count() => {
            "a mapping's two selections differ in their number of elements across the limited axes"
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(why))
}

/// The same for a stored mapping. A target that is `All` is judged when it is used, since its dataset may have grown.
pub(super) fn check_form(mapping: &Mapping, dataspace: &Dataspace) -> Result<()> {
    match (&mapping.target, &mapping.source) {
        (Selection::All, source) if source.rank().is_some() => check_mapping(mapping, &[source.count(&[])]),
        _ => check_mapping(mapping, dataspace.dims()),
    }
}

pub(super) fn check_all(mappings: &[Mapping], dataspace: &Dataspace) -> Result<()> {
    mappings.iter().try_for_each(|mapping| check_mapping(mapping, dataspace.dims()))?;
    check_dims(&least_dims(mappings, dataspace.rank()), dataspace.dims())
}

/// The shape that the limited axes of the targets need.
pub(super) fn least_dims(mappings: &[Mapping], rank: usize) -> Dims {
    let mut least = Dims::from_elem(0, rank);
    for Mapping { target, .. } in mappings.iter().filter(|mapping| mapping.target.rank().is_some()) {
        let sides = target.bounds(&[]).into_iter().flatten().enumerate();
        for (axis, side) in sides.filter(|&(axis, _)| Some(axis) != target.unlimited_axis()) {
            least[axis] = least[axis].max(side.end);
        }
    }
    least
}

pub(super) fn check_dims(least: &[u64], dims: &[u64]) -> Result<()> {
    match least.iter().zip(dims).position(|(least, dim)| least > dim) {
        Some(axis) => Err(Error::invalid(format!("the mappings need a size of {} on axis {axis}", least[axis]))),
        None => Ok(()),
    }
}
