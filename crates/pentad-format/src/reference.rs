//! References as values, and the ways they are stored.

use bstr::BString;

use crate::datatype::ReferenceKind;
use crate::global_heap::GlobalId;
use crate::{Address, Decoder, Encoder, Error, Result, Widths};

const NAME: &str = "reference";

// The types of revised references.
const OBJECT: u8 = 2;
const REGION: u8 = 3;
const ATTRIBUTE: u8 = 4;

/// The flag of a revised reference into another file.
const EXTERNAL: u8 = 1;

/// What a reference element points to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The object's header, or `None` for a null reference.
    pub object: Option<Address>,
    /// The file that holds the object, if it is not the one that holds the reference.
    pub file: Option<BString>,
    /// The part of the object that is meant.
    pub part: Part,
}

/// The part of an object that a reference means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Part {
    /// The object itself.
    #[default]
    Whole,
    /// Some of a dataset's elements.
    Region {
        /// The rank of the dataset, where the stored form gives it.
        rank: Option<u32>,
        /// A serialised selection.
        selection: Vec<u8>,
    },
    /// The attribute of this name.
    Attribute(BString),
}

impl Reference {
    /// A reference to a whole object in the same file.
    pub fn to_object(address: Address) -> Self {
        Self { object: Some(address), ..Self::default() }
    }
}

/// A reference element as it stands in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// It refers to nothing.
    Null,
    /// It holds the address of a whole object.
    Object(Address),
    /// The rest of it is in the global heap.
    InHeap(Form, GlobalId),
}

/// How the part of a reference that is in the global heap is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An original region reference.
    Region,
    /// A revised reference.
    Revised {
        /// Whether it means an object, a region or an attribute.
        class: u8,
        /// Whether it names another file.
        flags: u8,
        /// The size of the heap object.
        size: u32,
    },
}

impl Element {
    /// Decodes one element of a reference type.
    pub fn decode(element: &[u8], kind: ReferenceKind, widths: Widths) -> Result<Self> {
        let input = &mut Decoder::new(NAME, element, widths);
        let object = |address: Option<Address>| address.filter(|&at| at != 0).map_or(Self::Null, Self::Object);
        let form = match kind {
            ReferenceKind::Object => return input.optional_address().map(object),
            ReferenceKind::Region => Form::Region,
            ReferenceKind::Revised => match input.array()? {
                [0, _] => return Ok(Self::Null),
                [OBJECT, flags] if flags & EXTERNAL == 0 => return decode_token(input).map(object),
                [class @ OBJECT..=ATTRIBUTE, flags] => Form::Revised { class, flags, size: input.u32()? },
                _ => return Err(input.invalid("its type is unknown")),
            },
        };
        Ok(GlobalId::decode(input)?.map_or(Self::Null, |id| Self::InHeap(form, id)))
    }

    /// Encodes the element, short of the zeros that may end it.
    pub fn encode(self, kind: ReferenceKind, out: &mut Encoder) {
        match self {
            Self::Null => {}
            Self::Object(address) if kind == ReferenceKind::Revised => {
                out.bytes(&[OBJECT, 0]);
                encode_token(address, out);
            }
            Self::Object(address) => out.address(address),
            Self::InHeap(form, id) => {
                if let Form::Revised { class, flags, size } = form {
                    out.bytes(&[class, flags]);
                    out.u32(size);
                }
                id.encode(out);
            }
        }
    }
}

impl Reference {
    /// Decodes the heap object of an [`Element::InHeap`].
    pub fn decode(object: &[u8], form: Form, widths: Widths) -> Result<Self> {
        let input = &mut Decoder::new(NAME, object, widths);
        let Form::Revised { class, flags, .. } = form else {
            let object = input.optional_address()?;
            return Ok(Self { object, file: None, part: Part::Region { rank: None, selection: input.rest().into() } });
        };
        let object = decode_token(input)?;
        let file = (flags & EXTERNAL != 0).then(|| decode_name(input)).transpose()?;
        let part = match class {
            REGION => {
                let (size, rank) = (input.u32()?, input.u32()?);
                Part::Region { rank: Some(rank), selection: input.bytes(size as usize)?.into() }
            }
            ATTRIBUTE => Part::Attribute(decode_name(input)?),
            _ => Part::Whole,
        };
        Ok(Self { object, file, part })
    }

    /// Encodes the heap object that this reference needs as an element of `kind`, if it needs one.
    pub fn encode(&self, kind: ReferenceKind, out: &mut Encoder) -> Result<Option<Form>> {
        let Some(address) = self.object else { return Ok(None) };
        match (kind, &self.part, &self.file) {
            (ReferenceKind::Object | ReferenceKind::Revised, Part::Whole, None) => Ok(None),
            (ReferenceKind::Region, Part::Region { selection, .. }, None) => {
                out.address(address);
                out.bytes(selection);
                Ok(Some(Form::Region))
            }
            (ReferenceKind::Revised, ..) => self.encode_revised(address, out).map(Some),
            _ => Err(Error::unencodable(NAME, "the datatype is for another kind of reference")),
        }
    }

    fn encode_revised(&self, address: Address, out: &mut Encoder) -> Result<Form> {
        encode_token(address, out);
        self.file.iter().try_for_each(|file| encode_name(file, out))?;
        let class = match &self.part {
            Part::Whole => OBJECT,
            Part::Attribute(name) => encode_name(name, out).map(|()| ATTRIBUTE)?,
            Part::Region { rank, selection } => {
                let rank = rank.or_else(|| rank_of(selection));
                out.u32(selection.len() as u32);
                out.u32(rank.ok_or_else(|| Error::unencodable(NAME, "the rank of its region is not known"))?);
                out.bytes(selection);
                REGION
            }
        };
        let size = out.position().try_into().map_err(|_| Error::unencodable(NAME, "its region takes over 4 GiB"))?;
        Ok(Form::Revised { class, flags: if self.file.is_some() { EXTERNAL } else { 0 }, size })
    }
}

/// The rank that a serialised selection of points or hyperslabs states.
fn rank_of(selection: &[u8]) -> Option<u32> {
    let input = &mut Decoder::new(NAME, selection, Widths::default());
    let before_rank = match (input.u32().ok()?, input.u32().ok()?) {
        (1 | 2, 1) => 8,
        (1, 2) => 1,
        (2, 2) => 5,
        (2, 3) => 2,
        _ => return None,
    };
    input.skip(before_rank).and_then(|()| input.u32()).ok()
}

fn decode_token(input: &mut Decoder) -> Result<Option<Address>> {
    let width = input.u8()?;
    input.optional_uint(width.into())
}

fn encode_token(address: Address, out: &mut Encoder) {
    out.u8(out.widths().address as u8);
    out.address(address);
}

fn decode_name(input: &mut Decoder) -> Result<BString> {
    let len = input.u16()?;
    input.bytes(len.into()).map(BString::from)
}

fn encode_name(name: &[u8], out: &mut Encoder) -> Result<()> {
    out.u16(name.len().try_into().map_err(|_| Error::unencodable(NAME, "a name in it is over 65,535 bytes"))?);
    out.bytes(name);
    Ok(())
}
