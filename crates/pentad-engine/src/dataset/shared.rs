//! The state that all the handles of one dataset share.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use pentad_array::Selection;
use pentad_format::fill::{Fill, FillTime};
use pentad_format::layout::Layout;
use pentad_format::pipeline::Pipeline;
use pentad_format::{Address, Dataspace, Datatype, Dims};

use super::DatasetAccess;
use super::backing::{Backing, External, Home};
use super::cache::Cache;
use super::checksums::Claim;
use super::geometry::Stretch;
use super::mapped::Mapped;
use super::messages::{Messages, store_dataspace, store_layout};
use crate::meta::Meta;
use crate::{Core, Error, Result};

pub(super) struct Shared {
    pub address: Address,
    pub datatype: Datatype,
    pub named_type: Option<Address>,
    /// As it was first found: `state` has the present size.
    pub dataspace: Dataspace,
    pub pipeline: Pipeline,
    pub fill: Fill,
    pub checksums: Claim,
    pub access: DatasetAccess,
    /// The bytes in the cache, if the user chose them for the dataset or for its file.
    pub cache_size: Option<usize>,
    pub elements: Elements,
    /// Shared by reads, and taken alone by changes.
    pub state: RwLock<State>,
    cache: OnceLock<Arc<Mutex<Cache>>>,
    /// Whether anything is newer here than in the header and the store.
    is_unsettled: AtomicBool,
    /// Whether the shape is.
    is_reshaped: AtomicBool,
    /// Whether blocks have been written since it was settled.
    is_written: AtomicBool,
    /// The greatest length of the first axis that its header has been known to state.
    settled_rows: AtomicU64,
}

/// Where a dataset's elements are.
pub(super) enum Elements {
    /// In [`State::compact`].
    Compact,
    Blocks(Arc<Backing>),
    Virtual(Box<Mapped>),
}

pub(super) struct State {
    /// The shape. A scalar has one axis of one element, and a null dataspace one of none.
    pub dims: Dims,
    pub compact: Vec<u8>,
    /// Whether a rollback has undone the dataset's creation.
    is_gone: bool,
}

impl State {
    #[inline]
    fn of(messages: &mut Messages) -> Self {
        let dims = match &messages.dataspace {
            Dataspace::Simple { dims, .. } => Dims::from_slice(dims),
            other => Dims::from_slice(&[other.element_count()]),
        };
        let compact = if let Layout::Compact(data) = &mut messages.layout { std::mem::take(data) } else { Vec::new() };
        Self { dims, compact, is_gone: false }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_gone { Err(Error::invalid("the dataset no longer exists")) } else { Ok(()) }
    }
}

/// The element that stands for one that was never written; empty for zeros.
#[inline]
pub(super) fn blank_element(fill: &Fill) -> &[u8] {
    let is_used = |bytes: &&[u8]| fill.time != FillTime::Never && bytes.iter().any(|&byte| byte != 0);
    fill.value.bytes().filter(is_used).unwrap_or_default()
}

impl Shared {
    /// The dataset at `address`, which `messages` describe.
    pub fn new(
        core: &Arc<Core>,
        meta: &mut Meta,
        address: Address,
        mut messages: Messages,
        access: &DatasetAccess,
    ) -> Result<Arc<Self>> {
        messages.verify(address)?;
        let state = State::of(&mut messages);
        let blocks = |home| {
            let backing = Backing::new(core, address, &messages, &state.dims, home, blank_element(&messages.fill));
            Elements::Blocks(Arc::new(backing))
        };
        let elements = match (&messages.layout, &messages.external) {
            (Layout::Compact(_), _) => Elements::Compact,
            (Layout::Virtual { .. }, _) => Elements::Virtual(Box::new(Mapped::open(meta, &messages)?)),
            (Layout::Contiguous { .. }, Some(files)) => {
                blocks(Home::External(Box::new(External::load(core, meta, files, access.external_prefix.as_deref())?)))
            }
            _ => blocks(Home::inside(meta, &messages).map_err(|error| error.at(address))?),
        };
        let Messages { datatype, named_type, dataspace, pipeline, fill, checksums, .. } = messages;
        Ok(Arc::new(Self {
            address,
            datatype,
            named_type,
            dataspace,
            pipeline,
            fill,
            checksums,
            access: access.clone(),
            cache_size: access.chunk_cache.or(core.access().chunk_cache),
            elements,
            is_written: false.into(),
            settled_rows: state.dims[0].into(),
            state: RwLock::new(state),
            cache: OnceLock::new(),
            is_unsettled: false.into(),
            is_reshaped: false.into(),
        }))
    }

    #[inline]
    pub fn backing(&self) -> Option<&Arc<Backing>> {
        if let Elements::Blocks(backing) = &self.elements { Some(backing) } else { None }
    }

    /// The dataspace for a `state`.
    pub fn dataspace_in(&self, state: &State) -> Dataspace {
        match &self.dataspace {
            Dataspace::Simple { max, .. } => Dataspace::growable(&state.dims, max),
            other => other.clone(),
        }
    }

    /// The cache, if anything has needed one.
    #[inline]
    pub fn existing_cache(&self) -> Option<&Mutex<Cache>> {
        self.cache.get().map(|cache| &**cache)
    }

