//! Datatypes and dataspaces.

use pentad_array::Number;
use pentad_format::datatype::{ByteOrder, Charset, Class, Enum, Float, Padding, ReferenceKind, Text as Encoding};
use pentad_format::{Dataspace, Datatype, UNLIMITED};

use super::Printer;
use crate::console::{List, Quoted, Spaces, Text};

/// A family of floats that has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Ieee,
    Brain,
    /// With this many bits of exponent and of mantissa, in one byte.
    Small(u8, u8),
    Vax,
}

/// The family of a float.
pub fn named_float(datatype: &Datatype) -> Option<Family> {
    let Class::Float(float) = datatype.class else { return None };
    let (exponent, mantissa, order) = (float.exponent_size, float.mantissa_size, float.bits.order);
    let (family, bias) = match (exponent, mantissa, order) {
        (8, 23, ByteOrder::Vax) | (11, 52, ByteOrder::Vax) => (Family::Vax, 2),
        (_, _, ByteOrder::Vax) => return None,
        (5, 10, _) | (8, 23, _) | (11, 52, _) => (Family::Ieee, 0),
        (8, 7, _) => (Family::Brain, 0),
        (4, 3, _) | (5, 2, _) | (2, 3, _) | (3, 2, _) | (2, 1, _) if order == ByteOrder::Little => {
            (Family::Small(exponent, mantissa), 0)
        }
        _ => return None,
    };
    let model = Float::ieee(exponent, mantissa, order);
    let is_same = float == Float { exponent_bias: model.exponent_bias + bias, ..model };
    (is_same && datatype.size == usize::from(model.bits.precision).div_ceil(8)).then_some(family)
}

/// The size and byte order of a number in words: "16-bit big-endian".
pub fn order_words(datatype: &Datatype) -> impl Text + use<> {
    let order = datatype.bits().filter(|_| datatype.size > 1).map(|bits| match bits.order {
        ByteOrder::Little => " little-endian",
        ByteOrder::Big => " big-endian",
        ByteOrder::Vax => " mixed-endian",
    });
    (8 * datatype.size, "-bit", order)
}

/// An integer in words, but for its precision.
pub fn integer_words(datatype: &Datatype, is_signed: bool) -> impl Text + use<> {
    (order_words(datatype), if is_signed { " integer" } else { " unsigned integer" })
}

/// What a label of an enumeration stands for.
pub fn label_value(labels: &Enum, value: &[u8]) -> String {
    match Number::decode(&labels.base, value).filter(|_| value.len() <= 8) {
        Some(number) => number.to_string(),
        None => value.iter().fold("0x".into(), |text, byte| format!("{text}{byte:02x}")),
    }
}

/// The end of a predefined type's name: "32LE".
fn ending(datatype: &Datatype) -> impl Text + use<> {
    (8 * datatype.size, if datatype.bits().is_some_and(|bits| bits.order == ByteOrder::Big) { "BE" } else { "LE" })
}

/// The name of a standard integer or an IEEE float: "H5T_STD_I32LE".
pub fn standard_name(datatype: &Datatype) -> Option<impl Text + use<>> {
    let start = match datatype.class {
        Class::Integer { bits, signed } if *datatype == Datatype::integer(datatype.size, signed, bits.order) => {
            matches!(datatype.size, 1 | 2 | 4 | 8).then_some(if signed { "H5T_STD_I" } else { "H5T_STD_U" })
        }
        _ => (named_float(datatype) == Some(Family::Ieee)).then_some("H5T_IEEE_F"),
    };
    start.map(|start| (start, ending(datatype)))
}

impl Printer {
    /// Writes a `DATATYPE` line.
    pub fn datatype(&mut self, datatype: &Datatype) {
        self.datatype_indented(datatype, 0);
    }

    /// The same, with all its lines `deeper`.
    pub(super) fn datatype_indented(&mut self, datatype: &Datatype, deeper: usize) {
        self.pen.wants_line = true;
        self.pen.level += deeper;
        self.add("DATATYPE  ");
        self.add_type(datatype);
        self.pen.level -= deeper;
        self.put("");
    }

    /// Goes on with the definition of a named type.
    pub fn definition(&mut self, datatype: &Datatype) {
        self.add_type(datatype);
        self.put((!matches!(datatype.class, Class::Compound(_))).then_some(";"));
    }

    /// Writes a `DATASPACE` line.
    pub fn dataspace(&mut self, space: &Dataspace) {
        match space {
            Dataspace::Null => self.line("DATASPACE  NULL"),
            Dataspace::Scalar => self.line("DATASPACE  SCALAR"),
            Dataspace::Simple { dims, max } => {
                let max = List(max.iter().map(|&size| limit(size)), ", ");
                self.line(("DATASPACE  SIMPLE { ( ", List(dims, ", "), " ) / ( ", max, " ) }"));
            }
        }
    }

