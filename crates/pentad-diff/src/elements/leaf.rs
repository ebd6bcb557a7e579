//! The single values that are not plain numbers.

use bstr::BString;
use pentad_array::{Arena, Number};
use pentad_engine::Result;
use pentad_format::Datatype;
use pentad_format::datatype::{Class, Enum, Padding};
use pentad_format::reference::Reference;

use super::numbers::{Numbers, Reader};
use super::{Scope, follow};
use crate::{Gap, Tolerance, Value};

/// The plan for two values that differ as a whole.
pub(crate) enum Leaf {
    Text([Text; 2]),
    Labels(Box<[Labels; 2]>),
    /// The plan for the parts, and where each side's imaginary part is, if it has one.
    Complex(Box<Numbers>, [Option<usize>; 2]),
    Bytes(usize),
    References,
}

/// How one side keeps a string.
#[derive(Clone, Copy)]
pub(crate) enum Text {
    Fixed(usize, Padding),
    Variable,
}

/// One side's enumeration.
pub(crate) struct Labels {
    reader: Reader,
    /// Sorted by value.
    variants: Vec<(Number, BString)>,
}

impl Leaf {
    pub fn new(types: [&Datatype; 2], tolerance: &Tolerance) -> Option<Self> {
        match types.map(|datatype| &datatype.class) {
            [Class::Enum(a), Class::Enum(b)] => Some(Self::Labels([Labels::new(a)?, Labels::new(b)?].into())),
            [Class::Reference(_), Class::Reference(_)] => Some(Self::References),
            [Class::Opaque(_), _] | [Class::Float(_), Class::Float(_)] => {
                (types[0] == types[1]).then_some(Self::Bytes(types[0].size))
            }
            [Class::Complex(_), _] | [_, Class::Complex(_)] => {
                let parts = types.map(|it| if let Class::Complex(part) = &it.class { Some(&**part) } else { None });
                let numbers = Numbers::new([0, 1].map(|side| parts[side].unwrap_or(types[side])), tolerance)?;
                Some(Self::Complex(numbers.into(), parts.map(|part| part.map(|part| part.size))))
            }
            _ => Some(Self::Text([Text::new(types[0])?, Text::new(types[1])?])),
        }
    }

    #[inline]
    pub fn differs(&self, elements: [&[u8]; 2], scope: &Scope) -> Result<bool> {
        Ok(match self {
            Self::Text(sides) => {
                sides[0].read(elements[0], scope.arenas[0])? != sides[1].read(elements[1], scope.arenas[1])?
            }
            Self::Labels(sides) => sides[0].read(elements[0]) != sides[1].read(elements[1]),
            Self::Complex(numbers, offsets) => {
                complex_parts(numbers, *offsets, elements).iter().any(|part| numbers.judge(part).is_some())
            }
            Self::Bytes(size) => elements[0][..*size] != elements[1][..*size],
            Self::References => !scope.referents.are_same(&references(elements, scope)?)?,
        })
    }

    /// The values of two elements that differ.
    pub fn describe(&self, elements: [&[u8]; 2], scope: &Scope) -> Result<([Value; 2], Option<Gap>)> {
        let values = match self {
            Self::Text(sides) => {
                let [a, b] = [0, 1].map(|side| sides[side].read(elements[side], scope.arenas[side]));
                [a?, b?].map(|text| Value::Text(text.into()))
            }
            Self::Labels(sides) => [0, 1].map(|side| {
                sides[side].read(elements[side]).map_or_else(Value::Number, |label| Value::Label(label.clone()))
            }),
            Self::Complex(numbers, offsets) => {
                let [real, imaginary] = complex_parts(numbers, *offsets, elements);
                let gaps = [&real, &imaginary].into_iter().filter_map(|part| numbers.judge(part));
                let gap = gaps
                    .reduce(|a, b| Gap { absolute: a.absolute.max(b.absolute), relative: a.relative.max(b.relative) });
                return Ok((
                    [0, 1].map(|side| Value::Complex([real[side].clone(), imaginary[side].clone()].into())),
                    gap,
                ));
            }
            Self::Bytes(size) => elements.map(|element| Value::Bytes(element[..*size].into())),
            Self::References => scope.referents.describe(&references(elements, scope)?)?.map(Value::Reference),
        };
        Ok((values, None))
    }
}

/// The two real parts, and the two imaginary ones.
fn complex_parts(numbers: &Numbers, offsets: [Option<usize>; 2], elements: [&[u8]; 2]) -> [[Number; 2]; 2] {
    let mut imaginary = numbers.read([0, 1].map(|side| &elements[side][offsets[side].unwrap_or(0)..]));
    (0..2).filter(|&side| offsets[side].is_none()).for_each(|side| imaginary[side] = Number::Float(0.0));
    [numbers.read(elements), imaginary]
}

fn references(elements: [&[u8]; 2], scope: &Scope) -> Result<[Reference; 2]> {
    let [a, b] = [0, 1].map(|side| scope.arenas[side].reference(&elements[side][..Arena::PLACEMENT.object_reference]));
    Ok([a?, b?])
}

impl Text {
    fn new(datatype: &Datatype) -> Option<Self> {
        match datatype.class {
            Class::String(text) => Some(Self::Fixed(datatype.size, text.padding)),
            Class::VarString(_) => Some(Self::Variable),
            _ => None,
        }
    }

    /// The string without its padding.
    #[inline]
    fn read<'a>(self, element: &'a [u8], arena: &'a Arena) -> Result<&'a [u8]> {
        let Self::Fixed(size, padding) = self else { return follow(arena, element) };
        let field = &element[..size];
        let end_before = |pad| field.iter().rposition(|&byte| byte != 0 && byte != pad).map_or(0, |last| last + 1);
        Ok(&field[..match padding {
            Padding::NullTerminated => memchr::memchr(0, field).unwrap_or(size),
            Padding::NullPadded => end_before(0),
            Padding::SpacePadded => end_before(b' '),
        }])
    }
}

impl Labels {
    fn new(enumeration: &Enum) -> Option<Self> {
        let reader = Reader::new(&enumeration.base)?;
        let mut variants: Vec<_> =
            enumeration.variants.iter().map(|it| (reader.read(&it.value), it.name.clone())).collect();
        variants.sort_by(|a, b| order(&a.0, &b.0));
        Some(Self { reader, variants })
    }

    /// The label, or else the bare value.
    #[inline]
    fn read(&self, element: &[u8]) -> std::result::Result<&BString, Number> {
        let value = self.reader.read(element);
        let found = self.variants.binary_search_by(|variant| order(&variant.0, &value));
        found.map(|index| &self.variants[index].1).map_err(|_| value)
    }
}

#[inline]
fn order(a: &Number, b: &Number) -> std::cmp::Ordering {
    match (a, b) {
        (Number::Integer(a), Number::Integer(b)) => a.cmp(b),
        _ => a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal),
    }
}
