//! Which pairs of types convert, and by what steps.

use std::collections::HashMap;

use pentad_format::Datatype;
use pentad_format::datatype::{Class, Enum, Member, ReferenceKind};

use super::describe::describe;
use super::labels::Labels;
use super::numeric::Numeric;
use super::step::{Field, Step};
use super::{Conversion, Converters, Needs, Rules, Strides};
use crate::{Error, Item, Result};

/// The side whose members must all have a counterpart under [`Rules::Exact`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Complete {
    Neither,
    Source,
    Destination,
}

pub(super) struct Compiler<'a> {
    pub rules: Rules,
    pub converters: Option<&'a dyn Converters>,
    pub complete: Complete,
}

impl Compiler<'_> {
    pub fn compile(&self, src: &Datatype, dst: &Datatype) -> Result<Conversion> {
        use Class::*;
        let sizes = Strides { src: src.size, dst: dst.size };
        if src == dst && !src.is_indirect() {
            return Ok(Conversion::identity(src.size));
        }
        if let Some(converter) = self.converters.map(|converters| converters.find(src, dst)).transpose()?.flatten() {
            let needs = Needs { background: converter.needs_background(), caller: true, ..Needs::FALLIBLE };
            return Ok(Conversion::of(sizes, needs, Step::Custom(converter)));
        }
        let (rules, is_liberal) = (self.rules, self.rules != Rules::Libhdf5);
        let checked = Needs { can_fail: rules == Rules::Exact, ..Needs::default() };
        let conversion = match (&src.class, &dst.class) {
            (Integer { .. } | Float(_), Integer { .. } | Float(_)) | (Bitfield(_), Bitfield(_)) => {
                self.numbers(src, dst)
            }
            (Integer { .. } | Float(_) | Bitfield(_) | Time(_), Integer { .. } | Float(_) | Bitfield(_) | Time(_)) => {
                self.numbers(src, dst).filter(|_| is_liberal)
            }
            (Enum(from), Enum(to)) => Some(self.labels([src, dst], [from, to])),
            (Enum(from), Integer { .. } | Float(_)) => Some(self.compile(&from.base, dst)?),
            (Integer { .. } | Float(_), Enum(to)) if rules == Rules::Lossy => Some(self.compile(src, &to.base)?),
            (Integer { .. } | Float(_), Enum(to)) if rules == Rules::Exact => {
                let step = Step::Labelled(self.compile(src, &to.base)?, Labels::new([dst, dst], [to, to], rules));
                Some(Conversion::of(sizes, checked, step))
            }
            (String(from), String(to)) if is_liberal || from.charset == to.charset => {
                Some(Conversion::of(sizes, checked, Step::Text([*from, *to], rules)))
            }
            (VarString(_), String(to)) if is_liberal => {
                Some(Conversion::of(sizes, Needs::INDIRECT, Step::LoadText(*to, rules)))
            }
            (String(from), VarString(_)) if is_liberal => {
                Some(Conversion::of(sizes, Needs::INDIRECT, Step::StoreText(*from, rules)))
            }
            (VarString(_) | Sequence(_), VarString(_) | Sequence(_)) => Some(self.variable(src, dst)?),
            (Reference(from), Reference(to)) => self.references([*from, *to], sizes),
            (Array(from), Array(to)) if from.dims == to.dims => {
                Some(items(from.item_count(), self.compile(&from.base, &to.base)?))
            }
            (Compound(from), Compound(to)) => Some(self.compounds(from, to, sizes)?),
            (Complex(_), _) | (_, Complex(_)) => self.complex(src, dst)?,
            (Opaque(_), _) | (_, Opaque(_))
                if is_liberal && src.size == dst.size && [src, dst].into_iter().all(is_bytes) =>
            {
                Some(Conversion::identity(src.size))
            }
            _ => None,
        };
        conversion.ok_or_else(|| Error::Inconvertible(format!("{} cannot become {}", describe(src), describe(dst))))
    }

    fn numbers(&self, src: &Datatype, dst: &Datatype) -> Option<Conversion> {
        let is_byte = |datatype: &Datatype, signed| {
            matches!(datatype.class, Class::Integer { bits, signed: is } if is == signed && bits.precision == 8)
                && datatype.size == 1
        };
        if [true, false].into_iter().any(|signed| is_byte(src, signed) && is_byte(dst, signed)) {
            return Some(Conversion::identity(1));
        }
        let numeric = Numeric::new(src, dst, self.rules)?;
        let needs = Needs { can_fail: numeric.can_fail(), ..Needs::default() };
        Some(Conversion::of(Strides { src: src.size, dst: dst.size }, needs, Step::Numeric(numeric)))
    }

    fn labels(&self, types: [&Datatype; 2], [from, to]: [&Enum; 2]) -> Conversion {
        let labels = Labels::new(types, [from, to], self.rules);
        let is_subset = labels.len() == from.variants.len();
        if is_subset && labels.len() == to.variants.len() && from.base == to.base && labels.keeps_values() {
            return Conversion::identity(from.base.size);
        }
        let needs = Needs { can_fail: self.rules == Rules::Exact, ..Needs::default() };
        Conversion::of(Strides { src: from.base.size, dst: to.base.size }, needs, Step::Labels(labels))
    }

    fn variable(&self, src: &Datatype, dst: &Datatype) -> Result<Conversion> {
        const CHARACTER: &Datatype = &Datatype::U8;
        let item = |datatype: &Datatype| datatype.base().map_or(Item::String, |base| Item::Sequence(base.size));
        let items = self.compile(src.base().unwrap_or(CHARACTER), dst.base().unwrap_or(CHARACTER))?;
        let sizes = Strides { src: src.size, dst: dst.size };
        let needs = Needs { caller: items.needs.caller, ..Needs::INDIRECT };
        Ok(Conversion::of(sizes, needs, Step::Variable([item(src), item(dst)], items)))
    }

    fn references(&self, kinds @ [from, to]: [ReferenceKind; 2], sizes: Strides) -> Option<Conversion> {
        if from == to && to != ReferenceKind::Revised && self.rules == Rules::Libhdf5 {
            // C programs hold the old references as the bytes that the file holds.
            return Some(zero_extended(Conversion::identity(sizes.src.min(sizes.dst)), sizes));
        }
        let converts = from == to
            || to == ReferenceKind::Revised
            || (from == ReferenceKind::Revised && self.rules != Rules::Libhdf5);
        converts.then(|| Conversion::of(sizes, Needs { caller: true, ..Needs::INDIRECT }, Step::Reference(kinds)))
    }

    fn compounds(&self, from: &[Member], to: &[Member], sizes: Strides) -> Result<Conversion> {
        let sources: HashMap<_, _> = from.iter().map(|member| (&member.name, member)).collect();
        let mut fields = Vec::new();
        for target in to {
            let Some(source) = sources.get(&target.name) else { continue };
            let conversion = self.compile(&source.datatype, &target.datatype).map_err(|error| match error {
                Error::Inconvertible(why) => Error::Inconvertible(format!("member {:?}: {why}", target.name)),
                other => other,
            })?;
            fields.push(Field { offsets: Strides { src: source.offset, dst: target.offset }, conversion });
        }
        let (ours, theirs) = if self.complete == Complete::Source { (from, to) } else { (to, from) };
        if self.rules == Rules::Exact
            && self.complete != Complete::Neither
            && fields.len() < ours.len()
            && let Some(extra) = ours.iter().find(|member| theirs.iter().all(|other| other.name != member.name))
        {
            return Err(Error::Inconvertible(format!("the stored compound has no member {:?}", extra.name)));
        }
        let stays = |field: &Field| field.conversion.is_identity() && field.offsets.src == field.offsets.dst;
        if sizes.src == sizes.dst && from.len() == to.len() && fields.len() == to.len() && fields.iter().all(stays) {
            return Ok(Conversion::identity(sizes.dst));
        }
        Ok(record(fields, sizes))
    }

    fn complex(&self, src: &Datatype, dst: &Datatype) -> Result<Option<Conversion>> {
        let sizes = Strides { src: src.size, dst: dst.size };
        let is_real = |datatype: &Datatype| matches!(datatype.class, Class::Integer { .. } | Class::Float(_));
        Ok(match (complex_part(src), complex_part(dst)) {
            (Some(from), Some(to)) => {
                let both = [src, dst].iter().all(|datatype| matches!(datatype.class, Class::Complex(_)));
                let converts = both || from == to || self.rules != Rules::Libhdf5;
                converts.then(|| self.compile(from, to)).transpose()?.map(|parts| items(2, parts))
            }
            (None, Some(to)) if is_real(src) => Some(zero_extended(self.compile(src, to)?, sizes)),
            (Some(from), None) if is_real(dst) => {
                let mut fields = vec![Field { offsets: Strides::both(0), conversion: self.compile(from, dst)? }];
                if self.rules == Rules::Exact {
                    let check = Conversion::of(
                        Strides { src: from.size, dst: 0 },
                        Needs::FALLIBLE,
                        Step::RequireReal(from.clone()),
                    );
                    fields.push(Field { offsets: Strides { src: from.size, dst: 0 }, conversion: check });
                }
                Some(record(fields, sizes))
            }
            _ => None,
        })
    }
}

