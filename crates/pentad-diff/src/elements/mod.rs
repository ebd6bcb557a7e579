//! Comparing elements: a plan made once for a pair of types, then run over columns or single elements.

#[allow(unsafe_code)]
mod kernels;
mod leaf;
mod numbers;
mod scan;
mod walk;

use bstr::BString;
use foldhash::HashMap;
use pentad_array::Arena;
use pentad_format::datatype::{Class, Member};
use pentad_format::{Datatype, Dims};

use self::leaf::Leaf;
use self::numbers::Numbers;
pub(crate) use self::scan::{BATCH, Column, Marking, Scan};
use crate::tree::Referents;
use crate::{Mismatch, Tolerance};

/// How the values in two elements are paired.
pub(crate) enum Matcher {
    Numbers(Box<Numbers>),
    Leaf(Leaf),
    Record(Vec<Field>),
    Array(Dims, Items),
    Sequence(Items),
}

pub(crate) struct Field {
    name: BString,
    offsets: [usize; 2],
    matcher: Matcher,
}

/// What an array or a sequence is made of.
pub(crate) struct Items {
    sizes: [usize; 2],
    matcher: Box<Matcher>,
}

/// What two elements may point to.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub arenas: [&'a Arena; 2],
    pub referents: &'a Referents<'a>,
}

impl Scope<'_> {
    /// The strings or sequences behind two descriptors. A null one is empty.
    #[inline]
    fn follow(&self, descriptors: [&[u8]; 2]) -> pentad_engine::Result<[&[u8]; 2]> {
        Ok([follow(self.arenas[0], descriptors[0])?, follow(self.arenas[1], descriptors[1])?])
    }
}

#[inline]
fn follow<'a>(arena: &'a Arena, descriptor: &[u8]) -> pentad_engine::Result<&'a [u8]> {
    Ok(arena.get(&descriptor[..Arena::PLACEMENT.sequence])?.unwrap_or_default())
}

impl Matcher {
    /// The plan for two types that are placed for an [`Arena`].
    pub fn new(types: [&Datatype; 2], tolerance: &Tolerance) -> Result<Self, Mismatch> {
        let items = |bases: [&Datatype; 2]| {
            Self::new(bases, tolerance).map(|it| Items { sizes: bases.map(|base| base.size), matcher: it.into() })
        };
        match types.map(|datatype| &datatype.class) {
            [Class::Compound(a), Class::Compound(b)] => {
                let pairs = pair_members(a, b).ok_or_else(|| mismatch(types))?;
                pairs.into_iter().map(|pair| Field::new(pair, tolerance)).collect::<Result<_, _>>().map(Self::Record)
            }
            [Class::Array(a), Class::Array(b)] if a.dims == b.dims => {
                Ok(Self::Array(a.dims.clone(), items([&a.base, &b.base])?))
            }
            [Class::Sequence(a), Class::Sequence(b)] => items([a, b]).map(Self::Sequence),
            _ => (Numbers::new(types, tolerance).map(|numbers| Self::Numbers(numbers.into())))
                .or_else(|| Leaf::new(types, tolerance).map(Self::Leaf))
                .ok_or_else(|| mismatch(types)),
        }
    }
}

impl Field {
    fn new(members: [&Member; 2], tolerance: &Tolerance) -> Result<Self, Mismatch> {
        let name = members[0].name.clone();
        let matcher = Matcher::new(members.map(|member| &member.datatype), tolerance).map_err(|mut mismatch| {
            if let Mismatch::Types { field, .. } = &mut mismatch {
                *field = if field.is_empty() { name.clone() } else { bstr::join(".", [&name, field]).into() };
            }
            mismatch
        })?;
        Ok(Self { name, offsets: members.map(|member| member.offset), matcher })
    }
}

fn mismatch(types: [&Datatype; 2]) -> Mismatch {
    Mismatch::Types { field: BString::default(), types: types.map(Datatype::clone).into() }
}

/// The members that share each name, in the first type's order, if every member has a partner.
fn pair_members<'a>(first: &'a [Member], second: &'a [Member]) -> Option<Vec<[&'a Member; 2]>> {
    if first.len() != second.len() {
        return None;
    }
    if first.iter().zip(second).all(|(a, b)| a.name == b.name) {
        return Some(first.iter().zip(second).map(<[_; 2]>::from).collect());
    }
    let mut by_name: HashMap<_, _> = second.iter().map(|member| (&member.name, member)).collect();
    first.iter().map(|member| Some([member, by_name.remove(&member.name)?])).collect()
}
