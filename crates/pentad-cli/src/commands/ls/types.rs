//! Datatypes in h5ls's words.

use pentad_array::NATIVE_LONG_DOUBLE;
use pentad_format::Datatype;
use pentad_format::datatype::{
    Bits, ByteOrder, Charset, Class, Float, Normalization, Padding, ReferenceKind, Text as Encoding,
};

use crate::console::{Count, List, Padded, Spaces, Text};
use crate::ddl::{Family, integer_words, label_value, named_float, order_words};
use crate::values::octal;

/// Text with C's escapes, and perhaps a backslash before each space.
pub struct Escaped<'a>(&'a [u8], bool);

impl<'a> Escaped<'a> {
    /// For text that stands alone.
    pub fn name(text: &'a [u8]) -> Self {
        Self(text, true)
    }

    /// For text that stands in quotes.
    pub fn quoted(text: &'a [u8]) -> (&'static str, Self, &'static str) {
        ("\"", Self(text, false), "\"")
    }
}

impl Text for Escaped<'_> {
    fn append_to(&self, out: &mut Vec<u8>) {
        if self.0.iter().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte)) {
            return self.0.append_to(out);
        }
        for &byte in self.0 {
            (byte == b' ' && self.1).then_some("\\").append_to(out);
            octal(byte, out);
        }
    }
}

/// A type whose later lines start at `indent`.
pub struct Described<'a> {
    pub datatype: &'a Datatype,
    pub indent: usize,
    /// Whether this machine's types go by their names in C.
    pub names_native: bool,
}

impl Text for Described<'_> {
    fn append_to(&self, out: &mut Vec<u8>) {
        let (datatype, size) = (self.datatype, self.datatype.size);
        if let Some(name) = native_name(datatype).filter(|_| self.names_native) {
            return ("native ", name).append_to(out);
        }
        let inner = |datatype| Self { datatype, indent: self.indent + 4, ..*self };
        let (line, inner_line) = (("\n", Spaces(self.indent)), ("\n", Spaces(self.indent + 4)));
        match &datatype.class {
            Class::Integer { signed, .. } => integer_words(datatype, *signed).append_to(out),
            Class::Bitfield(_) => (order_words(datatype), " bitfield").append_to(out),
            Class::Float(float) => return self.float(float, out),
            Class::Time(_) => return (size, "-byte class-2 unknown").append_to(out),
            Class::String(encoding) => (size, "-byte", string_words(*encoding)).append_to(out),
            Class::VarString(encoding) => ("variable-length", string_words(*encoding)).append_to(out),
            Class::Opaque(tag) => {
                (size, "-byte opaque type", line, "(tag = ", Escaped::quoted(tag), ")").append_to(out)
            }
            Class::Reference(ReferenceKind::Object) => "object reference".append_to(out),
            Class::Reference(ReferenceKind::Region) => "dataset region reference".append_to(out),
            Class::Reference(ReferenceKind::Revised) => "standard reference".append_to(out),
            Class::Sequence(base) => ("variable length of", inner_line, inner(base)).append_to(out),
            Class::Complex(part) => ("complex number of", inner_line, inner(part)).append_to(out),
            Class::Array(array) => ("[", List(&array.dims, ","), "] ", inner(&array.base)).append_to(out),
            Class::Compound(members) => {
                "struct {".append_to(out);
                for member in members.iter() {
                    (&inner_line, Padded(Escaped::quoted(&member.name), 18), " +", Padded(member.offset, 4))
                        .append_to(out);
                    (" ", inner(&member.datatype)).append_to(out);
                }
                (line, "} ", Count(size as u64, "byte")).append_to(out);
            }
            Class::Enum(labels) => {
                ("enum ", inner(&labels.base), " {").append_to(out);
                for label in &labels.variants {
                    (&inner_line, Padded(Escaped::name(&label.name), 16), " = ", label_value(labels, &label.value))
                        .append_to(out);
                }
                (labels.variants.is_empty().then_some((inner_line, " <empty>")), line, "}").append_to(out);
            }
        }
        datatype.bits().into_iter().for_each(|bits| self.precision(bits, out));
    }
}

