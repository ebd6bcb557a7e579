//! Enumerations: values go by their labels.

use std::collections::HashMap;

use pentad_format::Datatype;
use pentad_format::datatype::Enum;
use smallvec::SmallVec;

use super::describe::describe;
use super::{Batch, Context, Exception, Rules};
use crate::{Error, Number, Result};

type Value = SmallVec<[u8; 8]>;

pub(super) struct Labels {
    types: [Datatype; 2],
    rules: Rules,
    /// Each source value whose label the destination has, with its value there, sorted.
    table: Vec<(u64, Value, Value)>,
}

/// The first bytes, which tell nearly all values apart and compare at once.
#[inline]
fn key(value: &[u8]) -> u64 {
    value.iter().take(8).fold(0, |key, &byte| key << 8 | u64::from(byte))
}

impl Labels {
    pub fn new(types: [&Datatype; 2], [from, to]: [&Enum; 2], rules: Rules) -> Self {
        let values: HashMap<_, _> = to.variants.iter().map(|variant| (&variant.name, &variant.value)).collect();
        let entries = from.variants.iter().filter_map(|variant| {
            values.get(&variant.name).map(|&value| (key(&variant.value), variant.value.clone(), value.clone()))
        });
        let mut table: Vec<_> = entries.collect();
        table.sort_unstable();
        Self { types: types.map(Datatype::clone), rules, table }
    }

    /// The number of labels that both have.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn keeps_values(&self) -> bool {
        self.table.iter().all(|(_, from, to)| from == to)
    }

    #[inline]
    fn find(&self, value: &[u8]) -> Option<&[u8]> {
        let key = key(value);
        let found = self.table.binary_search_by(|entry| {
            entry
                .0
                .cmp(&key)
                .then_with(|| if value.len() > 8 { entry.1[..].cmp(value) } else { std::cmp::Ordering::Equal })
        });
        found.ok().map(|index| self.table[index].2.as_slice())
    }

    pub fn run(&self, mut batch: Batch, context: &mut Context) -> Result<()> {
        batch.for_each(|src, dst| {
            match self.find(src) {
                Some(&[byte]) => dst[0] = byte,
                Some(value) => dst.copy_from_slice(value),
                None if self.rules == Rules::Exact => return Err(self.refusal(src)),
                None if context.handle(Exception::TooHigh, [&self.types[0], &self.types[1]], src, dst)? => {}
                None => dst.fill(0xff),
            }
            Ok(())
        })
    }

    /// Checks that each element of the destination has a label.
    pub fn check(&self, mut batch: Batch) -> Result<()> {
        batch.for_each(|_, dst| self.find(dst).map(drop).ok_or_else(|| self.refusal(dst)))
    }

    #[cold]
    fn refusal(&self, value: &[u8]) -> Error {
        let value = Number::decode(&self.types[0], value).map(|value| value.to_string()).unwrap_or_default();
        Error::Inexact(format!("the value {value} has no label in {}", describe(&self.types[1])))
    }
}
