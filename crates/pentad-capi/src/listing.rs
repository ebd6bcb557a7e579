//! How programs go through the links of a group and the attributes of an object.

use pentad_engine::Order;

use crate::prelude::*;

/// An order, and a direction in it.
#[derive(Clone, Copy)]
pub struct Sequence {
    pub order: Order,
    pub is_reversed: bool,
}

impl Sequence {
    pub fn new(index: H5_index_t, direction: H5_iter_order_t) -> Result<Self> {
        ensure!((H5_ITER_INC..H5_ITER_N).contains(&direction), "invalid iteration order specified");
        let order = match index {
            H5_INDEX_NAME if direction == H5_ITER_NATIVE => Order::Native,
            H5_INDEX_NAME => Order::Name,
            H5_INDEX_CRT_ORDER => Order::Creation,
            _ => return Err(Error::bad_value("invalid index type specified")),
        };
        Ok(Self { order, is_reversed: direction == H5_ITER_DEC })
    }

    /// The item at `position`, of those that `members` has.
    pub fn item<M: Members>(self, members: &M, position: u64) -> Result<M::Item> {
        let from_the_end = || Ok::<_, Error>(members.count()?.checked_sub(position.saturating_add(1)));
        let position = if self.is_reversed { from_the_end()? } else { Some(position) };
        Ok(members
            .at(self.order, position.ok_or_else(|| Error::new(&H5E_SYM, &H5E_NOTFOUND, "index out of bound"))?)?)
    }

    /// Calls `visit` for each item from `position` on, while it returns zero, and keeps `position` past the item.
    pub fn iterate<M: Members>(
        self,
        members: &M,
        position: Out<hsize_t>,
        mut visit: impl FnMut(&M::Item) -> Result<herr_t>,
    ) -> Result<herr_t> {
        let first = position.get().unwrap_or(0);
        let mut next = first;
        let mut step = |item: &M::Item| {
            next += 1;
            let outcome = visit(item).map(verdict);
            position.set(next);
            outcome
        };
        // Programs that resume often take one item at a time, which must not cost a whole list each.
        let mut outcome = if first > 0 { step(&self.item(members, first)?)? } else { 0 };
        if outcome == 0 {
            let mut all = members.all(self.order)?;
            if self.is_reversed {
                all.reverse();
            }
            let mut rest = all.iter().skip(if first > 0 { first as usize + 1 } else { 0 });
            while let (0, Some(item)) = (outcome, rest.next()) {
                outcome = step(item)?;
            }
        }
        Ok(outcome)
    }
}

/// Links or attributes.
pub trait Members {
    type Item;

    fn count(&self) -> pentad_engine::Result<u64>;
    fn at(&self, order: Order, position: u64) -> pentad_engine::Result<Self::Item>;
    fn all(&self, order: Order) -> pentad_engine::Result<Vec<Self::Item>>;
}

/// What an iteration's callback returned. A failure is reported, and the program gets its own value back.
pub fn verdict(returned: herr_t) -> herr_t {
    if returned < 0 {
        Error::new(&H5E_SYM, &H5E_BADITER, "iteration operator failed").push("the callback");
        crate::error::stack::report();
    }
    returned
}

/// Room in which to hand names to a callback.
#[derive(Default)]
pub struct Names(Vec<u8>);

impl Names {
    /// `name` as a C string, which lasts until the next call.
    #[inline]
    pub fn lend(&mut self, name: &[u8]) -> *const c_char {
        self.0.clear();
        self.0.extend_from_slice(name);
        self.0.push(0);
        self.0.as_ptr().cast()
    }
}