impl Described<'_> {
    fn note(&self, text: impl Text, out: &mut Vec<u8>) {
        ("\n", Spaces(self.indent), "(", text, ")").append_to(out);
    }

    fn precision(&self, bits: Bits, out: &mut Vec<u8>) {
        let (all, offset, precision) =
            (8 * self.datatype.size as u64, u64::from(bits.offset), u64::from(bits.precision));
        if precision == all {
            return;
        }
        self.note((Count(precision, "bit"), " of precision beginning at bit ", offset), out);
        let end = offset + precision;
        let pads = [(offset, bits.low_pad, 0), (all.saturating_sub(end), bits.high_pad, end)];
        let pads = pads.into_iter().filter(|&(count, ..)| count > 0);
        let words = |(count, is_one, at)| (Count(count, if is_one { "one bit" } else { "zero bit" }), " at bit ", at);
        self.note(List(pads.map(words), ", "), out);
    }

    fn float(&self, float: &Float, out: &mut Vec<u8>) {
        let (words, precision) = (order_words(self.datatype), float.bits.precision);
        match named_float(self.datatype) {
            Some(Family::Ieee) => return ("IEEE ", words, " float").append_to(out),
            Some(Family::Brain) => return ("bfloat16 ", words, " float").append_to(out),
            Some(Family::Small(exponent, mantissa)) => {
                return format_args!("FP{precision} E{exponent}M{mantissa} {precision}-bit float").append_to(out);
            }
            Some(Family::Vax) | None => (words, " floating-point").append_to(out),
        }
        self.precision(float.bits, out);
        let field = |size: u8, position: u8| (Count(size.into(), "bit"), " at bit ", u32::from(position));
        let normalization = match float.normalization {
            Normalization::Implied => ", msb implied",
            Normalization::MsbSet => ", msb always set",
            Normalization::None => ", no normalization",
        };
        self.note(("significant for ", field(float.mantissa_size, float.mantissa_position), normalization), out);
        let bias = format!(", bias is {:#x}", float.exponent_bias);
        self.note(("exponent for ", field(float.exponent_size, float.exponent_position), bias), out);
        self.note(("sign bit at ", u32::from(float.sign_position)), out);
        if 1 + u16::from(float.exponent_size) + u16::from(float.mantissa_size) < precision {
            self.note(("internal padding bits are ", if float.inner_pad { "one" } else { "zero" }), out);
        }
    }
}

fn string_words(encoding: Encoding) -> impl Text {
    let padding = match encoding.padding {
        Padding::NullTerminated => " null-terminated",
        Padding::NullPadded => " null-padded",
        Padding::SpacePadded => " space-padded",
    };
    (padding, if encoding.charset == Charset::Utf8 { " UTF-8 string" } else { " ASCII string" })
}

fn native_name(datatype: &Datatype) -> Option<&'static str> {
    static NAMES: [(Datatype, &str); 14] = [
        (Datatype::I8, "signed char"),
        (Datatype::U8, "unsigned char"),
        (Datatype::I16, "short"),
        (Datatype::U16, "unsigned short"),
        (Datatype::I32, "int"),
        (Datatype::U32, "unsigned int"),
        (Datatype::I64, "long"),
        (Datatype::U64, "unsigned long"),
        (Datatype::F32, "float"),
        (Datatype::F64, "double"),
        (Datatype::bitfield(1, ByteOrder::NATIVE), "8-bit field"),
        (Datatype::bitfield(2, ByteOrder::NATIVE), "16-bit field"),
        (Datatype::bitfield(4, ByteOrder::NATIVE), "32-bit field"),
        (Datatype::bitfield(8, ByteOrder::NATIVE), "64-bit field"),
    ];
    static COMPLEX: [(Datatype, &str); 3] = [
        (Datatype::F32, "float _Complex"),
        (Datatype::F64, "double _Complex"),
        (NATIVE_LONG_DOUBLE, "long double _Complex"),
    ];
    let (names, datatype) =
        if let Class::Complex(part) = &datatype.class { (&COMPLEX[..], &**part) } else { (&NAMES[..], datatype) };
    names.iter().find(|(native, _)| native == datatype).map(|(_, name)| *name)
}