fn is_bytes(datatype: &Datatype) -> bool {
    match &datatype.class {
        Class::Array(array) => is_bytes(&array.base),
        class => matches!(class, Class::Opaque(_)) || *datatype == Datatype::U8,
    }
}

/// The type of the two parts, for a complex number and the older ways of spelling one.
fn complex_part(datatype: &Datatype) -> Option<&Datatype> {
    let is_named =
        |member: &Member, names: &[&str]| names.iter().any(|name| member.name.eq_ignore_ascii_case(name.as_bytes()));
    let part = match (&datatype.class, datatype.members()) {
        (Class::Complex(_) | Class::Array(_), _) => datatype.base()?,
        (_, [first, second]) if first.datatype == second.datatype => {
            let (real, imaginary) = if first.offset == 0 { (first, second) } else { (second, first) };
            let is_pair =
                is_named(real, &["r", "re", "real"]) && is_named(imaginary, &["i", "im", "imag", "imaginary"]);
            is_pair.then_some(&real.datatype)?
        }
        _ => return None,
    };
    (matches!(part.class, Class::Float(_)) && datatype.size == 2 * part.size).then_some(part)
}

fn items(count: usize, item: Conversion) -> Conversion {
    let sizes = Strides { src: count * item.sizes.src, dst: count * item.sizes.dst };
    if item.is_identity() {
        Conversion::identity(sizes.dst)
    } else {
        Conversion::of(sizes, item.needs, Step::Items(count, item))
    }
}

