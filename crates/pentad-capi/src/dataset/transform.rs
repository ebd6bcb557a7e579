//! Data transforms: arithmetic on each number as it is read or written.

use bstr::{BString, ByteSlice};
use pentad_array::Selection;
use pentad_format::Datatype;

use crate::prelude::*;

/// Bounds the depth of an expression.
const MAX_LENGTH: usize = 2048;

/// An expression in one variable, which may have any name.
#[derive(Clone, PartialEq)]
pub struct Transform {
    text: BString,
    root: Term,
}

#[derive(Clone, PartialEq)]
enum Term {
    Variable,
    /// A number, and whether it is an integer as C sees it.
    Constant(f64, bool),
    Operation(u8, Box<[Term; 2]>),
}

fn operate(operator: u8, left: f64, right: f64) -> f64 {
    match operator {
        b'+' => left + right,
        b'-' => left - right,
        b'*' => left * right,
        _ => left / right,
    }
}

/// A type whose elements can be transformed.
trait Number: bytemuck::Pod {
    fn widen(self) -> f64;
    fn narrow(value: f64) -> Self;

    fn operate(operator: u8, left: Self, right: Self) -> Self {
        Self::narrow(operate(operator, left.widen(), right.widen()))
    }
}

macro_rules! numbers {
    (@one $number:ty, { $($more:item)* }) => {
        impl Number for $number {
            fn widen(self) -> f64 {
                self as f64
            }

            fn narrow(value: f64) -> Self {
                value as Self
            }

            $($more)*
        }
    };
    ($($number:ty),*: $more:tt) => {$(numbers!(@one $number, $more);)*};
}

numbers!(f32, f64: {});
numbers!(i8, i16, i32, i64, u8, u16, u32, u64: {
    fn operate(operator: u8, left: Self, right: Self) -> Self {
        match operator {
            b'+' => left.wrapping_add(right),
            b'-' => left.wrapping_sub(right),
            b'*' => left.wrapping_mul(right),
            _ => left.checked_div(right).unwrap_or_else(|| Self::narrow(left.widen() / right.widen())),
        }
    }
});

impl Term {
    fn of(operator: u8, left: Self, right: Self) -> Self {
        match (left, right) {
            (Self::Constant(a, true), Self::Constant(b, true)) => Self::Constant(operate(operator, a, b).trunc(), true),
            (Self::Constant(a, _), Self::Constant(b, _)) => Self::Constant(operate(operator, a, b), false),
            (left, right) => Self::Operation(operator, Box::new([left, right])),
        }
    }

    /// As in libhdf5, a step with a constant is made in `f64`, and any other in the elements' type.
    fn value<T: Number>(&self, variable: T) -> T {
        match self {
            Self::Variable => variable,
            Self::Constant(value, _) => T::narrow(*value),
            &Self::Operation(operator, ref sides) => match &**sides {
                [Self::Constant(left, _), right] => T::narrow(operate(operator, *left, right.value(variable).widen())),
                [left, Self::Constant(right, _)] => T::narrow(operate(operator, left.value(variable).widen(), *right)),
                [left, right] => T::operate(operator, left.value(variable), right.value(variable)),
            },
        }
    }

    fn change<T: Number>(&self, elements: &mut [u8]) {
        for element in elements.chunks_exact_mut(size_of::<T>()) {
            let value = self.value(bytemuck::pod_read_unaligned::<T>(element));
            element.copy_from_slice(bytemuck::bytes_of(&value));
        }
    }
}

struct Parser<'a>(&'a [u8]);

impl Parser<'_> {
    fn take(&mut self, marks: &[u8]) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.first().filter(|next| marks.contains(next)).and_then(|_| self.0.split_off_first().copied())
    }

    /// Operands with any of `operators` between them.
    fn chain(&mut self, operators: &[u8], operand: fn(&mut Self) -> Option<Term>) -> Option<Term> {
        let mut term = operand(self)?;
        while let Some(operator) = self.take(operators) {
            term = Term::of(operator, term, operand(self)?);
        }
        Some(term)
    }

    fn sum(&mut self) -> Option<Term> {
        self.chain(b"+-", |parser| parser.chain(b"*/", Self::factor))
    }

    fn factor(&mut self) -> Option<Term> {
        match self.take(b"(+-") {
            Some(b'(') => return self.sum().filter(|_| self.take(b")").is_some()),
            Some(sign) => return Some(Term::of(sign, Term::Constant(0.0, true), self.factor()?)),
            None => {}
        }
        let is_name = self.0.first()?.is_ascii_alphabetic();
        let continues = |at: usize| match self.0[at] {
            b'+' | b'-' => !is_name && matches!(self.0[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.',
        };
        let word = self.0.split_off(..(0..self.0.len()).take_while(|&at| continues(at)).count())?;
        let number = || Some(Term::Constant(word.to_str().ok()?.parse().ok()?, word.iter().all(u8::is_ascii_digit)));
        if is_name { Some(Term::Variable) } else { number() }
    }
}

/// A transform of elements of one type.
pub struct Typed<'a> {
    root: &'a Term,
    size: usize,
    change: fn(&Term, &mut [u8]),
}

impl Transform {
    pub fn parse(text: &[u8]) -> Result<Self> {
        ensure!(text.len() <= MAX_LENGTH, "a data transform cannot be longer than {MAX_LENGTH} characters");
        let mut parser = Parser(text);
        let root = parser.sum().filter(|_| parser.0.trim_ascii().is_empty());
        Ok(Self { text: text.into(), root: root.ok_or_else(|| Error::bad_value("the data transform is malformed"))? })
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn on(&self, datatype: &Datatype) -> Result<Typed<'_>> {
        macro_rules! changes {
            ($($constant:ident $number:ty),*) => {
                [$((Datatype::$constant, Term::change::<$number> as fn(&Term, &mut [u8]))),*]
            };
        }
        let all = changes!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64);
        let found = all.into_iter().find(|(known, _)| known == datatype);
        let (_, change) = found.ok_or_else(|| Error::unsupported("data transforms of any but the native numbers"))?;
        Ok(Typed { root: &self.root, size: datatype.size, change })
    }
}

impl Typed<'_> {
    /// Transforms the selected elements of an array.
    pub fn apply(&self, dims: &[u64], selection: &Selection, bytes: &mut [u8]) {
        match selection {
            _ if *self.root == Term::Variable => {}
            Selection::All => (self.change)(self.root, bytes),
            _ => selection.runs(dims).for_each(&mut |run| {
                for range in run.stretches() {
                    let elements = &mut bytes[range.start as usize * self.size..range.end as usize * self.size];
                    (self.change)(self.root, elements);
                }
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply<T: Number>(text: &str, datatype: &Datatype, value: T) -> Result<T> {
        let mut values = [value];
        Transform::parse(text.as_bytes())?.on(datatype)?.apply(
            &[],
            &Selection::All,
            bytemuck::bytes_of_mut(&mut values),
        );
        Ok(values[0])
    }

    #[test]
    fn integers_combine_with_each_other_as_in_c() -> Result<()> {
        assert_eq!(apply("x*x", &Datatype::I64, 3_000_000_001_i64)?, 9_000_000_006_000_000_001);
        assert_eq!(apply("x*x", &Datatype::U8, 255_u8)?, 1);
        assert_eq!(apply("(x+1)/(x-x+2)", &Datatype::I32, -8)?, -3);
        assert_eq!(apply("x/x", &Datatype::I32, 0)?, 0);
        assert_eq!(apply("x*x/2", &Datatype::F32, 1.5_f32)?, 1.125);
        Ok(())
    }
}
