//! The close look: naming each value that differs in one element.

use std::io::Write;

use bstr::BString;
use pentad_engine::Result;
use pentad_format::Dims;

use super::{Items, Matcher, Scope};
use crate::{Difference, Gap, Value};

/// The way from an element to a value in it, last step first. It becomes text only for values that differ.
enum Way<'a> {
    Element,
    Field(&'a Way<'a>, &'a BString),
    Item(&'a Way<'a>, u64, &'a [u64]),
}

impl Way<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Element => {}
            Self::Field(before, name) => {
                before.write(out);
                out.extend(Some(b'.').filter(|_| !out.is_empty()));
                out.extend_from_slice(name);
            }
            Self::Item(before, index, dims) => {
                before.write(out);
                for axis in 0..dims.len() {
                    let at = index / dims[axis + 1..].iter().product::<u64>() % dims[axis];
                    write!(out, "{}{at}", if axis == 0 { '[' } else { ',' }).expect("writing to memory");
                }
                out.push(b']');
            }
        }
    }
}

struct Walk<'a, F> {
    scope: &'a Scope<'a>,
    position: Dims,
    field: BString,
    found: F,
}

impl Matcher {
    /// Calls `found` for each value that differs in the two elements at `position`.
    pub fn walk(
        &self,
        elements: [&[u8]; 2],
        position: Dims,
        scope: &Scope,
        found: impl FnMut(&Difference),
    ) -> Result<()> {
        Walk { scope, position, field: BString::default(), found }.visit(self, elements, &Way::Element)
    }
}

impl<F: FnMut(&Difference)> Walk<'_, F> {
    fn visit(&mut self, matcher: &Matcher, pair: [&[u8]; 2], way: &Way) -> Result<()> {
        match matcher {
            Matcher::Numbers(plan) => {
                let numbers = plan.read(pair);
                if let Some(gap) = plan.judge(&numbers) {
                    self.report(way, numbers.map(Value::Number), Some(gap));
                }
            }
            Matcher::Leaf(leaf) => {
                if leaf.differs(pair, self.scope)? {
                    let (values, gap) = leaf.describe(pair, self.scope)?;
                    self.report(way, values, gap);
                }
            }
            Matcher::Record(fields) => {
                for field in fields {
                    let members = [0, 1].map(|side| &pair[side][field.offsets[side]..]);
                    self.visit(&field.matcher, members, &Way::Field(way, &field.name))?;
                }
            }
            Matcher::Array(dims, items) => self.items(items, pair, dims, way)?,
            Matcher::Sequence(items) => {
                let sequences = self.scope.follow(pair)?;
                let lengths = [0, 1].map(|side| (sequences[side].len() / items.sizes[side]) as u64);
                if lengths[0] != lengths[1] {
                    self.report(way, lengths.map(Value::Length), None);
                }
                self.items(items, sequences, &[lengths[0].min(lengths[1])], way)?;
            }
        }
        Ok(())
    }

    fn items(&mut self, items: &Items, bytes: [&[u8]; 2], dims: &[u64], way: &Way) -> Result<()> {
        (0..dims.iter().product()).try_for_each(|index| {
            let pair = [0, 1].map(|side| &bytes[side][index as usize * items.sizes[side]..]);
            self.visit(&items.matcher, pair, &Way::Item(way, index, dims))
        })
    }

    #[inline]
    fn report(&mut self, way: &Way, values: [Value; 2], gap: Option<Gap>) {
        self.field.clear();
        way.write(&mut self.field);
        let (position, field) = (std::mem::take(&mut self.position), std::mem::take(&mut self.field));
        let difference = Difference { position, field, values, gap };
        (self.found)(&difference);
        (self.position, self.field) = (difference.position, difference.field);
    }
}
