//! Datatypes in a few words.

use pentad_format::Datatype;
use pentad_format::datatype::{Charset, Class, ReferenceKind};

/// Names a type for a message, with its article: "an unsigned 8-bit integer".
pub fn describe(datatype: &Datatype) -> String {
    let size = datatype.size;
    match &datatype.class {
        Class::Integer { bits, signed: true } => format!("a signed {}-bit integer", bits.precision),
        Class::Integer { bits, signed: false } => format!("an unsigned {}-bit integer", bits.precision),
        Class::Float(float) => format!("a float of {} bits", float.bits.precision),
        Class::Time(bits) => format!("a time of {} bits", bits.precision),
        Class::Bitfield(bits) => format!("a bitfield of {} bits", bits.precision),
        Class::String(text) if text.charset == Charset::Utf8 => format!("a UTF-8 string of {size} bytes"),
        Class::String(_) => format!("an ASCII string of {size} bytes"),
        Class::VarString(_) => "a variable-length string".into(),
        Class::Opaque(tag) => format!("an opaque type of {size} bytes tagged {tag:?}"),
        Class::Compound(_) => "a compound".into(),
        Class::Reference(ReferenceKind::Object) => "an object reference".into(),
        Class::Reference(ReferenceKind::Region) => "a region reference".into(),
        Class::Reference(ReferenceKind::Revised) => "a revised reference".into(),
        Class::Enum(_) => "an enumeration".into(),
        Class::Sequence(_) => "a variable-length sequence".into(),
        Class::Array(array) => format!("an array of shape {:?}", array.dims),
        Class::Complex(_) => "a complex number".into(),
    }
}
