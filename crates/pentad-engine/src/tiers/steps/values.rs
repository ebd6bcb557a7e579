//! Elements, types and selections in steps.

use std::borrow::Cow;

use pentad_array::{Arena, Memory, Rules, Selection};
use pentad_format::reference::{Part, Reference};
use pentad_format::{Bounds, Datatype, Decoder, Encoder, Release, Widths};
use pentad_store::buffer::{Buffer, Segment, Stretch};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::dataset::following_references;
use crate::meta::zeroed;
use crate::{Error, File, Result};

/// Bytes from this many on go to the segment.
const LONG: usize = 16 << 10;

/// The encodings that can say the most.
pub(super) const LATEST: Bounds = Bounds { low: Release::LATEST, high: Release::LATEST };

#[derive(Serialize, Deserialize)]
pub(in crate::tiers) enum Payload {
    Inline(ByteBuf),
    Stored(Stretch),
}

impl Payload {
    pub fn new(bytes: &[u8], segment: &Segment) -> Result<Self> {
        Ok(if bytes.len() < LONG { Self::Inline(ByteBuf::from(bytes)) } else { Self::Stored(segment.append(bytes)?) })
    }

    pub(super) fn load(&self, buffer: &Buffer) -> Result<Cow<'_, [u8]>> {
        Ok(match self {
            Self::Inline(bytes) => Cow::Borrowed(bytes),
            Self::Stored(stretch) => Cow::Owned(buffer.load(stretch, 0)?),
        })
    }
}

pub(super) fn encode(write: impl FnOnce(&mut Encoder) -> pentad_format::Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write(&mut Encoder::new(&mut bytes, Widths::default()))?;
    Ok(bytes)
}

pub(super) fn decode<T>(bytes: &[u8], read: impl FnOnce(&mut Decoder) -> pentad_format::Result<T>) -> Result<T> {
    Ok(read(&mut Decoder::new("step of a transaction", bytes, Widths::default()))?)
}

pub(super) fn encode_type(datatype: &Datatype, file: &File) -> Result<Vec<u8>> {
    let placed = datatype.placed(file.placement());
    placed.validate().map_err(Error::invalid)?;
    encode(|out| placed.version(LATEST).map(|version| placed.encode(version, out)))
}

pub(in crate::tiers) fn encode_selection(selection: &Selection) -> Result<Vec<u8>> {
    encode(|out| selection.encode(LATEST, out))
}

/// Elements, with all that they point to.
#[derive(Serialize, Deserialize)]
pub(in crate::tiers) struct Value {
    /// Their type and rules, if they leave some of what they are written over. Otherwise they have the stored type.
    partial: Option<(Vec<u8>, u8)>,
    bytes: Payload,
    data: Payload,
    references: Vec<(Option<u64>, Option<Vec<u8>>, Aim)>,
}

#[derive(Serialize, Deserialize)]
enum Aim {
    Whole,
    Region(Option<u32>, Vec<u8>),
    Attribute(Vec<u8>),
}

impl Value {
    /// Copies the `count` elements of `value`, which are to be written to `file` as the type `stored`.
    pub fn new(value: &mut Memory, count: u64, (stored, file): (&Datatype, &File), segment: &Segment) -> Result<Self> {
        stored.validate().map_err(Error::invalid)?;
        let is_partial = value.conversion_to(stored)?.needs_background();
        value.rules = following_references(value.rules, value.datatype);
        let partial =
            is_partial.then(|| encode_type(value.datatype, file).map(|it| (it, value.rules as u8))).transpose()?;
        let datatype = held_type(partial.as_ref(), stored)?;
        let size = usize::try_from(count).unwrap_or(usize::MAX).saturating_mul(datatype.size);
        let (mut bytes, mut arena) = (zeroed(size)?, Arena::new());
        value.pack(&datatype, &mut bytes, Some(&mut arena))?;
        let (data, references) = arena.into_parts();
        let references = references.into_iter().map(|Reference { object, file, part }| {
            let aim = match part {
                Part::Whole => Aim::Whole,
                Part::Region { rank, selection } => Aim::Region(rank, selection),
                Part::Attribute(name) => Aim::Attribute(name.into()),
            };
            (object, file.map(Into::into), aim)
        });
        let (bytes, data) = (Payload::new(&bytes, segment)?, Payload::new(&data, segment)?);
        Ok(Self { partial, bytes, data, references: references.collect() })
    }

    /// Lends them to `write`.
    pub(super) fn lend<T>(
        &self,
        stored: &Datatype,
        buffer: &Buffer,
        write: impl FnOnce(Memory) -> Result<T>,
    ) -> Result<T> {
        let references = self.references.iter().map(|(object, file, aim)| {
            let part = match aim {
                Aim::Whole => Part::Whole,
                Aim::Region(rank, selection) => Part::Region { rank: *rank, selection: selection.clone() },
                Aim::Attribute(name) => Part::Attribute(name.clone().into()),
            };
            Reference { object: *object, file: file.clone().map(Into::into), part }
        });
        let mut arena = Arena::from_parts(self.data.load(buffer)?.into_owned(), references.collect());
        let (datatype, bytes) = (held_type(self.partial.as_ref(), stored)?, self.bytes.load(buffer)?);
        let rules = [Rules::Lossy, Rules::Libhdf5]
            .into_iter()
            .find(|&it| self.partial.as_ref().is_some_and(|partial| partial.1 == it as u8));
        let memory = Memory::flat(&datatype, &bytes).with_rules(rules.unwrap_or_default());
        write(if datatype.is_indirect() { memory.with_source(&mut arena) } else { memory })
    }
}

fn held_type(partial: Option<&(Vec<u8>, u8)>, stored: &Datatype) -> Result<Datatype> {
    let own = partial.map(|(bytes, _)| decode(bytes, Datatype::decode)).transpose()?;
    Ok(own.as_ref().unwrap_or(stored).placed(Arena::PLACEMENT))
}
