//! Types as text.

use std::sync::LazyLock;

use bstr::ByteVec;
use pentad_array::{NATIVE_LONG_DOUBLE, Number};
use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Charset, Class, Padding, ReferenceKind};

use crate::prelude::*;

pub const PADDINGS: [(&str, Padding); 3] = [
    ("H5T_STR_NULLTERM", Padding::NullTerminated),
    ("H5T_STR_NULLPAD", Padding::NullPadded),
    ("H5T_STR_SPACEPAD", Padding::SpacePadded),
];

pub const CHARSETS: [(&str, Charset); 2] = [("H5T_CSET_ASCII", Charset::Ascii), ("H5T_CSET_UTF8", Charset::Utf8)];

pub const REFERENCES: [(&str, ReferenceKind); 3] = [
    ("H5T_STD_REF_OBJECT", ReferenceKind::Object),
    ("H5T_STD_REF_DSETREG", ReferenceKind::Region),
    ("H5T_STD_REF", ReferenceKind::Revised),
];

/// The types that have a name, which follows `H5T_`. A type is printed by its first.
pub static NAMES: LazyLock<Vec<(String, Datatype)>> = LazyLock::new(|| {
    let mut names = Vec::new();
    for (suffix, order) in [("LE", ByteOrder::Little), ("BE", ByteOrder::Big)] {
        for size in [1, 2, 4, 8] {
            let name = |class| format!("STD_{class}{}{suffix}", 8 * size);
            names.extend(
                [("I", true), ("U", false)]
                    .map(|(class, signed)| (name(class), Datatype::integer(size, signed, order))),
            );
            names.push((name("B"), Datatype::bitfield(size, order)));
        }
        for float in [(5, 10), (8, 23), (11, 52)].map(|(exponent, mantissa)| Datatype::float(exponent, mantissa, order))
        {
            let name = format!("IEEE_F{}{suffix}", 8 * float.size);
            names.extend([(format!("COMPLEX_{name}"), Datatype::complex(float.clone())), (name, float)]);
        }
        names.push((format!("FLOAT_BFLOAT16{suffix}"), Datatype::float(8, 7, order)));
    }
    let native =
        |name: &str, size, signed| (format!("NATIVE_{name}"), Datatype::integer(size, signed, ByteOrder::NATIVE));
    names.extend([native("CHAR", 1, c_char::MIN != 0), native("SCHAR", 1, true), native("UCHAR", 1, false)]);
    for (name, size) in [("SHORT", 2), ("INT", 4), ("LONG", size_of::<c_long>()), ("LLONG", 8)] {
        names.extend([native(name, size, true), native(&format!("U{name}"), size, false)]);
    }
    let floats = [
        ("FLOAT_F8E4M3", Datatype::F8_E4M3),
        ("FLOAT_F8E5M2", Datatype::F8_E5M2),
        ("FLOAT_F6E2M3", Datatype::F6_E2M3),
        ("FLOAT_F6E3M2", Datatype::F6_E3M2),
        ("FLOAT_F4E2M1", Datatype::F4_E2M1),
        ("NATIVE_FLOAT16", Datatype::F16),
        ("NATIVE_FLOAT", Datatype::F32),
        ("NATIVE_DOUBLE", Datatype::F64),
        ("NATIVE_LDOUBLE", NATIVE_LONG_DOUBLE),
        ("NATIVE_FLOAT_COMPLEX", Datatype::complex(Datatype::F32)),
        ("NATIVE_DOUBLE_COMPLEX", Datatype::complex(Datatype::F64)),
        ("NATIVE_LDOUBLE_COMPLEX", Datatype::complex(NATIVE_LONG_DOUBLE)),
    ];
    names.extend(floats.map(|(name, datatype)| (name.into(), datatype)));
    names
});

fn word<T: PartialEq>(words: &[(&'static str, T)], value: T) -> &'static str {
    words.iter().find(|(_, meaning)| *meaning == value).map_or("", |(word, _)| word)
}

fn quoted(name: &[u8]) -> Vec<u8> {
    let escaped = name.iter().flat_map(|&byte| [b'\\', byte].into_iter().skip(usize::from(!b"\"\\".contains(&byte))));
    [b'"'].into_iter().chain(escaped).chain([b'"']).collect()
}

pub fn print(datatype: &Datatype) -> Result<Vec<u8>> {
    nested(datatype, 1)
}

/// The text of a type whose closing brace is `depth` steps in.
fn nested(datatype: &Datatype, depth: usize) -> Result<Vec<u8>> {
    if let Some((name, _)) = NAMES.iter().find(|(_, named)| named == datatype && datatype.base().is_none()) {
        return Ok(format!("H5T_{name}").into());
    }
    let inner = |datatype| nested(datatype, depth + 1);
    let (keyword, lines): (_, Vec<Vec<u8>>) = match &datatype.class {
        Class::Integer { .. } => return Ok("undefined integer".into()),
        Class::Float(_) => return Ok("undefined float".into()),
        Class::Bitfield(_) => return Ok("undefined bitfield".into()),
        Class::Time(_) => return Ok("H5T_TIME: not yet implemented".into()),
        Class::Reference(kind) => return Ok(format!("H5T_REFERENCE {{ {} }}", word(&REFERENCES, *kind)).into()),
        Class::String(text) | Class::VarString(text) => {
            let size = if let Class::String(_) = datatype.class { &datatype.size.to_string() } else { "H5T_VARIABLE" };
            let (padding, charset) = (word(&PADDINGS, text.padding), word(&CHARSETS, text.charset));
            let fields = [("STRSIZE", size), ("STRPAD", padding), ("CSET", charset), ("CTYPE", "H5T_C_S1")];
            ("STRING", fields.map(|(key, value)| format!("{key} {value};").into()).into())
        }
        Class::Opaque(tag) => (
            "OPAQUE",
            vec![format!("OPQ_SIZE {};", datatype.size).into(), [b"OPQ_TAG ", &quoted(tag)[..], b";"].concat()],
        ),
        Class::Sequence(base) => ("VLEN", vec![inner(base)?]),
        Class::Complex(base) => ("COMPLEX", vec![inner(base)?]),
        Class::Array(array) => {
            let dims: String = array.dims.iter().map(|size| format!("[{size}]")).collect();
            ("ARRAY", vec![[dims.into(), inner(&array.base)?].join(&b' ')])
        }
        Class::Compound(members) => {
            let line = |it: &pentad_format::datatype::Member| {
                Ok([nested(&it.datatype, depth + 1)?, quoted(&it.name), format!(": {};", it.offset).into()].join(&b' '))
            };
            ("COMPOUND", members.iter().map(line).collect::<Result<_>>()?)
        }
        Class::Enum(labels) => {
            let mut lines = vec![[inner(&labels.base)?, b";".into()].concat()];
            for variant in &labels.variants {
                let value = Number::decode(&labels.base, &variant.value);
                let value = value.ok_or_else(|| Error::bad_value("an enumeration's value is not a number"))?;
                let mut line = quoted(&variant.name);
                line.resize(line.len().max(16), b' ');
                line.push_str(format!("   {value};"));
                lines.push(line);
            }
            ("ENUM", lines)
        }
    };
    let mut text = Vec::from(format!("H5T_{keyword} {{\n"));
    for line in lines {
        text.extend(["   ".repeat(depth + 1).into(), line, b"\n".into()].concat());
    }
    text.push_str("   ".repeat(depth) + "}");
    Ok(text)
}
