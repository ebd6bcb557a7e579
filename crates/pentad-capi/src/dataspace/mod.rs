//! Dataspaces: an extent, and a selection in it (H5S).

mod elements;
mod extent;
mod query;
mod select;
mod sequences;

use std::borrow::Cow;

use pentad_array::Selection;
use pentad_format::Dataspace;

pub use extent::{H5Scopy, decode, encode};
pub use select::H5Sselect_hyperslab;

use crate::prelude::*;

/// What a dataspace id holds.
#[derive(Clone)]
pub struct Space {
    extent: Dataspace,
    selection: Selection,
    /// What `H5Soffset_simple` moves the selection by.
    offset: Option<Box<[i64]>>,
}

id::handle!(Space, H5I_DATASPACE, "a dataspace");

impl Space {
    #[inline]
    pub fn extent(&self) -> &Dataspace {
        &self.extent
    }

    #[inline]
    pub fn dims(&self) -> &[u64] {
        self.extent.dims()
    }

    /// The number of selected elements.
    #[inline]
    pub fn count(&self) -> u64 {
        if matches!(self.extent, Dataspace::Null) { 0 } else { self.selection.count(self.dims()) }
    }

    /// The selection, moved by its offset.
    #[inline]
    pub fn selection(&self) -> Result<Cow<'_, Selection>> {
        Ok(match &self.offset {
            _ if matches!(self.extent, Dataspace::Null) => Cow::Owned(Selection::None),
            None => Cow::Borrowed(&self.selection),
            Some(offset) => Cow::Owned(self.selection.shifted(offset)?),
        })
    }

    /// The same, with `moved` as the room for one that is not as it was made.
    #[inline]
    pub fn selection_in<'a>(&'a self, moved: &'a mut Option<Selection>) -> Result<&'a Selection> {
        if self.offset.is_none() && !matches!(self.extent, Dataspace::Null) {
            return Ok(&self.selection);
        }
        Ok(moved.insert(self.selection()?.into_owned()))
    }

    /// The same, checked to lie within the extent.
    pub fn valid_selection(&self) -> Result<Cow<'_, Selection>> {
        let selection = self.selection()?;
        selection.validate(self.dims())?;
        Ok(selection)
    }

    fn set_extent(&mut self, extent: Dataspace) {
        if extent.rank() != self.extent.rank() && self.selection.rank().is_some() {
            self.selection = Selection::All;
        }
        (self.extent, self.offset) = (extent, None);
    }
}

#[inline]
#[track_caller]
pub fn get(space: hid_t) -> Result<id::Ref<Space>> {
    id::get(space)
}

#[inline]
pub fn create(extent: Dataspace, selection: Selection) -> Result<hid_t> {
    id::create(Space { extent, selection, offset: None })
}

/// A dataspace with all of it selected.
#[inline]
pub fn create_whole(extent: impl FnOnce() -> Dataspace) -> Result<hid_t> {
    id::create_with(|| Space { extent: extent(), selection: Selection::All, offset: None })
}
