//! Comparing what the two sides have at one path.

use bstr::{BStr, ByteSlice};
use pentad_engine::{Attribute, Object, ObjectKind, Order};

use super::pairing::{Entry, Node, merge};
use super::{Comparison, Referents};
use crate::arrays::{self, Operand};
use crate::listener::{Halt, Output};
use crate::{Event, Kind, Listener, Mismatch, Outcome, Side, Subject, Summary};

/// The comparison of one entry.
pub(super) struct Visit<'a, 'b, L: Listener> {
    pub comparison: &'a Comparison,
    pub out: &'a mut Output<'b, L>,
    pub progress: &'a (dyn Fn(f64) + Sync),
}

fn verdict(is_same: bool) -> Outcome {
    if is_same { Outcome::Same } else { Outcome::Different(Summary { count: 1, ..Summary::default() }) }
}

impl<L: Listener> Visit<'_, '_, L> {
    pub fn entry(&mut self, entry: &Entry) -> Result<(), Halt> {
        let kinds = entry.nodes.each_ref().map(|node| node.as_ref()?.kind());
        let subject = &Subject { path: entry.path.as_ref(), attribute: None, kinds, arrays: None, is_listed: false };
        let outcome = match (&entry.nodes, kinds) {
            ([Some(Node::Unreadable(error)), _] | [_, Some(Node::Unreadable(error))], _) => {
                Outcome::Failed(error.clone())
            }
            (_, [_, None]) => Outcome::OnlyIn(Side::First),
            (_, [None, _]) => Outcome::OnlyIn(Side::Second),
            (_, [a, b]) if kinds.contains(&Some(Kind::DanglingLink)) => verdict(a == b),
            ([Some(Node::Link(a)), Some(Node::Link(b))], [x, y]) if x == y => verdict(a == b),
            ([Some(Node::Object(a)), Some(Node::Object(b))], [x, y]) if x == y => return self.objects([a, b], subject),
            (_, [Some(a), Some(b)]) => Outcome::NotComparable(Mismatch::Kinds([a, b])),
        };
        self.conclude(subject, Ok(outcome))
    }

    /// Tells how `subject` fared, unless the entry must halt.
    fn conclude(&mut self, subject: &Subject, outcome: Result<Outcome, Halt>) -> Result<(), Halt> {
        let outcome = match outcome {
            Err(Halt::Unreadable(error)) => Outcome::Failed(error.into()),
            other => other?,
        };
        self.out.tell(subject, Event::Compared(outcome));
        Ok(())
    }

    fn objects(&mut self, objects: [&Object; 2], subject: &Subject) -> Result<(), Halt> {
        let subsets = &self.comparison.options.subsets;
        if objects[0] == objects[1] && subsets[0] == subsets[1] {
            return self.conclude(subject, Ok(Outcome::Same));
        }
        match objects[0].kind() {
            ObjectKind::Group => self.conclude(subject, Ok(Outcome::Same))?,
            ObjectKind::NamedType => match objects.map(|object| object.clone().into_named_type()) {
                [Ok(a), Ok(b)] => self.conclude(subject, Ok(verdict(a.datatype().is_equivalent(b.datatype()))))?,
                [Err(error), _] | [_, Err(error)] => self.conclude(subject, Err(error.into()))?,
            },
            ObjectKind::Dataset => match [0, 1].map(|side| Operand::dataset(objects[side].clone(), &subsets[side])) {
                [Ok(a), Ok(b)] => self.arrays(&[a, b], subject)?,
                [Err(error), _] | [_, Err(error)] => self.conclude(subject, Err(error.into()))?,
            },
        }
        if self.comparison.options.excluded_attributes.iter().any(|path| path == subject.path) {
            return Ok(());
        }
        match objects.map(|object| object.attributes(Order::Name)) {
            [Ok(a), Ok(b)] => self.attributes([&a, &b], subject),
            [Err(error), _] | [_, Err(error)] => self.conclude(subject, Err(error.into())),
        }
    }

    fn attributes(&mut self, lists: [&[Attribute]; 2], owner: &Subject) -> Result<(), Halt> {
        let excluded = &self.comparison.options.excluded_attributes;
        let is_excluded =
            |name: &BStr| excluded.iter().any(|path| path.rsplit_once_str("/") == Some((owner.path, name)));
        let lists = lists.map(|list| list.iter().filter(|attribute| !is_excluded(attribute.name())));
        let pairs: Vec<_> = merge(lists, |attribute| attribute.name()).collect();
        let names: Vec<_> =
            pairs.iter().filter_map(|pair| Some((pair[0].or(pair[1])?.name(), pair.map(|it| it.is_some())))).collect();
        self.out.tell(owner, Event::Attributes(&names));
        for (pair, (name, _)) in pairs.into_iter().zip(names) {
            let subject =
                &Subject { attribute: Some(name), kinds: pair.map(|it| it.map(|_| Kind::Attribute)), ..*owner };
            match pair {
                [Some(a), Some(b)] => self.arrays(&[a, b].map(Operand::attribute), subject)?,
                [a, _] => self.conclude(subject, Ok(Outcome::OnlyIn(a.map_or(Side::Second, |_| Side::First))))?,
            }
        }
        Ok(())
    }

    fn arrays(&mut self, sides: &[Operand; 2], subject: &Subject) -> Result<(), Halt> {
        let subject = &Subject { arrays: Some(sides.each_ref().map(Operand::form)), ..*subject };
        let comparison = self.comparison;
        let referents = Referents { comparison, files: sides.each_ref().map(Operand::file), is_nested: false };
        let outcome = arrays::compare(sides, (&comparison.options, &referents), subject, self.out, self.progress);
        self.conclude(subject, outcome)
    }
}
