//! Types from text.

use bstr::{BString, ByteSlice};
use pentad_format::Datatype;
use pentad_format::datatype::{ByteOrder, Class, MAX_NESTING, Member, Placement, Text, Variant};

use super::print::{CHARSETS, NAMES, PADDINGS, REFERENCES};
use crate::datatype;
use crate::prelude::{Error, Result, ensure};

pub fn parse(text: &[u8]) -> Result<Datatype> {
    let mut parser = Parser(text);
    let datatype = parser.datatype(0)?;
    parser.take(";");
    parser.expect("")?;
    datatype.validate().map_err(Error::bad_value)?;
    Ok(datatype)
}

/// The text that is left.
struct Parser<'a>(&'a [u8]);

impl<'a> Parser<'a> {
    /// The next word, number or mark. It is empty at the end.
    fn token(&mut self) -> &'a [u8] {
        let rest = self.0.trim_ascii_start();
        let word = rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)).count();
        let token;
        (token, self.0) = rest.split_at(word.max(1).min(rest.len()));
        token
    }

    /// Passes over `token` if it is next.
    fn take(&mut self, token: &str) -> bool {
        let mut ahead = Self(self.0);
        let found = ahead.token() == token.as_bytes();
        if found {
            *self = ahead;
        }
        found
    }

    /// Has `read` make something of the next token.
    fn read<T>(&mut self, what: &str, read: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        let token = self.token();
        read(token).ok_or_else(|| Error::bad_value(format!("{:?} stands where {what} should", token.as_bstr())))
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        self.read(if wanted.is_empty() { "the end" } else { wanted }, |token| {
            (token == wanted.as_bytes()).then_some(())
        })
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.read("a number", |token| token.to_str().ok()?.parse().ok())
    }

    fn one_of<T: Copy>(&mut self, words: &[(&str, T)]) -> Result<T> {
        let what = format!("a word such as {}", words[0].0);
        self.read(&what, |token| words.iter().find(|(word, _)| word.as_bytes() == token).map(|(_, value)| *value))
    }

    fn quoted(&mut self) -> Result<BString> {
        self.expect("\"")?;
        let mut text = BString::default();
        loop {
            let (byte, rest) = match self.0 {
                [] => return Err(Error::bad_value("a name lacks its closing quote")),
                [b'"', ..] => return self.expect("\"").map(|()| text),
                [b'\\', byte @ (b'"' | b'\\'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            };
            text.push(byte);
            self.0 = rest;
        }
    }

    /// Reads `KEY value;`.
    fn field<T>(&mut self, key: &str, value: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let value = self.expect(key).and_then(|()| value(self))?;
        self.expect(";").map(|()| value)
    }

    fn datatype(&mut self, depth: usize) -> Result<Datatype> {
        ensure!(depth <= MAX_NESTING, "the type is nested more than {MAX_NESTING} deep");
        let keyword = self.read("a type", |token| Some(token.strip_prefix(b"H5T_")?.to_str().ok()?.to_owned()))?;
        if let Some((_, named)) = NAMES.iter().find(|(name, _)| *name == keyword) {
            return Ok(named.clone());
        }
        self.expect("{")?;
        let datatype = match &*keyword {
            "COMPOUND" => return self.compound(depth),
            "ENUM" => return self.enumeration(depth),
            "STRING" => self.string()?,
            "VLEN" => Datatype::sequence(self.datatype(depth + 1)?, Placement::C),
            "COMPLEX" => Datatype::complex(self.datatype(depth + 1)?),
            "REFERENCE" => Datatype::reference(self.one_of(&REFERENCES)?, Placement::C),
            "OPAQUE" => Datatype::opaque(self.field("OPQ_SIZE", Self::number)?, self.field("OPQ_TAG", Self::quoted)?),
            "ARRAY" => {
                let mut dims = Vec::new();
                while self.take("[") {
                    dims.push(self.number()?);
                    self.expect("]")?;
                }
                Datatype::array(self.datatype(depth + 1)?, &dims)
            }
            _ => return Err(Error::bad_value(format!("H5T_{keyword} is not a type"))),
        };
        ensure!(u32::try_from(datatype.size).is_ok(), "the type is 4 GiB or larger");
        self.expect("}").map(|()| datatype)
    }

    fn string(&mut self) -> Result<Datatype> {
        let size = self.field("STRSIZE", |it| (!it.take("H5T_VARIABLE")).then(|| it.number()).transpose())?;
        let padding = self.field("STRPAD", |it| it.one_of(&PADDINGS))?;
        let text = Text { padding, charset: self.field("CSET", |it| it.one_of(&CHARSETS))? };
        self.field("CTYPE", |it| it.one_of(&[("H5T_C_S1", ()), ("H5T_FORTRAN_S1", ())]))?;
        Ok(match size {
            Some(size) => Datatype { size, class: Class::String(text) },
            None => Datatype { size: Placement::C.string, class: Class::VarString(text) },
        })
    }

    /// A member with no offset follows the others.
    fn compound(&mut self, depth: usize) -> Result<Datatype> {
        let (mut members, mut size) = (Vec::<Member>::new(), 0);
        while !self.take("}") {
            let (datatype, name) = (self.datatype(depth + 1)?, self.quoted()?);
            let offset = if self.take(":") { self.number::<u32>()? as usize } else { size };
            self.expect(";")?;
            ensure!(members.iter().all(|other| other.name != name), "two members are named {name:?}");
            size = size.max(offset + datatype.size);
            members.push(Member { name, offset, datatype });
        }
        Ok(Datatype::compound(size.max(1), members))
    }

    fn enumeration(&mut self, depth: usize) -> Result<Datatype> {
        let (base, mut variants) = (self.datatype(depth + 1)?, Vec::<Variant>::new());
        self.expect(";")?;
        while !self.take("}") {
            let (name, number) = (self.quoted()?, self.number::<i128>()?);
            self.expect(";")?;
            let value =
                datatype::convert(&Datatype::integer(16, true, ByteOrder::NATIVE), &base, &number.to_ne_bytes())?;
            let is_new = variants.iter().all(|other| other.name != name && *other.value != *value);
            ensure!(is_new, "the name or the value of {name:?} is taken");
            variants.push(Variant { name, value: value.into() });
        }
        Ok(Datatype::enumeration(base, variants))
    }
}
