//! All the links of a group, packed so that a link costs no allocation.

use std::ops::Range;

use pentad_format::Widths;
use pentad_format::object::LinkMessage;

use crate::limits::Quota;
use crate::meta::Meta;
use crate::object::Order;
use crate::{Error, Result};

pub(in crate::object) struct LinkList {
    /// The links' messages, end to end.
    messages: Vec<u8>,
    entries: Vec<Entry>,
    widths: Widths,
    pub(super) quota: Quota,
}

struct Entry {
    /// What it is being sorted by.
    key: u64,
    start: usize,
    /// Where the name is in the message.
    name: Range<u32>,
}

impl LinkList {
    pub(super) fn new(meta: &Meta) -> Self {
        Self { messages: Vec::new(), entries: Vec::new(), widths: meta.widths, quota: Quota::new(meta) }
    }

    pub(super) fn reserve(&mut self, links: usize) {
        self.entries.reserve(links);
        self.messages.reserve(32 * links);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Adds the link that has this `rank` in the order of storage.
    #[inline]
    pub(super) fn push(&mut self, rank: usize, message: &[u8]) -> Result<()> {
        let (link, start) = (LinkMessage::decode(message, self.widths)?, self.messages.len());
        link.target()?;
        self.quota.take("the links", message.len())?;
        let first = link.name.as_ptr().addr() - message.as_ptr().addr();
        let end = u32::try_from(first + link.name.len()).map_err(|_| Error::limit("a link's name exceeds 4 GiB"))?;
        self.entries.push(Entry { key: rank as u64, start, name: first as u32..end });
        self.messages.extend_from_slice(message);
        Ok(())
    }

    #[inline]
    pub fn get(&self, index: usize) -> Result<LinkMessage<'_>> {
        Ok(LinkMessage::decode(&self.messages[self.entries[index].start..], self.widths)?)
    }

    /// Puts the links in `order`. It follows the last [`push`](Self::push).
    pub(super) fn sort(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Name => self.sort_by_name(),
            Order::Native => self.entries.sort_unstable_by_key(|entry| entry.key),
            Order::Creation => {
                for index in 0..self.len() {
                    self.entries[index].key = self.get(index)?.creation_order.unwrap_or(0);
                }
                self.entries.sort_unstable_by_key(|entry| entry.key);
            }
        }
        Ok(())
    }

    /// Sorts by eight bytes of the names at a time, as numbers.
    fn sort_by_name(&mut self) {
        let mut pending = vec![(0..self.len(), 0)];
        while let Some((range, depth)) = pending.pop() {
            let (mut start, entries, mut go_on) = (range.start, &mut self.entries[range], false);
            for entry in entries.iter_mut() {
                let name = &self.messages[entry.start..][entry.name.start as usize..entry.name.end as usize];
                let rest = name.get(depth..).unwrap_or_default();
                let byte = |at: usize| rest.get(at).copied().unwrap_or(0);
                entry.key =
                    u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(byte)));
                go_on |= rest.len() > 8;
            }
            entries.sort_unstable_by_key(|entry| entry.key);
            for alike in entries.chunk_by(|first, second| first.key == second.key).filter(|_| go_on) {
                pending.extend((alike.len() > 1).then_some((start..start + alike.len(), depth + 8)));
                start += alike.len();
            }
        }
    }
}
