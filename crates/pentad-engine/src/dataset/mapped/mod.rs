//! Virtual datasets, whose elements lie in other datasets.
//!
//! No lock is held while a source is used. Each handle keeps its own sources open, so they form a tree even where
//! the mappings go round.

mod descent;
mod extent;
mod finder;
mod names;
mod pieces;
mod rules;
mod sources;
mod transfer;

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use pentad_array::Selection;
use pentad_format::layout::Layout;
use pentad_format::mapping::{self, OWN_FILE};
use pentad_format::{Dataspace, Decoder, Dims, Encoder};

use self::finder::Finder;
pub use self::rules::check_mapping;
use self::rules::{Reach, check_all, least_dims};
pub(super) use self::sources::Sources;
use super::messages::Messages;
use crate::heap::global::{self, GlobalId};
use crate::meta::Meta;
use crate::object::trust_name;
use crate::{Error, File, Result};

type Mapping = mapping::Mapping<Selection>;

fn list_of(layout: &Layout) -> Option<GlobalId> {
    let &Layout::Virtual { collection, index } = layout else { return None };
    collection.map(|collection| GlobalId { collection, index })
}

/// Checks and stores the mappings of a new dataset, and returns its layout.
pub(super) fn create(meta: &mut Meta, mappings: &[Mapping], dataspace: &Dataspace) -> Result<Layout> {
    let bounds = meta.bounds;
    bounds.version("layout message", [3, 3, 4, 4, 4, 5], 4)?;
    check_all(mappings, dataspace)?;
    if mappings.is_empty() {
        return Ok(Layout::Virtual { collection: None, index: 0 });
    }
    let mut bytes = Vec::new();
    // Whoever can read the layout can read the selections of 1.10, which keep a regular hyperslab short.
    let bounds = pentad_format::Bounds { low: bounds.low.max(pentad_format::Release::V1_10), ..bounds };
    let out = &mut Encoder::new(&mut bytes, meta.widths);
    mapping::encode(mappings, bounds, out, |selection, out| selection.encode(bounds, out))?;
    let GlobalId { collection, index } = global::insert(meta, &bytes)?;
    Ok(Layout::Virtual { collection: Some(collection), index })
}

/// Frees the list of mappings of a dataset that is being deleted.
pub(super) fn destroy(meta: &mut Meta, layout: &Layout) -> Result<()> {
    list_of(layout).map_or(Ok(()), |list| global::remove(meta, list))
}

/// What all the handles of a virtual dataset share.
pub(super) struct Mapped {
    mappings: Arc<Vec<Mapping>>,
    heap_size: u64,
    /// The shape that an `All` among the targets stands for.
    created_dims: Dims,
    /// The shape that the limited axes of the targets need.
    least_dims: Dims,
    /// The mappings that go on without end, each with how many of its numbered sources there are.
    unlimited: Vec<(usize, AtomicU64)>,
    /// Whether the shape has followed the sources since the dataset was opened.
    is_measured: AtomicBool,
    finder: OnceLock<Finder>,
}

impl Mapped {
    pub fn open(meta: &mut Meta, messages: &Messages) -> Result<Self> {
        let (widths, mut mappings, mut heap_size) = (meta.widths, Vec::new(), 0);
        if let Some(list) = list_of(&messages.layout) {
            let bytes = global::get(meta, list)?;
            let input = &mut Decoder::new("list of virtual mappings", bytes, widths);
            let decoded = mapping::decode::<_, Error>(input, |input| Ok(Selection::decode(input)?));
            (mappings, heap_size) = (decoded.map_err(|error| error.at(list.collection))?, bytes.len() as u64);
            let damaged = |error: Error| Error::damaged("list of virtual mappings", list.collection, error.to_string());
            mappings.iter().try_for_each(|mapping| rules::check_form(mapping, &messages.dataspace)).map_err(damaged)?;
        }
        let unlimited = mappings.iter().enumerate().filter(|(_, mapping)| Reach::of(mapping) != Reach::Limited);
        let unlimited: Vec<_> = unlimited.map(|(index, _)| (index, AtomicU64::new(u64::MAX))).collect();
        Ok(Self {
            heap_size,
            created_dims: messages.dataspace.dims().into(),
            least_dims: least_dims(&mappings, messages.dataspace.rank()),
            is_measured: unlimited.is_empty().into(),
            unlimited,
            mappings: Arc::new(mappings),
            finder: OnceLock::new(),
        })
    }

    pub fn mappings(&self) -> Arc<Vec<Mapping>> {
        self.mappings.clone()
    }

    /// The bytes in the list of mappings.
    pub fn heap_size(&self) -> u64 {
        self.heap_size
    }

    /// Whether the sources decide its shape.
    pub fn is_unlimited(&self) -> bool {
        !self.unlimited.is_empty()
    }

    /// Records that this process has just made the dataset in `file`, and given its shape and its sources' names.
    pub fn trust(&self, file: &File) {
        self.is_measured.store(true, std::sync::atomic::Ordering::Relaxed);
        let names = self.mappings.chunk_by(|a, b| a.file == b.file).map(|run| &*run[0].file);
        names.filter(|&name| name != OWN_FILE).for_each(|name| trust_name(file, name));
    }

    /// Fails unless the mappings fit in `dims`.
    pub fn check_dims(&self, dims: &[u64]) -> Result<()> {
        rules::check_dims(&self.least_dims, dims)
    }
}
