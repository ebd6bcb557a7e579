//! Deciding whether two references mean the same.
//!
//! Targets inside the compared trees must share a path; their values are compared there. For datasets outside,
//! nothing else looks at the values, so those decide.

use std::io::Write;
use std::sync::OnceLock;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use pentad_array::{Selection, Slice};
use pentad_engine::{Error, File, FirstPaths, ObjectKind, Order, Result};
use pentad_format::reference::{Part, Reference};
use pentad_format::{Address, Decoder, Widths};

use super::Comparison;
use super::pairing::{self, Entry, Key, key};
use crate::arrays::{self, Operand};
use crate::listener::{Halt, Output, Turn};
use crate::{Options, Outcome, Subject};

/// What a comparison has learnt of the targets of references. It is empty until one is met.
#[derive(Default)]
pub(super) struct Targets {
    inside: OnceLock<Inside>,
    paths: Mutex<HashMap<usize, FirstPaths>>,
    verdicts: Mutex<HashMap<[Key; 2], bool>>,
}

/// The objects in the compared trees, excluded or not.
#[derive(Default)]
struct Inside {
    pairs: HashSet<[Key; 2]>,
    sides: [HashSet<Key>; 2],
}

impl Inside {
    fn of(entries: &[Entry]) -> Self {
        let mut inside = Self::default();
        for entry in entries {
            let keys = entry.nodes.each_ref().map(|node| node.as_ref()?.object().map(key));
            inside.sides.iter_mut().zip(keys).for_each(|(side, key)| side.extend(key));
            inside.pairs.extend(keys[0].zip(keys[1]).map(<[_; 2]>::from));
        }
        inside
    }
}

/// Judges the references in two arrays.
pub(crate) struct Referents<'a> {
    pub(super) comparison: &'a Comparison,
    pub(super) files: [&'a File; 2],
    /// Whether the arrays are themselves targets. Their references go by path alone, so that none goes round.
    pub(super) is_nested: bool,
}

impl Referents<'_> {
    pub fn are_same(&self, [a, b]: &[Reference; 2]) -> Result<bool> {
        if a.file.is_some() || b.file.is_some() {
            return Ok((&a.file, a.object) == (&b.file, b.object) && are_same_part([&a.part, &b.part])?);
        }
        let (Some(first), Some(second)) = (a.object, b.object) else {
            return Ok(self.path(0, a.object)?.is_none() && self.path(1, b.object)?.is_none());
        };
        Ok(are_same_part([&a.part, &b.part])? && self.are_same_object([first, second])?)
    }

    fn are_same_object(&self, addresses: [Address; 2]) -> Result<bool> {
        let Comparison { targets, entries, start, options } = self.comparison;
        let inside = targets.inside.get_or_init(|| match options.excluded_paths[..] {
            [] => Inside::of(entries),
            _ => Inside::of(&pairing::entries(start.clone(), options, &[])),
        });
        let keys = [0, 1].map(|side| (self.files[side].id(), addresses[side]));
        if keys[0] == keys[1] || inside.pairs.contains(&keys) {
            return Ok(true);
        }
        if inside.sides[0].contains(&keys[0]) && inside.sides[1].contains(&keys[1]) {
            return Ok(false);
        }
        let paths = [self.path(0, Some(addresses[0]))?, self.path(1, Some(addresses[1]))?];
        if self.is_nested || paths.contains(&None) {
            return Ok(paths[0] == paths[1]);
        }
        if let Some(&verdict) = targets.verdicts.lock().get(&keys) {
            return Ok(verdict);
        }
        let verdict = self.hold_same_values(addresses)?.unwrap_or(paths[0] == paths[1]);
        targets.verdicts.lock().insert(keys, verdict);
        Ok(verdict)
    }

    /// Whether they do, if both are datasets.
    fn hold_same_values(&self, addresses: [Address; 2]) -> Result<Option<bool>> {
        let objects = [self.files[0].object_at(addresses[0])?, self.files[1].object_at(addresses[1])?];
        if objects.iter().any(|object| object.kind() != ObjectKind::Dataset) {
            return Ok((objects[0].kind() != objects[1].kind()).then_some(false));
        }
        let [a, b] = objects.map(|object| Operand::dataset(object, &[]));
        let tolerance = self.comparison.options.tolerance;
        let options = Options { tolerance, summarise: false, limit: Some(1), ..Options::default() };
        let subject = Subject { path: "".into(), attribute: None, kinds: [None; 2], arrays: None, is_listed: false };
        let (nested, deliver) = (Referents { is_nested: true, ..*self }, &mut |()| Ok(()));
        let out = &mut Output::new(&(), Turn::Now(deliver));
        match arrays::compare(&[a?, b?], (&options, &nested), &subject, out, &|_| {}) {
            Ok(outcome) => Ok(Some(matches!(outcome, Outcome::Same))),
            Err(Halt::Unreadable(error) | Halt::Undelivered(error)) => Err(error),
            Err(Halt::Deferred) => unreachable!("it has its turn"),
        }
    }

    /// The path of a target, unless the reference is null or its target has been deleted.
    fn path(&self, side: usize, address: Option<Address>) -> Result<Option<BString>> {
        let Some(address) = address else { return Ok(None) };
        let (file, mut known) = (self.files[side], self.comparison.targets.paths.lock());
        let paths = known.entry(file.id()).or_insert_with(|| FirstPaths::find(file, Order::Name, false));
        if let Some(damage) = paths.damage.take() {
            known.remove(&file.id());
            return Err(damage);
        }
        Ok(paths.to(address).map(BString::from))
    }

    /// Two references that differ, in words.
    pub fn describe(&self, references: &[Reference; 2]) -> Result<[BString; 2]> {
        let [a, b] = [0, 1].map(|side| {
            let Reference { object, file, part } = &references[side];
            let mut text = match file {
                Some(file) => format!("{file}:{}", object.unwrap_or(0)).into(),
                None => self.path(side, *object)?.unwrap_or_else(|| "NULL".into()),
            };
            match part {
                Part::Whole => {}
                Part::Attribute(name) => write!(text, "/{name}")?,
                Part::Region { selection, .. } => {
                    let selection = decode(selection)?;
                    let bounds = selection.bounds(&[]).unwrap_or_default();
                    write!(text, " {{{} in {:?}}}", selection.count(&[]), &bounds[..])?;
                }
            }
            Ok::<_, Error>(text)
        });
        let [a, mut b] = [a?, b?];
        if a == b {
            b.extend_from_slice(b" (other elements)");
        }
        Ok([a, b])
    }
}

fn decode(selection: &[u8]) -> Result<Selection> {
    Ok(Selection::decode(&mut Decoder::new("region reference", selection, Widths::default()))?)
}

fn are_same_part(parts: [&Part; 2]) -> Result<bool> {
    let [Part::Region { selection: a, .. }, Part::Region { selection: b, .. }] = parts else {
        return Ok(parts[0] == parts[1]);
    };
    // One region has several encodings.
    Ok(match (decode(a)?, decode(b)?) {
        (Selection::Slab(a), Selection::Slab(b)) => {
            a.slices().iter().map(Slice::joined).eq(b.slices().iter().map(Slice::joined))
        }
        (a, b) => a == b,
    })
}
