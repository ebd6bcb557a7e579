//! The bounds on virtual datasets whose sources are virtual.

use std::cell::RefCell;

use pentad_format::Address;

use crate::dataset::Dataset;
use crate::{Error, Result};

/// How many virtual datasets may lie between a call and its elements.
const MOST_NESTED: usize = 16;

/// How often one element may be fetched. Mappings that overlap multiply that at each level.
const MOST_REPEATS: u64 = 4096;

struct Level {
    /// The dataset's file and address.
    identity: (usize, Address),
    /// The elements that it was asked for, and those that it has asked of virtual sources so far.
    asked: u64,
    passed_on: u64,
}

thread_local! {
    /// The virtual datasets that this thread is in the middle of.
    static ENTERED: RefCell<Vec<Level>> = const { RefCell::new(Vec::new()) };
}

/// Lasts while a virtual dataset uses its sources.
pub(super) struct Descent(());

impl Descent {
    /// `dataset` has been asked for `count` elements.
    pub fn begin(dataset: &Dataset, count: u64) -> Result<Self> {
        let (identity, asked) = ((dataset.file().id(), dataset.address()), count.max(1));
        ENTERED.with_borrow_mut(|entered| {
            if entered.iter().any(|level| level.identity == identity) {
                return Err(Error::invalid("the virtual dataset is among its own sources"));
            }
            if entered.len() == MOST_NESTED {
                return Err(Error::limit(format!("virtual datasets are nested more than {MOST_NESTED} deep")));
            }
            entered.last_mut().into_iter().for_each(|above| above.passed_on = above.passed_on.saturating_add(asked));
            let repeats = entered.iter().skip(1).map(|level| level.passed_on.div_ceil(level.asked));
            if repeats.fold(1, u64::saturating_mul) > MOST_REPEATS {
                return Err(Error::limit(format!("nested virtual datasets overlap more than {MOST_REPEATS} times")));
            }
            entered.push(Level { identity, asked, passed_on: 0 });
            Ok(Self(()))
        })
    }
}

impl Drop for Descent {
    fn drop(&mut self) {
        ENTERED.with_borrow_mut(Vec::pop);
    }
}
