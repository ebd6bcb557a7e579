//! Sorted lists of names, kept so that going through a large object by index does not sort it at each step.

use std::collections::VecDeque;

use bstr::BString;
use pentad_format::Address;

use super::Order;
use crate::Result;
use crate::meta::Meta;

/// Enough for a walk that nests, since small objects are not kept.
const KEPT: usize = 8;
const WORTH_KEEPING: usize = 12;

/// Which of an object's names are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Members {
    Links,
    Attributes,
}

struct Listing {
    of: (Address, Members),
    order: Order,
    names: VecDeque<BString>,
}

/// The latest listings, most recently used last.
#[derive(Default)]
pub(super) struct Listings(Vec<Listing>);

impl Listings {
    pub fn forget_object(&mut self, object: Address) {
        self.0.retain(|listing| listing.of.0 != object);
    }

    #[inline]
    pub fn forget(&mut self, object: Address, members: Members) {
        self.0.retain(|listing| listing.of != (object, members));
    }

    /// A listing survives the removal of its first or last name, which is how programs empty an object.
    pub fn note_removal(&mut self, object: Address, members: Members, name: &[u8]) {
        self.0.retain_mut(|Listing { of, names, .. }| {
            *of != (object, members)
                || names.pop_front_if(|first| first == name).is_some()
                || names.pop_back_if(|last| last == name).is_some()
        });
    }
}

/// The name at `index` in `order`. `list` gives all the names in that order.
pub(super) fn name_at(
    meta: &mut Meta,
    of: (Address, Members),
    order: Order,
    index: u64,
    list: &mut dyn FnMut(&mut Meta) -> Result<Vec<BString>>,
) -> Result<Option<BString>> {
    let kept = &mut meta.objects.listings.0;
    let listing = match kept.iter().position(|listing| listing.of == of && listing.order == order) {
        Some(position) => kept.remove(position),
        None => Listing { of, order, names: list(meta)?.into() },
    };
    let name = usize::try_from(index).ok().and_then(|index| listing.names.get(index)).cloned();
    let kept = &mut meta.objects.listings.0;
    if listing.names.len() >= WORTH_KEEPING {
        kept.drain(..kept.len().saturating_sub(KEPT - 1));
        kept.push(listing);
    }
    Ok(name)
}