    /// Writes all lines of a type but the last, which it leaves pending.
    fn add_type(&mut self, datatype: &Datatype) {
        let size = datatype.size;
        let is_standard = |model: Datatype| matches!(size, 1 | 2 | 4 | 8) && model == *datatype;
        let precision = |bits: u16| (" ", bits, "-bit precision");
        match &datatype.class {
            Class::Integer { .. } if let Some(name) = standard_name(datatype) => self.add(name),
            Class::Integer { bits, signed } => self.add((integer_words(datatype, *signed), precision(bits.precision))),
            Class::Float(float) => match named_float(datatype) {
                Some(Family::Ieee) => self.add(("H5T_IEEE_F", ending(datatype))),
                Some(Family::Brain) => self.add(("H5T_FLOAT_BFLOAT", ending(datatype))),
                Some(Family::Small(exponent, mantissa)) => {
                    self.add(format_args!("H5T_FLOAT_F{}E{exponent}M{mantissa}", float.bits.precision));
                }
                Some(Family::Vax) => self.add(("H5T_VAX_F", 8 * size)),
                None => self.add((order_words(datatype), " floating-point", precision(float.bits.precision))),
            },
            Class::Complex(part) if named_float(part) == Some(Family::Ieee) => {
                self.add(("H5T_COMPLEX_IEEE_F", ending(part)));
            }
            Class::Complex(part) if **part == pentad_array::NATIVE_LONG_DOUBLE => {
                self.add("H5T_NATIVE_LDOUBLE_COMPLEX")
            }
            Class::Complex(part) => self.add_around("H5T_COMPLEX { ", part),
            Class::Time(_) => self.add("H5T_TIME: not yet implemented"),
            Class::Bitfield(bits) if is_standard(Datatype::bitfield(size, bits.order)) => {
                self.add(("H5T_STD_B", ending(datatype)));
            }
            Class::Bitfield(_) => self.add("undefined bitfield"),
            Class::String(encoding) => self.add_string(size, *encoding),
            Class::VarString(encoding) => self.add_string("H5T_VARIABLE", *encoding),
            Class::Opaque(tag) => self.add_lines("H5T_OPAQUE {", |this| this.line(("OPAQUE_TAG ", Quoted(tag), ";"))),
            Class::Reference(ReferenceKind::Object) => self.add("H5T_REFERENCE { H5T_STD_REF_OBJECT }"),
            Class::Reference(ReferenceKind::Region) => self.add("H5T_REFERENCE { H5T_STD_REF_DSETREG }"),
            Class::Reference(ReferenceKind::Revised) => self.add("H5T_REFERENCE { H5T_STD_REF }"),
            Class::Sequence(base) => self.add_around("H5T_VLEN { ", base),
            Class::Array(array) => self.add_around(("H5T_ARRAY { [", List(&array.dims, "]["), "] "), &array.base),
            Class::Compound(members) => self.add_lines("H5T_COMPOUND {", |this| {
                for member in members.iter() {
                    this.pen.wants_line = true;
                    this.add_type(&member.datatype);
                    this.put((" ", Quoted(&member.name), ";"));
                }
            }),
            Class::Enum(labels) => self.add_lines("H5T_ENUM {", |this| {
                this.pen.wants_line = true;
                this.add_type(&labels.base);
                this.put(";");
                for label in &labels.variants {
                    let gap = Spaces(17 - label.name.len().min(16));
                    this.late_line((Quoted(&label.name), gap, label_value(labels, &label.value), ";"));
                }
            }),
        }
    }

    fn add_around(&mut self, head: impl Text, base: &Datatype) {
        self.add(head);
        self.add_type(base);
        self.add(" }");
    }

    fn add_lines(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.put(head);
        self.pen.level += 1;
        body(self);
        self.pen.level -= 1;
        self.pen.wants_line = true;
        self.add("}");
    }

    fn add_string(&mut self, size: impl Text, encoding: Encoding) {
        self.add_lines("H5T_STRING {", |this| {
            this.line(("STRSIZE ", size, ";"));
            this.line(match encoding.padding {
                Padding::NullTerminated => "STRPAD H5T_STR_NULLTERM;",
                Padding::NullPadded => "STRPAD H5T_STR_NULLPAD;",
                Padding::SpacePadded => "STRPAD H5T_STR_SPACEPAD;",
            });
            this.line(if encoding.charset == Charset::Utf8 { "CSET H5T_CSET_UTF8;" } else { "CSET H5T_CSET_ASCII;" });
            this.line("CTYPE H5T_C_S1;");
        });
    }
}

/// A size that may be unlimited.
pub(super) fn limit(size: u64) -> impl Text {
    ((size == UNLIMITED).then_some("H5S_UNLIMITED"), (size != UNLIMITED).then_some(size))
}