    /// The cache and where to look in it, if `selection` is valid, and a stretch that may move with no plan.
    #[inline(always)]
    pub fn cached_stretch(&self, state: &State, selection: &Selection) -> Option<(&Mutex<Cache>, Stretch)> {
        let (cache, backing) = (self.existing_cache()?, self.backing()?);
        let is_plain = !state.is_gone && self.dataspace.rank() > 0 && backing.core.writing_ranks().is_none();
        Some((cache, backing.stretch(selection, &state.dims).filter(|_| is_plain)?))
    }

    /// The cache of `backing`, whose array has `dims`.
    #[inline]
    pub fn cache(&self, backing: &Arc<Backing>, dims: &[u64]) -> &Mutex<Cache> {
        // The size is one for chunks, so a contiguous array does not heed it.
        self.cache.get_or_init(|| Cache::new(backing.clone(), dims, self.cache_size.filter(|_| backing.is_chunked())))
    }

    #[inline]
    pub fn is_unsettled(&self) -> bool {
        self.is_unsettled.load(Acquire)
    }

    /// Makes the next commit settle the dataset. The caller holds the gate, and the state alone.
    #[inline]
    pub fn unsettle(&self, core: &Core) -> Result<()> {
        if self.is_unsettled() {
            return Ok(());
        }
        self.is_unsettled.store(true, Release);
        core.view(|meta| {
            meta.datasets.note_unsettled(self.address);
            Ok(())
        })
    }

    /// Unsettles the dataset for a write of blocks, and says whether it is the first, so that none is dirty.
    #[inline]
    pub fn note_write(&self, core: &Core) -> Result<bool> {
        self.unsettle(core).map(|()| !self.is_written.load(Acquire) && !self.is_written.swap(true, Release))
    }

    /// Rows from this one on are in no committed state, unless the dataset has shrunk.
    #[inline]
    pub fn settled_rows(&self) -> u64 {
        self.settled_rows.load(Acquire)
    }

    /// Gives the dataset another shape, which its header learns when it is settled.
    #[inline]
    pub fn reshape(&self, core: &Core, state: &mut State, dims: &[u64]) -> Result<()> {
        state.dims.iter_mut().zip(dims).for_each(|(dim, &new)| *dim = new);
        self.is_reshaped.store(true, Release);
        self.unsettle(core)
    }

    /// Brings the header and the store up to date. The caller holds the gate. A failure poisons the file.
    pub fn settle(&self, core: &Core) -> Result<()> {
        let state = self.state.read_recursive();
        if !self.is_unsettled() {
            return Ok(());
        }
        self.existing_cache().map_or(Ok(()), |cache| cache.lock().write_back()).map_err(|error| core.poison(error))?;
        let outcome = core.edit(|meta| {
            if self.is_reshaped.swap(false, Acquire) {
                self.settled_rows.fetch_max(state.dims[0], Release);
                store_dataspace(meta, self.address, &self.dataspace_in(&state))?;
            }
            if let Elements::Compact = self.elements {
                store_layout(meta, self.address, &Layout::Compact(state.compact.clone()))?;
            }
            self.is_written.store(false, Release);
            self.is_unsettled.store(false, Release);
            meta.datasets.note_settled(self.address);
            Ok(())
        });
        outcome.map_err(|error| core.poison(error))
    }

    /// Forgets the cached blocks, and all that is not settled.
    pub fn discard(&self) {
        self.forget(&self.state.write());
    }

    pub fn forget(&self, state: &State) {
        self.existing_cache().into_iter().for_each(|cache| cache.lock().reset(&state.dims));
        self.backing().iter().flat_map(|backing| &backing.sums).for_each(|sums| sums.forget_parts());
        self.is_reshaped.store(false, Release);
        self.is_unsettled.store(false, Release);
    }

    /// Reads the header again, unless the dataset has been changed since it was settled or discarded.
    /// If the header is no longer this dataset's, later calls fail.
    pub fn reload(&self, core: &Core) -> Result<()> {
        self.reload_into(core, &mut self.state.write())
    }

    pub fn reload_into(&self, core: &Core, state: &mut State) -> Result<()> {
        if self.is_unsettled() {
            return Ok(());
        }
        let found = core.view(|meta| {
            let mut messages = Messages::load(meta, self.address)?;
            messages.verify(self.address)?;
            let chunk = if let Layout::Chunked(chunking) = &messages.layout { &chunking.dims[..] } else { &[] };
            let is_same = (&messages.datatype, messages.dataspace.max_dims(), chunk)
                == (
                    &self.datatype,
                    self.dataspace.max_dims(),
                    self.backing().map_or(&[][..], |backing| &backing.chunk),
                );
            if !is_same {
                return Err(Error::invalid("the dataset no longer exists"));
            }
            Ok((Home::inside(meta, &messages)?, State::of(&mut messages)))
        });
        state.is_gone = found.is_err();
        let (home, newer) = found?;
        // The sources decide the shape of some virtual datasets, whatever the header says.
        if !matches!(&self.elements, Elements::Virtual(mapped) if mapped.is_unlimited()) {
            *state = newer;
        }
        self.forget(state);
        self.backing().into_iter().zip([home]).for_each(|(backing, home)| backing.home.update(home));
        Ok(())
    }
}
