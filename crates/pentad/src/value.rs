//! Elements whose type is known only at run time.

use bstr::BString;
use num_complex::Complex;
use pentad_array::{Arena, Memory, Number};
use pentad_format::datatype::{Class, Enum};

use crate::types::{Element, Reader, Reference, Writer, sequence, var_string};
use crate::{Datatype, Error, H5Type, Result};

/// One element of any type.
///
/// ```
/// use pentad::{File, Value};
///
/// # let folder = tempfile::tempdir()?;
/// let file = File::create(folder.path().join("any.h5"))?;
/// let data = file.new_dataset_builder().with_data(&[(7_u8, "seven")]).create("data")?;
/// let record = &data.read_values()?[0];
/// assert_eq!(record.field("0"), Some(&Value::Integer(7)));
/// assert_eq!(record.field("1"), Some(&Value::String("seven".into())));
/// # Ok::<(), pentad::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer of any width.
    Integer(i128),
    /// A float. One that is wider than `f64` is rounded.
    Float(f64),
    /// An element of HDF5's complex class.
    Complex(Complex<f64>),
    /// A string of fixed or variable length.
    String(BString),
    /// An opaque value, a bitfield or a time, as it is stored.
    Bytes(Vec<u8>),
    /// The label of an enum's value. A value that has none is an `Integer`.
    Label(BString),
    /// A compound's fields, by name.
    Record(Vec<(BString, Value)>),
    /// The items of an array, row by row, or of a variable-length sequence.
    List(Vec<Value>),
    /// A reference of any kind.
    Reference(Reference),
}

/// The type in memory that holds every value of `stored`, in one of the few forms that `Value` has.
pub(crate) fn carrier(stored: &Datatype) -> Datatype {
    match &stored.class {
        Class::Integer { bits, signed } if bits.precision + u16::from(!signed) <= 64 => Datatype::I64,
        Class::Integer { .. } => i128::datatype(),
        Class::Float(_) => Datatype::F64,
        Class::Complex(_) => Datatype::complex(Datatype::F64),
        Class::String(text) | Class::VarString(text) => var_string(text.charset),
        Class::Compound(members) => {
            Datatype::packed(members.iter().map(|member| (member.name.clone(), carrier(&member.datatype))))
        }
        Class::Array(array) => Datatype::array(carrier(&array.base), &array.dims),
        Class::Sequence(base) => sequence(carrier(base)),
        _ => stored.placed(Arena::PLACEMENT),
    }
}

impl Value {
    /// A record's field.
    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// Takes a value of the type `carrier`.
    pub(crate) fn decode(carrier: &Datatype, input: &mut Reader) -> Result<Self> {
        Ok(match &carrier.class {
            Class::Integer { .. } if carrier.size == i64::SIZE => Self::Integer(i64::decode(input)?.into()),
            Class::Integer { .. } => Self::Integer(H5Type::decode(input)?),
            Class::Float(_) => Self::Float(H5Type::decode(input)?),
            Class::Complex(_) => Self::Complex(H5Type::decode(input)?),
            Class::VarString(_) => Self::String(H5Type::decode(input)?),
            Class::Reference(_) => Self::Reference(H5Type::decode(input)?),
            Class::Enum(enumeration) => label_of(enumeration, input.take(carrier.size))?,
            Class::Compound(members) => {
                let fields =
                    members.iter().map(|member| Ok((member.name.clone(), Self::decode(&member.datatype, input)?)));
                Self::Record(fields.collect::<Result<_>>()?)
            }
            Class::Array(array) => Self::List(Self::decode_all(&array.base, input.take(carrier.size), input.arena)?),
            Class::Sequence(base) => Self::List(Self::decode_all(base, input.take_indirect()?, input.arena)?),
            _ => Self::Bytes(input.take(carrier.size).to_vec()),
        })
    }

    pub(crate) fn decode_all(carrier: &Datatype, bytes: &[u8], arena: &Arena) -> Result<Vec<Self>> {
        bytes
            .chunks_exact(carrier.size.max(1))
            .map(|bytes| Self::decode(carrier, &mut Reader::new(bytes, arena)))
            .collect()
    }

    /// Gives the value as the type `carrier`.
    fn encode(&self, carrier: &Datatype, out: &mut Writer) -> Result<()> {
        let mismatch = || Error::invalid(format!("the value {self:?} does not suit the datatype"));
        match (self, &carrier.class) {
            (Self::Integer(value), Class::Integer { .. } | Class::Float(_) | Class::Enum(_)) => {
                let (number, mut bytes) = (carrier.base().unwrap_or(carrier), vec![0; carrier.size]);
                Memory::flat(&i128::datatype(), &value.to_ne_bytes()).pack(number, &mut bytes, None)?;
                out.put(&bytes);
            }
            (Self::Float(value), Class::Float(_)) => value.encode(out)?,
            (Self::Complex(value), Class::Complex(_)) => value.encode(out)?,
            (Self::String(text), Class::VarString(_)) => text.encode(out)?,
            (Self::Reference(reference), Class::Reference(_)) => reference.encode(out)?,
            (Self::Label(label), Class::Enum(enumeration)) => {
                out.put(
                    &enumeration.variants.iter().find(|variant| variant.name == *label).ok_or_else(mismatch)?.value,
                );
            }
            (Self::Record(fields), Class::Compound(members)) if fields.len() == members.len() => {
                for member in members.iter() {
                    let (_, value) = fields.iter().find(|(name, _)| *name == member.name).ok_or_else(mismatch)?;
                    value.encode(&member.datatype, out)?;
                }
            }
            (Self::List(items), Class::Array(array)) if items.len() == array.item_count() => {
                items.iter().try_for_each(|item| item.encode(&array.base, out))?;
            }
            (Self::List(items), Class::Sequence(base)) => {
                let mut bytes = vec![0; items.len() * base.size];
                Self::encode_all(items, base, &mut bytes, out.arena)?;
                out.put_indirect(&bytes);
            }
            (Self::Bytes(bytes), Class::Opaque(_) | Class::Bitfield(_) | Class::Time(_))
                if bytes.len() == carrier.size =>
            {
                out.put(bytes);
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }

    pub(crate) fn encode_all(values: &[Self], carrier: &Datatype, bytes: &mut [u8], arena: &mut Arena) -> Result<()> {
        let out = &mut Writer::new(bytes, arena);
        values.iter().try_for_each(|value| value.encode(carrier, out))
    }
}

fn label_of(enumeration: &Enum, bytes: &[u8]) -> Result<Value> {
    if let Some(variant) = enumeration.variants.iter().find(|variant| *variant.value == *bytes) {
        return Ok(Value::Label(variant.name.clone()));
    }
    match Number::decode(&enumeration.base, bytes) {
        Some(Number::Integer(value)) => Ok(Value::Integer(value)),
        _ => Err(pentad_array::Error::Inexact("an enum's value has no label, and exceeds 128 bits".into()).into()),
    }
}