/// `head` at the start of each element, and zeros in the rest of the destination.
fn zero_extended(head: Conversion, sizes: Strides) -> Conversion {
    if head.sizes == sizes {
        return head;
    }
    let zeros = Conversion::of(Strides { src: 0, dst: sizes.dst - head.sizes.dst }, Needs::default(), Step::Zero);
    let tail = Field { offsets: Strides { src: 0, dst: head.sizes.dst }, conversion: zeros };
    record(vec![Field { offsets: Strides::both(0), conversion: head }, tail], sizes)
}

/// Joins the copies that are neighbours on both sides.
fn record(mut fields: Vec<Field>, sizes: Strides) -> Conversion {
    fields.sort_by_key(|field| field.offsets.dst);
    fields.dedup_by(|next, run| {
        let length = run.conversion.sizes.dst;
        let follows = next.offsets == Strides { src: run.offsets.src + length, dst: run.offsets.dst + length };
        let joins = follows && run.conversion.is_identity() && next.conversion.is_identity();
        if joins {
            run.conversion = Conversion::identity(length + next.conversion.sizes.dst);
        }
        joins
    });
    let written: usize = fields.iter().map(|field| field.conversion.sizes.dst).sum();
    let gaps = Needs { background: written < sizes.dst, ..Needs::default() };
    let needs = fields.iter().fold(gaps, |needs, field| needs.and(field.conversion.needs));
    Conversion::of(sizes, needs, Step::Fields(fields))
}
